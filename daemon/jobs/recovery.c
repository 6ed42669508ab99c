/* What the last daemon left. A file is deleted only if the store shows it to be a leftover. Any
 * other that no job needs is set aside, since the database may be an old backup. */
#include "daemon/jobs/errands/errand.h"
#include "proto/base/log.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define ASIDE_FOLDER "set-aside"

static void set_aside(const struct jobs *jobs, const char *id, enum job_file kind)
{
    const struct state *state = &jobs->resources->state;
    struct file_name name = file_name(id, kind);
    char path[sizeof ASIDE_FOLDER "/" + sizeof name.text];
    snprintf(path, sizeof path, ASIDE_FOLDER "/%s", name.text);
    if (file_size(jobs->folder, id, kind) < 0)
        return;
    mkdirat(state->folder, ASIDE_FOLDER, 0700);
    if (renameat2(jobs->folder, name.text, state->folder, path, RENAME_NOREPLACE) == 0)
        log_line("no record accounts for a file, which is now %s/%s; delete it if nobody misses it",
                 state->path, path);
}

/* Cuts the file back to what is safe. Returns false if it does not hold that much. */
static bool cut_back(const struct job *job, enum job_file kind, int64_t size)
{
    int file = file_open(job->jobs->folder, job->record.id, kind, O_WRONLY);
    if (file < 0)
        return size == 0;
    bool whole = lseek(file, 0, SEEK_END) >= size && ftruncate(file, size) == 0;
    close(file);
    return whole;
}

/* A fetch that was cut off may have kept some of its files. */
static void drop_fetched(const struct job *job)
{
    const struct job_record *record = &job->record;
    if (!record->has_audio_file)
        files_remove(job->jobs->folder, record->id, 1U << JOB_AUDIO);
    for (int i = (int)json_array_size(record->files); i < FILES_MAX; i++)
        if (unlinkat(job->jobs->folder, file_name_within(record->id, job->others_file, i).text, 0))
            break;
}

/* A job that has lost its files may well have been finished after the record was copied. */
static void recover_files(struct job *job)
{
    const struct jobs *jobs = job->jobs;
    struct job_record *record = &job->record;
    job->audio_file = file_accept(jobs->folder, record->id, JOB_INCOMING);
    job->others_file = file_accept(jobs->folder, record->id, JOB_INCOMING_OTHERS);
    if ((record->has_audio_file && file_size(jobs->folder, record->id, job->audio_file) < 0) ||
        (json_array_size(record->files) &&
         file_size(jobs->folder, record->id, job->others_file) < 0)) {
        set_aside(jobs, record->id, JOB_RESULT);
        set_aside(jobs, record->id, JOB_INDEX);
    }
    if (record->stage == STAGE_FETCH)
        drop_fetched(job);
    int64_t entries = format_of(&record->settings)->has_index ? record->done.frames : 0;
    job->furthest = record->done.frames;
    /* Format 1 recorded the last frame before the end, and there is no resuming after that. */
    bool is_drawn = record->stage == STAGE_DELIVER;
    if ((record->done.frames >= record->frames && !is_drawn) ||
        !cut_back(job, JOB_RESULT, record->done.bytes) ||
        !cut_back(job, JOB_INDEX, entries * (int64_t)sizeof(struct index_entry)))
        record->done = (struct progress){0};
    if (is_drawn && record->done.frames < record->frames)
        job_reach(job, STAGE_DRAW);
}

static bool take_record(void *context, struct job_record *record, struct problem *problem)
{
    struct jobs *jobs = context;
    struct job *job = malloc(sizeof *job);
    if (!job)
        return problem_no_memory(problem);
    *job = (struct job){.record = *record, .jobs = jobs};
    if (!jobs_index(jobs, job)) {
        free(job);
        return problem_no_memory(problem);
    }
    if (!record_has_ended(record))
        recover_files(job);
    jobs->last_number = record->number;
    jobs_add(jobs, job);
    return true;
}

static unsigned files_needed(const struct job_record *record)
{
    if (record_has_ended(record))
        return record_has_result(record) ? OUTPUT_FILES : 0;
    return record->done.frames > 0 ? ALL_FILES : INPUT_FILES;
}

static void review_file(struct jobs *jobs, const char *id, enum job_file kind)
{
    struct job *job = job_find(jobs, id);
    if (job && files_needed(&job->record) & 1U << kind) {
        int64_t size = file_size(jobs->folder, id, kind);
        *(INPUT_FILES & 1U << kind ? &job->input_room : &job->output_room) += MAX(size, 0);
        state_count(&jobs->resources->state, MAX(size, 0));
        job_charge(job);
    } else if (job || INCOMING_FILES & 1U << kind || store_has_deleted(jobs->store, id)) {
        files_remove(jobs->folder, id, 1U << kind);
    } else {
        set_aside(jobs, id, kind);
    }
}

bool jobs_recover(struct jobs *jobs, struct problem *problem)
{
    if (!store_load(jobs->store, take_record, jobs, problem))
        return false;
    DIR *folder = fdopendir(openat(jobs->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder)
        return state_write_failed(problem);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char id[JOB_ID_SIZE];
        enum job_file kind;
        if (file_name_parse(entry->d_name, id, &kind))
            review_file(jobs, id, kind);
    }
    closedir(folder);
    return true;
}
