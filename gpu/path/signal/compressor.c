/* The level rises to a new peak within the attack, and sinks slowly enough for the figure to beat
 * with the music. What overshoots meanwhile is bent in by a soft limit. */
#include "gpu/path/signal/compressor.h"

#include "gpu/model/maths.h"

#define ATTACK_S 0.008
#define RELEASE_S 0.15
#define DRIVE 1.05 /* the size of a steady tone before the limit */

struct compressor compressor_make(double decibels, int rate)
{
    double floor = pow(10, -decibels / 20);
    return (struct compressor){
        .floor = floor,
        .attack = saturation_f64(1 / (ATTACK_S * rate)),
        .release = exp(-1 / (RELEASE_S * rate)),
        /* A peak of twice full scale is forgotten once it has sunk to the floor. */
        .memory = (log(2 / floor) * RELEASE_S + 16 * ATTACK_S) * rate,
    };
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

void compressor_run(const struct compressor *compressor, struct compressor_state *state,
                    double (*points)[2], int count, bool only_listens)
{
    const double floor = compressor->floor, attack = compressor->attack;
    const double squared_release = compressor->release * compressor->release;
    double squared_peak = state->squared_peak, level = state->level;
    double squares[COMPRESSOR_RUN_MAX], levels[COMPRESSOR_RUN_MAX];
    for (int i = 0; i < count; i++) {
        squares[i] = points[i][0] * points[i][0] + points[i][1] * points[i][1];
        squared_peak = larger(larger(squares[i], floor * floor), squared_peak * squared_release);
        level = level * (1 - attack) + sqrt(squared_peak) * attack;
        levels[i] = level;
    }
    *state = (struct compressor_state){squared_peak, level};
    if (only_listens)
        return;

    /* The level follows too closely for r⁴ to overflow a float, whose roots are far quicker. */
    for (int i = 0; i < count; i++) {
        double gain = DRIVE / larger(levels[i], floor);
        float squared = (float)(squares[i] * gain * gain);
        gain *= 1 / sqrtf(sqrtf(1 + squared * squared));
        points[i][0] *= gain;
        points[i][1] *= gain;
    }
}
