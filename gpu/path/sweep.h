/* The triggered time base. */
#ifndef GPU_PATH_SWEEP_H
#define GPU_PATH_SWEEP_H

#include "gpu/model/beam.h"
#include "gpu/path/signal/upsample.h"
#include "proto/drawing/drawing.h"

/* The first input sample that the trigger reads in order to draw from input sample `first` on. */
int64_t sweep_first_read(const struct drawing *drawing, int64_t first);

/* The most by which that lies before `first`. */
int64_t sweep_look_back(const struct drawing *drawing);

/* Takes the strokes of the upsampled samples `samples` with their y filled in. Gives them an x that
 * is ±1 at the ends of the sweep, and writes for each the share of its time for which it is lit. */
void sweep_draw(const struct drawing *drawing, const struct upsampler *upsampler,
                const struct axis *y, struct span samples, struct stroke *strokes, float *lit);

#endif
