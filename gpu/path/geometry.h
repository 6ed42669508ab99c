/* From the signal's plane to the screen's pixels. */
#ifndef GPU_PATH_GEOMETRY_H
#define GPU_PATH_GEOMETRY_H

#include "gpu/model/beam.h"
#include "proto/drawing/drawing.h"

/* Applies the mode's axes, swap, flips, rotation, scale, offset and scatter to the strokes of the
 * upsampled samples `samples`. */
void geometry_place(const struct drawing *drawing, struct span samples, struct stroke *strokes);

#endif
