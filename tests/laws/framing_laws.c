#include "daemon/output/video/mp4/framing.h"
#include "tests/laws/laws.h"

#include <string.h>

static bool same(struct framed a, struct framed b)
{
    return a.verdict == b.verdict && a.offset == b.offset && a.size == b.size;
}

static bool lies_within(struct framed packet, size_t size)
{
    return packet.verdict != FRAMED_WHOLE ||
           (packet.size > 0 && packet.offset < size && packet.size <= size - packet.offset);
}

/* The bytes come a few at a time, as they do through a pipe. */
static const char *judge(const uint8_t *bytes, size_t size, struct framed *unit)
{
    struct framed packet = framing_adts(bytes, size);
    *unit = framing_annex_b(bytes, size, 0, true);
    if (!lies_within(packet, size) || !lies_within(*unit, size))
        return "a packet lies within the bytes, and is not empty";
    if (unit->verdict == FRAMED_WHOLE && (bytes[unit->offset + unit->size - 1] == 0 ||
                                          memmem(bytes + unit->offset, unit->size, "\0\0\1", 3)))
        return "a NAL unit holds no start code, and does not end with 0";

    for (size_t have = 0, searched = 0; have <= size; searched = have, have += 1 + have / 8) {
        struct framed early = framing_annex_b(bytes, have, searched, false);
        if (early.verdict != FRAMED_PARTLY && !same(early, *unit))
            return "a NAL unit does not depend on how its bytes arrive";
        struct framed part = framing_adts(bytes, have);
        if (part.verdict != FRAMED_PARTLY && !same(part, packet))
            return "an AAC packet does not depend on how its bytes arrive";
        if (early.verdict != FRAMED_PARTLY)
            break;
    }
    return NULL;
}

const char *framing_law_broken(const uint8_t *input, size_t size)
{
    for (struct framed unit;; input += unit.offset + unit.size, size -= unit.offset + unit.size) {
        const char *broken = judge(input, size, &unit);
        if (broken || unit.verdict != FRAMED_WHOLE)
            return broken;
    }
}
