/* Lanczos interpolation, as a DAC's filter would round the path. */
#ifndef GPU_PATH_SIGNAL_UPSAMPLE_H
#define GPU_PATH_SIGNAL_UPSAMPLE_H

#include "gpu/path/signal/axis.h"

enum {
    UPSAMPLE_LOBES = 8,
    UPSAMPLE_MAX_FACTOR = 8,
};

struct upsampler {
    int factor;
    float taps[UPSAMPLE_MAX_FACTOR][2 * UPSAMPLE_LOBES];
};

struct upsampler upsampler_make(int factor);

/* Writes `factor` values for each of the input samples `inputs`, beginning with the sample itself.
 * Unless the factor is 1, it reads UPSAMPLE_LOBES samples to either side. */
void upsample(const struct upsampler *upsampler, const struct axis *axis, struct span inputs,
              float *output);

#endif
