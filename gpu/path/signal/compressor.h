/* compress: keeps the figure large, and within a radius of 1. */
#ifndef GPU_PATH_SIGNAL_COMPRESSOR_H
#define GPU_PATH_SIGNAL_COMPRESSOR_H

#include <stdbool.h>

enum {
    COMPRESSOR_RUN_MAX = 256
};

struct compressor {
    double floor; /* the level under which the gain stops rising */
    double attack, release;
    double memory; /* the samples after which it has forgotten all but 1e-7 */
};

struct compressor_state {
    double squared_peak, level;
};

struct compressor compressor_make(double decibels, int rate);

/* Works in place, or with `only_listens` leaves the points alone. */
void compressor_run(const struct compressor *compressor, struct compressor_state *state,
                    double (*points)[2], int count, bool only_listens);

#endif
