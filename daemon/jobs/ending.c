/* A job's end or deletion. The record changes first, then the files go, and only then does anybody
 * hear of it. So a change that fails loses nothing, and a crash leaves only files that the record
 * shows to be leftovers. Only a job that expires is out of sight at once. */
#include "daemon/jobs/errands/errand.h"
#include "daemon/jobs/errands/webhooks.h"
#include "daemon/jobs/run.h"
#include "proto/base/log.h"

#include <string.h>
#include <unistd.h>

enum {
    SWEEP_TRIES = 50, /* a folder that cannot be written may soon be again */
    SWEEP_PAUSE_US = 100000,
};

void job_mark_leaving(struct job *job)
{
    job->jobs->resources->leaving += !job->is_leaving;
    job->is_leaving = true;
    job_charge(job);
}

static void leave_unfinished(struct job *job)
{
    if (job->is_unfinished)
        TAILQ_REMOVE(&job->jobs->unfinished, job, unfinished_link);
    job->is_unfinished = false;
}

static void tell_deleters(struct job *job, const struct problem *problem)
{
    for (struct job_watch *watch = LIST_FIRST(&job->watches), *next; watch; watch = next) {
        next = LIST_NEXT(watch, link);
        if (watch->on_change)
            continue;
        job_unwatch(watch);
        watch->on_gone(watch->context, problem);
    }
}

/* Thread pool. */
static void sweep(void *context)
{
    const struct job *job = context;
    const struct jobs *jobs = job->jobs;
    for (int tries = 1; !files_remove(jobs->folder, job->record.id, job->sweeping); tries++) {
        if (tries == SWEEP_TRIES || jobs->stopping) {
            log_line("files of job %s stay until the next start: %m", job->record.id);
            return;
        }
        usleep(SWEEP_PAUSE_US);
    }
}

static void on_swept(void *context)
{
    struct job *job = context;
    struct resources *resources = job->jobs->resources;
    state_unreserve(&resources->state, job->input_room);
    job->input_room = 0;
    if (job->sweeping == ALL_FILES) {
        state_unreserve(&resources->state, job->output_room);
        job->output_room = 0;
        resources->leaving -= job->is_leaving;
        job->is_leaving = false;
    }
    job_charge(job);
    resources->clearings++;
    jobs_wake(job->jobs);
    job_settle(job);
}

static void forget(struct job *job)
{
    webhook_send(job->webhook);
    tell_deleters(job, NULL);
    if (job->has_expired)
        jobs_expire_next(job->jobs, NULL);
    job_free(job);
}

/* Takes the next step, once nothing is under way. */
void job_settle(struct job *job)
{
    bool is_at_work = job->run || job->errand;
    if (job->is_deleted && !is_at_work)
        leave_unfinished(job);
    if (is_at_work || job->is_ending || job->is_deleting || job->sweep.busy)
        return;
    if (job->spent) {
        job->sweeping = job->spent;
        job->spent = 0;
        task_start(&job->sweep, job->jobs->resources->loop,
                   job->has_expired ? TASK_CLEANUP : TASK_SYNC, sweep, on_swept, job);
    } else if (job->is_deleted) {
        forget(job);
    } else if (job->verdict && !record_has_ended(&job->record)) {
        job_set_state(job, job->verdict,
                      job->verdict == JOB_FAILED ? job->record.error.detail : NULL);
        jobs_plan_expiry(job->jobs);
        webhook_send(job->webhook);
        job->webhook = NULL;
    }
}

/* An end that could not be recorded is still true. The next start comes to it again, and for that a
 * job that is done keeps the files that it was sent. */
static void on_end_recorded(void *context, const struct problem *problem)
{
    struct job *job = context;
    job->is_ending = false;
    if (problem)
        log_line("the end of job %s is not recorded: %s", job->record.id, problem->detail);
    if (job->verdict == JOB_FAILED && !record_is_drawn(&job->record))
        job->spent = ALL_FILES;
    else if (!problem)
        job->spent |= INPUT_FILES;
    job_settle(job);
}

void job_end(struct job *job, const struct problem *problem)
{
    struct job_record *record = &job->record;
    leave_unfinished(job);
    job->verdict = problem ? JOB_FAILED : JOB_DONE;
    record->ended_ms = jobs_now_ms();
    if (problem)
        record->error = *problem;
    /* A result that only result_url would not take is as good as any, and stays. */
    if (problem && strcmp(problem->field, url_field(URL_RESULT)) != 0) {
        record->done.bytes = 0;
        job_mark_leaving(job);
    }
    job->webhook = webhook_make(job);
    named_urls_release(&record->urls);
    job->is_ending = true;
    job->ending = (struct store_change){.on_done = on_end_recorded, .context = job};
    store_end(job->jobs->store, &job->ending, record, job->verdict, webhook_record(job->webhook));
}

void job_discard_unrecorded(struct job *job)
{
    job->is_deleted = true;
    job->spent = ALL_FILES;
    job_mark_leaving(job);
    job_settle(job);
}

static void on_removal_recorded(void *context, const struct problem *problem)
{
    struct job *job = context;
    job->is_deleting = false;
    if (problem) {
        log_line("job %s cannot be deleted: %s", job->record.id, problem->detail);
        tell_deleters(job, problem);
        if (job->has_expired)
            jobs_expire_next(job->jobs, job);
        job_settle(job);
        return;
    }
    if (!job->has_expired) {
        jobs_withdraw(job);
        if (record_has_ended(&job->record))
            log_line("job %s deleted", job->record.id);
        else
            job_set_state(job, JOB_CANCELLED, NULL);
    }
    if (job->run)
        run_pause(job->run, "it is deleted");
    if (job->errand)
        errand_cancel(job->errand);
    job_discard_unrecorded(job);
}

void job_delete(struct job *job)
{
    if (job->is_deleting)
        return;
    job->is_deleting = true;
    job->removal = (struct store_change){.on_done = on_removal_recorded, .context = job};
    store_remove(job->jobs->store, &job->removal, &job->record, jobs_now_ms());
}
