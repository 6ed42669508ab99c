#include "gpu/codec/h264/nal.h"

#include <string.h>

void nal_put_bits(struct nal_header *header, int count, uint64_t value)
{
    for (; count > 0; count--, header->bits++)
        header->bytes[header->bits / 8] |= (value >> (count - 1) & 1) << (7 - header->bits % 8);
}

void nal_put_unsigned(struct nal_header *header, uint32_t value)
{
    int zeros = 31 - __builtin_clz(value + 1);
    nal_put_bits(header, 2 * zeros + 1, value + 1);
}

void nal_put_signed(struct nal_header *header, int value)
{
    nal_put_unsigned(header, value > 0 ? 2 * value - 1 : -2 * value);
}

/* The first byte that is 3 or less and follows two zeros, or `end`. */
static const uint8_t *next_to_escape(const uint8_t *from, const uint8_t *end)
{
    for (; end - from > 2 && (from = memchr(from, 0, end - from - 2)); from++)
        if (from[1] == 0 && from[2] <= 3)
            return from + 2;
    return end;
}

size_t nal_escape(uint8_t *to, const uint8_t *from, size_t size)
{
    const uint8_t *first = to;
    for (const uint8_t *end = from + size; from < end;) {
        const uint8_t *next = next_to_escape(from, end);
        to = mempcpy(to, from, next - from);
        if (next < end)
            *to++ = 3;
        from = next;
    }
    return to - first;
}
