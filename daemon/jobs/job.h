/* The inside of daemon/jobs/. Loop thread only.
 *
 *   admission.c  from a request to a job on disk
 *   schedule.c   which jobs run, and which wait or fail when something goes wrong
 *   placement.c  whether one runs here or in the farm
 *   turns.c      whose job is next, and how much a tenant may hold
 *   scratch.c    whether what it fetches or converts has room beside the others
 *   run.c        one stretch of drawing, from a pipeline into a file
 *   errands/     its URLs: fetching before its runs, delivering after them, and its webhook
 *   job.c        a job's changes of state, and its watchers
 *   ending.c     a job's end or deletion, and the removal of its files
 *   jobs.c       all the jobs: finding and expiry; recovery.c loads them
 *   store.c      their records, in schema.c's format; files.c has their files, and fetch.c reads
 * results
 *
 * Every job is in memory, so no request waits for SQLite to answer a question. As in the queue,
 * events only set flags and call jobs_wake(), and what follows happens in the next step. */
#ifndef DAEMON_JOBS_JOB_H
#define DAEMON_JOBS_JOB_H

#include "daemon/farm/front/split.h"
#include "daemon/jobs/jobs.h"
#include "daemon/jobs/store.h"
#include "daemon/system/task.h"

struct job {
    struct job_record record;
    struct jobs *jobs;
    enum job_file audio_file;        /* JOB_AUDIO, or JOB_INCOMING until it has been renamed */
    enum job_file others_file;       /* likewise */
    int64_t input_room, output_room; /* what its files count against the state folder */
    int64_t charged;                 /* and against its tenant */

    struct run *run;       /* NULL while it waits for its turn, and once it has ended */
    double eta_seconds;    /* negative if unknown */
    struct errand *errand; /* likewise, and never beside a run */
    bool is_unrecorded;    /* its stage is */
    int delivery_retries;
    struct crash_record crashes;
    int64_t full_disks; /* that ffmpeg or a piece has met in its runs */

    /* Audio that was converted for its admission, until the next step, or if it then starts, until
     * its run takes it. Else NULL: a job that waits holds no scratch. */
    struct checked_work *converted;

    /* schedule.c's */
    struct problem waiting;     /* why it has no run, if not merely for its turn */
    uint64_t retry_ms;          /* on the loop's clock: it does not start before this */
    uint64_t pause_ms;          /* that led to that */
    int faults, lone_shortages; /* that its runs have met since it last gained a frame */
    int64_t furthest;           /* the most frames that it ever had; a video's go back to 0 */
    struct memory_need need;    /* as far as it is known */
    int64_t scratch_need;       /* bytes for what it converts or fetches, likewise */

    /* turns.c's */
    bool has_displaced; /* a run was paused for it, and it has not drawn since */
    bool has_given_way; /* its last run was such a one */

    /* ending.c's */
    bool is_listed;              /* in `all`, and so found */
    bool is_unfinished;          /* it is in that list */
    bool is_leaving;             /* its files are about to go */
    bool is_ending, is_deleting; /* the store is recording that */
    bool is_deleted, has_expired;
    enum job_state verdict;
    struct webhook *webhook; /* from its verdict until that can be seen */
    struct store_change ending, removal;
    unsigned spent, sweeping; /* sets of files: those that are to go, and those that are going */
    struct task sweep;

    bool changed; /* since its watchers last heard */
    LIST_HEAD(, job_watch) watches;
    TAILQ_ENTRY(job) link, unfinished_link;
};

TAILQ_HEAD(job_list, job);

struct jobs {
    struct resources *resources;
    struct store *store;
    int folder; /* of their files */
    int64_t keep_ms;
    bool started;
    atomic_bool stopping; /* any thread */

    struct job_list all;        /* oldest first, without the deleted */
    struct job_list unfinished; /* oldest first: those that have a run, or need one */
    struct job_list expired;    /* no longer found, and deleted one at a time */
    bool is_expiring;           /* one of them */
    void *by_id, *by_key;       /* trees of tsearch() */
    int64_t last_number;
    int64_t runs;      /* jobs that have one */
    int64_t home_runs; /* of those, the ones that are not in the farm */
    uint64_t turns;    /* runs that were started */
    TAILQ_HEAD(, admission) admissions;

    job_describer *describe;
    TAILQ_HEAD(, webhook) webhooks;
    struct webhook_counts webhook_counts;

