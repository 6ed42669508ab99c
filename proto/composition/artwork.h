/* Pictures, text and captions as pixels. A child process makes them once, as one block of bytes,
 * which the daemon checks and hands to the worker. Any thread. */
#ifndef PROTO_COMPOSITION_ARTWORK_H
#define PROTO_COMPOSITION_ARTWORK_H

#include "proto/drawing/timing.h"

enum {
    ARTWORK_BYTES_MAX = 1 << 30
};

/* In pixels, from the frame's top left. */
struct rect {
    int left, top, width, height;
};

/* An image or a text is one sprite, and captions are one for each stretch in which they stand
 * still. A layer shows one sprite at a time, or none. */
struct sprite {
    int layer;
    struct rect box;       /* within the frame, and never empty */
    struct span frames;    /* in which it is shown, if its layer is */
    bool is_opaque;        /* every pixel of it */
    bool is_stamped;       /* its bytes are imprints, as in stamp.h; else they are its rows */
    uint64_t offset, size; /* in the artwork's bytes */
};

/* All zero, it holds none. */
struct artwork {
    uint8_t *bytes; /* from malloc(), and its own */
    size_t size;
    int sprite_count;
    const struct sprite *sprites; /* within `bytes`; by layer, and then by time */
};

struct composition;

/* Takes any bytes at all, and takes them over even when it refuses. Sprites that pass lie within
 * the bytes and the frame, belong to layers that have artwork, and do not meet in time within one
 * layer. A layer may have none. */
bool artwork_attach(struct composition *composition, uint8_t *bytes, size_t size,
                    struct problem *problem);

/* Writes the sprite's rows, as red, green, blue and alpha: sRGB codes, multiplied by alpha. It
 * fails for no sprite that was attached. */
bool sprite_unpack(const struct artwork *artwork, const struct sprite *sprite, uint8_t *pixels);

#endif
