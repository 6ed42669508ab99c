/* Where a job runs if the daemon is the front of a farm, and what the farm is told of the job. */
#include "daemon/jobs/run.h"

#include <stdlib.h>
#include <string.h>

static struct settings settings_in_force(const struct job_record *record)
{
    struct settings settings = record->settings;
    if (record->encoder != ENCODER_AUTO)
        settings.encoder = record->encoder;
    return settings;
}

static int64_t frames_left(const struct job_record *record)
{
    return record->frames - record->done.frames;
}

int64_t jobs_most_runs(const struct jobs *jobs)
{
    return jobs->resources->limits.max_running_jobs + farm_capacity(jobs->resources->farm);
}

enum job_place job_place(const struct job *job, struct problem *lack)
{
    const struct jobs *jobs = job->jobs;
    struct settings settings = settings_in_force(&job->record);
    bool home_is_full = jobs->home_runs >= jobs->resources->limits.max_running_jobs;
    return farm_place(jobs->resources->farm, &settings, frames_left(&job->record), home_is_full,
                      lack);
}

bool run_should_move(const struct run *run)
{
    const struct job_record *record = &run->job->record;
    struct settings settings = settings_in_force(record);
    return !run->is_in_farm &&
           farm_is_worth_moving_to(run->job->jobs->resources->farm, &settings, frames_left(record));
}

void run_count(const struct run *run, int change)
{
    struct jobs *jobs = run->job->jobs;
    if (run->is_in_farm)
        return;
    jobs->home_runs += change;
    farm_count_home_run(jobs->resources->farm, change);
}

/* A job that any GPU has drawn for says so. */
void job_note_node(struct job *job, const char *node, const char *backend)
{
    struct job_record *record = &job->record;
    if (json_array_size(record->nodes) == 0 || strcmp(record->backend, "cuda") != 0)
        snprintf(record->backend, sizeof record->backend, "%s", backend);
    for (size_t i = 0; node && i < json_array_size(record->nodes); i++) {
        const char *known = json_string_value(json_array_get(record->nodes, i));
        if (known && strcmp(known, node) == 0)
            return;
    }
    if (node)
        json_array_append_new(record->nodes, json_string(node));
    job->changed = true;
}

static void on_piece_taken(void *context, const char *node, const char *backend)
{
    struct job *job = context;
    job_note_node(job, node, backend);
    jobs_wake(job->jobs);
}

/* Takes over `file`. Returns false if memory has run out. */
static bool add_file(const struct job *job, json_t *files, json_t *file, const char *which)
{
    char path[sizeof "/v1/farm/jobs//files/audio" + JOB_ID_SIZE];
    snprintf(path, sizeof path, "/v1/farm/jobs/%s/files/%s", job->record.id, which);
    char *link = farm_link(job->jobs->resources->farm, path);
    bool has_link = json_object_set_new(file, "link", json_string(link)) == 0;
    free(link);
    return json_array_append_new(files, file) == 0 && has_link;
}

struct split *job_split(struct job *job)
{
    const struct job_record *record = &job->record;
    struct farm_job shared = {
        .id = record->id,
        .work = {.settings = settings_in_force(record),
                 .pcm = record->pcm,
                 .verbatim = record->verbatim},
        .samples = json_integer_value(json_object_get(record->audio, "samples")),
        .files = json_array(),
    };
    bool good = !record->has_audio_file || add_file(job, shared.files, json_object(), "audio");
    for (int i = 0; good && i < (int)json_array_size(record->files); i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i);
        good = add_file(job, shared.files, json_copy(json_array_get(record->files, i)), number);
    }
    struct split *split =
        good ? split_open(job->jobs->resources->farm, &shared, on_piece_taken, job) : NULL;
    json_decref(shared.files);
    return split;
}
