/* The causal filters of the signal path: Butterworth sections, and the all-pass pair that makes an
 * orbit. Each works in place on a run of points, and goes on from its state. */
#ifndef GPU_PATH_SIGNAL_FILTER_H
#define GPU_PATH_SIGNAL_FILTER_H

#include <stdbool.h>

enum {
    CASCADE_SECTIONS = 3,
    QUADRATURE_STAGES = 7,
};

/* A section of the second order: gain · (1 + zero z⁻¹ + z⁻²) / (1 + a1 z⁻¹ + a2 z⁻²). */
struct section {
    double gain, zero, a1, a2;
};

/* Sections in a row, which x and y each pass through. All zero, it has none. */
struct cascade {
    int count;
    struct section sections[CASCADE_SECTIONS];
};

struct cascade_state {
    double next[CASCADE_SECTIONS][2], later[CASCADE_SECTIONS][2];
};

/* `cutoff` is a share of the rate, under a half. It takes a section for every two of `order`. */
void cascade_add_butterworth(struct cascade *cascade, bool is_highpass, double cutoff, int order);

/* The samples in which its memory falls to 37%. */
double cascade_memory(const struct cascade *cascade);

void cascade_run(const struct cascade *cascade, struct cascade_state *state, double (*points)[2],
                 int count);

/* Two chains of all-pass stages of the first order, of which the first leads the second by 90°. */
struct quadrature {
    double coefficient[QUADRATURE_STAGES][2];
};

struct quadrature_state {
    double next[QUADRATURE_STAGES][2];
};

struct quadrature quadrature_make(int rate);
double quadrature_memory(const struct quadrature *quadrature);

/* Makes x and y from y. */
void quadrature_run(const struct quadrature *quadrature, struct quadrature_state *state,
                    double (*points)[2], int count);

#endif
