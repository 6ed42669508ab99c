/* The causal filters of the signal path, a sample at a time: Butterworth sections, and the all-pass
 * pair that makes an orbit. */
#ifndef GPU_PATH_FILTER_H
#define GPU_PATH_FILTER_H

#include <stdbool.h>

/* Added after each section, so that silence never decays into slow subnormal numbers. */
#define FILTER_FLOOR 1e-20

/* A section of the second order: gain · (1 + zero z⁻¹ + z⁻²) / (1 + a1 z⁻¹ + a2 z⁻²). */
struct section {
    double gain, zero, a1, a2;
};

struct section_state {
    double next, later;
};

/* `cutoff` is a share of the rate, under a half. A Butterworth filter of an even `order` is the
 * sections from `index` 0 to order / 2 - 1. */
struct section section_make(bool is_highpass, double cutoff, int order, int index);

/* The samples in which its memory falls to 37%. */
double section_memory(const struct section *section);

static inline double section_step(const struct section *section, struct section_state *state,
                                  double input)
{
    double scaled = section->gain * input, output = scaled + state->next;
    state->next = section->zero * scaled + state->later - section->a1 * output;
    state->later = scaled - section->a2 * output;
    return output + FILTER_FLOOR;
}

enum {
    QUADRATURE_STAGES = 7
};

/* Two chains of all-pass stages of the first order, of which the first leads the second by 90°. */
struct quadrature {
    double coefficient[QUADRATURE_STAGES][2];
};

struct quadrature_state {
    double next[QUADRATURE_STAGES][2];
};

struct quadrature quadrature_make(int rate);
double quadrature_memory(const struct quadrature *quadrature);

/* Takes the input in both halves of `point`. */
static inline void quadrature_step(const struct quadrature *quadrature,
                                   struct quadrature_state *state, double point[2])
{
    for (int stage = 0; stage < QUADRATURE_STAGES; stage++)
        for (int i = 0; i < 2; i++) {
            double input = point[i], coefficient = quadrature->coefficient[stage][i];
            point[i] = coefficient * input + state->next[stage][i];
            state->next[stage][i] = input - coefficient * point[i];
        }
}

#endif
