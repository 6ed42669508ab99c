#ifndef DAEMON_SYSTEM_STAGE_TIME_H
#define DAEMON_SYSTEM_STAGE_TIME_H

#include <uv.h>

/* How often a stage was passed through, and how long that took in all. */
struct stage_time {
    int64_t count;
    double seconds;
};

static inline void stage_time_add(struct stage_time *time, double seconds)
{
    time->count++;
    time->seconds += seconds;
}

/* `began_ns` is from uv_hrtime(). */
static inline double seconds_since(uint64_t began_ns)
{
    return (double)(uv_hrtime() - began_ns) / 1e9;
}

#endif
