#include "proto/settings/fields.h"

#include "proto/base/text.h"
#include "proto/base/words.h"

#include <stdio.h>
#include <string.h>

bool field_is(const char *name, const char *word)
{
    return strcmp(word_from(name).text, word) == 0;
}

void fields_set_name(struct fields *fields, const char *label)
{
    snprintf(fields->name, sizeof fields->name, "%s", label);
    text_clean(fields->name);
}

bool fields_set(void *fields, const char *name, const char *value, struct problem *problem)
{
    struct fields *held = fields;
    if (pcm_format_has(name))
        return pcm_format_set(&held->pcm, name, value, problem);
    if (!field_is(name, "name"))
        return settings_draft_set(&held->settings, name, value, problem);

    if (value && strlen(value) >= LABEL_SIZE)
        return problem_set(problem, PROBLEM_BAD_INPUT, "name",
                           "name has %zu bytes; it may have up to %d", strlen(value),
                           LABEL_SIZE - 1);
    fields_set_name(held, value ? value : "");
    return true;
}

void fields_overlay(struct fields *fields, const struct fields *winner)
{
    settings_draft_overlay(&fields->settings, &winner->settings);
    if (winner->pcm.encoding != PCM_NONE)
        fields->pcm.encoding = winner->pcm.encoding;
    if (winner->pcm.audio.rate)
        fields->pcm.audio.rate = winner->pcm.audio.rate;
    if (winner->pcm.audio.channels)
        fields->pcm.audio.channels = winner->pcm.audio.channels;
    if (winner->name[0])
        fields_set_name(fields, winner->name);
}
