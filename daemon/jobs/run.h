/* A run: one stretch of a job's drawing, from its first missing frame until it is done or cut off.
 * It checks the stored audio as a request's is checked, adds work to the queue, and has an output
 * write the frames. What it lacks, it waits for. Loop thread only. */
#ifndef DAEMON_JOBS_RUN_H
#define DAEMON_JOBS_RUN_H

#include "daemon/jobs/job.h"
#include "daemon/pipeline/check.h"

/* A later one overrides an earlier one. */
enum run_outcome {
    RUN_GOES_ON,
    RUN_PAUSED,
    RUN_DONE, /* and the result is safe on disk */
    RUN_FAILED,
};

/* What adds a run's work to the queue, and takes its frames. Its owner embeds it in a struct of its
 * own. */
struct output {
    bool resumes; /* after a pause it goes on, rather than starting over */

    /* Called in each step. Returns whether the run has an outcome and the output is at rest. */
    bool (*advance)(struct output *output);
    void (*close)(struct output *output);
};

struct run {
    struct job *job;
    enum run_outcome outcome;
    struct problem problem;   /* why it failed */
    const char *pause_reason; /* for the log; NULL if it steps aside for another job */

    struct stored_check *check; /* until it is done */
    bool has_spec;              /* whose source is still the run's */
    struct work_spec spec;
    struct output *output;
    uint64_t offer_due_ms; /* when to try the queue again */

    bool interrupted;     /* by the worker's death */
    struct problem blame; /* its kind is 0 unless the worker died of this job alone */

    uint64_t began_ns;   /* when its first frames came */
    int64_t frames_then; /* that the job had with those */
    bool gained;         /* a frame that the job never had before */

    bool wants_room;         /* the output tries again once this is false */
    struct problem shortage; /* that it met */
    uint64_t clearings_seen; /* before it tried */
};

/* NULL if memory has run out. */
struct run *run_start(struct job *job);

/* Returns whether the run is over, and may be closed. */
bool run_advance(struct run *run);
void run_close(struct run *run);

/* The run winds down. `problem` is for RUN_FAILED. */
void run_end(struct run *run, enum run_outcome outcome, const struct problem *problem);

/* For outputs. */

/* Whether to offer the spec to the queue now; and what came of that, NULL if it was taken. */
bool run_may_offer(const struct run *run);
void run_offered(struct run *run, const struct problem *refusal);

/* To give to the queue, with the run as its context. */
void run_on_news(void *run);

/* Harmless if the job is running already. */
void run_mark_running(struct run *run);

/* The result has come this far. */
void run_report(struct run *run, struct progress done);

/* Before each write. */
void run_note_attempt(struct run *run);

/* After a write that failed: waits for room if that is what it lacked, and else fails the run. */
void run_write_failed(struct run *run, const struct problem *problem);

/* The worker has died. `blame` is as work_blame() gives it. */
void run_interrupt(struct run *run, const struct problem *blame);

/* NULL if memory has run out. */
struct output *frame_output_open(struct run *run);
struct output *video_output_open(struct run *run);

#endif
