/* Pixels in memory, and their filters. A function that fails has run out of memory. */
#ifndef DAEMON_ARTWORK_PAINTER_PICTURE_H
#define DAEMON_ARTWORK_PAINTER_PICTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Four bytes to a pixel, with alpha last. The filters take colours that are multiplied by it. */
struct picture {
    int width, height;
    uint8_t *pixels; /* from malloc() */
};

/* A part of a picture, in pixels. */
struct area {
    double left, top, width, height;
};

static inline size_t picture_pixel_count(const struct picture *picture)
{
    return (size_t)picture->width * picture->height;
}

/* It is transparent at first. */
bool picture_make(struct picture *picture, int width, int height);
void picture_free(struct picture *picture);

/* Fills `to` with that part of `from`, under a Gaussian blur whose sigma is in pixels of `to`. The
 * two may be the same if there is a blur. */
bool picture_resample(const struct picture *from, struct area part, double blur,
                      struct picture *to);

#endif
