#include "gpu/path/signal/upsample.h"

#include <math.h>
#include <string.h>

enum {
    TAPS = 2 * UPSAMPLE_LOBES,
    BLOCK = 256, /* input samples filtered at a time */
};

static double sinc(double x)
{
    return sin(M_PI * x) / (M_PI * x);
}

struct upsampler upsampler_make(int factor)
{
    struct upsampler upsampler = {.factor = factor};
    for (int phase = 1; phase < factor; phase++) {
        double weights[TAPS], sum = 0;
        for (int tap = 0; tap < TAPS; tap++) {
            double distance = (double)phase / factor - (tap + 1 - UPSAMPLE_LOBES);
            weights[tap] = sinc(distance) * sinc(distance / UPSAMPLE_LOBES);
            sum += weights[tap];
        }
        for (int tap = 0; tap < TAPS; tap++)
            upsampler.taps[phase][tap] = (float)(weights[tap] / sum);
    }
    return upsampler;
}

static void filter_phase(const float *restrict taps, const float *restrict input, int count,
                         float *restrict filtered)
{
    for (int i = 0; i < count; i++) {
        float sum = 0;
#pragma GCC unroll 16
        for (int tap = 0; tap < TAPS; tap++)
            sum += taps[tap] * input[i + tap + 1 - UPSAMPLE_LOBES];
        filtered[i] = sum;
    }
}

void upsample(const struct upsampler *upsampler, const struct axis *axis, struct span inputs,
              float *output)
{
    int factor = upsampler->factor;
    if (factor == 1) {
        memcpy(output, axis_at(axis, inputs.first), inputs.count * sizeof *output);
        return;
    }
    for (int64_t done = 0; done < inputs.count; done += BLOCK) {
        int count = (int)earlier(BLOCK, inputs.count - done);
        const float *input = axis_at(axis, inputs.first + done);
        for (int phase = 0; phase < factor; phase++) {
            float filtered[BLOCK];
            if (phase > 0)
                filter_phase(upsampler->taps[phase], input, count, filtered);
            const float *values = phase > 0 ? filtered : input;
            for (int i = 0; i < count; i++)
                output[(done + i) * factor + phase] = values[i];
        }
    }
}
