/* Work that may block, run on libuv's thread pool. Loop thread only, except where noted. */
#ifndef DAEMON_SYSTEM_TASK_H
#define DAEMON_SYSTEM_TASK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

/* The slower lanes may only fill a part of the pool, so a thread is always left for the others. */
enum task_lane {
    TASK_PROMPT,   /* a client or the worker waits for it: decoding, checking, writing */
    TASK_HUNGRY,   /* it takes much memory, so one runs at a time */
    TASK_SYNC,     /* it waits for the disk */
    TASK_CLEANUP,  /* nobody waits for it: deleting, and giving memory back */
    TASK_ENCODING, /* it keeps a core busy with one frame */
    TASK_LANES
};

enum {
    TASK_THREADS = 24,
    TASK_ENCODERS = 8, /* at once */
};

typedef void task_step(void *context);

/* All zero, it is at rest. Its owner keeps it in place while it is busy. */
struct task {
    bool busy;             /* from task_start() until just before on_done */
    atomic_bool cancelled; /* any thread: a long `run` looks at this now and then */

    /* Private to task.c. */
    enum task_lane lane;
    task_step *run, *on_done;
    void *context;
    uv_loop_t *loop;
    uv_work_t request;
    STAILQ_ENTRY(task) link;
};

/* Calls `run` on the pool, and then `on_done` on the loop, which may free the task or start it
 * again. Tasks of one lane begin in order. */
void task_start(struct task *task, uv_loop_t *loop, enum task_lane lane, task_step *run,
                task_step *on_done, void *context);

/* For good, and at any time. A `run` that has not begun is skipped, but on_done still follows, and
 * sees `cancelled`. */
void task_cancel(struct task *task);

#endif
