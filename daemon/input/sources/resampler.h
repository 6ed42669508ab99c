/* Raises the rate of samples by windowed-sinc interpolation. It keeps no state, so a value does not
 * depend on the span in which it is asked for. Any thread. */
#ifndef DAEMON_INPUT_SOURCES_RESAMPLER_H
#define DAEMON_INPUT_SOURCES_RESAMPLER_H

#include "proto/drawing/timing.h"

enum {
    RESAMPLER_TAPS = 64 /* input samples that each output sample is made from */
};

struct resampling {
    int from_rate, to_rate; /* the second is the higher */
};

/* The input samples that `outputs` are made from, which may begin before 0. They are at most
 * RESAMPLER_TAPS more than the outputs. */
struct span resampler_inputs(struct resampling rates, struct span outputs);

/* Of one channel: `inputs` holds the samples of resampler_inputs(). */
void resample(struct resampling rates, const float *inputs, struct span outputs, float *values);

#endif
