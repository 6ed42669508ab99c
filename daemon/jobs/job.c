#include "daemon/jobs/job.h"

#include "proto/base/log.h"

#include <stdlib.h>

void job_drop_converted(struct job *job)
{
    if (job->converted)
        source_release(job->converted->spec.source);
    checked_work_free(job->converted);
    job->converted = NULL;
}

void job_free(struct job *job)
{
    job_drop_converted(job);
    record_release(&job->record);
    free(job);
}

static bool list_files(const struct job *job, struct file_list *list)
{
    const struct job_record *record = &job->record;
    for (int i = 0; i < (int)json_array_size(record->files); i++) {
        const char *name = "", *label = "";
        json_unpack(json_array_get(record->files, i), "{ss ss}", "name", &name, "label", &label);
        struct named_file *file = file_list_add(list, name, label, &(struct problem){0});
        if (!file)
            return false;
        file->upload = upload_of_kept(job->jobs->resources, job->jobs->folder,
                                      file_name_within(record->id, job->others_file, i).text);
        if (!upload_charge(file->upload, record->tenant))
            return false;
    }
    return true;
}

bool job_request_work(const struct job *job, struct work_request *work)
{
    const struct job_record *record = &job->record;
    *work = (struct work_request){.settings = record->settings,
                                  .pcm = record->pcm,
                                  .waits = true,
                                  .verbatim = record->verbatim,
                                  .is_accepted = record->number > 0};
    if (record->encoder != ENCODER_AUTO)
        work->settings.encoder = record->encoder;
    if (record->has_audio_file)
        work->upload = upload_of_kept(job->jobs->resources, job->jobs->folder,
                                      file_name(record->id, job->audio_file).text);
    upload_charge(work->upload, record->tenant);
    if ((work->upload || !record->has_audio_file) && list_files(job, &work->files))
        return true;
    work_request_discard(work);
    return false;
}

/* Its audio has not been converted before, so that has a time limit and gives way. */
struct check *job_start_check(struct job *job, check_callback *on_done, void *context)
{
    struct resources *resources = job->jobs->resources;
    struct work_request work;
    job->record.encoder = farm_choose_encoder(resources->farm, &job->record.settings);
    if (!job_request_work(job, &work))
        return NULL;
    work.is_accepted = false;
    return check_start(resources, &work, on_done, context);
}

/* Returns false if memory has run out, and then the record is as it was. */
static bool fill_record(struct job_record *record, const struct checked_work *work)
{
    const struct source *source = work->spec.source;
    struct audio_format format = work->spec.drawing.audio;
    if (source &&
        !(record->audio = json_pack("{si si sI sf}", "rate", format.rate, "channels",
                                    work->file_channels, "samples", (json_int_t)source->samples,
                                    "seconds", (double)source->samples / format.rate)))
        return false;
    record->frames = work->result_frames;
    record->encoder = work->encoder;
    for (int i = 0; i < work->warnings.count; i++)
        json_array_insert_new(record->warnings, i, json_string(work->warnings.text[i]));
    record->has_audio_file &= source != NULL;
    if (!record->has_audio_file)
        record->pcm = (struct pcm_format){0};
    return true;
}

bool job_adopt_check(struct job *job, const struct checked_work *work, struct problem *problem)
{
    struct queue *queue = job->jobs->resources->queue;
    bool good = queue_could_hold(queue, &work->spec, problem) &&
                (fill_record(&job->record, work) || problem_no_memory(problem));
    job->scratch_need = work->converted_size;
    job->need = queue_need(queue, &work->spec);
    if (!good || !work->is_converted || !(job->converted = checked_work_keep(work)))
        source_release(work->spec.source);
    return good;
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

struct signed_path job_share(const struct job *job)
{
    return signer_sign(&job->jobs->resources->signer, "/v1/shared/jobs/%s", job->record.id);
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
