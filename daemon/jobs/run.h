/* A run: one stretch of a job's drawing, from its last safe frame until it is done or cut off. It
 * opens a pipeline on the stored audio, has a writer take the stream, and records how far that is
 * safe. Loop thread only. */
#ifndef DAEMON_JOBS_RUN_H
#define DAEMON_JOBS_RUN_H

#include "daemon/jobs/job.h"
#include "daemon/pipeline/pipeline.h"

/* A later one overrides an earlier one. */
enum run_outcome {
    RUN_GOES_ON,
    RUN_PAUSED,  /* through no fault of the job; the problem says why */
    RUN_REFUSED, /* it met a problem, which schedule.c judges */
    RUN_DONE,    /* and the result is whole and safe on disk */
    RUN_FAILED,
};

struct run {
    struct job *job;
    enum run_outcome outcome;
    struct problem problem;

    struct file_writer *writer;
    struct pipeline *pipeline; /* once the writer has opened the files */
    bool is_in_farm;
    struct split *split; /* likewise, if it is */
    bool is_recording;
    struct store_change checkpoint;
    struct progress recorded;

    uint64_t began_ns;   /* when its first frames came */
    int64_t frames_then; /* that the job had with those */

    struct problem shortage; /* of room on the disk, while it waits for some */
    uint64_t clearings_seen; /* before it met that */
    int64_t retried_bytes;   /* where a write last had its second try */
};

/* NULL if memory has run out. */
struct run *run_start(struct job *job);

/* In each step. Returns whether the run is over, and may be closed. */
bool run_advance(struct run *run);
void run_close(struct run *run);

/* The run winds down. `problem` is NULL for RUN_DONE. */
void run_end(struct run *run, enum run_outcome outcome, const struct problem *problem);

/* `why` is for the log. */
void run_pause(struct run *run, const char *why);

/* placement.c */

/* Whether it is at home, and would gain by going on in the farm. */
bool run_should_move(const struct run *run);

/* `change` is 1 at its start and -1 at its close. */
void run_count(const struct run *run, int change);

#endif
