/* What an expression can give in any frame of any audio, known before it runs. */
#ifndef PROTO_SETTINGS_MOTION_BOUNDS_H
#define PROTO_SETTINGS_MOTION_BOUNDS_H

#include "proto/formula/formula.h"
#include "proto/settings/motion/interval.h"

/* The bounds hold every value, but for its rounding, and may be wider than need be. They are both
 * infinite if the value may be infinite or NaN. Fails only for want of memory. */
bool bounds_find(const struct formula *expression, struct interval *bounds);

#endif
