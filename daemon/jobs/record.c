#include "daemon/jobs/record.h"

#include <stdlib.h>
#include <string.h>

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

bool record_is_drawn(const struct job_record *record)
{
    return record->stage == STAGE_DELIVER && record->done.bytes > 0;
}

bool record_has_result(const struct job_record *record)
{
    return record->state == JOB_DONE || (record->state == JOB_FAILED && record_is_drawn(record));
}

void record_release(struct job_record *record)
{
    free(record->idempotency_key);
    free(record->name);
    free(record->metadata);
    named_urls_release(&record->urls);
    settings_release(&record->settings);
    json_decref(record->audio);
    json_decref(record->files);
    json_decref(record->nodes);
    json_decref(record->warnings);
}

bool record_add_file(struct job_record *record, const struct named_file *file)
{
    return json_array_append_new(record->files, named_file_describe(file)) == 0;
}

void record_warnings(const struct job_record *record, struct warnings *warnings)
{
    warnings->count = 0;
    for (size_t i = 0; i < json_array_size(record->warnings); i++)
        warnings_add(warnings, "%s", json_string_value(json_array_get(record->warnings, i)));
}
