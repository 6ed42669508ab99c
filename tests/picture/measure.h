/* Figures read off a picture. */
#ifndef TESTS_PICTURE_MEASURE_H
#define TESTS_PICTURE_MEASURE_H

#include "tests/support/film.h"

const uint8_t *pixel_at(struct still still, int x, int y);

/* The drive that a pixel shows, for a colour whose green is ff. */
double drive_at(struct still still, int x, int y);

/* The drive's sum and its centre of mass, in pixels from the top left corner. */
struct mass {
    double total, x, y;
};

struct mass mass_of(struct still still);

/* Within one column alone. */
struct mass mass_of_column(struct still still, int x);

/* The worst of any frame, in dB. */
double film_psnr(struct film a, struct film b);

/* Whether frames of FRAME_YUV420 and FRAME_YUV444_10 are exactly what yuva_of() makes of it. */
bool is_the_hosts_yuv(struct still still, const uint8_t *yuv420, const uint16_t *yuv444);

#endif
