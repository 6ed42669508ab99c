#ifndef GPU_PATH_SIGNAL_WINDOW_H
#define GPU_PATH_SIGNAL_WINDOW_H

#include "proto/drawing/timing.h"

/* A span of audio, interleaved. */
struct window {
    struct span span;
    const float *samples;
    int channels;
};

static inline const float *window_at(const struct window *window, int64_t sample)
{
    return window->samples + (sample - window->span.first) * window->channels;
}

#endif
