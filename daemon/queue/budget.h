/* How large the batches of one piece of work are, and how much memory it may come to use. Pure
 * arithmetic. */
#ifndef DAEMON_QUEUE_BUDGET_H
#define DAEMON_QUEUE_BUDGET_H

#include "gpu/plan.h"
#include "proto/worker/message.h"

enum {
    INPUTS_MAX = 5,          /* batches at the worker, or read ahead for it */
    OUTPUTS_MAX = 4,         /* batches at the worker, or waiting for the sink */
    BACKLOG_BYTES = 32 << 20 /* work with this much output not yet taken is skipped */
};

/* A quantity for each frame: a guess at first, then measured. */
struct estimate {
    double value;
    bool measured;
};

/* What stays the same for the life of the work. */
struct extent {
    int64_t frames_drawn; /* with the pre-roll */
    int64_t frames_given;
    int inputs, outputs; /* how many buffers of each kind it takes turns with */
};

struct budget {
    struct extent extent;
    int max_frames;                 /* in a batch */
    int frames_at_once;             /* that a batch must hold to keep the codec busy */
    size_t input_size, output_size; /* room in each buffer */
    size_t output_share;            /* how much of that room an ordinary batch fills */
    struct memory_need engine;      /* while the canvas is open */
    uint64_t buffers;               /* host bytes */

    struct estimate bytes, shown_seconds, unshown_seconds;
};

void budget_init(struct budget *budget, const struct drawing *drawing,
                 const struct engine_info *engine, int64_t frames_drawn, int64_t frames_given);

/* For other settings, with the same extent. */
void budget_revise(struct budget *budget, const struct drawing *drawing,
                   const struct engine_info *engine);

/* How many frames the next batch should hold, 1 or more. A `brief` one keeps a live frame from
 * waiting long behind it. */
int budget_frames(const struct budget *budget, enum batch_action action, bool brief);

/* How long a batch is expected to take. */
double budget_seconds(const struct budget *budget, const struct draw_order *draw);

/* Takes in what a batch really cost. */
void budget_learn(struct budget *budget, const struct draw_order *draw, double seconds,
                  size_t bytes);

#endif
