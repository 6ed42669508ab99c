#include "daemon/output/video/mp4/framing.h"

#include <string.h>

enum {
    ADTS_HEADER_SIZE = 7
};

static const uint8_t START_CODE[] = {0, 0, 1};
static const struct framed PARTLY = {.verdict = FRAMED_PARTLY};
static const struct framed WRONGLY = {.verdict = FRAMED_WRONGLY};

struct framed framing_adts(const uint8_t *bytes, size_t size)
{
    if (size < ADTS_HEADER_SIZE)
        return PARTLY;
    bool is_plain = bytes[0] == 0xff && (bytes[1] & 0xf7) == 0xf1; /* it has no checksum */
    bool holds_one_packet = (bytes[6] & 3) == 0;
    size_t length = (bytes[3] & 3) << 11 | bytes[4] << 3 | bytes[5] >> 5;
    if (!is_plain || !holds_one_packet || length <= ADTS_HEADER_SIZE)
        return WRONGLY;
    if (length > size)
        return PARTLY;
    return (struct framed){FRAMED_WHOLE, ADTS_HEADER_SIZE, length - ADTS_HEADER_SIZE};
}

struct framed framing_annex_b(const uint8_t *bytes, size_t size, size_t searched, bool last)
{
    size_t zeros = 0;
    while (zeros < size && bytes[zeros] == 0)
        zeros++;
    if (zeros == size)
        return PARTLY;
    if (zeros < 2 || bytes[zeros] != 1)
        return WRONGLY;

    size_t first = zeros + 1;
    size_t from = searched > first + sizeof START_CODE ? searched - sizeof START_CODE : first;
    const uint8_t *next = memmem(bytes + from, size - from, START_CODE, sizeof START_CODE);
    if (!next && !last)
        return PARTLY;
    size_t end = next ? (size_t)(next - bytes) : size;
    while (end > first && bytes[end - 1] == 0)
        end--;
    return end > first ? (struct framed){FRAMED_WHOLE, first, end - first} : WRONGLY;
}
