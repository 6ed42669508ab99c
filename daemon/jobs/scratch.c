/* Room for converted audio, in the state folder and in a tenant's share of it. A job holds that
 * only while it is checked or has a run, so one that finds no room can wait for the others to end.
 */
#include "daemon/jobs/job.h"

#include <sys/param.h>

struct rivals {
    int count;
    bool are_coming;       /* one has had scratch give way, and is about to start again */
    int64_t bytes_to_come; /* at most, for those that are still converting */
};

/* The other jobs that may hold scratch: those of one tenant, or of all if that is NULL. */
static struct rivals rivals_of(const struct job *job, const struct tenant *tenant)
{
    struct rivals rivals = {0};
    const struct job *other;
    TAILQ_FOREACH (other, &job->jobs->unfinished, unfinished_link) {
        if (other == job || (tenant && other->record.tenant != tenant))
            continue;
        bool is_checked = other->errand && other->record.stage == STAGE_CHECK;
        rivals.count += other->run || other->converted || is_checked;
        rivals.are_coming |=
            other->record.stage == STAGE_DRAW && other->waiting.kind == PROBLEM_DISK_FULL;
        if (is_checked || (other->run && other->record.state == JOB_QUEUED))
            rivals.bytes_to_come += other->scratch_need;
    }
    return rivals;
}

bool scratch_has_rivals(const struct job *job, enum problem_kind shortage)
{
    if (shortage == PROBLEM_SHARE_FULL)
        return rivals_of(job, job->record.tenant).count > 0;
    struct rivals rivals = rivals_of(job, NULL);
    return rivals.count > 0 || rivals.are_coming;
}

void scratch_note_shortage(struct job *job, enum problem_kind shortage)
{
    const struct state *state = &job->jobs->resources->state;
    const struct tenant *tenant = job->record.tenant;
    int64_t room = shortage == PROBLEM_SHARE_FULL
                       ? tenant_part(tenant, state->limit) - tenant->state_used
                       : state->limit - state->used;
    job->scratch_need = MAX(job->scratch_need, room + 1);
}

bool scratch_is_worth_trying(const struct job *job, struct problem *lack)
{
    if (job->scratch_need == 0)
        return true;
    const struct state *state = &job->jobs->resources->state;
    const struct tenant *tenant = job->record.tenant;
    struct rivals all = rivals_of(job, NULL), own = rivals_of(job, tenant);
    return (all.count == 0 || state_has_room(state, job->scratch_need + all.bytes_to_come, lack)) &&
           (own.count == 0 ||
            tenant_has_room(tenant, state->limit, job->scratch_need + own.bytes_to_come, lack));
}
