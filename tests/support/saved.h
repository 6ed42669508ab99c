/* A picture of four channels, as programs save it. */
#ifndef TESTS_SUPPORT_SAVED_H
#define TESTS_SUPPORT_SAVED_H

#include "tests/support/film.h"

/* Its quarters are red, green, blue and yellow, row by row. */
struct still still_of_quarters(int width, int height);
struct still still_of_color(int width, int height, const uint8_t rgba[4]);

/* All zero, it is the usual kind. A format ignores what it does not have. */
struct saving {
    bool is_gray; /* from the green channel */
    bool has_alpha;
    bool is_progressive; /* or interlaced */
    bool is_cmyk, is_ycck;
    bool has_16_bits, has_palette;
    int orientation; /* in Exif */
    bool is_big_endian;
    struct bytes profile;
};

struct bytes saved_as_jpeg(struct still still, struct saving saving);
struct bytes saved_as_png(struct still still, struct saving saving);
struct bytes saved_as_webp(struct still still, struct saving saving);

#endif
