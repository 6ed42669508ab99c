/* An errand: a step of a job that waits for another server or the disk, and so takes no slot. Loop
 * thread only.
 *
 *   fetch ─▶ check ─▶ (its runs) ─▶ deliver
 *
 * Only a job with URLs has any. Each stage that it reaches is recorded, by an errand too, before it
 * goes on. So after a crash no whole set of files is fetched again, and no whole result drawn. */
#ifndef DAEMON_JOBS_ERRANDS_ERRAND_H
#define DAEMON_JOBS_ERRANDS_ERRAND_H

#include "daemon/jobs/job.h"

struct errand {
    struct job *job;
    uint64_t began_ms; /* on the loop's clock */

    /* At most one of these is under way. If none is, it waits for `task` or `change`. */
    struct download *download;
    struct check *check;
    struct job_fetch *opening;
    struct transfer *transfer;

    struct store_change change;

    /* The thread pool's during the task. */
    struct task task;
    struct work_request work; /* the files that the job has, and then those that were fetched */
    int files_before;
    int64_t room;
    struct problem problem;
};

/* Whether an errand comes before its next run, or its end. */
bool job_needs_errand(const struct job *job);

/* Whether that errand fetches or checks its files. */
bool job_is_taking_in(const struct job *job);

/* In each step, after turns_tally(). Starts those that are due, and cancels them at a stop. */
void errands_advance(struct jobs *jobs);

/* Soon or at once, the job has no errand. If only soon, job_settle() follows. */
void errand_cancel(struct errand *errand);

/* For the errands themselves. */

/* The job has come to this stage, which is yet to be recorded. */
void job_reach(struct job *job, enum job_stage stage);

/* Frees its errand, and leaves it at its stage. */
void job_close_errand(struct job *job);

/* Frees it. With a problem the job waits or fails; without, a delivered job is done. */
void errand_end(struct errand *errand, const struct problem *problem);

/* Each returns false if memory has run out. */
bool errand_fetch(struct errand *errand);
bool errand_check(struct errand *errand);
bool errand_deliver(struct errand *errand);

#endif
