/* A job as clients see it. */
#include "api/http/status.h"
#include "api/routes/job_replies.h"
#include "proto/base/text.h"
#include "proto/settings/parse.h"

#include <math.h>
#include <time.h>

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
    if (job_record(job)->state == JOB_DONE)
        return json_integer(0);
    if (job_record(job)->state != JOB_RUNNING || job_eta_seconds(job) < 0)
        return NULL;
    return json_real(round(job_eta_seconds(job) * 10) / 10);
}

json_t *job_describe(const struct job *job)
{
    const struct job_record *record = job_record(job);
    bool is_checked = record->stage >= STAGE_DRAW;
    bool expires = record->state == JOB_DONE || record->state == JOB_FAILED;
    /* clang-format off */
    return json_pack("{ss ss ss ss* so? sI so? sI ss sO ss? sO? sO so sO so? so so? so? so? ss? ss? ss}",
                     "id", record->id,
                     "name", record->name,
                     "state", job_state_name(record->state),
                     "waiting", job_waits_for(job),
                     "frames", is_checked ? json_integer(record->frames) : NULL,
                     "frames_done", (json_int_t)record->done.frames,
                     "eta_seconds", describe_eta(job),
                     "bytes", (json_int_t)record->done.bytes,
                     "backend", record->backend,
                     "nodes", record->nodes,
                     "encoder", encoder_name(record->encoder),
                     "audio", record->audio,
                     "files", record->files,
                     "settings", settings_to_json(&record->settings),
                     "warnings", record->warnings,
                     "error", record->state == JOB_FAILED ? problem_to_json(&record->error)
                                                          : NULL,
                     "created", describe_time(record->created_ms),
                     "started", record->started_ms ? describe_time(record->started_ms) : NULL,
                     "ended", expires ? describe_time(record->ended_ms) : NULL,
                     "expires", expires ? describe_time(job_expires_ms(job)) : NULL,
                     "tenant", tenant_name(record->tenant),
                     "metadata", record->metadata,
                     "share", job_share(job).text);
    /* clang-format on */
}

char *job_text(const struct job *job)
{
    json_t *object = job_describe(job);
    char *text = json_dumps(object, JSON_REAL_PRECISION(TYPED_DIGITS));
    json_decref(object);
    return text;
}
