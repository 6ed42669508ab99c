#include "daemon/jobs/run.h"

#include "daemon/jobs/stored_check.h"
#include "daemon/output/formats.h"

#include <stdlib.h>

enum {
    OFFER_AGAIN_MS = 500
};

void run_end(struct run *run, enum run_outcome outcome, const struct problem *problem)
{
    if (outcome <= run->outcome)
        return;
    run->outcome = outcome;
    run->wants_room = false;
    if (outcome == RUN_FAILED) {
        run->problem = *problem;
        job_mark_leaving(run->job);
    }
    jobs_wake(run->job->jobs);
}

/* The queue's pre-roll gives the first missing frame its afterglow. */
static void on_checked(void *context, const struct checked_work *work,
                       const struct problem *problem)
{
    struct run *run = context;
    const struct job_record *record = &run->job->record;
    run->check = NULL;
    if (!work) {
        run_end(run, RUN_FAILED, problem);
        return;
    }
    run->has_spec = true;
    run->spec = work->spec;
    if (!work->spec.exposure) {
        run->spec.frames.first += record->done.frames;
        run->spec.frames.count = record->frames - record->done.frames;
    }
    run->output =
        format_of(&record->settings)->is_video ? video_output_open(run) : frame_output_open(run);
    struct problem lack;
    if (!run->output && !problem_no_memory(&lack))
        run_end(run, RUN_FAILED, &lack);
    jobs_wake(run->job->jobs);
}

struct run *run_start(struct job *job)
{
    struct run *run = malloc(sizeof *run);
    if (!run)
        return NULL;
    *run = (struct run){.job = job};
    run->check = stored_check_start(job, true, on_checked, run);
    if (run->check)
        return run;
    free(run);
    return NULL;
}

bool run_advance(struct run *run)
{
    if (run->clearings_seen != run->job->jobs->clearings)
        run->wants_room = false;
    return run->output ? run->output->advance(run->output) : run->outcome != RUN_GOES_ON;
}

void run_close(struct run *run)
{
    if (run->check)
        stored_check_cancel(run->check);
    if (run->has_spec && run->spec.source)
        run->spec.source->release(run->spec.source);
    if (run->output)
        run->output->close(run->output);
    free(run);
}

bool run_may_offer(const struct run *run)
{
    const struct resources *resources = run->job->jobs->resources;
    return !run->outcome && queue_ready(resources->queue) &&
           uv_now(resources->loop) >= run->offer_due_ms;
}

void run_offered(struct run *run, const struct problem *refusal)
{
    if (!refusal)
        run->has_spec = false;
    else if (refusal->kind == PROBLEM_BUSY)
        run->offer_due_ms = uv_now(run->job->jobs->resources->loop) + OFFER_AGAIN_MS;
    else
        run_end(run, RUN_FAILED, refusal);
}

void run_on_news(void *run)
{
    jobs_wake(((struct run *)run)->job->jobs);
}

void run_mark_running(struct run *run)
{
    struct job *job = run->job;
    if (job->record.state != JOB_QUEUED)
        return;
    job->eta_seconds = -1;
    snprintf(job->record.backend, sizeof job->record.backend, "%s",
             queue_backend_name(job->jobs->resources->queue));
    job_set_state(job, JOB_RUNNING, NULL);
}

/* The pace is measured from the first frames on, which leaves the pre-roll out. */
static void estimate(struct run *run)
{
    struct job *job = run->job;
    int64_t done = job->record.done.frames;
    if (!run->began_ns) {
        run->began_ns = uv_hrtime();
        run->frames_then = done;
    } else if (done > run->frames_then) {
        double each = (double)(uv_hrtime() - run->began_ns) / 1e9 / (done - run->frames_then);
        job->eta_seconds = each * (double)(job->record.frames - done);
    }
}

void run_report(struct run *run, struct progress done)
{
    struct job *job = run->job;
    job->record.done = done;
    job->changed = true;
    if (done.frames > 0)
        estimate(run);
    if (done.frames > job->furthest) {
        job->furthest = done.frames;
        job->suspect = false;
        job->deaths = 0;
        run->gained = true;
    }
}

void run_note_attempt(struct run *run)
{
    run->clearings_seen = run->job->jobs->clearings;
}

void run_write_failed(struct run *run, const struct problem *problem)
{
    if (problem->kind != PROBLEM_DISK_FULL) {
        run_end(run, RUN_FAILED, problem);
    } else if (!run->outcome) {
        run->wants_room = true;
        run->shortage = *problem;
    }
}

void run_interrupt(struct run *run, const struct problem *blame)
{
    run->interrupted = true;
    run->pause_reason = "the worker stopped";
    if (blame)
        run->blame = *blame;
    run_end(run, RUN_PAUSED, NULL);
}
