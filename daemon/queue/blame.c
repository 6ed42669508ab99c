/* Who killed the worker: the only place that counts its deaths against work. Whatever had a batch
 * with the worker is a suspect until it has drawn that batch. Meanwhile each of its batches goes to
 * the worker alone, so that another death is its own, and other work goes on in between. */
#include "daemon/queue/work.h"

#include <sys/param.h>

enum {
    DEATHS_MAX = 3,
    /* Frames that were drawn once are hardly to blame, but nothing may be tried for ever. */
    REPEATS_MAX = 12,
    /* Small batches pin a death on a few frames, which one from outside will not strike again. */
    SUSPECT_BATCH_FRAMES = 8,
};

static void count_death(struct work *work, bool was_alone, const struct problem *cause)
{
    struct crash_record *record = work->spec.crashes;
    if (work->sent_end > record->furthest) {
        record->suspect_end = work->sent_end;
        record->deaths += was_alone;
    } else {
        record->suspect_end = MAX(record->suspect_end, record->furthest + 1);
        record->repeats++;
    }
    if (record->deaths < DEATHS_MAX && record->repeats < REPEATS_MAX)
        return;

    /* Live work can be started again, with other settings. */
    struct problem verdict;
    problem_set(&verdict, work->spec.outlives_worker ? PROBLEM_TRANSIENT : PROBLEM_INTERNAL, NULL,
                "drawing this stopped the worker %d times in a row; the last time, %.300s",
                record->deaths + record->repeats, cause->detail);
    work_end(work, WORK_FAILED, &verdict);
}

void blame_death(struct queue *queue, const struct problem *cause)
{
    int suspects = 0;
    struct work *work;
    TAILQ_FOREACH (work, &queue->works, link)
        suspects += work->left_unanswered;
    TAILQ_FOREACH (work, &queue->works, link) {
        if (work->left_unanswered)
            count_death(work, suspects == 1, cause);
        work->left_unanswered = false;
    }
}

void blame_note_progress(struct work *work)
{
    struct crash_record *record = work->spec.crashes;
    record->furthest = MAX(record->furthest, work->drawn_end);
    if (record->furthest >= record->suspect_end)
        record->deaths = record->repeats = 0;
}

int64_t blame_batch_end(const struct work *work, int64_t first, int64_t end)
{
    const struct crash_record *record = work->spec.crashes;
    if (MAX(first, record->furthest) >= record->suspect_end)
        return end;
    return MIN(end, MAX(first, record->furthest) + SUSPECT_BATCH_FRAMES);
}

bool blame_isolates(const struct work *work)
{
    const struct crash_record *record = work->spec.crashes;
    return record->furthest < record->suspect_end &&
           (record->repeats > 0 || work_next_end(work) > record->furthest);
}
