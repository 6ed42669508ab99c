#include "daemon/jobs/rows.h"

#include "daemon/jobs/schema.h"
#include "proto/settings/parse.h"
#include "proto/settings/row.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const STAGE_NAMES[] = {"fetch", "check", "draw", "deliver"};

/* Past the last column, which reads as NULL, if there is none of that name. */
static int column_of(sqlite3_stmt *row, const char *name)
{
    int column = 0;
    while (column < sqlite3_column_count(row) &&
           strcmp(sqlite3_column_name(row, column), name) != 0)
        column++;
    return column;
}

static const char *text_at(sqlite3_stmt *row, const char *name)
{
    const unsigned char *text = sqlite3_column_text(row, column_of(row, name));
    return text ? (const char *)text : "";
}

static int64_t number_at(sqlite3_stmt *row, const char *name)
{
    return sqlite3_column_int64(row, column_of(row, name));
}

static json_t *json_at(sqlite3_stmt *row, const char *name)
{
    return json_loads(text_at(row, name), 0, NULL);
}

/* They are parsed as a client's would be, so a setting that is newer than they get its default. */
static bool read_settings(sqlite3_stmt *row, struct job_record *record, struct problem *problem)
{
    struct settings_draft draft = {0};
    settings_resolve(&draft, &record->settings, problem);
    json_t *object = json_at(row, "settings");
    bool good = object ? settings_draft_set_json(&draft, object, problem)
                       : problem_set(problem, PROBLEM_INTERNAL, NULL, "they are not JSON");
    json_decref(object);
    struct settings settings;
    good = good && settings_resolve(&draft, &settings, problem);
    if (good)
        record->settings = settings_retain(&settings);
    settings_draft_release(&draft);
    if (!good)
        return false;

    if (!*text_at(row, "encoding"))
        return true;
    struct audio_format *audio = &record->pcm.audio;
    json_unpack(record->audio, "{si si}", "rate", &audio->rate, "channels", &audio->channels);
    return pcm_format_set(&record->pcm, "encoding", text_at(row, "encoding"), problem) &&
           pcm_format_finish(&record->pcm, problem);
}

static bool read_urls(sqlite3_stmt *row, struct job_record *record, struct problem *problem)
{
    record->stage = STAGE_DRAW;
    for (enum job_stage stage = 0; stage <= STAGE_DELIVER; stage++)
        if (strcmp(text_at(row, "stage"), STAGE_NAMES[stage]) == 0)
            record->stage = stage;
    if (record->stage < STAGE_DRAW) {
        json_decref(record->audio); /* it only held the format of raw PCM */
        record->audio = NULL;
    }
    if (record_has_ended(record) || !*text_at(row, "urls"))
        return true;
    json_t *urls = json_at(row, "urls");
    bool good = named_urls_from_json(&record->urls, urls, problem);
    json_decref(urls);
    return good;
}

bool row_to_job(sqlite3_stmt *row, struct tenants *tenants, struct job_record *record)
{
    const char *key = text_at(row, "idempotency_key"), *metadata = text_at(row, "metadata");
    *record = (struct job_record){
        .number = number_at(row, "number"),
        .tenant = tenants_intern(tenants, text_at(row, "tenant")),
        .metadata = *metadata ? strdup(metadata) : NULL,
        .idempotency_key = *key ? strdup(key) : NULL,
        .name = strdup(text_at(row, "name")),
        .audio = json_at(row, "audio"),
        .has_audio_file = number_at(row, "has_audio_file"),
        .files = json_at(row, "files"),
        .nodes = json_at(row, "nodes"),
        .verbatim = number_at(row, "verbatim"),
        .warnings = json_at(row, "warnings"),
        .encoder = encoder_from_name(text_at(row, "encoder")),
        .frames = number_at(row, "frames"),
        .done = {number_at(row, "frames_done"), number_at(row, "bytes")},
        .created_ms = number_at(row, "created_ms"),
        .started_ms = number_at(row, "started_ms"),
        .ended_ms = number_at(row, "ended_ms"),
    };
    snprintf(record->id, sizeof record->id, "%s", text_at(row, "id"));
    snprintf(record->backend, sizeof record->backend, "%s", text_at(row, "backend"));
    if (!record->files)
        record->files = json_array();
    if (!record->nodes)
        record->nodes = json_array();
    if (!record->warnings)
        record->warnings = json_array();
    if (!job_state_from_name(text_at(row, "state"), &record->state) || !record_has_ended(record))
        record->state = JOB_QUEUED;

    if (record->state == JOB_FAILED)
        problem_set(&record->error, schema_kind(text_at(row, "error_kind")),
                    text_at(row, "error_field"), "%s", text_at(row, "error"));

    struct problem problem;
    if (!read_settings(row, record, &problem) && !record->error.kind)
        problem_set(&record->error, PROBLEM_INTERNAL, NULL,
                    "the stored settings are damaged: %.400s", problem.detail);
    if (!read_urls(row, record, &problem) && !record->error.kind)
        record->error = problem;
    return record->name && record->tenant && (record->metadata || !*metadata) &&
           (record->idempotency_key || !*key);
}

