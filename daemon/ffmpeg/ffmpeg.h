/* The ffmpeg program, which is optional: where it is, what it can do, and how many of it run. */
#ifndef DAEMON_FFMPEG_FFMPEG_H
#define DAEMON_FFMPEG_FFMPEG_H

#include "proto/base/limits.h"
#include "proto/base/problem.h"

#include <sys/queue.h>
#include <uv.h>

struct ffmpeg {
    uv_loop_t *loop;
    const struct limits *limits;
    const char *program; /* a path, or a name to look for on PATH */

    /* Constant after ffmpeg_find(). */
    char *encoders;         /* its own listing of them; NULL if it does not run */
    int generation;         /* libavformat's major version: 59 in ffmpeg 5, and 60 in 6 */
    struct problem absence; /* why not */
    bool sandboxed;         /* false for one that does not run in sandbox.h's walls */

    /* Loop thread only; child.c keeps these. */
    int running; /* turns: a request holds one, however many children it has */
    int patient; /* running children that would have waited for their turn */
    TAILQ_HEAD(, child) waiting;

    int spare_children; /* that work beside their request's first; see aac.c and opener.c */
};

/* Asks the program what it can do, and runs the loop until it has answered, so nothing else may be
 * on the loop yet. */
void ffmpeg_find(struct ffmpeg *ffmpeg, uv_loop_t *loop, const char *program,
                 const struct limits *limits);
void ffmpeg_free(struct ffmpeg *ffmpeg);

/* Loop thread. Refuses as busy unless --max-ffmpeg allows one more turn. */
bool ffmpeg_has_room(const struct ffmpeg *ffmpeg, struct problem *problem);

/* Any thread. If the encoder is lacking, the detail says what to install, as the end of a sentence
 * that the caller begins. */
bool ffmpeg_has(const struct ffmpeg *ffmpeg, const char *encoder, struct problem *problem);

/* Loop thread. For a request whose children come and go, or run side by side: they all have
 * `has_turn`. Refuses as busy while --max-ffmpeg turns are taken. */
bool ffmpeg_take_turn(struct ffmpeg *ffmpeg, struct problem *problem);
void ffmpeg_end_turn(struct ffmpeg *ffmpeg);

#endif
