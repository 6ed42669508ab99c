/* Each filter is an analogue one under the bilinear transform, in which a frequency f of the rate
 * is tan(π f). */
#include "gpu/path/signal/filter.h"

#include <math.h>
#include <string.h>

/* The band over which the orbit's axes are 90° apart, within 0.3°. */
#define QUADRATURE_LOW_HZ 25.0
#define QUADRATURE_HIGH_HZ 24000.0

/* Added before each step, so that silence never decays into slow subnormal numbers. */
#define FLOOR 1e-20

/* x and y in one register. */
typedef double pair __attribute__((vector_size(2 * sizeof(double))));

void cascade_add_butterworth(struct cascade *cascade, bool is_highpass, double cutoff, int order)
{
    double warped = tan(M_PI * cutoff), squared = warped * warped;
    for (int i = 0; i < order / 2; i++) {
        double damping = 2 * warped * sin(M_PI * (2 * i + 1) / (2 * order));
        double sum = 1 + damping + squared;
        cascade->sections[cascade->count++] = (struct section){
            .gain = (is_highpass ? 1 : squared) / sum,
            .zero = is_highpass ? -2 : 2,
            .a1 = 2 * (squared - 1) / sum,
            .a2 = (1 - damping + squared) / sum,
        };
    }
}

double cascade_memory(const struct cascade *cascade)
{
    double memory = 0;
    for (int i = 0; i < cascade->count; i++)
        memory = fmax(memory, -2 / log(cascade->sections[i].a2));
    return memory;
}

/* Each section waits for its own last output, so they overlap best within one loop. */
void cascade_run(const struct cascade *cascade, struct cascade_state *state, double (*points)[2],
                 int count)
{
    const struct cascade own = *cascade;
    pair next[CASCADE_SECTIONS], later[CASCADE_SECTIONS], point;
    memcpy(next, state->next, sizeof next);
    memcpy(later, state->later, sizeof later);
    for (int i = 0; i < count; i++) {
        memcpy(&point, points[i], sizeof point);
#pragma GCC unroll 4
        for (int s = 0; s < CASCADE_SECTIONS; s++)
            if (s < own.count) {
                pair scaled = own.sections[s].gain * (point + FLOOR);
                point = scaled + next[s];
                next[s] = own.sections[s].zero * scaled + later[s] - own.sections[s].a1 * point;
                later[s] = scaled - own.sections[s].a2 * point;
            }
        memcpy(points[i], &point, sizeof point);
    }
    memcpy(state->next, next, sizeof next);
    memcpy(state->later, later, sizeof later);
}

/* The error ripples evenly if the poles follow an elliptic function. Over so wide a band that is
 * sinh() in the lower half, and its mirror image in the upper. The two chains take them in turn. */
struct quadrature quadrature_make(int rate)
{
    double low = tan(M_PI * fmin(QUADRATURE_LOW_HZ / rate, 0.01));
    double high = tan(M_PI * fmin(QUADRATURE_HIGH_HZ / rate, 0.47));
    const int count = 2 * QUADRATURE_STAGES;
    double step = log(4 * high / low) / count;

    struct quadrature quadrature;
    for (int i = 0; i < count; i++) {
        double pole =
            i < count / 2 ? low * sinh((i + 0.5) * step) : high / sinh((count - i - 0.5) * step);
        quadrature.coefficient[i / 2][1 - i % 2] = (pole - 1) / (pole + 1);
    }
    return quadrature;
}

double quadrature_memory(const struct quadrature *quadrature)
{
    double slowest = fmax(fabs(quadrature->coefficient[0][1]),
                          fabs(quadrature->coefficient[QUADRATURE_STAGES - 1][0]));
    return -1 / log(slowest);
}

void quadrature_run(const struct quadrature *quadrature, struct quadrature_state *state,
                    double (*points)[2], int count)
{
    pair coefficient[QUADRATURE_STAGES], next[QUADRATURE_STAGES];
    memcpy(coefficient, quadrature->coefficient, sizeof coefficient);
    memcpy(next, state->next, sizeof next);
    for (int i = 0; i < count; i++) {
        pair point = {points[i][1] + FLOOR, points[i][1] + FLOOR};
#pragma GCC unroll 8
        for (int s = 0; s < QUADRATURE_STAGES; s++) {
            pair input = point;
            point = coefficient[s] * input + next[s];
            next[s] = input - coefficient[s] * point;
        }
        memcpy(points[i], &point, sizeof point);
    }
    memcpy(state->next, next, sizeof next);
}
