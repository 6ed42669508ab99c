#include "daemon/jobs/job.h"

#include "daemon/jobs/run.h"
#include "proto/base/log.h"

#include <stdlib.h>

void job_free(struct job *job)
{
    record_release(&job->record);
    free(job);
}

bool job_request_work(const struct job *job, struct work_request *work)
{
    const struct job_record *record = &job->record;
    *work = (struct work_request){.settings = record->settings,
                                  .pcm = record->pcm,
                                  .waits = true,
                                  .verbatim = record->verbatim};
    if (record->encoder != ENCODER_AUTO)
        work->settings.encoder = record->encoder;
    if (!record->audio && job->audio_room == 0)
        return true;
    work->upload = upload_of_kept(job->jobs->resources, job->jobs->folder,
                                  file_name(record->id, JOB_AUDIO).text);
    return work->upload;
}

const struct job_record *job_record(const struct job *job)
{
    return &job->record;
}

double job_eta_seconds(const struct job *job)
{
    return job->eta_seconds;
}

int64_t job_expires_ms(const struct job *job)
{
    return job->record.ended_ms + job->jobs->keep_ms;
}

/* Watchers */

void job_watch(struct job *job, struct job_watch *watch)
{
    watch->watching = true;
    LIST_INSERT_HEAD(&job->watches, watch, link);
}

void job_unwatch(struct job_watch *watch)
{
    if (watch->watching)
        LIST_REMOVE(watch, link);
    watch->watching = false;
}

void job_tell(struct job *job)
{
    bool has_news = job->changed && !LIST_EMPTY(&job->watches);
    job->changed = false;
    if (!has_news)
        return;

    char *text = NULL;
    for (struct job_watch *watch = LIST_FIRST(&job->watches), *next; watch; watch = next) {
        next = LIST_NEXT(watch, link);
        if (!watch->on_change)
            continue;
        if (record_has_ended(&job->record))
            job_unwatch(watch);
        watch->on_change(watch->context, job, &text);
    }
    free(text);
}

void job_set_state(struct job *job, enum job_state state, const char *why)
{
    job->record.state = state;
    job->changed = true;
    log_line("job %s %s%s%s", job->record.id, job_state_name(state), why ? ": " : "",
             why ? why : "");
    if (record_has_ended(&job->record))
        job_tell(job);
}

/* Files */

void job_mark_leaving(struct job *job)
{
    job->jobs->leaving += !job->is_leaving;
    job->is_leaving = true;
}

static void note_files_gone(struct job *job, unsigned kinds)
{
    struct jobs *jobs = job->jobs;
    state_unreserve(&jobs->resources->state, job->audio_room);
    job->audio_room = 0;
    if (kinds == ALL_FILES) {
        state_unreserve(&jobs->resources->state, job->output_room);
        job->output_room = 0;
        jobs->leaving -= job->is_leaving;
        job->is_leaving = false;
    }
    jobs->clearings++;
    jobs_wake(jobs);
}

/* Ending */

static void leave_unfinished(struct job *job)
{
    if (job->is_unfinished)
        TAILQ_REMOVE(&job->jobs->unfinished, job, unfinished_link);
    job->is_unfinished = false;
}

/* An end that could not be recorded is still true, and the next start comes to it again. */
static void on_end_recorded(void *context, const struct problem *problem)
{
    struct job *job = context;
    if (problem)
        log_line("the end of job %s is not recorded: %s", job->record.id, problem->detail);
    if (job->verdict == JOB_FAILED)
        note_files_gone(job, ALL_FILES);
    else if (!problem)
        note_files_gone(job, AUDIO_FILE);

    if (job->record.state != JOB_CANCELLED) {
        job_set_state(job, job->verdict,
                      job->verdict == JOB_FAILED ? job->record.error.detail : NULL);
        jobs_plan_expiry(job->jobs);
    }
}

void job_end(struct job *job, const struct problem *problem)
{
    struct job_record *record = &job->record;
    leave_unfinished(job);
    job->verdict = problem ? JOB_FAILED : JOB_DONE;
    record->ended_ms = jobs_now_ms();
    if (problem) {
        record->error = *problem;
        record->done.bytes = 0;
        job_mark_leaving(job);
    }
    job->ending = (struct store_change){.on_done = on_end_recorded, .context = job};
    store_end(job->jobs->store, &job->ending, record, job->verdict);
}

static void on_removed(void *context, const struct problem *problem)
{
    struct job *job = context;
    if (problem)
        log_line("job %s is still recorded: %s", job->record.id, problem->detail);
    note_files_gone(job, ALL_FILES);
    for (struct job_watch *watch; (watch = LIST_FIRST(&job->watches));) {
        job_unwatch(watch);
        watch->on_gone(watch->context, problem);
    }
    job_free(job);
}

void job_remove(struct job *job)
{
    leave_unfinished(job);
    job_mark_leaving(job);
    job->removal = (struct store_change){.on_done = on_removed, .context = job};
    store_remove(job->jobs->store, &job->removal, &job->record);
}

void job_delete(struct job *job)
{
    jobs_withdraw(job);
    job_mark_leaving(job);
    if (record_has_ended(&job->record))
        log_line("job %s deleted", job->record.id);
    else
        job_set_state(job, JOB_CANCELLED, NULL);

    if (job->run)
        run_pause(job->run, "it is deleted");
    else
        job_remove(job);
}
