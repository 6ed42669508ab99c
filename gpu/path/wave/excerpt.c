#include "gpu/path/wave/excerpt.h"

#include "gpu/model/maths.h"

#define LOUDEST 1e30f /* so that the sums stay finite */
#define QUIETEST 1e-6f

static int step_of(int rate)
{
    return max_int((int)lround((double)rate / EXCERPT_RATE), 1);
}

static int count_of(int rate)
{
    return (int)ceil(EXCERPT_S * rate / step_of(rate));
}

int64_t excerpt_length(int rate)
{
    return (int64_t)count_of(rate) * step_of(rate);
}

static void normalise(float *values, int count)
{
    float sum = 0, low = LOUDEST, high = -LOUDEST;
#pragma omp simd reduction(+ : sum) reduction(min : low) reduction(max : high)
    for (int i = 0; i < count; i++) {
        sum += values[i];
        low = at_most(values[i], low);
        high = at_least(values[i], high);
    }
    float mean = sum / (float)count;
    float gain = high - low > QUIETEST ? 1 / at_least(high - mean, mean - low) : 0;
    for (int i = 0; i < count; i++)
        values[i] = (values[i] - mean) * gain;
}

void excerpt_take(struct excerpt *excerpt, const struct window *window, int channel, int rate,
                  int64_t end)
{
    int step = step_of(rate), count = count_of(rate);
    int64_t first = end - excerpt_length(rate);
    excerpt->count = count;
    excerpt->rate = (double)rate / step;
    excerpt->step = step;
    excerpt->origin = (double)first + (step - 1) / 2.0;

    float *values = memset(excerpt->values, 0, count * sizeof *values);
    const float share = 1 / (float)step;
    for (int part = 0; part < step && channel >= 0; part++)
        for (int i = 0; i < count; i++) {
            float value = window_at(window, later(first + (int64_t)i * step + part, 0))[channel];
            values[i] += share * clamp(value, -LOUDEST, LOUDEST);
        }
    normalise(values, count);
}
