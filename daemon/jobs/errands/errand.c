#include "daemon/jobs/errands/errand.h"

#include "daemon/remote/download.h"
#include "daemon/remote/transfer.h"

#include <stdlib.h>

/* For each tenant. A transfer counts only while it is new: that spreads a crowd of them out, and
 * yet slow servers hold nobody up. */
enum {
    NEW_TRANSFERS_MAX = 16,
    NEW_MS = 1000,
    CHECKS_MAX = 2,
};

bool job_needs_errand(const struct job *job)
{
    return job->is_unrecorded || job->record.stage != STAGE_DRAW;
}

bool job_is_taking_in(const struct job *job)
{
    return !job->is_unrecorded && job->record.stage < STAGE_DRAW;
}

void job_reach(struct job *job, enum job_stage stage)
{
    job->record.stage = stage;
    job->is_unrecorded = job->changed = true;
    job->waiting.kind = PROBLEM_NONE;
}

void job_close_errand(struct job *job)
{
    work_request_discard(&job->errand->work);
    free(job->errand);
    job->errand = NULL;
    jobs_wake(job->jobs);
}

static bool may_pass(enum problem_kind kind)
{
    return kind == PROBLEM_BUSY || kind == PROBLEM_NO_MEMORY || kind == PROBLEM_TRANSIENT ||
           kind == PROBLEM_SYSTEM || kind == PROBLEM_DISK_FULL || kind == PROBLEM_SHARE_FULL;
}

/* `problem` may lie in the errand. */
void errand_end(struct errand *errand, const struct problem *problem)
{
    struct job *job = errand->job;
    struct problem why = problem ? *problem : (struct problem){0};
    bool is_delivered = errand->transfer && !problem;
    job_close_errand(job);
    if (job->is_deleted)
        job_settle(job);
    else if (is_delivered)
        job_end(job, NULL);
    else if (why.kind && !(may_pass(why.kind) && job_put_off(job, &why, false)))
        job_end(job, &why);
}

void errand_cancel(struct errand *errand)
{
    if (errand->download)
        download_cancel(errand->download);
    else if (errand->check)
        check_cancel(errand->check);
    else if (errand->opening)
        job_fetch_cancel(errand->opening);
    else if (errand->transfer)
        transfer_cancel(errand->transfer);
    else
        return;
    job_close_errand(errand->job);
}

static void on_recorded(void *context, const struct problem *problem)
{
    struct errand *errand = context;
    errand->job->is_unrecorded = problem != NULL;
    errand_end(errand, problem);
}

static bool begin(struct errand *errand)
{
    struct job *job = errand->job;
    if (job->is_unrecorded) {
        errand->change = (struct store_change){.on_done = on_recorded, .context = errand};
        store_replace(job->jobs->store, &errand->change, &job->record);
        return true;
    }
    if (job->record.stage == STAGE_FETCH)
        return errand_fetch(errand);
    return job->record.stage == STAGE_CHECK ? errand_check(errand) : errand_deliver(errand);
}

static void tally(const struct job *job, uint64_t now_ms)
{
    if (!job->errand || job->is_unrecorded)
        return;
    if (job->record.stage == STAGE_CHECK)
        job->record.tenant->tally.checks++;
    else
        job->record.tenant->tally.new_transfers += now_ms - job->errand->began_ms < NEW_MS;
}

/* A stage is recorded even at a stop, since that spares the next start its work. */
static bool is_due(const struct job *job, uint64_t now_ms)
{
    const struct job_tally *tally = &job->record.tenant->tally;
    if (job->errand || !job_needs_errand(job) || job->is_deleting || now_ms < job->retry_ms)
        return false;
    if (job->is_unrecorded || job->jobs->stopping)
        return job->is_unrecorded;
    bool has_turn = job->record.stage == STAGE_CHECK ? tally->checks < CHECKS_MAX
                                                     : tally->new_transfers < NEW_TRANSFERS_MAX;
    return has_turn &&
           (!job_is_taking_in(job) || scratch_is_worth_trying(job, &(struct problem){0}));
}

void errands_advance(struct jobs *jobs)
{
    uint64_t now_ms = uv_now(jobs->resources->loop);
    struct job *job;
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        if (job->errand && jobs->stopping)
            errand_cancel(job->errand);
        tally(job, now_ms);
    }
    /* Without the memory for one, the next tick tries again. */
    TAILQ_FOREACH (job, &jobs->unfinished, unfinished_link) {
        if (!is_due(job, now_ms) || !(job->errand = malloc(sizeof *job->errand)))
            continue;
        *job->errand = (struct errand){.job = job, .began_ms = now_ms};
        if (!begin(job->errand))
            job_close_errand(job);
        tally(job, now_ms);
    }
}
