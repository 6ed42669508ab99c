/* Which jobs run, and what follows when a run is over. */
#include "daemon/jobs/run.h"

enum {
    TICK_MS = 125, /* with the event that a stream begins with, still under ten a second */
    DEATHS_MAX = 3,
};

/* Returns whether the job has now killed the worker too often, and if so says how. */
static bool count_death(struct job *job, struct problem *problem)
{
    const struct run *run = job->run;
    job->suspect = true;
    if (!run->blame.kind || run->gained || ++job->deaths < DEATHS_MAX)
        return false;
    problem_set(problem, PROBLEM_INTERNAL, NULL,
                "this job stopped the worker %d times in a row without gaining a frame; the last "
                "time, %.300s",
                DEATHS_MAX, run->blame.detail);
    return true;
}

static void conclude(struct job *job)
{
    struct run *run = job->run;
    enum run_outcome outcome = run->outcome;
    struct problem problem = run->problem;
    bool interrupted = !job->jobs->stopping && outcome == RUN_PAUSED && run->interrupted;
    if (interrupted && count_death(job, &problem))
        outcome = RUN_FAILED;
    const char *why = run->pause_reason ? run->pause_reason : "another job must run alone";
    run_close(run);
    job->run = NULL;

    if (job->record.state == JOB_CANCELLED)
        job_remove(job);
    else if (outcome != RUN_PAUSED)
        job_end(job, outcome == RUN_FAILED ? &problem : NULL);
    else if (job->record.state == JOB_RUNNING)
        job_set_state(job, JOB_QUEUED, job->jobs->stopping ? "the server is stopping" : why);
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
            run_end(job->run, RUN_PAUSED, NULL);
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
        if (!job->run || !job->run->output || job->run->outcome)
            continue;
        if (job->run->wants_room)
            shortage = &job->run->shortage;
        if (!largest || job->record.done.bytes > largest->record.done.bytes)
            largest = job;
    }
    if (shortage && jobs->leaving == 0)
        run_end(largest->run, RUN_FAILED, shortage);
}

static void start(struct job *job)
{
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
    const struct output *output = job->run->output;
    return output && !output->resumes && job->record.done.frames > 0;
}

/* The others step aside, except a video under way, which would have to start over. */
static void run_alone(struct jobs *jobs, struct job *suspect, int64_t runs)
{
    struct job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        if (job != suspect && job->run && !would_lose_frames(job))
            run_end(job->run, RUN_PAUSED, NULL);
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
