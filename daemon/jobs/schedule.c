/* Which jobs run, and what follows when a run is over. A job that cannot go on gives up its run, so
 * that it holds nothing while it waits, and the next in line gets its turn. */
#include "daemon/jobs/errands/errand.h"
#include "daemon/jobs/run.h"
#include "proto/base/log.h"

#include <string.h>
#include <sys/param.h>

enum {
    TICK_MS = 125, /* with the event that a stream begins with, still under ten a second */
    FIRST_RETRY_MS = 100,
    LAST_RETRY_MS = 5000,
    FAULTS_MAX = 30, /* which takes two minutes */
    REREADS_MAX = 4,
    LONE_SHORTAGES_MAX = 8, /* of memory or disk, when no other work holds any */
};

static uint64_t now_ms(const struct jobs *jobs)
{
    return uv_now(jobs->resources->loop);
}

/* A problem's advice is for a client that was refused, which this job's was not. */
static void note_waiting(struct job *job, const struct problem *why)
{
    struct problem reason = *why;
    char *advice =
        strstr(reason.detail, why->kind == PROBLEM_SHARE_FULL ? "; delete" : "; try again");
    if (advice)
        *advice = '\0';
    if (job->waiting.kind && strcmp(job->waiting.detail, reason.detail) == 0)
        return;
    job->waiting = reason;
    job->changed = true;
    log_line("job %s waits: %s", job->record.id, reason.detail);
}

void job_wait(struct job *job, const struct problem *why, uint64_t pause_ms)
{
    job->retry_ms = now_ms(job->jobs) + pause_ms;
    note_waiting(job, why);
}

const char *job_waits_for(const struct job *job)
{
    bool is_drawn = job->record.stage == STAGE_DELIVER;
    if (job->verdict || record_has_ended(&job->record) ||
        (job->record.state == JOB_RUNNING && !is_drawn))
        return NULL;
    if (job->waiting.kind || is_drawn)
        return job->waiting.kind ? job->waiting.detail : NULL;
    if (job_needs_errand(job))
        return job->record.stage == STAGE_FETCH ? "its files are being fetched"
                                                : "its files are being checked";
    bool is_full = job->jobs->runs >= jobs_most_runs(job->jobs);
    if (job->run && job->run->split && job->run->pipeline && job->run->pipeline->is_drawing)
        return "no node of the farm has taken a piece of it yet";
    if (job->run)
        return "its audio is being opened or converted";
    return is_full ? "other jobs are running (--max-running-jobs)" : NULL;
}

/* Returns whether a job that has met this kind of problem may try again. `has_files` tells whether
 * its run got as far as opening them. */
static bool has_patience(struct job *job, enum problem_kind kind, bool has_files)
{
    const struct resources *resources = job->jobs->resources;
    bool others_draw = job->jobs->runs > 0 || queue_census(resources->queue).running > 0;
    switch (kind) {
    case PROBLEM_BUSY:
        return true;
    case PROBLEM_NO_MEMORY:
        return others_draw || ++job->lone_shortages < LONE_SHORTAGES_MAX;
    case PROBLEM_DISK_FULL:
        /* If no job has taken the room, failing one after another would not bring it back. */
        return !has_files || others_draw || ++job->lone_shortages < LONE_SHORTAGES_MAX;
    case PROBLEM_UNREADABLE: /* it was read before, and a library says no more of a failed
                                allocation */
        return ++job->faults < REREADS_MAX;
    case PROBLEM_TRANSIENT:
    case PROBLEM_SYSTEM:
        return ++job->faults < FAULTS_MAX;
    default:
        return false;
    }
}

/* Nothing gives way to files that are not yet known to fit, nor for a tenant past its share. */
static bool may_try_again(struct job *job, const struct problem *problem, bool has_files)
{
    const struct state *state = &job->jobs->resources->state;
    if (problem->kind == PROBLEM_SHARE_FULL ||
        (problem->kind == PROBLEM_DISK_FULL && job_is_taking_in(job)))
        return job->record.state == JOB_QUEUED && scratch_may_wait(job, problem);
    if (problem->kind == PROBLEM_DISK_FULL && !uploads_evict_one(job->jobs->resources) && has_files)
        job->scratch_need = MAX(job->scratch_need, state->limit - state->used + 1);
    return has_patience(job, problem->kind, has_files);
}

bool job_put_off(struct job *job, const struct problem *problem, bool has_files)
{
    if (!may_try_again(job, problem, has_files))
        return false;
    /* What is busy needs no pause of its own: is_ready() sees when there is room. */
    job->pause_ms = problem->kind == PROBLEM_BUSY ? 0 : MIN(2 * job->pause_ms, LAST_RETRY_MS);
    job->pause_ms = MAX(job->pause_ms, FIRST_RETRY_MS);
    job_wait(job, problem, job->pause_ms);
    return true;
}

