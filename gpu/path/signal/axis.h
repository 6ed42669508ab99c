#ifndef GPU_PATH_SIGNAL_AXIS_H
#define GPU_PATH_SIGNAL_AXIS_H

#include "proto/drawing/timing.h"

/* One axis over a span of sample numbers, which may reach past both ends of the audio. */
struct axis {
    struct span span;
    float *values;
};

static inline float *axis_at(const struct axis *axis, int64_t sample)
{
    return axis->values + (sample - axis->span.first);
}

#endif
