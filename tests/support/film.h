/* Results, read back without the daemon's code: PNGs by libpng, and tars by the format's rules.
 * What is malformed fails the test. */
#ifndef TESTS_SUPPORT_FILM_H
#define TESTS_SUPPORT_FILM_H

#include "tests/support/bytes.h"

#include <stdbool.h>
#include <stdint.h>

struct still {
    int width, height;
    int channels; /* 3, or 4 with alpha */
    bool has_palette;
    const uint8_t *pixels;
};

struct film {
    int count;
    struct still *frames;
};

struct still still_from_png(struct bytes png);

/* Checks the members' names and the archive's end too. */
struct film film_from_tar(struct bytes tar);

struct film film_from_rgb(struct bytes rgb, int width, int height, int channels);

struct film film_part(struct film film, int first, int count);

/* Whether the archive stops in the middle of a member. */
bool film_is_cut(struct bytes tar);

/* The largest difference in any channel of any pixel. The sizes must be the same. */
int still_difference(struct still a, struct still b);
int film_difference(struct film a, struct film b);

/* The box around the pixels that have a channel above `level`. */
struct lit {
    int count;
    int left, right, top, bottom;
};

struct lit still_lit(struct still still, int level);

#endif
