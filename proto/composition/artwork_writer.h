/* Makes the block of bytes that artwork_attach() takes. Any thread. */
#ifndef PROTO_COMPOSITION_ARTWORK_WRITER_H
#define PROTO_COMPOSITION_ARTWORK_WRITER_H

#include "proto/composition/artwork.h"
#include "proto/composition/stamp.h"

struct growing_bytes {
    uint8_t *bytes;
    size_t size, capacity;
};

/* All zero at first. After a failure it takes nothing more, and artwork_finish() gives NULL. */
struct artwork_writer {
    struct growing_bytes block, table;
    enum problem_kind failure; /* PROBLEM_NO_MEMORY or PROBLEM_TOO_LARGE */
};

/* Sprites are added by layer, and then by time. Of `sprite`, both functions read the layer, the box
 * and the frames. `pixels` are as sprite_unpack() gives them. */
void artwork_add_pixels(struct artwork_writer *writer, struct sprite sprite, const uint8_t *pixels);
void artwork_add_imprints(struct artwork_writer *writer, struct sprite sprite,
                          const struct imprint *imprints, size_t count);

/* Returns what an imprint calls it. */
uint32_t artwork_add_stamp(struct artwork_writer *writer, struct stamp stamp, const uint8_t *rows);

/* Exactly once. The block is from malloc(), and the caller's. */
uint8_t *artwork_finish(struct artwork_writer *writer, size_t *size);

#endif
