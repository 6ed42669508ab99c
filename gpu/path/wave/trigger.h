/* The wave's trigger. It has no memory: it finds the note, and then the same place in each of its
 * periods. */
#ifndef GPU_PATH_WAVE_TRIGGER_H
#define GPU_PATH_WAVE_TRIGGER_H

#include "gpu/path/signal/window.h"

struct trigger {
    double sample;  /* where the wave's centre stands */
    double hertz;   /* 0 if nothing repeats */
    double clarity; /* from 0 for noise to 1 for a perfect repeat */
};

/* The latest trigger that lies `margin` samples or more before sample `end`, from the samples
 * before `end` alone. A `channel` of -1 is silent. */
struct trigger trigger_find(const struct window *window, int channel, int rate, int64_t end,
                            double margin);

/* How far before `end` - `margin` it reads; the trigger lies nearer than that. */
int64_t trigger_look_back(int rate);

#endif
