#include "daemon/jobs/job.h"
#include "proto/base/text.h"
#include "proto/settings/parse.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *const STATE_NAMES[] = {"queued", "running", "done", "failed", "cancelled"};

const char *job_state_name(enum job_state state)
{
    return STATE_NAMES[state];
}

bool job_state_from_name(const char *name, enum job_state *state)
{
    for (*state = JOB_QUEUED; *state < JOB_CANCELLED; ++*state)
        if (strcmp(name, STATE_NAMES[*state]) == 0)
            return true;
    return false;
}

bool record_has_ended(const struct job_record *record)
{
    return record->state >= JOB_DONE;
}

void record_release(struct job_record *record)
{
    free(record->idempotency_key);
    free(record->name);
    json_decref(record->audio);
    json_decref(record->warnings);
    json_decref(record->error);
}

/* RFC 3339, in UTC. */
static json_t *describe_time(int64_t milliseconds)
{
    time_t seconds = milliseconds / 1000;
    char text[32];
    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&seconds, &(struct tm){0}));
    return json_string(text);
}

static json_t *describe_eta(const struct job *job)
{
    if (job->record.state == JOB_DONE)
        return json_integer(0);
    if (job->record.state != JOB_RUNNING || job->eta_seconds < 0)
        return NULL;
    return json_real(round(job->eta_seconds * 10) / 10);
}

json_t *job_describe(const struct job *job)
{
    const struct job_record *record = &job->record;
    bool expires = record->state == JOB_DONE || record->state == JOB_FAILED;
    /* clang-format off */
    return json_pack("{ss ss ss sI sI so? sI ss sO? so sO sO? so so?}",
                     "id", record->id,
                     "name", record->name,
                     "state", job_state_name(record->state),
                     "frames", (json_int_t)record->frames,
                     "frames_done", (json_int_t)record->done.frames,
                     "eta_seconds", describe_eta(job),
                     "bytes", (json_int_t)record->done.bytes,
                     "backend", record->backend,
                     "audio", record->audio,
                     "settings", settings_to_json(&record->settings),
                     "warnings", record->warnings,
                     "error", record->state == JOB_FAILED ? record->error : NULL,
                     "created", describe_time(record->created_ms),
                     "expires", expires ? describe_time(record->ended_ms + job->jobs->keep_ms)
                                        : NULL);
    /* clang-format on */
}

struct job_facts job_facts(const struct job *job)
{
    const struct job_record *record = &job->record;
    return (struct job_facts){
        .id = record->id,
        .name = record->name,
        .backend = record->backend,
        .number = record->number,
        .state = record->state,
        .format = record->settings.format,
        .frames = record->frames,
        .frames_done = record->done.frames,
        .bytes = record->done.bytes,
        .error = json_string_value(json_object_get(record->error, "detail")),
    };
}

void job_warnings(const struct job *job, struct warnings *warnings)
{
    warnings->count = 0;
    for (size_t i = 0; i < json_array_size(job->record.warnings); i++)
        warnings_add(warnings, "%s", json_string_value(json_array_get(job->record.warnings, i)));
}

char *job_text(const struct job *job)
{
    json_t *object = job_describe(job);
    char *text = json_dumps(object, JSON_REAL_PRECISION(TYPED_DIGITS));
    json_decref(object);
    return text;
}
