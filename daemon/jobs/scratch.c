/* Room for what a job holds only for a while: its converted audio, and the files that it fetches.
 * One that finds none, in the state folder or in its tenant's share, waits for other jobs to end,
 * unless not even that would be enough. */
#include "daemon/jobs/errands/errand.h"

#include <sys/param.h>

enum {
    LONE_TRIES = 5
};

struct rivals {
    int count;
    bool are_coming;       /* one has had scratch give way, and is about to start again */
    int64_t bytes_to_come; /* at most, for those that are still fetching or converting */
};

/* The other jobs that may hold such room: those of one tenant, or of all if that is NULL. */
static struct rivals rivals_of(const struct job *job, const struct tenant *tenant)
{
    struct rivals rivals = {0};
    const struct job *other;
    TAILQ_FOREACH (other, &job->jobs->unfinished, unfinished_link) {
        if (other == job || (tenant && other->record.tenant != tenant))
            continue;
        bool is_taking_in = other->errand && other->record.stage < STAGE_DRAW;
        rivals.count += other->run || other->converted || is_taking_in;
        rivals.are_coming |= !tenant && other->record.stage == STAGE_DRAW &&
                             other->waiting.kind == PROBLEM_DISK_FULL;
        if (is_taking_in || (other->run && other->record.state == JOB_QUEUED))
            rivals.bytes_to_come += other->scratch_need;
    }
    return rivals;
}

/* What it would have if every other job went without a trace. */
static int64_t room_at_best(const struct job *job, const struct tenant *tenant)
{
    int64_t limit = job->jobs->resources->state.limit;
    int64_t room = (tenant ? tenant_part(tenant, limit) : limit) - job->input_room;
    const struct job *other;
    TAILQ_FOREACH (other, &job->jobs->all, link)
        if (record_has_ended(&other->record) && (!tenant || other->record.tenant == tenant))
            room -= other->input_room + other->output_room;
    return room;
}

bool scratch_may_wait(struct job *job, const struct problem *shortage)
{
    const struct tenant *tenant = shortage->kind == PROBLEM_SHARE_FULL ? job->record.tenant : NULL;
    /* A file that was refused may have had much further to go, or be one of several. */
    bool is_size_known = job->record.stage == STAGE_DRAW;
    int64_t least = shortage->refused_bytes;
    if (least + (is_size_known ? 0 : least / 8) > room_at_best(job, tenant))
        return false;
    /* The margin keeps two that have filled the room together from starting together again. */
    job->scratch_need = MAX(job->scratch_need, least);
    job->scratch_need += is_size_known ? 0 : job->scratch_need / 4;

    /* Two can also end together, and then the second seems to have been alone. */
    struct rivals rivals = rivals_of(job, tenant);
    return rivals.count > 0 || rivals.are_coming || ++job->lone_shortages < LONE_TRIES;
}

bool scratch_is_worth_trying(const struct job *job, struct problem *lack)
{
    if (job->scratch_need == 0 || job->converted)
        return true;
    const struct state *state = &job->jobs->resources->state;
    const struct tenant *tenant = job->record.tenant;
    struct rivals all = rivals_of(job, NULL), own = rivals_of(job, tenant);
    return (all.count == 0 || state_has_room(state, job->scratch_need + all.bytes_to_come, lack)) &&
           (own.count == 0 ||
            tenant_has_room(tenant, state->limit, job->scratch_need + own.bytes_to_come, lack));
}
