/* What admission.c does for files that were sent, done later for those that are named by URL. Until
 * the record has them they are leftovers, which recovery.c removes. */
#include "daemon/jobs/errands/errand.h"
#include "daemon/remote/download.h"

#include <errno.h>
#include <sys/stat.h>

static bool keep(struct errand *errand, struct upload *upload, struct file_name name)
{
    if (!upload_keep(upload, errand->job->jobs->folder, name.text, &errand->problem))
        return false;
    errand->room += upload_size(upload);
    return true;
}

static bool keep_audio(struct errand *errand)
{
    const struct job *job = errand->job;
    return keep(errand, errand->work.upload, file_name(job->record.id, job->audio_file)) &&
           file_sync(job->jobs->folder, job->record.id, job->audio_file, &errand->problem);
}

static bool keep_others(struct errand *errand)
{
    const struct job *job = errand->job;
    const struct file_list *list = &errand->work.files;
    const char *id = job->record.id;
    if (mkdirat(job->jobs->folder, file_name(id, job->others_file).text, 0700) && errno != EEXIST)
        return state_write_failed(&errand->problem);
    for (int i = errand->files_before; i < list->count; i++)
        if (!keep(errand, list->files[i].upload, file_name_within(id, job->others_file, i)))
            return false;
    return file_sync(job->jobs->folder, id, job->others_file, &errand->problem);
}

/* Thread pool. */
static void keep_files(void *context)
{
    struct errand *errand = context;
    bool has_new_audio = errand->work.upload && !errand->job->record.has_audio_file;
    if ((!has_new_audio || keep_audio(errand)) && errand->work.files.count > errand->files_before)
        keep_others(errand);
}

/* Returns false if memory has run out, and then the record is as it was. */
static bool list_files(struct errand *errand)
{
    struct job_record *record = &errand->job->record;
    const struct file_list *list = &errand->work.files;
    for (int i = errand->files_before; i < list->count; i++)
        if (!record_add_file(record, &list->files[i])) {
            while (i > errand->files_before)
                json_array_remove(record->files, --i);
            return false;
        }
    record->has_audio_file = errand->work.upload != NULL;
    return true;
}

static void on_files_kept(void *context)
{
    struct errand *errand = context;
    struct job *job = errand->job;
    job->input_room += errand->room;
    /* If it has waited for room, that was for these files. */
    job->scratch_need = job->lone_shortages = 0;
    job_charge(job);
    if (!errand->problem.kind && (list_files(errand) || problem_no_memory(&errand->problem)))
        job_reach(job, STAGE_CHECK);
    errand_end(errand, errand->problem.kind ? &errand->problem : NULL);
}

static void on_fetched(void *context, const struct problem *problem)
{
    struct errand *errand = context;
    errand->download = NULL;
    if (problem)
        errand_end(errand, problem);
    else
        task_start(&errand->task, errand->job->jobs->resources->loop, TASK_SYNC, keep_files,
                   on_files_kept, errand);
}

bool errand_fetch(struct errand *errand)
{
    struct job *job = errand->job;
    struct work_request work;
    if (!job_request_work(job, &work))
        return false;
    errand->work = work;
    errand->files_before = work.files.count;
    struct download_request request = {.urls = &job->record.urls,
                                       .tenant = job->record.tenant,
                                       .is_for_job = true,
                                       .audio = &errand->work.upload,
                                       .files = &errand->work.files};
    errand->download = download_start(job->jobs->resources, request, on_fetched, errand);
    return errand->download;
}

static void on_checked(void *context, const struct checked_work *work,
                       const struct problem *problem)
{
    struct errand *errand = context;
    errand->check = NULL;
    if (work && job_adopt_check(errand->job, work, &errand->problem))
        job_reach(errand->job, STAGE_DRAW);
    else if (work)
        problem = &errand->problem;
    errand_end(errand, problem);
}

bool errand_check(struct errand *errand)
{
    errand->check = job_start_check(errand->job, on_checked, errand);
    return errand->check;
}
