/* Which note is sounding. */
#ifndef GPU_PATH_WAVE_PITCH_H
#define GPU_PATH_WAVE_PITCH_H

#include "gpu/path/wave/excerpt.h"

#define PITCH_LOWEST_HZ 24.0
#define PITCH_WINDOW_S 0.02 /* is compared with what came before it; longer for a longer period */

struct pitch {
    double period;  /* in the excerpt's values; 0 if nothing repeats */
    double clarity; /* from 0 for noise to 1 for a perfect repeat */
};

/* Listens to the values before number `end`. */
struct pitch pitch_find(const struct excerpt *excerpt, int end);

#endif
