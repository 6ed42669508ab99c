/* Drafts, and the settings that they resolve to. */
#include "proto/settings/parse.h"

#include "proto/settings/row.h"

#include <stdlib.h>
#include <string.h>

void settings_draft_release(struct settings_draft *draft)
{
    settings_release(&draft->values);
}

struct settings_draft settings_draft_of(const struct settings *settings)
{
    struct settings_draft draft = {.values = settings_retain(settings)};
    struct settings defaults;
    rows_defaults(settings, &defaults);
    for (int i = 0; i < ROW_COUNT; i++)
        draft.given[i] = !row_equal(&ROWS[i], settings, &defaults);
    return draft;
}

bool settings_draft_set(struct settings_draft *draft, const char *name, const char *value,
                        struct problem *problem)
{
    const struct row *row = row_find(name, problem);
    if (!row)
        return false;
    struct settings read = settings_retain(&draft->values);
    if (!row_parse(row, value, &read, problem) ||
        (draft->given[row - ROWS] && !row_equal(row, &draft->values, &read) &&
         !word_refuse_twice(problem, row->name))) {
        settings_release(&read);
        return false;
    }
    settings_release(&draft->values);
    draft->values = read;
    draft->given[row - ROWS] = true;
    return true;
}

/* Any text is a title, so null or an object must not pass for the word. */
static bool suits_text(const char *name, const json_t *value, struct problem *problem)
{
    const struct row *row = row_find(name, problem);
    if (!row)
        return false;
    return row->kind->most_bytes == 0 || json_is_integer(value) ||
           (row->kind->takes_array && json_is_array(value)) ||
           problem_set(problem, PROBLEM_BAD_INPUT, row->name, "%s must be %s", row->name,
                       row->kind->takes_array ? "an array" : "a string");
}

/* Each JSON value becomes the text that a user would type, so there is one parser for both. */
bool settings_draft_set_value(struct settings_draft *draft, const char *name, const json_t *value,
                              struct problem *problem)
{
    const char *string = json_string_value(value);
    if (string && strlen(string) == json_string_length(value))
        return settings_draft_set(draft, name, string, problem);
    if (json_is_real(value))
        return settings_draft_set(draft, name, number_text(json_real_value(value)).text, problem);
    if (!suits_text(name, value, problem))
        return false;

    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    if (!text)
        return problem_no_memory(problem);
    bool set = settings_draft_set(draft, name, text, problem);
    free(text);
    return set;
}

bool settings_draft_set_json(struct settings_draft *draft, json_t *object, struct problem *problem)
{
    if (!json_is_object(object))
        return problem_set(problem, PROBLEM_BAD_INPUT, "settings",
                           "settings must be a JSON object, such as {\"width\": 1280}");
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value)
        if (!settings_draft_set_value(draft, name, value, problem))
            return false;
    return true;
}

bool settings_draft_withdraw(struct settings_draft *draft, const char *name,
                             struct problem *problem)
{
    const struct row *row = row_find(name, problem);
    if (row)
        draft->withdrawn[row - ROWS] = true;
    return row;
}

static void copy_given(struct settings *settings, const struct settings_draft *draft)
{
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        if (draft->given[row - ROWS])
            row_copy(row, settings, &draft->values);
}

void settings_draft_overlay(struct settings_draft *draft, const struct settings_draft *winner)
{
    copy_given(&draft->values, winner);
    draft->lost_text |= winner->lost_text;
    for (int i = 0; i < ROW_COUNT; i++) {
        if (!winner->given[i] && !winner->withdrawn[i])
            continue;
        draft->given[i] = winner->given[i];
        draft->lost_text |= !settings_share_text(&draft->values, ROWS[i].name, &winner->values);
    }
}

static bool check_even(const struct format *format, const char *name, int size,
                       struct problem *problem)
{
    return !format->needs_even_size || size % 2 == 0 ||
           problem_set(problem, PROBLEM_BAD_INPUT, name,
                       "%s is %d; %s needs an even %s: use %d or %d, or format=webm", name, size,
                       format->name, name, size - 1, size + 1);
}

/* A slower filter would need a run-in without bound. */
static bool check_filter(const char *name, double hertz, struct problem *problem)
{
    return hertz == 0 || hertz >= 1 ||
           problem_set(problem, PROBLEM_BAD_INPUT, name,
                       "%s is %g; it is in Hz, and must be 1 or more, or 0 for none", name, hertz);
}

static bool check_together(const struct settings *settings, struct problem *problem)
{
    const struct format *format = format_of(settings);
    if (settings->z_min == settings->z_max)
        return problem_set(problem, PROBLEM_BAD_INPUT, settings->z_max == 1 ? "z_min" : "z_max",
                           "z_min and z_max are both %g; they must differ", settings->z_min);
    const uint8_t *rgb = settings->color.rgb;
    if (settings->look != LOOK_INK && !rgb[0] && !rgb[1] && !rgb[2])
        return problem_set(problem, PROBLEM_BAD_INPUT, "color",
                           "color is black, which gives no light; choose another, or use look=ink "
                           "on a light background");
    if (settings->scene == SCENE_ISODYNAMIC && format->is_video)
        return problem_set(problem, PROBLEM_BAD_INPUT, "format",
                           "format is %s; scene=isodynamic is one picture, so it must be png, tar, "
                           "rgb, jpg, gif or webp",
                           format->name);
    if (format->is_opaque && settings->background.transparent)
        return problem_set(
            problem, PROBLEM_BAD_INPUT, "background",
            "background is transparent, which %s cannot carry; use %s, or give a colour",
            format->name, format->is_still ? "format=png" : "format=webm or format=mov");
    double fps = (double)settings->fps.numerator / (double)settings->fps.denominator;
    if (settings->format == FORMAT_GIF && fps > GIF_FPS_MAX)
        return problem_set(problem, PROBLEM_BAD_INPUT, "fps",
                           "fps is %g; a gif cannot play faster than %d, so use that or less, or "
                           "format=webp",
                           fps, GIF_FPS_MAX);
    if (settings->scene == SCENE_FORMULA && !settings->formula && !settings->layers)
        return problem_set(
            problem, PROBLEM_BAD_INPUT, "formula",
            "formula is missing, and scene=formula draws it; try formula=r = x; g = y");
    return check_filter("highpass", settings->highpass, problem) &&
           check_filter("lowpass", settings->lowpass, problem) &&
           check_even(format, "width", settings->width, problem) &&
           check_even(format, "height", settings->height, problem);
}

bool settings_resolve(const struct settings_draft *draft, struct settings *settings,
                      struct problem *problem)
{
    struct settings chosen;
    rows_standard(settings);
    copy_given(settings, draft);
    /* Twice, as a preset sets the look and a scene the format, which have defaults of their own. */
    for (int pass = 0; pass < 2; pass++) {
        chosen = *settings;
        rows_defaults(&chosen, settings);
        copy_given(settings, draft);
    }
    settings->texts = draft->values.texts;
    return draft->lost_text ? problem_no_memory(problem) : check_together(settings, problem);
}
