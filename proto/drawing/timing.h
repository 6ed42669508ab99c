/* Which samples belong to which frame. All of it is worked out in integers from the frame's number,
 * so picture and sound never drift. */
#ifndef PROTO_DRAWING_TIMING_H
#define PROTO_DRAWING_TIMING_H

#include "proto/base/problem.h"
#include "proto/settings/settings.h"

/* `count` frames or samples, from number `first` of the whole audio. */
struct span {
    int64_t first, count;
};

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

/* The first sample at or after the beginning of `frame`. */
int64_t timing_first_sample(int64_t frame, int64_t rate, struct fraction fps);

/* The time from `sample` to the beginning of `frame`, in samples. */
double timing_samples_until(int64_t frame, int64_t sample, int64_t rate, struct fraction fps);

/* How many frames `samples` samples make; the last may be partly empty. */
int64_t timing_frame_count(int64_t samples, int64_t rate, struct fraction fps);

/* How many frames hold no sample past the first `samples`. */
int64_t timing_frames_filled(int64_t samples, int64_t rate, struct fraction fps);

/* The frames that `start` and `duration` select. Refuses a start past the end. */
bool timing_select(const struct settings *settings, int64_t samples, int64_t rate,
                   struct span *frames, struct problem *problem);

/* Refuses more frames than the format takes. */
bool timing_suits_format(const struct settings *settings, int64_t frames, struct problem *problem);

#endif
