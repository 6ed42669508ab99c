/* A short stretch of one channel, made ready for listening to. */
#ifndef GPU_PATH_WAVE_EXCERPT_H
#define GPU_PATH_WAVE_EXCERPT_H

#include "gpu/path/signal/window.h"

#define EXCERPT_S 0.135 /* over three periods of the lowest note */

enum {
    EXCERPT_RATE = 48000, /* faster audio is averaged down to about this */
    EXCERPT_MAX = 10000,
};

/* The values have a mean of 0, and a peak of 1 unless they are all the same. */
struct excerpt {
    int count;
    double rate;
    int step;      /* input samples to a value */
    double origin; /* the time of value 0, in input samples */
    float values[EXCERPT_MAX];
};

/* The input samples that one reads. */
int64_t excerpt_length(int rate);

/* Takes the one that ends before sample `end`. A `channel` of -1 is silent, and before its
 * beginning the audio holds its first value. */
void excerpt_take(struct excerpt *excerpt, const struct window *window, int channel, int rate,
                  int64_t end);

#endif
