/* docs/picture.md in double precision: slow, plain, and the judge of both back ends. It shares no
 * code with them. It covers all but the sweep, auto_gain, scatter and the graticule. A wave or a
 * pitch is that of a sine. */
#ifndef TESTS_PICTURE_REFERENCE_H
#define TESTS_PICTURE_REFERENCE_H

#include "tests/picture/rig.h"

/* Every frame of the clip, or for format=png one exposure of them all. */
struct film reference_film(const char *query, struct clip clip);

/* Red, green, blue and alpha from 0 to 255, not yet rounded. The colours are multiplied by alpha.
 */
typedef double exact_pixel[4];

/* The same for `count` frames of a scope that is as large as its settings say, without a
 * background. `frame_side` is the shorter side of the frame that it lies in. */
exact_pixel **reference_scope(const struct settings *settings, struct clip clip, double frame_side,
                              int count);

/* One channel's sRGB code, not yet rounded. `hue` is the colour's share of it in linear light. */
double reference_tone(double hue, double drive);
double reference_linear(int code);

#endif
