/* A picture reduced to a palette of its own. Any thread. */
#ifndef DAEMON_OUTPUT_ANIMATION_QUANTIZE_H
#define DAEMON_OUTPUT_ANIMATION_QUANTIZE_H

#include "daemon/output/animation/changes.h"

enum {
    COLORS_MAX = 256
};

struct color_table {
    int size;
    bool has_clear; /* entry 0 is no colour, and stands for the pixels whose alpha is 0 */
    uint8_t rgb[COLORS_MAX][3];
};

/* Writes an index for each pixel of the box. Colours that fit the table stay exact; others are
 * dithered, where `dither` is the share of each pixel's error that its neighbours make up for.
 * Fails for want of memory. */
bool quantize(const struct change *change, float dither, struct color_table *table,
              uint8_t *indices);

#endif
