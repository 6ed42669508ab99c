/* Jobs: work whose result goes to the state folder, and which outlives the daemon. This is the only
 * header of the folder that others include. Loop thread only; no function calls back before it has
 * returned. A `struct job *` is good until the loop's next round, and is found again by its id. */
#ifndef DAEMON_JOBS_JOBS_H
#define DAEMON_JOBS_JOBS_H

#include "daemon/jobs/record.h"
#include "daemon/pipeline/check.h"
#include "daemon/system/file_part.h"

#include <sys/queue.h>

struct jobs;
struct job;

/* A job as clients see it, for its webhook. The caller frees it; NULL if memory has run out. */
typedef char *job_describer(const struct job *job);

/* Before the loop runs, since it blocks. Reads the store, and clears what a crash left of jobs. A
 * store of a newer format is refused before anything is written. */
struct jobs *jobs_open(struct resources *resources, double keep_hours, job_describer *describe,
                       struct problem *problem);

/* Once the first worker is ready. */
void jobs_start(struct jobs *jobs);

/* Has the jobs take a step before the loop next sleeps, as when there is room for one that waits.
 */
void jobs_wake(struct jobs *jobs);

/* After the server has stopped. Running jobs record how far they have come. */
void jobs_stop(struct jobs *jobs);

/* Once the loop has run out and its handles are closed. */
void jobs_close(struct jobs *jobs);

/* NULL if there is none. */
struct job *job_find(const struct jobs *jobs, const char *id);
struct job *job_find_by_key(const struct jobs *jobs, struct tenant *tenant,
                            const char *idempotency_key);

const struct job_record *job_record(const struct job *job);

/* Of a running job; negative if it is not known yet. */
double job_eta_seconds(const struct job *job);

/* Why a queued job has not started, or a result has not reached its URL; else NULL. */
const char *job_waits_for(const struct job *job);

/* Of a job that has ended, on the wall clock. */
int64_t job_expires_ms(const struct job *job);

/* The path that reads its result without a token. */
struct signed_path job_share(const struct job *job);

/* From the newest to the oldest, and then NULL. */
struct job *job_newest(const struct jobs *jobs);
struct job *job_older(const struct job *job);

struct job_counts {
    int64_t waiting, running;
};

/* Of one tenant, or with NULL of all. */
struct job_counts jobs_count(const struct jobs *jobs, const struct tenant *tenant);

struct webhook_counts {
    int64_t pending;
    int64_t delivered, given_up; /* since the start */
};

struct webhook_counts jobs_count_webhooks(const struct jobs *jobs);

/* Refuses as busy while as many jobs wait as may. job_submit() checks this too. */
bool jobs_take_more(const struct jobs *jobs, const struct tenant *tenant, struct problem *problem);

/* A job on its way to the disk. */
struct admission;

struct job_request {
    struct work_request work;
    struct tenant *tenant;
    const char *name;
    const char *idempotency_key; /* or NULL */
    const struct named_urls *urls;
    const char *metadata; /* or NULL */
    const char *warning;  /* or NULL */
};

/* Gets either a problem, or a job that is safe on disk: the first one, if the key was used. */
typedef void admission_callback(void *context, struct job *job, const struct problem *problem);

/* Takes over the work's uploads, even when memory has run out and it returns NULL. */
struct admission *job_submit(struct jobs *jobs, const struct job_request *request,
                             admission_callback *on_done, void *context);

/* Before on_done, which is then never called. A job that is nearly stored stays. */
void admission_cancel(struct admission *admission);

/* Its owner fills in the first three members, and keeps it in place while it watches. */
struct job_watch {
    /* Comes a few times a second while the job changes, and at once when it has ended, which also
     * ends the watch. May be NULL; if not, on_gone is never called. `*text` begins as NULL, is
     * shared by all who hear of one change, so that they describe it once, and is then freed. */
    void (*on_change)(void *context, const struct job *job, char **text);
    /* After job_delete(): its record and files are gone, or else there is a problem. */
    void (*on_gone)(void *context, const struct problem *problem);
    void *context;

    bool watching;
    LIST_ENTRY(job_watch) link;
};

void job_watch(struct job *job, struct job_watch *watch);

/* Harmless if the watch has ended or never began. */
void job_unwatch(struct job_watch *watch);

/* Removes the record, and then stops the job and removes its files; or else changes nothing. */
void job_delete(struct job *job);

/* The opening of a result, or of one frame in it. */
struct job_fetch;

enum {
    WHOLE_RESULT = -1,
    THE_AUDIO = -1,
};

/* Gets either a part, whose descriptor it takes over, or a problem. */
typedef void fetch_callback(void *context, const struct file_part *part,
                            const struct problem *problem);

/* `frame` is one of a tar's frames that are done, or WHOLE_RESULT for a job that is done. NULL only
 * if memory has run out. */
struct job_fetch *job_fetch(const struct job *job, int64_t frame, fetch_callback *on_done,
                            void *context);

/* The same for one of the files that it was sent: THE_AUDIO, or the others from 0 on. */
struct job_fetch *job_fetch_input(const struct job *job, int number, fetch_callback *on_done,
                                  void *context);

/* Before on_done, which is then never called. */
void job_fetch_cancel(struct job_fetch *fetch);

#endif
