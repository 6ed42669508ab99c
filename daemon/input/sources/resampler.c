#include "daemon/input/sources/resampler.h"

#include <math.h>
#include <pthread.h>

enum {
    PHASES = 256, /* between two input samples; taps between two phases are interpolated */
    TAPS_BEFORE = RESAMPLER_TAPS / 2 - 1, /* the last input sample that is not after the output */
};

/* With this window the response is flat, and images are 90 dB down, to 45% of the input's rate. */
#define KAISER_BETA 9.0

static float taps[PHASES + 1][RESAMPLER_TAPS];

static double bessel_i0(double x)
{
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-12 * sum; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

static void make_taps(void)
{
    double peak = bessel_i0(KAISER_BETA);
    for (int phase = 0; phase <= PHASES; phase++)
        for (int tap = 0; tap < RESAMPLER_TAPS; tap++) {
            double distance = tap - TAPS_BEFORE - (double)phase / PHASES;
            double edge = distance / (RESAMPLER_TAPS / 2.0);
            double sinc = distance == 0 ? 1 : sin(M_PI * distance) / (M_PI * distance);
            taps[phase][tap] =
                (float)(sinc * bessel_i0(KAISER_BETA * sqrt(1 - edge * edge)) / peak);
        }
}

static int64_t input_before(struct resampling rates, int64_t output)
{
    return (int64_t)((__int128)output * rates.from_rate / rates.to_rate);
}

struct span resampler_inputs(struct resampling rates, struct span outputs)
{
    return span_between(input_before(rates, outputs.first) - TAPS_BEFORE,
                        input_before(rates, span_end(outputs) - 1) - TAPS_BEFORE + RESAMPLER_TAPS);
}

/* `phase` is from 0 to under PHASES. */
static float interpolate(const float *inputs, double phase)
{
    const float *lower = taps[(int)phase], *upper = taps[(int)phase + 1];
    float low = 0, high = 0;
#pragma omp simd reduction(+ : low, high)
    for (int tap = 0; tap < RESAMPLER_TAPS; tap++) {
        low += lower[tap] * inputs[tap];
        high += upper[tap] * inputs[tap];
    }
    return low + (float)(phase - (int)phase) * (high - low);
}

void resample(struct resampling rates, const float *inputs, struct span outputs, float *values)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_taps);

    /* How far the output lies past an input sample, in 1 / to_rate of a sample. */
    int64_t past = outputs.first % rates.to_rate * rates.from_rate % rates.to_rate;
    double phases_each = (double)PHASES / rates.to_rate;
    for (int64_t i = 0; i < outputs.count; i++) {
        values[i] = interpolate(inputs, (double)past * phases_each);
        past += rates.from_rate;
        if (past >= rates.to_rate) {
            past -= rates.to_rate;
            inputs++;
        }
    }
}
