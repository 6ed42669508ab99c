#include "proto/composition/artwork_writer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Returns the offset at which the bytes begin. */
static size_t append(struct artwork_writer *writer, struct growing_bytes *to, const void *bytes,
                     size_t size)
{
    size_t offset = to->size, end = offset + roundup(size, ARTWORK_ALIGNMENT);
    if (!writer->failure && end > ARTWORK_BYTES_MAX)
        writer->failure = PROBLEM_TOO_LARGE;
    if (writer->failure || size == 0)
        return offset;
    if (end > to->capacity) {
        size_t capacity = end + offset / 4;
        uint8_t *grown = realloc(to->bytes, capacity);
        if (!grown) {
            writer->failure = PROBLEM_NO_MEMORY;
            return offset;
        }
        to->bytes = grown;
        to->capacity = capacity;
    }
    memcpy(to->bytes + offset, bytes, size);
    memset(to->bytes + offset + size, 0, end - offset - size);
    to->size = end;
    return offset;
}

static void add_sprite(struct artwork_writer *writer, const struct sprite *sprite,
                       const void *bytes)
{
    /* Member by member, so that the padding is zero and the same artwork has the same bytes. */
    struct sprite entry;
    memset(&entry, 0, sizeof entry);
    entry.layer = sprite->layer;
    entry.box = sprite->box;
    entry.frames = sprite->frames;
    entry.is_opaque = sprite->is_opaque;
    entry.is_stamped = sprite->is_stamped;
    entry.size = sprite->size;
    entry.offset = append(writer, &writer->block, bytes, sprite->size);
    append(writer, &writer->table, &entry, sizeof entry);
}

void artwork_add_pixels(struct artwork_writer *writer, struct sprite sprite, const uint8_t *pixels)
{
    sprite.size = (uint64_t)sprite.box.width * sprite.box.height * 4;
    uint8_t alpha = 255;
    for (size_t i = 3; i < sprite.size; i += 4)
        alpha &= pixels[i];
    sprite.is_opaque = alpha == 255;
    sprite.is_stamped = false;
    add_sprite(writer, &sprite, pixels);
}

void artwork_add_imprints(struct artwork_writer *writer, struct sprite sprite,
                          const struct imprint *imprints, size_t count)
{
    sprite.size = count * sizeof *imprints;
    sprite.is_opaque = false;
    sprite.is_stamped = true;
    add_sprite(writer, &sprite, imprints);
}

uint32_t artwork_add_stamp(struct artwork_writer *writer, struct stamp stamp, const uint8_t *rows)
{
    size_t offset = append(writer, &writer->block, &stamp, sizeof stamp);
    append(writer, &writer->block, rows, stamp_rows_size(&stamp));
    return (uint32_t)offset;
}

uint8_t *artwork_finish(struct artwork_writer *writer, size_t *size)
{
    uint64_t count = writer->table.size / sizeof(struct sprite);
    append(writer, &writer->block, writer->table.bytes, writer->table.size);
    append(writer, &writer->block, &count, sizeof count);
    free(writer->table.bytes);
    *size = writer->block.size;
    if (!writer->failure)
        return writer->block.bytes;
    free(writer->block.bytes);
    return NULL;
}