static void conclude(struct job *job)
{
    struct run *run = job->run;
    enum run_outcome outcome = run->outcome;
    struct problem problem = run->problem;
    bool has_files = run->pipeline;
    if (run->pipeline && run->pipeline->need.host > 0)
        job->need = run->pipeline->need;
    run_close(run);
    job->run = NULL;
    job->jobs->runs--;

    if (job->is_deleted)
        job_settle(job);
    else if (outcome == RUN_DONE && named_urls_find(&job->record.urls, URL_RESULT))
        job_reach(job, STAGE_DELIVER);
    else if (outcome == RUN_DONE)
        job_end(job, NULL);
    else if (outcome == RUN_FAILED ||
             (outcome == RUN_REFUSED && !job_put_off(job, &problem, has_files)))
        job_end(job, &problem);
    else if (job->record.state == JOB_RUNNING)
        job_set_state(job, JOB_QUEUED, problem.detail);
}

static void advance_runs(struct jobs *jobs)
{
    for (struct job *job = TAILQ_FIRST(&jobs->unfinished), *next; job; job = next) {
        next = TAILQ_NEXT(job, unfinished_link);
        if (!job->run)
            continue;
        if (jobs->stopping)
            run_pause(job->run, "the server is stopping");
        if (run_advance(job->run))
            conclude(job);
    }
}

/* When the disk's room runs out, uploads and other scratch give way first. Then the running job
 * with the most output fails, whichever job met the limit, unless another program has taken more
 * than that would free. The others wait until those files have gone, so that one shortage costs one
 * job at most. */
static void make_room(struct jobs *jobs)
{
    struct run *short_run = NULL;
    struct job *job, *largest = NULL;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        if (job->record.state != JOB_RUNNING || !job->run || job->run->outcome)
            continue;
        if (job->run->shortage.kind)
            short_run = job->run;
        if (!largest || job->record.done.bytes > largest->record.done.bytes)
            largest = job;
    }
    if (!short_run || jobs->resources->leaving > 0 || uploads_evict_one(jobs->resources))
        return;
    if (state_deficit(&jobs->resources->state) > largest->record.done.bytes)
        run_pause(short_run, "the disk is full");
    else
        run_end(largest->run, RUN_FAILED, &short_run->shortage);
}

/* What is known to be lacking is not tried for, since a try may mean converting the audio. */
static bool has_all_it_needs(const struct job *job, struct problem *lack)
{
    const struct resources *resources = job->jobs->resources;
    enum job_place place = job_place(job, lack);
    if (place == PLACE_NONE)
        return false;
    if (place == PLACE_HOME && !queue_ready(resources->queue))
        return problem_set(lack, PROBLEM_TRANSIENT, NULL, "the worker is being restarted");
    if (place == PLACE_HOME && format_of(&job->record.settings)->is_video &&
        !ffmpeg_has_room(resources->ffmpeg, lack))
        return false;
    if (!scratch_is_worth_trying(job, lack))
        return false;
    return place == PLACE_FARM || queue_has_room(resources->queue, job->need, lack) ||
           lack->kind != PROBLEM_BUSY;
}

static bool is_ready(struct job *job)
{
    struct problem lack;
    if (job->is_deleting || now_ms(job->jobs) < job->retry_ms || turns_hold_back(job))
        return false;
    if (has_all_it_needs(job, &lack))
        return true;
    note_waiting(job, &lack);
    return false;
}

static struct job *next_in_turn(struct jobs *jobs)
{
    struct job *job, *next = NULL;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link)
        if (!job->run && !job_needs_errand(job) && (!next || turns_prefer(job, next)) &&
            is_ready(job))
            next = job;
    return next;
}

static void start_runs(struct jobs *jobs)
{
    for (struct job *job; jobs->runs < jobs_most_runs(jobs) && (job = next_in_turn(jobs));) {
        job->run = run_start(job);
        if (!job->run) /* for want of memory; the next tick tries again */
            return;
        jobs->runs++;
        turns_note_start(job);
        if (job->run->is_in_farm)
            job->waiting.kind = PROBLEM_NONE;
    }
}

static void on_tick(uv_timer_t *tick)
{
    struct jobs *jobs = tick->data;
    struct job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link)
        job_tell(job);
    jobs_wake(jobs);
}

static void step(uv_idle_t *idle)
{
    struct jobs *jobs = idle->data;
    uv_idle_stop(idle);
    admissions_advance(jobs);
    advance_runs(jobs);
    turns_tally(jobs);
    errands_advance(jobs);
    if (!jobs->stopping) {
        make_room(jobs);
        start_runs(jobs);
        turns_even_out(jobs);
    }
    struct job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link)
        if (!job->run && !job->errand)
            job_drop_converted(job);

    if (jobs->stopping || TAILQ_EMPTY(&jobs->unfinished))
        uv_timer_stop(&jobs->tick);
    else if (!uv_is_active((uv_handle_t *)&jobs->tick))
        uv_timer_start(&jobs->tick, on_tick, TICK_MS, TICK_MS);
}

void jobs_wake(struct jobs *jobs)
{
    if (jobs->started)
        uv_idle_start(&jobs->step, step);
}
