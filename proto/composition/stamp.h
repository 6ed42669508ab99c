/* How artwork lies in its block of bytes: the sprites' pixels, then the table of sprites, then
 * their number.
 *
 * Text is not kept as pixels, since the captions of a long talk would take gigabytes. Each glyph,
 * its outline and its shadow are drawn once, as stamps, and a sprite lists where they go. */
#ifndef PROTO_COMPOSITION_STAMP_H
#define PROTO_COMPOSITION_STAMP_H

#include <stdint.h>

enum {
    ARTWORK_ALIGNMENT = 8,         /* of everything in the block */
    IMPRINTED_PIXELS_MAX = 1 << 29 /* by all stamps of one sprite, which bounds its unpacking */
};

/* Its rows follow it. */
struct stamp {
    uint16_t width, height;
    uint8_t channels; /* 4, as a sprite's pixels; or 1, how much of a pixel `rgb` covers */
    uint8_t rgb[3];
};

/* A stamp, laid over those before it. What lies outside the sprite's box is cut off. */
struct imprint {
    uint32_t stamp;    /* its offset in the block */
    int16_t left, top; /* from the frame's top left */
};

static inline uint64_t stamp_rows_size(const struct stamp *stamp)
{
    return (uint64_t)stamp->width * stamp->height * stamp->channels;
}

#endif