struct webhook_record row_to_webhook(sqlite3_stmt *row, struct tenants *tenants)
{
    struct webhook_record record = {
        .tenant = tenants_intern(tenants, text_at(row, "tenant")),
        .url = strdup(text_at(row, "url")),
        .body = strdup(text_at(row, "body")),
        .tries = (uint8_t)number_at(row, "tries"),
        .due_ms = number_at(row, "due_ms"),
    };
    snprintf(record.job, sizeof record.job, "%s", text_at(row, "job"));
    return record;
}

/* NULL for NULL. */
static char *dump(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT);
}

/* Until the audio is checked, only raw PCM has anything to say. Returns false for want of memory.
 */
static bool dump_audio(const struct job_record *record, char **text)
{
    struct audio_format raw = record->pcm.audio;
    if (record->audio || record->pcm.encoding == PCM_NONE)
        return (*text = dump(record->audio)) || !record->audio;
    if (asprintf(text, "{\"rate\":%d,\"channels\":%d}", raw.rate, raw.channels) < 0)
        *text = NULL;
    return *text;
}

char *row_sql(const char *verb, const struct job_record *record)
{
    json_t *object = settings_to_json(&record->settings), *list = named_urls_to_json(&record->urls);
    char *settings = dump(object), *warnings = dump(record->warnings), *files = dump(record->files);
    char *nodes = dump(record->nodes), *urls = dump(list), *audio, *sql = NULL;
    const char *encoding =
        record->pcm.encoding == PCM_NONE ? NULL : pcm_encoding_name(record->pcm.encoding);
    if (dump_audio(record, &audio) && json_object_size(object) == ROW_COUNT && settings &&
        warnings && files && nodes && urls)
        sql = sqlite3_mprintf(
            "%s INTO jobs (number, id, tenant, idempotency_key, name, metadata, state, stage,"
            " settings, encoding, audio, has_audio_file, files, urls, warnings, backend, encoder,"
            " nodes, frames, frames_done, bytes, created_ms, started_ms)"
            " VALUES (%lld, %Q, %Q, %Q, %Q, %Q, 'queued', %Q, %Q, %Q, %Q, %d, %Q, %Q, %Q, %Q, %Q,"
            " %Q, %lld, %lld, %lld, %lld, %lld)",
            verb, (long long)record->number, record->id, record->tenant->name,
            record->idempotency_key, record->name, record->metadata, STAGE_NAMES[record->stage],
            settings, encoding, audio, record->has_audio_file, files, urls, warnings,
            record->backend, encoder_name(record->encoder), nodes, (long long)record->frames,
            (long long)record->done.frames, (long long)record->done.bytes,
            (long long)record->created_ms, (long long)record->started_ms);
    json_decref(object);
    json_decref(list);
    char *texts[] = {settings, warnings, files, nodes, urls, audio};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        free(texts[i]);
    return sql;
}
