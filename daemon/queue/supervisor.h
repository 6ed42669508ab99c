/* Keeps one worker process alive, and carries orders to it. A worker that dies, talks nonsense or
 * makes no progress is replaced by one on the same back end. Loop thread only; no function here
 * calls back before it has returned. */
#ifndef DAEMON_QUEUE_SUPERVISOR_H
#define DAEMON_QUEUE_SUPERVISOR_H

#include "proto/base/limits.h"
#include "proto/worker/message.h"

#include <sys/queue.h>
#include <uv.h>

struct supervisor;

/* An order and what waits for its reply. The caller keeps it alive until then. */
struct call {
    struct order order;
    /* Called exactly once. `reply` is NULL if the worker is dead, and so writes no more. */
    void (*on_reply)(void *context, const struct worker_reply *reply);
    void *context;
    STAILQ_ENTRY(call) link;
};

struct supervisor_listener {
    void (*on_ready)(void *context); /* each time that a worker has started */
    /* A ready worker has gone, and its canvases with it. */
    void (*on_lost)(void *context, const struct problem *cause);
    /* The very first worker did not start. No other is tried. */
    void (*on_failed)(void *context, const struct problem *problem);
};

struct supervisor_options {
    struct engine_options engine;
    int memory_fd;               /* shared with each worker */
    const struct limits *limits; /* outlives the supervisor */
};

struct supervisor *supervisor_start(uv_loop_t *loop, const struct supervisor_options *options,
                                    const struct supervisor_listener *listener, void *context);

/* Ends the worker for good. */
void supervisor_stop(struct supervisor *supervisor);

/* Once the loop has run out and its handles are closed. */
void supervisor_free(struct supervisor *supervisor);

bool supervisor_ready(const struct supervisor *supervisor);

/* What the first worker reported, from its on_ready on. */
const struct engine_info *supervisor_engine(const struct supervisor *supervisor);

/* Only between on_ready and on_lost. */
void supervisor_call(struct supervisor *supervisor, struct call *call);

#endif
