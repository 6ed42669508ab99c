/* From a request to a job on disk: its files are kept, checked and synced, and only then recorded.
 * A crash before that leaves only files that are named as incoming, which the next start clears. */
#include "daemon/input/upload.h"
#include "daemon/jobs/job.h"
#include "daemon/system/random_id.h"
#include "daemon/system/task.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct admission {
    struct jobs *jobs;
    struct job *job;
    struct upload *upload;  /* until it is kept */
    struct file_list files; /* likewise */
    admission_callback *on_done;
    void *context;

    bool begun;
    struct check *check; /* while that is under way */
    struct store_change insertion;
    TAILQ_ENTRY(admission) link;

    /* The thread pool's during a task. */
    struct task task;
    bool failed;
    struct problem problem;
};

static void discard_uploads(struct admission *admission)
{
    upload_discard(admission->upload);
    file_list_discard(&admission->files);
    admission->upload = NULL;
    admission->files = (struct file_list){0};
}

static void finish(struct admission *admission, struct job *job, const struct problem *problem)
{
    TAILQ_REMOVE(&admission->jobs->admissions, admission, link);
    jobs_wake(admission->jobs);
    discard_uploads(admission);
    if (!admission->task.cancelled)
        admission->on_done(admission->context, job, problem);
    free(admission);
}

/* Ends without a job of its own. */
static void give_up(struct admission *admission, struct job *first, const struct problem *problem)
{
    job_drop_converted(admission->job);
    if (admission->job->input_room > 0 || json_array_size(admission->job->record.files) > 0)
        job_discard_unrecorded(admission->job);
    else
        job_free(admission->job);
    finish(admission, first, problem);
}

/* Thread pool. If this fails, the job reads its files under the old names. */
static void accept_files(void *context)
{
    struct job *job = ((struct admission *)context)->job;
    job->audio_file = file_accept(job->jobs->folder, job->record.id, JOB_INCOMING);
    job->others_file = file_accept(job->jobs->folder, job->record.id, JOB_INCOMING_OTHERS);
}

static void on_accepted(void *context)
{
    struct admission *admission = context;
    struct job *job = admission->job;
    jobs_add(admission->jobs, job);
    job_set_state(job, JOB_QUEUED, *job->record.name ? job->record.name : NULL);
    finish(admission, job, NULL);
}

static void on_recorded(void *context, const struct problem *problem)
{
    struct admission *admission = context;
    if (problem) {
        jobs_unindex(admission->job);
        give_up(admission, NULL, problem);
        return;
    }
    task_start(&admission->task, admission->jobs->resources->loop, TASK_PROMPT, accept_files,
               on_accepted, admission);
}

/* Returns whether the admission goes on after a task. */
static bool goes_on(struct admission *admission)
{
    if (!admission->failed && !admission->task.cancelled)
        return true;
    give_up(admission, NULL, &admission->problem);
    return false;
}

/* Thread pool. */
static void sync_files(void *context)
{
    struct admission *admission = context;
    const struct job_record *record = &admission->job->record;
    int folder = admission->jobs->folder;
    admission->failed = (record->has_audio_file &&
                         !file_sync(folder, record->id, JOB_INCOMING, &admission->problem)) ||
                        (json_array_size(record->files) > 0 &&
                         !file_sync(folder, record->id, JOB_INCOMING_OTHERS, &admission->problem));
}

static void on_files_synced(void *context)
{
    struct admission *admission = context;
    if (!goes_on(admission))
        return;
    if (!jobs_index(admission->jobs, admission->job) && !problem_no_memory(&admission->problem)) {
        give_up(admission, NULL, &admission->problem);
        return;
    }
    struct job_record *record = &admission->job->record;
    record->number = ++admission->jobs->last_number;
    record->created_ms = jobs_now_ms();
    admission->insertion = (struct store_change){.on_done = on_recorded, .context = admission};
    store_add(admission->jobs->store, &admission->insertion, record);
}

static void begin_sync(struct admission *admission)
{
    task_start(&admission->task, admission->jobs->resources->loop, TASK_SYNC, sync_files,
               on_files_synced, admission);
}

static void on_checked(void *context, const struct checked_work *work,
                       const struct problem *problem)
{
    struct admission *admission = context;
    admission->check = NULL;
    if (!work) {
        give_up(admission, NULL, problem);
        return;
    }
    admission->failed = !job_adopt_check(admission->job, work, &admission->problem);
    if (goes_on(admission))
        begin_sync(admission);
}

static bool keep(struct admission *admission, struct upload *upload, struct file_name name)
{
    if (!upload_keep(upload, admission->jobs->folder, name.text, &admission->problem))
        return false;
    admission->job->input_room += upload_size(upload);
    return true;
}

/* The record names a file before anything is made for it, so that give_up() clears that away. */
static bool keep_other(struct admission *admission, int number)
{
    const struct named_file *file = &admission->files.files[number];
    struct job_record *record = &admission->job->record;
    if (!record_add_file(record, file))
        return problem_no_memory(&admission->problem);
    if (number == 0 && mkdirat(admission->jobs->folder,
                               file_name(record->id, JOB_INCOMING_OTHERS).text, 0700) != 0)
        return state_write_failed(&admission->problem);
    return keep(admission, file->upload, file_name_within(record->id, JOB_INCOMING_OTHERS, number));
}

