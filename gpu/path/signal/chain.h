/* What happens to x and y before they are drawn: mix, highpass, lowpass, the orbit and compress.
 *
 * These remember all that came before. To bound that, time is cut into epochs, and each epoch is
 * worked out from rest, after a run-in that outlasts the memory. So a value depends on its sample's
 * number and the audio alone. */
#ifndef GPU_PATH_SIGNAL_CHAIN_H
#define GPU_PATH_SIGNAL_CHAIN_H

#include "gpu/path/signal/compressor.h"
#include "gpu/path/signal/filter.h"
#include "gpu/path/signal/window.h"
#include "proto/drawing/drawing.h"

struct chain_state {
    struct cascade_state filters;
    struct quadrature_state quadrature;
    struct compressor_state compressor;
};

/* A place from which the next batch can go on without a run-in. It changes no value, and all zero
 * it holds nothing. It belongs to one drawing and its audio. */
struct chain_bookmark {
    int64_t sample;
    struct chain_state state;
};

/* If not, the channels are drawn as they are. */
bool chain_is_used(const struct drawing *drawing);

/* The first input sample that is read for the values from `first` on. */
int64_t chain_first_read(const struct drawing *drawing, int64_t first);

/* The most by which that lies before `first`. */
int64_t chain_look_back(const struct drawing *drawing);

/* Writes x and y for each of `samples`, and leaves the bookmark at sample `next`. */
void chain_run(const struct drawing *drawing, const struct window *window, struct span samples,
               float (*points)[2], struct chain_bookmark *bookmark, int64_t next, int threads);

#endif
