#include "daemon/jobs/errands/webhooks.h"
#include "proto/base/log.h"

#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    EXPIRY_SOONEST_MS = 250, /* each look goes through all the jobs */
    EXPIRY_LATEST_MS = 60000 /* the wall clock may be set meanwhile */
};

int64_t jobs_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Finding. The trees hold jobs, each of which begins with its record. */

static struct job *listed(void **node)
{
    struct job *job = node ? *node : NULL;
    return job && job->is_listed ? job : NULL;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(((const struct job_record *)a)->id, ((const struct job_record *)b)->id);
}

static int compare_keys(const void *a, const void *b)
{
    const struct job_record *one = a, *other = b;
    int order = strcmp(one->tenant->name, other->tenant->name);
    return order ? order : strcmp(one->idempotency_key, other->idempotency_key);
}

struct job *job_find(const struct jobs *jobs, const char *id)
{
    struct job_record wanted;
    if (snprintf(wanted.id, sizeof wanted.id, "%s", id) >= (int)sizeof wanted.id)
        return NULL;
    void **node = tfind(&wanted, &jobs->by_id, compare_ids);
    return listed(node);
}

struct job *job_find_by_key(const struct jobs *jobs, struct tenant *tenant,
                            const char *idempotency_key)
{
    struct job_record wanted = {.tenant = tenant, .idempotency_key = (char *)idempotency_key};
    void **node = tfind(&wanted, &jobs->by_key, compare_keys);
    return listed(node);
}

struct job *job_newest(const struct jobs *jobs)
{
    return TAILQ_LAST(&jobs->all, job_list);
}

struct job *job_older(const struct job *job)
{
    return TAILQ_PREV(job, job_list, link);
}

struct job_counts jobs_count(const struct jobs *jobs, const struct tenant *tenant)
{
    struct job_counts counts = {0};
    const struct job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        if (tenant && job->record.tenant != tenant)
            continue;
        counts.waiting += job->record.state == JOB_QUEUED;
        counts.running += job->record.state == JOB_RUNNING;
    }
    return counts;
}

struct webhook_counts jobs_count_webhooks(const struct jobs *jobs)
{
    return jobs->webhook_counts;
}

bool jobs_index(struct jobs *jobs, struct job *job)
{
    if (!tsearch(job, &jobs->by_id, compare_ids))
        return false;
    if (!job->record.idempotency_key || tsearch(job, &jobs->by_key, compare_keys))
        return true;
    tdelete(job, &jobs->by_id, compare_ids);
    return false;
}

void jobs_add(struct jobs *jobs, struct job *job)
{
    TAILQ_INSERT_TAIL(&jobs->all, job, link);
    job->is_listed = true;
    job->is_unfinished = !record_has_ended(&job->record);
    if (job->is_unfinished)
        TAILQ_INSERT_TAIL(&jobs->unfinished, job, unfinished_link);
}

void jobs_unindex(struct job *job)
{
    struct jobs *jobs = job->jobs;
    tdelete(job, &jobs->by_id, compare_ids);
    if (job->record.idempotency_key)
        tdelete(job, &jobs->by_key, compare_keys);
}

void jobs_withdraw(struct job *job)
{
    TAILQ_REMOVE(&job->jobs->all, job, link);
    jobs_unindex(job);
}

/* Expiry */

/* One at a time, so that no change which a client waits for queues behind a crowd of them. Those
 * that are left at a stop expire at the next start. */
static void delete_expired(struct jobs *jobs)
{
    struct job *job = TAILQ_FIRST(&jobs->expired);
    if (!job || jobs->is_expiring || jobs->stopping)
        return;
    TAILQ_REMOVE(&jobs->expired, job, link);
    jobs->is_expiring = true;
    job_delete(job);
}

void jobs_expire_next(struct jobs *jobs, struct job *failed)
{
    jobs->is_expiring = false;
    if (failed)
        TAILQ_INSERT_TAIL(&jobs->expired, failed, link);
    else
        delete_expired(jobs);
}

static void expire(uv_timer_t *timer)
{
    struct jobs *jobs = timer->data;
    int64_t now = jobs_now_ms(), wait = EXPIRY_LATEST_MS;
    for (struct job *job = TAILQ_FIRST(&jobs->all), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (!record_has_ended(&job->record))
            continue;
        int64_t left = job_expires_ms(job) - now;
        if (left > 0 || job->is_deleting) {
            wait = MIN(wait, left);
        } else {
            log_line("job %s expired", job->record.id);
            jobs_withdraw(job);
            job->has_expired = true;
            TAILQ_INSERT_TAIL(&jobs->expired, job, link);
        }
    }
    delete_expired(jobs);
    uv_timer_start(timer, expire, MAX(wait, EXPIRY_SOONEST_MS), 0);
}

void jobs_plan_expiry(struct jobs *jobs)
{
    if (uv_timer_get_due_in(&jobs->expiry) > (uint64_t)jobs->keep_ms)
        uv_timer_start(&jobs->expiry, expire, jobs->keep_ms, 0);
}

struct jobs *jobs_open(struct resources *resources, double keep_hours, job_describer *describe,
                       struct problem *problem)
{
    struct jobs *jobs = malloc(sizeof *jobs);
    if (!jobs) {
        problem_no_memory(problem);
        return NULL;
    }
    *jobs = (struct jobs){
        .resources = resources, .keep_ms = llround(keep_hours * 3600e3), .describe = describe};
    TAILQ_INIT(&jobs->all);
    TAILQ_INIT(&jobs->unfinished);
    TAILQ_INIT(&jobs->expired);
    TAILQ_INIT(&jobs->admissions);
    TAILQ_INIT(&jobs->webhooks);
    jobs->store = store_open(resources, problem);
    if (jobs->store) {
        jobs->folder = store_folder(jobs->store);
        if (jobs_recover(jobs, problem) && webhooks_load(jobs, problem))
            return jobs;
    }
    jobs_close(jobs);
    return NULL;
}

void jobs_start(struct jobs *jobs)
{
    uv_loop_t *loop = jobs->resources->loop;
    uv_idle_init(loop, &jobs->step);
    uv_timer_init(loop, &jobs->tick);
    uv_timer_init(loop, &jobs->expiry);
    jobs->step.data = jobs->tick.data = jobs->expiry.data = jobs;
    uv_unref((uv_handle_t *)&jobs->expiry);
    jobs->started = true;
    expire(&jobs->expiry);
    webhooks_start(jobs);

    for (struct job *job = TAILQ_FIRST(&jobs->unfinished), *next; job; job = next) {
        next = TAILQ_NEXT(job, unfinished_link);
        if (job->record.error.kind) {
            job_end(job, &job->record.error);
        } else {
            log_line("job %s queued: restored with %" PRId64 " of %" PRId64 " frames",
                     job->record.id, job->record.done.frames, job->record.frames);
        }
    }
    jobs_wake(jobs);
}

void jobs_stop(struct jobs *jobs)
{
    jobs->stopping = true;
    webhooks_stop(jobs);
    jobs_wake(jobs);
}

void jobs_close(struct jobs *jobs)
{
    for (struct job *job = TAILQ_FIRST(&jobs->expired), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        job_free(job);
    }
    for (struct job *job = TAILQ_FIRST(&jobs->all), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        jobs_withdraw(job);
        job_free(job);
    }
    webhooks_close(jobs);
    if (jobs->store)
        store_close(jobs->store);
    free(jobs);
}
