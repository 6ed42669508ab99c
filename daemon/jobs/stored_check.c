#include "daemon/jobs/stored_check.h"

#include "daemon/input/upload.h"
#include "daemon/system/task.h"
#include "proto/base/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    RETRY_MS = 500
};

struct stored_check {
    struct jobs *jobs;
    char id[JOB_ID_SIZE];
    struct work_request request;
    bool has_audio, needs_room, has_waited;
    preflight_callback *on_done; /* NULL once cancelled */
    void *context;

    /* One of these is under way. */
    bool opening;
    struct preflight *preflight;
    uv_timer_t retry;

    /* The thread pool's while `opening`. */
    struct task task;
    bool lacks_room;
    struct problem problem;
};

static void free_check(uv_handle_t *retry)
{
    free(retry->data);
}

static void finish(struct stored_check *check, const struct checked_work *work,
                   const struct problem *problem)
{
    uv_close((uv_handle_t *)&check->retry, free_check);
    if (check->on_done)
        check->on_done(check->context, work, problem);
}

static void attempt(uv_timer_t *retry);

static void wait_for(struct stored_check *check, const struct problem *lack)
{
    if (!check->has_waited)
        log_line("job %s waits: %s", check->id, lack->detail);
    check->has_waited = true;
    uv_timer_start(&check->retry, attempt, RETRY_MS, 0);
}

static void on_checked(void *context, const struct checked_work *work,
                       const struct problem *problem)
{
    struct stored_check *check = context;
    check->preflight = NULL;
    /* A conversion needs room too, and it is the running jobs that must give way. */
    if (problem && problem->kind == PROBLEM_DISK_FULL && check->needs_room &&
        (jobs_count(check->jobs).running > 0 || check->jobs->leaving > 0))
        wait_for(check, problem);
    else
        finish(check, work, problem);
}

/* Thread pool. */
static void open_audio(void *context)
{
    struct stored_check *check = context;
    struct resources *resources = check->jobs->resources;
    check->request.upload = NULL;
    check->lacks_room = check->needs_room && !state_reserve(&resources->state, 0, &check->problem);
    if (!check->lacks_room && check->has_audio)
        check->request.upload = upload_reopen(
            resources, check->jobs->folder, file_name(check->id, JOB_AUDIO).text, &check->problem);
}

static void on_audio_opened(void *context)
{
    struct stored_check *check = context;
    check->opening = false;
    if (!check->on_done) {
        upload_discard(check->request.upload);
        finish(check, NULL, NULL);
    } else if (check->lacks_room) {
        wait_for(check, &check->problem);
    } else if (check->has_audio && !check->request.upload) {
        finish(check, NULL, &check->problem);
    } else {
        check->preflight =
            preflight_start(check->jobs->resources, &check->request, on_checked, check);
        if (!check->preflight && !problem_no_memory(&check->problem))
            finish(check, NULL, &check->problem);
    }
}

static void attempt(uv_timer_t *retry)
{
    struct stored_check *check = retry->data;
    check->opening = true;
    task_start(&check->task, retry->loop, TASK_PROMPT, open_audio, on_audio_opened, check);
}

struct stored_check *stored_check_start(const struct job *job, bool needs_room,
                                        preflight_callback *on_done, void *context)
{
    struct stored_check *check = malloc(sizeof *check);
    if (!check)
        return NULL;
    *check = (struct stored_check){
        .jobs = job->jobs,
        .request = {.settings = job->record.settings, .pcm = job->record.pcm, .waits = true},
        .has_audio = job->record.audio || job->reserved[JOB_AUDIO] > 0,
        .needs_room = needs_room,
        .on_done = on_done,
        .context = context,
    };
    memcpy(check->id, job->record.id, sizeof check->id);
    uv_timer_init(job->jobs->resources->loop, &check->retry);
    check->retry.data = check;
    attempt(&check->retry);
    return check;
}

void stored_check_cancel(struct stored_check *check)
{
    check->on_done = NULL;
    if (check->preflight)
        preflight_cancel(check->preflight);
    if (!check->opening)
        finish(check, NULL, NULL);
}
