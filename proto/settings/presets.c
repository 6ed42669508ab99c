#include "proto/settings/presets.h"

#include "proto/settings/row.h"

#include <stdio.h>
#include <string.h>

enum {
    COMBINED_MAX = 8
};

const char *preset_values(const char *name)
{
#define VALUES_IF_NAMED(own_name, values)                                                          \
    if (strcmp(name, own_name) == 0)                                                               \
        return values;
    PRESETS(VALUES_IF_NAMED)
    return "";
}

static bool parse_presets(struct reading *reading)
{
    struct preset_list *list = reading->value;
    char *names[COMBINED_MAX];
    int count = word_split(reading->word.text, ',', names, COMBINED_MAX);
    if (count < 0)
        reading->right = "a list of 8 presets at most";
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i], "none") == 0)
            continue;
        if (!preset_values(names[i])[0])
            return false;
        size_t used = strlen(list->names);
        snprintf(list->names + used, sizeof list->names - used, "%s%s", used ? "," : "", names[i]);
    }
    return count > 0;
}

static json_t *presets_to_json(const struct row *row, const void *value)
{
    (void)row;
    const struct preset_list *list = value;
    return json_string(list->names[0] ? list->names : "none");
}

const struct kind KIND_PRESETS = {
    .type = "choice", .parse = parse_presets, .to_json = presets_to_json};
