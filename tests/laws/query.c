#include "tests/laws/query.h"

#include <stdlib.h>
#include <string.h>

typedef bool take_pair(void *target, const char *name, const char *value, struct problem *problem);

static bool each_pair(const char *query, take_pair *take, void *target, struct problem *problem)
{
    char *copy = strdup(query), *rest;
    bool good = true;
    for (char *pair = strtok_r(copy, "&", &rest); pair && good; pair = strtok_r(NULL, "&", &rest)) {
        const char *name = strsep(&pair, "=");
        good = take(target, name, pair, problem);
    }
    free(copy);
    return good;
}

static bool take_setting(void *draft, const char *name, const char *value, struct problem *problem)
{
    return settings_draft_set(draft, name, value, problem);
}

bool query_draft(const char *query, struct settings_draft *draft, struct problem *problem)
{
    *draft = (struct settings_draft){0};
    json_t *object = json_loads(query, JSON_ALLOW_NUL, NULL);
    bool good = object ? settings_draft_set_json(draft, object, problem)
                       : each_pair(query, take_setting, draft, problem);
    json_decref(object);
    return good;
}

bool query_settings(const char *query, struct settings *settings, struct problem *problem)
{
    struct settings_draft draft;
    bool good = query_draft(query, &draft, problem) && settings_resolve(&draft, settings, problem);
    if (!good)
        settings_draft_release(&draft);
    return good;
}

static bool take_format(void *format, const char *name, const char *value, struct problem *problem)
{
    return !pcm_format_has(name) || pcm_format_set(format, name, value, problem);
}

bool query_pcm_format(const char *query, struct pcm_format *format, struct problem *problem)
{
    *format = (struct pcm_format){0};
    return each_pair(query, take_format, format, problem) && pcm_format_finish(format, problem);
}
