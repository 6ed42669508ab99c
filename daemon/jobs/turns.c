/* Fairness between tenants: whose job gets a free slot, and how much each may hold. Without tenants
 * all jobs are the operator's, so they start in the order in which they came. */
#include "daemon/jobs/errands/errand.h"
#include "daemon/jobs/run.h"

#include <inttypes.h>
#include <sys/param.h>

void turns_tally(struct jobs *jobs)
{
    struct job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link)
        job->record.tenant->tally = (struct job_tally){0};
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        job->has_displaced &= job->record.state == JOB_QUEUED;
        job->record.tenant->tally.runs += job->run != NULL;
        job->record.tenant->tally.has_displaced |= job->has_displaced;
    }
}

/* With a single slot no tenant has a run when it comes free, so the second rule decides. */
bool turns_prefer(const struct job *job, const struct job *older)
{
    const struct tenant *one = job->record.tenant, *other = older->record.tenant;
    return one->tally.runs != other->tally.runs ? one->tally.runs < other->tally.runs
                                                : one->last_turn < other->last_turn;
}

/* A run takes its memory and its ffmpeg only once its audio is open. */
bool turns_hold_back(const struct job *job)
{
    if (!job->has_given_way)
        return false;
    uint64_t now_ms = uv_now(job->jobs->resources->loop);
    const struct job *other;
    TAILQ_FOREACH (other, &job->jobs->unfinished, unfinished_link)
        if (other->has_displaced && (other->run || now_ms < other->retry_ms))
            return true;
    return false;
}

void turns_note_start(struct job *job)
{
    job->has_given_way = false;
    job->record.tenant->tally.runs++;
    job->record.tenant->last_turn = ++job->jobs->turns;
}

/* Whether it waits for what other jobs hold: a slot, or memory or an ffmpeg. */
static bool is_held_up(const struct job *job, bool slots_are_full)
{
    if (job->run || job_needs_errand(job) || job->is_deleting)
        return false;
    return job->waiting.kind == PROBLEM_BUSY ||
           (slots_are_full && uv_now(job->jobs->resources->loop) >= job->retry_ms);
}

static int64_t frames_at_stake(const struct job *job)
{
    return job->record.done.frames - file_writer_status(job->run->writer)->safe.frames;
}

/* Of a tenant's runs, that with the most to lose is never the one, so some job always ends. */
static bool gives_way_before(const struct job *job, const struct job *older)
{
    int runs = job->record.tenant->tally.runs, others = older->record.tenant->tally.runs;
    return runs != others ? runs > others : frames_at_stake(job) <= frames_at_stake(older);
}

/* A pause may not be enough, as when renders hold the memory. So a tenant gets no second one until
 * the job that had the first has run. */
void turns_even_out(struct jobs *jobs)
{
    bool slots_are_full = jobs->runs >= jobs_most_runs(jobs);
    struct job *job, *waiting = NULL, *running = NULL;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        const struct tenant *tenant = job->record.tenant;
        if (job->run && job->run->outcome) /* its place is about to come free */
            return;
        if (job->run && tenant_name(tenant) && (!running || gives_way_before(job, running)))
            running = job;
        if (!tenant->tally.has_displaced && is_held_up(job, slots_are_full) &&
            (!waiting || turns_prefer(job, waiting)))
            waiting = job;
    }
    if (!waiting || !running ||
        running->record.tenant->tally.runs < waiting->record.tenant->tally.runs + 2)
        return;
    waiting->has_displaced = running->has_given_way = true;
    run_pause(running->run, "it is another tenant's turn");
}

bool turns_take_more(const struct jobs *jobs, const struct tenant *tenant, int64_t arriving,
                     struct problem *problem)
{
    const struct limits *limits = &jobs->resources->limits;
    int64_t waiting = arriving, most = tenant_part(tenant, limits->max_waiting_jobs);
    const struct job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link)
        waiting += job->record.tenant == tenant && !job->run;
    return waiting < most + MAX(jobs_most_runs(jobs) - jobs->runs, 0) ||
           problem_set(problem, PROBLEM_BUSY, NULL,
                       "the tenant %s may have %" PRId64
                       " waiting jobs (--tenant-share), and has that many; try again later",
                       tenant->name, most);
}

void job_charge(struct job *job)
{
    int64_t room = job->is_leaving ? 0 : job->input_room + job->output_room;
    tenant_count(job->record.tenant, room - job->charged);
    job->charged = room;
}

static struct job *largest_run_of(struct jobs *jobs, const struct tenant *tenant)
{
    struct job *job, *largest = NULL;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link)
        if (job->record.tenant == tenant && job->run && !job->is_leaving &&
            (!largest || job->output_room > largest->output_room))
            largest = job;
    return largest;
}

void turns_keep_to_share(struct job *job)
{
    struct tenant *tenant = job->record.tenant;
    struct problem problem;
    if (tenant_has_room(tenant, job->jobs->resources->state.limit, 0, &problem))
        return;
    struct job *largest = largest_run_of(job->jobs, tenant);
    if (largest)
        run_end(largest->run, RUN_FAILED, &problem);
}
