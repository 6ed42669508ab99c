/* Work waiting for the worker. There is one kind: a source of samples, a canvas on the worker, and
 * a sink that takes the frames. This is the only header of the folder that others include.
 *
 * Loop thread only, unless a comment says otherwise. No function calls back before it has returned,
 * and every function may be called from a callback. */
#ifndef DAEMON_QUEUE_QUEUE_H
#define DAEMON_QUEUE_QUEUE_H

#include "daemon/system/ledger.h"
#include "daemon/system/stage_time.h"
#include "gpu/plan.h"
#include "proto/base/limits.h"
#include "proto/drawing/drawing.h"

#include <uv.h>

struct queue;

struct queue_listener {
    /* The first worker is ready; or, with a problem, it is not and never will be. */
    void (*on_started)(void *context, const struct problem *problem);
    /* Work that was refused as busy or transient is worth offering again. May be NULL. */
    void (*on_room)(void *context);
};

/* `limits` and `ledger` must outlive the queue. */
struct queue *queue_start(uv_loop_t *loop, const struct engine_options *engine,
                          const struct limits *limits, struct ledger *ledger,
                          const struct queue_listener *listener, void *context,
                          struct problem *problem);

/* Ends the worker, which interrupts all work. */
void queue_stop(struct queue *queue);

/* Once all work is closed, the loop has run out, and its handles are closed. */
void queue_free(struct queue *queue);

/* Whether a worker is ready. */
bool queue_ready(const struct queue *queue);

/* From on_started on, and from any thread, since it never changes. */
const struct engine_info *queue_engine(const struct queue *queue);

/* "cuda" or "cpu". */
const char *queue_backend_name(const struct queue *queue);

/* Since the start. */
struct queue_totals {
    int64_t frames, workers_lost;
    double busy_seconds;                          /* in which the worker held a batch */
    struct stage_time decoding, waiting, drawing; /* of batches */
};

struct queue_census {
    struct queue_totals totals;
    int running; /* pieces of work */
    uint64_t host_reserved, device_reserved;
};

struct queue_census queue_census(const struct queue *queue);

/* Where samples come from. Its owner embeds it in a struct of its own. */
struct source {
    int64_t samples; /* that exist so far */
    bool ended;      /* if not, call work_wake() after changing either */
    bool may_block;  /* read() then runs on the thread pool, one call at a time; else on the loop */
    uint64_t memory; /* its owner's bytes, which queue_add() and work_change() reserve too */
    atomic_bool abandoned; /* nobody waits for read() any more, so a long one should fail */

    /* Writes the span, interleaved and finite. Each span follows on from the last, except the first
     * and the one after a work_change() or a new worker. */
    bool (*read)(struct source *source, struct span span, float *values, struct problem *problem);

    /* Whether a frame that can be drawn is to get no new light. NULL if each does. */
    bool (*is_dark)(const struct source *source, int64_t frame);

    /* The queue has made its last use of the source. */
    void (*release)(struct source *source);

    /* A composition's sources from 1 on. They have ended, and several may be read at once. Their
     * memory and their release are this source's. */
    struct source *const *companions;
    int companion_count;
};

/* Takes NULL too. */
static inline void source_release(struct source *source)
{
    if (source)
        source->release(source);
}

/* For frames.count: as many as the source turns out to hold. */
#define FRAMES_TO_THE_END (INT64_C(1) << 56)

/* What the worker's deaths say of one result. Its owner keeps it from one piece of work to the
 * next, and only blame.c looks inside. All zero at first. */
struct crash_record {
    int64_t furthest;    /* the frame after the last that was ever drawn */
    int64_t suspect_end; /* it is under suspicion until it has drawn the frames before this */
    int deaths;          /* since then, while it was alone at the worker with new frames */
    int repeats;         /* and while it was there with frames that it had drawn before */
};

struct work_spec {
    struct drawing drawing; /* the work retains it, here and in work_change() */
    struct span frames;
    struct source *source; /* NULL for a scene that takes no audio */
    bool preroll;          /* start with the afterglow of the frames before, rather than dark */
    bool exposure;         /* give all the frames as one; the source must have ended */
    uint64_t sink_memory;  /* bytes to reserve for what takes the frames, such as an encoder */
    /* Go on, dark, on the next worker if this one dies, unless this work is to blame. Only for a
     * source that never blocks, without pre-roll or exposure. */
    bool outlives_worker;
    struct crash_record *crashes; /* which outlives the work; or NULL */
};

/* Any thread: whether one frame's work is within its limit. queue_add() checks this too. */
bool queue_allows(const struct limits *limits, const struct drawing *drawing,
                  struct problem *problem);

/* The same, and whether the formulas' work in all of `frames` is within its own. */
bool queue_allows_frames(const struct limits *limits, const struct drawing *drawing,
                         struct span frames, struct problem *problem);

/* The memory that the work would reserve. */
struct memory_need queue_need(const struct queue *queue, const struct work_spec *spec);

/* Whether that much is free now. If not, it refuses as queue_add() does. */
bool queue_has_room(struct queue *queue, struct memory_need need, struct problem *problem);

/* Whether an idle queue would have the memory for the work. queue_add() checks this too. */
bool queue_could_hold(const struct queue *queue, const struct work_spec *spec,
                      struct problem *problem);

struct work;

/* Admits the work and takes over its source, or refuses: too large if it can never run, busy while
 * there is no memory for it, transient while there is no worker. Work whose source has not ended is
 * live, and gets its turns sooner. `on_news` is called when frames have come or the state has
 * changed. */
struct work *queue_add(struct queue *queue, const struct work_spec *spec,
                       void (*on_news)(void *context), void *context, struct problem *problem);

/* In any state, frames that were drawn can still be taken. */
enum work_state {
    WORK_RUNNING,
    WORK_DONE,
    WORK_FAILED,      /* as is work that keeps killing the worker */
    WORK_INTERRUPTED, /* the worker died; to go on, add new work from the first frame not drawn */
};

enum work_state work_state(const struct work *work);

/* Why it failed or was interrupted. */
const struct problem *work_problem(const struct work *work);

/* Finished frames, back to back. */
struct frames {
    int64_t first; /* its number in the whole audio */
    int count;
    uint32_t sizes[BATCH_MAX_FRAMES];
    uint8_t flags[BATCH_MAX_FRAMES]; /* of enum packet_flag */
    const uint8_t *bytes;
    size_t size;
};

/* The oldest frames not yet taken, or NULL. Any thread may read them until work_take() or
 * work_close(). Work whose frames are not taken soon gets no more turns. */
const struct frames *work_peek(const struct work *work);
void work_take(struct work *work);

/* Has on_news called again, for a sink that had no room for frames and now has. */
void work_repeat_news(struct work *work);

/* The source has grown or ended. */
void work_wake(struct work *work);

/* Draws with other settings from the next batch that is read, and keeps the afterglow. A refusal,
 * as by queue_add(), alters nothing. The audio's format and fps must stay as they are. */
bool work_change(struct work *work, const struct drawing *drawing, struct problem *problem);

/* Exactly once, at any time. Stops the work; on_news is not called again. */
void work_close(struct work *work);

#endif
