/* The inside of the queue. queue.c decides whose turn it is, and work.c moves the batches of one
 * piece of work through two rings:
 *
 *   inputs    planned -> read -> sent -> drawn
 *   outputs                      sent -> drawn -> taken
 *
 * The buffers of the rings stay with the work, so that a long render allocates nothing as it goes.
 * Events only change counters and call queue_wake(). All that follows from them, callbacks and
 * freeing included, happens in the queue's next step, and so nothing here is re-entered. */
#ifndef DAEMON_QUEUE_WORK_H
#define DAEMON_QUEUE_WORK_H

#include "daemon/queue/budget.h"
#include "daemon/queue/queue.h"
#include "daemon/queue/shared_memory.h"
#include "daemon/queue/supervisor.h"
#include "daemon/system/task.h"

struct queue {
    uv_loop_t *loop;
    const struct limits *limits;
    struct ledger *ledger;
    const struct queue_listener *listener;
    void *context;
    bool started;
    struct shared_memory *memory;
    struct supervisor *supervisor;
    uv_idle_t step;

    TAILQ_HEAD(, work) works; /* longest without a turn first */
    bool last_turn_urgent;
    bool last_turn_alone;   /* no other batch may join it at the worker */
    double urgent_share;    /* seconds that urgent work may yet take before other work's turn */
    uint64_t live_until_ms; /* see queue_is_live() */
    uint64_t canvases_made;
    int batches_sent;    /* and not yet drawn */
    double seconds_sent; /* that those are expected to take */
    struct memory_need reserved;
    bool room_made;        /* since the last step */
    uv_timer_t look_again; /* after bodies have kept work out */

    struct queue_totals totals;
    uint64_t busy_since_ns; /* while batches_sent is above 0 */
};

struct output_slot {
    struct shared_buffer *buffer;
    struct frames frames;
};

struct input_slot {
    struct work *work;
    struct shared_buffer *samples;
    struct shared_buffer *parcel;    /* of `setup`, until that is answered */
    struct composition *composition; /* until it is written there */
    struct call setup;               /* opens or changes the canvas first, if it has an on_reply */
    struct call draw;
    size_t output_size; /* 0 for a batch that gives no frames */
    struct output_slot *output;
    double seconds;    /* expected */
    uint64_t since_ns; /* when its reading began, and then when that ended */
};

enum {
    READERS_MAX = 4
};

struct reader {
    struct task task;
    struct input_slot *input;
    bool read_well;
    struct problem problem;
};

struct work {
    struct queue *queue;
    struct work_spec spec; /* its source is NULL once released */
    struct budget budget;
    struct memory_need reserved;
    bool live;
    /* For the reading threads, which must not look at a drawing that may change. */
    int source_count, channels[SOURCES_MAX];
    void (*on_news)(void *context); /* NULL once closed */
    void *context;
    bool has_news;
    enum work_state state;
    struct problem problem;

    uint64_t canvas;
    bool canvas_open;
    bool drawing_is_new; /* no batch has been planned with it */
    struct call close;
    int calls;                       /* that the worker has yet to answer */
    bool left_unanswered;            /* a batch, by the worker that is dying */
    struct crash_record own_crashes; /* unless the spec has its owner's */

    int64_t next_frame; /* to plan */
    int64_t drawn_end;  /* the frame after the last that was drawn */
    int64_t sent_end;   /* and that was sent */
    struct input_slot inputs[INPUTS_MAX];
    int64_t planned, read, sent, drawn;
    struct reader readers[READERS_MAX];
    int readers_busy;       /* while planned > read */
    atomic_int next_source; /* that no reader has taken */

    struct output_slot outputs[OUTPUTS_MAX];
    int64_t outputs_sent, outputs_drawn, outputs_taken;
    size_t backlog; /* bytes drawn and not taken */

    TAILQ_ENTRY(work) link;
};

/* Has the queue take a step before the loop next sleeps. */
void queue_wake(struct queue *queue);

/* Whether live work has had a turn lately, so that more of it may come at any moment. */
bool queue_is_live(const struct queue *queue);

/* Makes the work's reservation smaller. */
void queue_unreserve(struct work *work, struct memory_need kept);

/* Reads ahead while the work runs, and lets go of what it no longer needs once it does not. */
void work_advance(struct work *work);

/* Whether a batch is read and has somewhere to go. */
bool work_can_send(const struct work *work);
void work_send(struct work *work);

/* The first end counts. */
void work_end(struct work *work, enum work_state state, const struct problem *problem);

/* The worker has died, and every call has had its answer. */
void work_interrupt(struct work *work);

/* blame.c */

/* The worker has died of `cause`. Fails the work that is to blame, if it is now clear which. */
void blame_death(struct queue *queue, const struct problem *cause);

/* A batch has been drawn. */
void blame_note_progress(struct work *work);

/* Where a batch that could reach from `first` to `end` must end. */
int64_t blame_batch_end(const struct work *work, int64_t first, int64_t end);

/* Whether its next batch must be alone at the worker. */
bool blame_isolates(const struct work *work);

/* reading.c */

struct source *work_source(const struct work *work, int index);

/* Counts the input as read when it is filled, which may be at once. */
void work_read(struct work *work, struct input_slot *input);

/* work.c */

struct input_slot *work_input(struct work *work, int64_t number);

/* The frame after the last of the batch that work_send() would send. */
int64_t work_next_end(const struct work *work);

/* Whether it is closed, and neither the worker nor a thread has any part of it. */
bool work_is_spent(const struct work *work);
void work_free(struct work *work);

#endif
