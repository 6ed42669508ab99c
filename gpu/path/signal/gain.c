/* The gain follows an envelope: the largest of the recent blocks' peaks, each weighted by its age.
 * A peak takes hold over 50 ms, so that the picture does not jump; it is held for a second, so that
 * the beat does not pump; and it then lets go over another. */
#include "gpu/path/signal/gain.h"

#include "gpu/model/maths.h"

#define TARGET 0.9f
#define MAX_GAIN 16.0f
#define FIRST_WEIGHT 0.86f /* so a sudden peak stays on the screen at the default scale */

enum {
    BLOCKS_A_SECOND = 100,
    ATTACK_BLOCKS = 5,
    HOLD_BLOCKS = 100,
    HISTORY_BLOCKS = 199,
};

static int block_size(int rate)
{
    return max_int(rate / BLOCKS_A_SECOND, 1);
}

int64_t gain_look_back(int rate)
{
    return (int64_t)(HISTORY_BLOCKS + 1) * block_size(rate) - 1;
}

/* `age` counts blocks since the end of the peak's own. */
static float weight_at(int age, int rate)
{
    if (rate < BLOCKS_A_SECOND) /* a sample then lasts for several */
        age = (age + 1) * BLOCKS_A_SECOND / rate;
    if (age > HISTORY_BLOCKS)
        return 0;
    if (age < ATTACK_BLOCKS)
        return lerp(FIRST_WEIGHT, 1, (float)age / ATTACK_BLOCKS);
    float gone = clamp((float)(age - HOLD_BLOCKS) / (HISTORY_BLOCKS - HOLD_BLOCKS), 0, 1);
    return powf(MAX_GAIN, -gone * gone * (3 - 2 * gone));
}

static float sample_peak(const struct window *window, const int channels[2], int64_t sample)
{
    const float *values = window_at(window, sample);
    return at_least(channels[0] < 0 ? 0 : fabsf(values[channels[0]]),
                    channels[1] < 0 ? 0 : fabsf(values[channels[1]]));
}

static float span_peak(const struct window *window, const int channels[2], struct span span)
{
    float peak = 0;
    for (int64_t sample = span.first; sample < span_end(span); sample++)
        peak = at_least(sample_peak(window, channels, sample), peak);
    return peak;
}

/* The envelope at the start (`later_by` 0) or the end (1) of a block, from the blocks before it. */
static float envelope(const float *peaks, const float *weights, int64_t block, int later_by)
{
    float largest = TARGET / MAX_GAIN;
    for (int age = 0; age < HISTORY_BLOCKS && age < block; age++) {
        /* The first block has no earlier picture to ease away from. */
        bool at_once = age == block - 1 && age < ATTACK_BLOCKS && weights[age] > 0;
        float weight = at_once ? 1 : weights[age + later_by];
        largest = at_least(peaks[(block - 1 - age) % HISTORY_BLOCKS] * weight, largest);
    }
    return largest;
}

void gain_follow(const struct window *window, int rate, const int channels[2], struct span samples,
                 float *gains)
{
    float weights[HISTORY_BLOCKS + 1], peaks[HISTORY_BLOCKS] = {0};
    for (int age = 0; age <= HISTORY_BLOCKS; age++)
        weights[age] = weight_at(age, rate);

    int size = block_size(rate);
    int64_t block = samples.first / size;
    for (int64_t past = later(block - HISTORY_BLOCKS, 0); past < block; past++)
        peaks[past % HISTORY_BLOCKS] =
            span_peak(window, channels, (struct span){past * size, size});

    for (; block * size < span_end(samples); block++) {
        float from = envelope(peaks, weights, block, 0), to = envelope(peaks, weights, block, 1);
        float own_weight = block == 0 ? 1 : FIRST_WEIGHT, peak = 0;
        for (int i = 0; i < size && block * size + i < span_end(samples); i++) {
            int64_t sample = block * size + i;
            peak = at_least(sample_peak(window, channels, sample), peak);
            if (sample >= samples.first)
                gains[sample - samples.first] =
                    TARGET / at_least(lerp(from, to, (float)i / (float)size), peak * own_weight);
        }
        peaks[block % HISTORY_BLOCKS] = peak;
    }
}
