/* paced=true. Samples wait in the sample ring, and a timer shows the queue one more frame of them
 * at each of the pacer's beats. A dark beat puts a frame of silence in front of those that wait, so
 * frames and samples stay in step. Loop thread only. */
#ifndef DAEMON_LIVE_PACE_PACE_H
#define DAEMON_LIVE_PACE_PACE_H

#include "daemon/live/pace/pacer.h"

#include <uv.h>

enum {
    PACE_REMEMBERED = 1024 /* frames; more than can lie between a beat and its drawing */
};

struct pace {
    uv_timer_t timer; /* stopped while there is nothing to draw, or nobody to see it */
    struct pacer pacer;
    int64_t end;       /* the frame after that of the last beat */
    int64_t dark_from; /* the frame after the last that was lit */
    int64_t left_out;  /* beats that got no frame, since the drawing was behind */
    bool was_full;     /* the sample ring, since the last beat */
    bool is_dark[PACE_REMEMBERED];
};

struct scope;

/* After anything that may give the scope more to draw: samples, their end, a patch or a viewer. A
 * scope that is not paced draws all that it has. */
void pace_wake(struct scope *scope);

bool pace_is_dark(const struct pace *pace, int64_t frame);

#endif
