#include "api/body/extras.h"

#include "proto/settings/fields.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#define METADATA "metadata"

enum {
    METADATA_MAX = 4096 /* bytes */
};

bool extras_have(const char *name)
{
    return url_role_of(name) < URL_ROLES || field_is(name, METADATA);
}

static bool is_utf8(const char *text, const char *field, struct problem *problem)
{
    return !u8_check((const uint8_t *)text, strlen(text)) ||
           problem_set(problem, PROBLEM_BAD_INPUT, field, "%s is not UTF-8 text", field);
}

static bool suits_route(const struct extras *extras, const char *field, struct problem *problem)
{
    return extras->use != FOR_RENDER ||
           problem_set(problem, PROBLEM_BAD_INPUT, field,
                       "only a job takes %s; send this request to /v1/jobs", field);
}

static bool set_metadata(struct extras *extras, const char *value, struct problem *problem)
{
    if (extras->metadata)
        return problem_set(problem, PROBLEM_BAD_INPUT, METADATA, METADATA " is given twice");
    if (strlen(value) > METADATA_MAX)
        return problem_set(problem, PROBLEM_BAD_INPUT, METADATA,
                           METADATA " has %zu bytes; it may have up to %d", strlen(value),
                           METADATA_MAX);
    return suits_route(extras, METADATA, problem) && is_utf8(value, METADATA, problem) &&
           ((extras->metadata = strdup(value)) || problem_no_memory(problem));
}

/* One that was pasted, or read from a file, may have spaces or a line end around it. */
static bool set_url(struct extras *extras, enum url_role role, const char *value,
                    struct problem *problem)
{
    while (isspace((unsigned char)*value))
        value++;
    size_t size = strlen(value);
    while (size > 0 && isspace((unsigned char)value[size - 1]))
        size--;
    char *text = strndup(value, size);
    if (!text)
        return problem_no_memory(problem);
    const char *field = url_field(role);
    bool good = !*text || (url_check(text, extras->allowed, field, problem) &&
                           is_utf8(text, field, problem) &&
                           (url_file_name(role) || suits_route(extras, field, problem)) &&
                           named_urls_add(&extras->urls, role, text, problem));
    free(text);
    return good;
}

bool extras_set(struct extras *extras, const char *name, const char *value, struct problem *problem)
{
    if (!value || !*value)
        return true;
    if (extras->use == FOR_SCOPE)
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "a live scope takes no %.64s; send its files in a form, and its sound "
                           "to /v1/scopes/ID/pcm",
                           name);
    return field_is(name, METADATA) ? set_metadata(extras, value, problem)
                                    : set_url(extras, url_role_of(name), value, problem);
}

static bool set_string(struct extras *extras, const char *name, const json_t *value,
                       struct problem *problem)
{
    if (!json_is_string(value) && !json_is_null(value))
        return problem_set(problem, PROBLEM_BAD_INPUT, name, "%.64s must be a string%s", name,
                           field_is(name, METADATA) ? "; to keep an object, send its JSON as text"
                                                    : "");
    return extras_set(extras, name, json_string_value(value), problem);
}

bool extras_set_json(struct extras *extras, const char *name, const json_t *value,
                     struct problem *problem)
{
    if (url_role_of(name) != URL_STEM || !json_is_array(value))
        return set_string(extras, name, value, problem);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!set_string(extras, name, json_array_get(value, i), problem))
            return false;
    return true;
}

bool extras_fill(struct extras *extras, struct extras *more, struct problem *problem)
{
    if (!extras->metadata) {
        extras->metadata = more->metadata;
        more->metadata = NULL;
    }
    return named_urls_fill(&extras->urls, &more->urls) || problem_no_memory(problem);
}

void extras_release(struct extras *extras)
{
    named_urls_release(&extras->urls);
    free(extras->metadata);
}