    uv_idle_t step;
    uv_timer_t tick; /* while anything is under way: tells watchers, and retries what waits */
    uv_timer_t expiry;
};

/* jobs.c */

/* The wall clock, in milliseconds since 1970. */
int64_t jobs_now_ms(void);

/* Reserves its places in the trees, for jobs_add(). Returns false if memory has run out. */
bool jobs_index(struct jobs *jobs, struct job *job);
void jobs_unindex(struct job *job);

/* Takes over the job, which is then found and, unless it has ended, run. */
void jobs_add(struct jobs *jobs, struct job *job);

/* The job is no longer found. */
void jobs_withdraw(struct job *job);

/* Sees to it that a job which has just ended expires. */
void jobs_plan_expiry(struct jobs *jobs);

/* The expired job that was being deleted is gone, or else could not be. */
void jobs_expire_next(struct jobs *jobs, struct job *failed);

/* recovery.c */

/* Blocks. Reads the store, and clears what a crash left of jobs. */
bool jobs_recover(struct jobs *jobs, struct problem *problem);

/* job.c */

void job_free(struct job *job);
void job_drop_converted(struct job *job);

/* The work that the job asks for, on its stored files. Returns false if memory has run out. */
bool job_request_work(const struct job *job, struct work_request *work);

/* The first check of its stored files. NULL if memory has run out. */
struct check *job_start_check(struct job *job, check_callback *on_done, void *context);

/* Fills in what that has found, and takes over the work's source. Refuses what can never run. */
bool job_adopt_check(struct job *job, const struct checked_work *work, struct problem *problem);

/* Logs the change, with `why` unless that is NULL, and tells the watchers. */
void job_set_state(struct job *job, enum job_state state, const char *why);

/* Tells the watchers of any change since they last heard. */
void job_tell(struct job *job);

/* placement.c */

/* --max-running-jobs, and as many as the farm has use for. */
int64_t jobs_most_runs(const struct jobs *jobs);

/* Where it would run if it started now. `lack` says why there is no place. */
enum job_place job_place(const struct job *job, struct problem *lack);

/* NULL if memory has run out. */
struct split *job_split(struct job *job);

/* `node` draws for it. That is NULL without a farm. */
void job_note_node(struct job *job, const char *node, const char *backend);

/* ending.c */

/* Its files will go once its run is over, so whoever needs room should wait for that. */
void job_mark_leaving(struct job *job);

/* For a job without a run. It is recorded as done or, with a problem, as failed; the files that it
 * no longer needs go; and only then does its state change. */
void job_end(struct job *job, const struct problem *problem);

/* For a job that has no record. Its files go, and then it is freed. */
void job_discard_unrecorded(struct job *job);

/* A deleted job's run or errand has been closed. */
void job_settle(struct job *job);

/* schedule.c */

/* It neither runs nor begins an errand for so long, and says why. */
void job_wait(struct job *job, const struct problem *why, uint64_t pause_ms);

/* Returns whether the job is to try again. `has_files`: a run had opened them. */
bool job_put_off(struct job *job, const struct problem *problem, bool has_files);

/* scratch.c */

/* After a full state folder or share has refused its files or its converted audio. Notes how much
 * it needs, and returns whether waiting may help. */
bool scratch_may_wait(struct job *job, const struct problem *shortage);

/* False while its audio is known not to fit, and other jobs may yet free some room. */
bool scratch_is_worth_trying(const struct job *job, struct problem *lack);

/* turns.c */

/* Brings the tallies of tenants up to date. */
void turns_tally(struct jobs *jobs);

/* Whether a job goes before an older one. */
bool turns_prefer(const struct job *job, const struct job *older);

/* Whether it has given way, and might yet take back what that was to free. */
bool turns_hold_back(const struct job *job);

/* It has been given a run. */
void turns_note_start(struct job *job);

/* After the runs that could start have. Pauses a run of a tenant that has at least two more than
 * one that waits. */
void turns_even_out(struct jobs *jobs);

/* Refuses as busy while as many of the tenant's jobs wait as may, with those `arriving`. */
bool turns_take_more(const struct jobs *jobs, const struct tenant *tenant, int64_t arriving,
                     struct problem *problem);

/* After its room has changed, or it has begun to leave. */
void job_charge(struct job *job);

/* After its result has grown. Past its share, a tenant loses its run with the most output. */
void turns_keep_to_share(struct job *job);

/* admission.c */

void admissions_advance(struct jobs *jobs);

#endif
