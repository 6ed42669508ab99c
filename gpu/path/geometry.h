/* From the signal's plane to the screen's pixels. */
#ifndef GPU_PATH_GEOMETRY_H
#define GPU_PATH_GEOMETRY_H

#include "gpu/model/beam.h"
#include "proto/drawing/drawing.h"
#include "proto/settings/motion.h"

/* A gain that moves is applied here, since a sample is upsampled into more frames than one. */
static inline bool geometry_has_gain(const struct drawing *drawing)
{
    const struct track *gain = motion_track(drawing->motion, ROW_gain);
    return gain && gain->lowest < gain->highest;
}

/* Applies the mode's axes, swap, flips, rotation, scale, offset and scatter to the strokes of the
 * upsampled samples `samples`, which are all of one frame. */
void geometry_place(const struct drawing *drawing, const struct moment *moment, struct span samples,
                    struct stroke *strokes);

#endif
