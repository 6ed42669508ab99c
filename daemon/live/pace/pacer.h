/* When a paced scope's next frame is due, and what it shows. This is arithmetic alone: the caller
 * has the clock and the samples.
 *
 * Each beat is one frame. It is lit if it draws a frame of samples from the buffer, and else dark.
 * The beats follow the sender's clock, by keeping the buffer's lowest level at PACER_MARGIN_S. */
#ifndef DAEMON_LIVE_PACE_PACER_H
#define DAEMON_LIVE_PACE_PACER_H

#include <stdbool.h>
#include <stdint.h>

#define PACER_MARGIN_S 0.1 /* how late samples may come without a gap in the trace */

struct pacer {
    double due_s; /* of the next beat */

    /* Private to pacer.c. */
    double frame_s;
    double speed; /* near 1 */
    bool is_lit;
    bool upload_was_lit;
    int filling;  /* dark beats since samples came */
    int64_t owed; /* dark beats in the middle of an upload, whose samples may yet come */

    /* Since the speed was last set. */
    int beats;
    int64_t lowest;
    bool was_full;
};

/* The buffer, at a beat. */
struct intake {
    int64_t waiting; /* whole frames */
    bool is_full;    /* the sender had to wait since the last beat */
    bool is_open;    /* an upload is under way */
};

struct beat {
    bool is_lit;
    int64_t skipped; /* frames of samples to throw away first */
};

/* The first beat is due at once. */
struct pacer pacer_start(double fps, double now_s);

/* Once the clock has reached `due_s`. */
struct beat pacer_beat(struct pacer *pacer, struct intake intake);

#endif
