#ifndef GPU_LOOK_AFTERGLOW_H
#define GPU_LOOK_AFTERGLOW_H

#include "gpu/model/look.h"

/* Carries stored energy to a canvas of another size, or with another number of planes. The picture
 * keeps its centre, and scales with the shorter side as new strokes will. */
void afterglow_carry(const struct look *from, const float *stored, const struct look *to,
                     float *carried);

#endif
