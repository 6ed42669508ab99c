/* mode=wave: one whole trace in each frame. Times are in input samples. */
#ifndef GPU_PATH_WAVE_WAVE_H
#define GPU_PATH_WAVE_WAVE_H

#include "gpu/model/beam.h"
#include "proto/drawing/drawing.h"

/* The same in every frame. */
int64_t wave_stroke_count(const struct drawing *drawing);

/* How far before a frame's end its trigger must lie, for the whole wave to be there. */
double wave_margin(const struct drawing *drawing);

/* The upsampled samples of the wave around a trigger; they may begin before 0. */
struct span wave_samples(const struct drawing *drawing, double trigger);

/* Takes their strokes with y filled in, and gives them an x that is ±1 at the wave's ends. */
void wave_spread(const struct drawing *drawing, double trigger, struct stroke *strokes);

/* Takes the strokes in pixels, and writes the weights that light the line evenly. */
void wave_light(const struct drawing *drawing, const struct stroke *strokes, float *weights);

#endif
