#include "daemon/output/video/mp4/boxes.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

static uint8_t *extend(struct boxes *boxes, size_t size)
{
    if (size > BOXES_BYTES - boxes->end.at)
        abort();
    boxes->end.at += size;
    boxes->end.offset += (int64_t)size;
    return boxes->bytes + boxes->end.at - size;
}

void box_put_bytes(struct boxes *boxes, const void *bytes, size_t size)
{
    memcpy(extend(boxes, size), bytes, size);
}

void box_put_zeros(struct boxes *boxes, size_t size)
{
    memset(extend(boxes, size), 0, size);
}

void box_put(struct boxes *boxes, int size, uint64_t number)
{
    number = htobe64(number);
    box_put_bytes(boxes, (const uint8_t *)(&number + 1) - size, size);
}

void box_put_words(struct boxes *boxes, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        box_put(boxes, 4, words[i]);
}

void box_amend(struct boxes *boxes, size_t at, uint32_t number)
{
    number = htobe32(number);
    memcpy(boxes->bytes + at, &number, sizeof number);
}

void box_open(struct boxes *boxes, const char *type)
{
    if (boxes->depth == BOXES_DEPTH)
        abort();
    boxes->open[boxes->depth++] = boxes->end;
    box_put(boxes, 4, 0);
    box_put_bytes(boxes, type, 4);
}

void box_open_full(struct boxes *boxes, const char *type, int version, uint32_t flags)
{
    box_open(boxes, type);
    box_put(boxes, 1, version);
    box_put(boxes, 3, flags);
}

void box_close(struct boxes *boxes)
{
    struct box_place start = boxes->open[--boxes->depth];
    box_amend(boxes, start.at, boxes->end.offset - start.offset);
}

int64_t box_leave_gap(struct boxes *boxes, int64_t size)
{
    if (boxes->gap_count == BOXES_GAPS)
        abort();
    boxes->end.offset += size;
    boxes->after_gap[boxes->gap_count++] = boxes->end;
    return boxes->end.offset - size;
}
