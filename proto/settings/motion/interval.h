#ifndef PROTO_SETTINGS_MOTION_INTERVAL_H
#define PROTO_SETTINGS_MOTION_INTERVAL_H

#include <math.h>

/* The numbers from `low` to `high`, both included. Either may be infinite. */
struct interval {
    double low, high;
};

static inline double interval_hold(struct interval interval, double number)
{
    return fmin(fmax(number, interval.low), interval.high);
}

#endif
