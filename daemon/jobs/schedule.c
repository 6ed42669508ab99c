/* Which jobs run, and what follows when a run is over. */
#include "daemon/jobs/run.h"
#include "proto/base/log.h"

enum {
    TICK_MS = 125, /* with the event that a stream begins with, still under ten a second */
    RETRY_MS = 500,
};

void job_note_gain(struct job *job)
{
    job->suspect = false;
}

/* Returns whether the problem is one to wait out. */
static bool wait_out(struct job *job, const struct problem *problem)
{
    if (problem->kind != PROBLEM_BUSY && problem->kind != PROBLEM_DISK_FULL &&
        problem->kind != PROBLEM_TRANSIENT)
        return false;
    if (!job->retry_ms)
        log_line("job %s waits: %s", job->record.id, problem->detail);
    job->retry_ms = uv_now(job->jobs->resources->loop) + RETRY_MS;
    return true;
}

static void conclude(struct job *job)
{
    struct run *run = job->run;
    enum run_outcome outcome = run->outcome;
    struct problem problem = run->problem;
    job->suspect |= run->pipeline && run->pipeline->stream.state == STREAM_INTERRUPTED;
    run_close(run);
    job->run = NULL;

    if (job->record.state == JOB_CANCELLED)
        job_remove(job);
    else if (outcome == RUN_DONE)
        job_end(job, NULL);
    else if (outcome == RUN_FAILED || (outcome == RUN_REFUSED && !wait_out(job, &problem)))
        job_end(job, &problem);
    else if (job->record.state == JOB_RUNNING)
        job_set_state(job, JOB_QUEUED, problem.detail);
}

/* Returns how many runs are left. */
static int64_t advance_runs(struct jobs *jobs)
{
    int64_t runs = 0;
    for (struct job *job = TAILQ_FIRST(&jobs->unfinished), *next; job; job = next) {
        next = TAILQ_NEXT(job, unfinished_link);
        if (!job->run)
            continue;
        if (jobs->stopping)
            run_pause(job->run, "the server is stopping");
        if (run_advance(job->run))
            conclude(job);
        else
            runs++;
    }
    return runs;
}

/* When room runs out, the running job with the most output fails, whichever job met the limit. The
 * others wait until its files have gone, so that one shortage costs one job. */
static void make_room(struct jobs *jobs)
{
    const struct problem *shortage = NULL;
    struct job *job, *largest = NULL;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        if (job->record.state != JOB_RUNNING || job->run->outcome)
            continue;
        if (job->run->shortage.kind)
            shortage = &job->run->shortage;
        if (!largest || job->record.done.bytes > largest->record.done.bytes)
            largest = job;
    }
    if (shortage && jobs->leaving == 0)
        run_end(largest->run, RUN_FAILED, shortage);
}

static int64_t workers_lost(const struct jobs *jobs)
{
    return queue_census(jobs->resources->queue).totals.workers_lost;
}

static void start(struct job *job)
{
    job->workers_lost = workers_lost(job->jobs);
    const struct resources *resources = job->jobs->resources;
    if (queue_ready(resources->queue) && uv_now(resources->loop) >= job->retry_ms)
        job->run = run_start(job); /* without the memory for it, the next tick tries again */
}

/* The suspect that has the worker to itself, or is the next to. */
static struct job *choose_suspect(const struct jobs *jobs)
{
    struct job *job, *first = NULL;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        if (job->suspect && job->run)
            return job;
        if (job->suspect && !first)
            first = job;
    }
    return first;
}

static bool would_lose_frames(const struct job *job)
{
    return !format_of(&job->record.settings)->resumes && job->record.done.frames > 0;
}

/* The others step aside, except a video under way, which would have to start over. */
static void run_alone(struct jobs *jobs, struct job *suspect, int64_t runs)
{
    struct job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        if (job != suspect && job->run && !would_lose_frames(job) &&
            job->workers_lost == workers_lost(jobs))
            run_pause(job->run, "another job must run alone");
    }
    if (runs == 0)
        start(suspect);
}

static void start_runs(struct jobs *jobs, int64_t runs)
{
    struct job *job = choose_suspect(jobs);
    if (job) {
        run_alone(jobs, job, runs);
        return;
    }
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link)
        if (!job->run && runs++ < jobs->resources->limits.max_running_jobs)
            start(job);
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
    int64_t runs = advance_runs(jobs);
    if (!jobs->stopping) {
        make_room(jobs);
        start_runs(jobs, runs);
    }

    if (jobs->stopping || TAILQ_EMPTY(&jobs->unfinished))
        uv_timer_stop(&jobs->tick);
    else if (!uv_is_active((uv_handle_t *)&jobs->tick))
        uv_timer_start(&jobs->tick, on_tick, TICK_MS, TICK_MS);
}

void jobs_wake(struct jobs *jobs)
{
    uv_idle_start(&jobs->step, step);
}