/* Thread pool. A job without audio needs room for its record all the same. */
static void keep_files(void *context)
{
    struct admission *admission = context;
    struct job_record *record = &admission->job->record;
    record->has_audio_file = admission->upload && upload_size(admission->upload) > 0;
    bool kept = record->has_audio_file
                    ? keep(admission, admission->upload, file_name(record->id, JOB_INCOMING))
                    : state_reserve(&admission->jobs->resources->state, 0, &admission->problem);
    for (int i = 0; kept && i < admission->files.count; i++)
        kept = keep_other(admission, i);
    admission->failed = !kept;
}

static void on_files_kept(void *context)
{
    struct admission *admission = context;
    discard_uploads(admission);
    job_charge(admission->job);
    if (!goes_on(admission))
        return;
    if (admission->job->record.stage == STAGE_FETCH) {
        begin_sync(admission);
        return;
    }
    admission->check = job_start_check(admission->job, on_checked, admission);
    if (!admission->check && !problem_no_memory(&admission->problem))
        give_up(admission, NULL, &admission->problem);
}

bool jobs_take_more(const struct jobs *jobs, const struct tenant *tenant, struct problem *problem)
{
    struct job_counts counts = jobs_count(jobs, NULL);
    int64_t held = counts.waiting + counts.running, arriving = 0;
    const struct admission *admission;
    TAILQ_FOREACH (admission, &jobs->admissions, link) {
        held += admission->begun;
        arriving += admission->begun && admission->job->record.tenant == tenant;
    }
    if (!turns_take_more(jobs, tenant, arriving, problem))
        return false;
    const struct limits *limits = &jobs->resources->limits;
    return held < limits->max_waiting_jobs + jobs_most_runs(jobs) ||
           problem_set(problem, PROBLEM_BUSY, NULL,
                       "the queue is full at %" PRId64
                       " waiting jobs (--max-waiting-jobs); try again later",
                       limits->max_waiting_jobs);
}

static bool key_is_in_use(const struct jobs *jobs, const struct tenant *tenant, const char *key)
{
    const struct admission *other;
    TAILQ_FOREACH (other, &jobs->admissions, link) {
        const char *its = other->job->record.idempotency_key;
        if (other->begun && other->job->record.tenant == tenant && its && strcmp(its, key) == 0)
            return true;
    }
    return false;
}

/* Of two with one key, the second waits to see whether the first becomes a job. */
static void begin(struct admission *admission)
{
    struct jobs *jobs = admission->jobs;
    const char *key = admission->job->record.idempotency_key;
    struct tenant *tenant = admission->job->record.tenant;
    if (key && key_is_in_use(jobs, tenant, key))
        return;
    struct job *first = key ? job_find_by_key(jobs, tenant, key) : NULL;
    if (first || !jobs_take_more(jobs, tenant, &admission->problem)) {
        give_up(admission, first, first ? NULL : &admission->problem);
        return;
    }
    admission->begun = true;
    task_start(&admission->task, jobs->resources->loop, TASK_PROMPT, keep_files, on_files_kept,
               admission);
}

void admissions_advance(struct jobs *jobs)
{
    for (struct admission *admission = TAILQ_FIRST(&jobs->admissions), *next; admission;
         admission = next) {
        next = TAILQ_NEXT(admission, link);
        if (!admission->begun)
            begin(admission);
    }
}

static struct job *make_job(struct jobs *jobs, const struct job_request *request)
{
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    const char *key = request->idempotency_key;
    struct job_record *record = &job->record;
    job->jobs = jobs;
    job->audio_file = JOB_INCOMING;
    job->others_file = JOB_INCOMING_OTHERS;
    record->tenant = request->tenant;
    record->stage = named_urls_have_input(request->urls) ? STAGE_FETCH : STAGE_DRAW;
    record->metadata = request->metadata ? strdup(request->metadata) : NULL;
    record->warnings = request->warning ? json_pack("[s]", request->warning) : json_array();
    record->nodes = json_array();
    record->files = json_array();
    record->idempotency_key = key ? strdup(key) : NULL;
    record->name = strdup(request->name);
    record->settings = settings_retain(&request->work.settings);
    record->pcm = request->work.pcm;
    snprintf(record->backend, sizeof record->backend, "%s",
             queue_backend_name(jobs->resources->queue));

    _Static_assert(sizeof record->id == RANDOM_ID_SIZE, "a job's id is a random id");
    if (!record->name || !record->files || !record->warnings || !record->nodes ||
        (request->metadata && !record->metadata) ||
        !named_urls_fill(&record->urls, request->urls) || (key && !record->idempotency_key) ||
        !random_id(record->id)) {
        job_free(job);
        return NULL;
    }
    return job;
}

struct admission *job_submit(struct jobs *jobs, const struct job_request *request,
                             admission_callback *on_done, void *context)
{
    struct admission *admission = malloc(sizeof *admission);
    struct job *job = admission ? make_job(jobs, request) : NULL;
    if (!job) {
        free(admission);
        work_request_discard(&request->work);
        return NULL;
    }
    *admission = (struct admission){.jobs = jobs,
                                    .job = job,
                                    .upload = request->work.upload,
                                    .files = request->work.files,
                                    .on_done = on_done,
                                    .context = context};
    TAILQ_INSERT_TAIL(&jobs->admissions, admission, link);
    jobs_wake(jobs);
    return admission;
}

void admission_cancel(struct admission *admission)
{
    task_cancel(&admission->task);
    if (admission->check)
        check_cancel(admission->check);
    if (admission->check || !admission->begun)
        give_up(admission, NULL, NULL);
}
