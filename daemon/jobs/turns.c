/* Fairness between tenants: whose job gets a free slot, and how much each may hold. Without tenants
 * all jobs are the operator's, so they start in the order in which they came. */
#include "daemon/jobs/run.h"

#include <inttypes.h>
#include <sys/param.h>

void turns_tally(struct jobs *jobs)
{
    struct job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link)
        job->record.tenant->tally = (struct job_tally){0};
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link)
        job->record.tenant->tally.runs += job->run != NULL;
}

/* With a single slot no tenant has a run when it comes free, so the second rule decides. */
bool turns_prefer(const struct job *job, const struct job *older)
{
    const struct tenant *one = job->record.tenant, *other = older->record.tenant;
    return one->tally.runs != other->tally.runs ? one->tally.runs < other->tally.runs
                                                : one->last_turn < other->last_turn;
}

void turns_note_start(struct job *job)
{
    job->record.tenant->tally.runs++;
    job->record.tenant->last_turn = ++job->jobs->turns;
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
