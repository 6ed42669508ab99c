/* A picture's file as upright pixels in sRGB. Problems are the end of a sentence about the file. */
#ifndef DAEMON_ARTWORK_PAINTER_DECODE_H
#define DAEMON_ARTWORK_PAINTER_DECODE_H

#include "daemon/artwork/painter/picture.h"
#include "proto/base/problem.h"

enum {
    MEGAPIXELS_MAX = 64,
    JPEG_MEGAPIXELS_MAX = 256, /* it is made smaller as it is decoded */
};

struct decoding {
    const uint8_t *bytes;
    size_t size;
    int least_width, least_height; /* upright; a decoder may shrink the picture as far as these */
    struct problem *problem;

    /* From the format's decoder. The colours are not yet multiplied by alpha. */
    struct picture picture;
    bool has_alpha;
    bool is_gray;
    bool is_cmyk;     /* with 255 for no ink */
    int orientation;  /* as in Exif */
    uint8_t *profile; /* ICC, from malloc(); or NULL */
    size_t profile_size;
};

/* Leaves `picture` to the caller, after a failure too. */
bool decode_picture(struct decoding *decoding);

/* For the formats */

bool decode_jpeg(struct decoding *decoding);
bool decode_png(struct decoding *decoding);
bool decode_webp(struct decoding *decoding);

bool decoding_allows(struct decoding *decoding, int64_t width, int64_t height, int megapixels_max);
bool decoding_refuse(struct decoding *decoding, const char *format, const char *reason);
void decoding_keep_profile(struct decoding *decoding, const uint8_t *profile, size_t size);

/* Takes the orientation from any bytes at all. */
void decoding_read_exif(struct decoding *decoding, const uint8_t *exif, size_t size);

static inline bool orientation_swaps_sides(int orientation)
{
    return orientation >= 5;
}

/* Turns the picture's colours into sRGB. A profile that cannot be used is ignored, as by browsers.
 */
void decoding_apply_profile(struct decoding *decoding);

#endif
