/* A value that moves in straight lines between points, written as value@time,value@time. */
#ifndef PROTO_SETTINGS_MOTION_CURVE_H
#define PROTO_SETTINGS_MOTION_CURVE_H

#include "proto/settings/motion/interval.h"
#include "proto/settings/row.h"

enum {
    CURVE_POINTS_MAX = 2000,
    CURVE_BYTES_MAX = 64 << 10,
    CURVE_VALUES = 3,
};

struct curve_point {
    double seconds;
    double value[CURVE_VALUES]; /* a number in the first, or a colour's codes */
};

struct curve {
    int count;
    struct curve_point *points; /* in order of time; the owner frees them */
};

/* `range` holds the numbers of a row that is not a colour. A refusal names the point, and leaves
 * nothing to free. */
bool curve_read(struct curve *curve, const struct row *row, struct interval range, const char *text,
                struct problem *problem);

struct curve_point curve_at(const struct curve *curve, double seconds);

#endif
