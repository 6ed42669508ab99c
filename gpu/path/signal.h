#ifndef GPU_PATH_SIGNAL_H
#define GPU_PATH_SIGNAL_H

#include "proto/timing.h"

/* One axis over a span of sample numbers, which may reach past both ends of the audio. */
struct signal {
    struct span span;
    float *values;
};

static inline float *signal_at(const struct signal *signal, int64_t sample)
{
    return signal->values + (sample - signal->span.first);
}

static inline int64_t span_end(struct span span)
{
    return span.first + span.count;
}

static inline struct span span_between(int64_t first, int64_t end)
{
    return (struct span){first, end > first ? end - first : 0};
}

static inline int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
