#include "proto/settings/row.h"

#include "proto/settings/applies.h"
#include "proto/settings/motion.h"
#include "proto/settings/parse.h"
#include "proto/settings/presets.h"

#include <stdio.h>
#include <string.h>

/* The kind of each CUSTOM row. */
#define KIND_OF_fps KIND_FPS
#define KIND_OF_start KIND_START
#define KIND_OF_duration KIND_DURATION
#define KIND_OF_color KIND_COLOR
#define KIND_OF_background KIND_BACKGROUND
#define KIND_OF_seed KIND_SEED
#define KIND_OF_crf KIND_CRF
#define KIND_OF_scale KIND_SCALE
#define KIND_OF_map KIND_MAP
#define KIND_OF_preset KIND_PRESETS
#define KIND_OF_triangle KIND_TRIANGLE
#define KIND_OF_size KIND_SIZE
#define KIND_OF_box KIND_BOX
#define KIND_OF_image KIND_IMAGE
#define KIND_OF_title KIND_TEXT
#define KIND_OF_subtitle KIND_TEXT
#define KIND_OF_font KIND_TEXT
#define KIND_OF_fade_in KIND_START
#define KIND_OF_fade_out KIND_START
#define KIND_OF_layers KIND_LAYERS
#define KIND_OF_formula KIND_FORMULA
#define KIND_OF_data KIND_DATA

#define ROW(member, standard_, applies_, help_, kind_, ...)                                        \
    {.name = #member,                                                                              \
     .standard = (standard_),                                                                      \
     .applies = (applies_),                                                                        \
     .help = (help_),                                                                              \
     .kind = &(kind_),                                                                             \
     .offset = offsetof(struct settings, member),                                                  \
     .size = sizeof((struct settings){0}.member),                                                  \
     __VA_ARGS__},

const struct row ROWS[ROW_COUNT] = {
#define WHOLE(name, text, from, to, applies, help)                                                 \
    ROW(name, text, applies, help, KIND_WHOLE, .low = (from), .high = (to))
#define REAL(name, text, from, to, applies, help)                                                  \
    ROW(name, text, applies, help, KIND_REAL, .low = (from), .high = (to))
#define FLAG(name, text, applies, help)                                                            \
    ROW(name, text, applies, help, KIND_FLAG, .values = "true, false, 1 or 0")
#define CHOICE(name, text, applies, help, options)                                                 \
    ROW(name, text, applies, help, KIND_CHOICE, .values = &(options)[1])
#define OPTION(value, word, ...) "|" word
#define CUSTOM(name, type, text, words, applies, help)                                             \
    ROW(name, text, applies, help, KIND_OF_##name, .values = (words))
#include "proto/settings/table.h"
};

static const void *value_in(const struct settings *settings, const struct row *row)
{
    return (const char *)settings + row->offset;
}

bool row_equal(const struct row *row, const struct settings *a, const struct settings *b)
{
    const char *one = settings_text(a, row->name), *other = settings_text(b, row->name);
    return memcmp(value_in(a, row), value_in(b, row), row->size) == 0 &&
           (one && other ? strcmp(one, other) == 0 : one == other);
}

void row_copy(const struct row *row, struct settings *to, const struct settings *from)
{
    memcpy((char *)to + row->offset, value_in(from, row), row->size);
}

static bool has_choices(const struct row *row)
{
    return row->kind == &KIND_CHOICE || row->kind == &KIND_PRESETS;
}

static struct word list_choices(const struct row *row)
{
    struct word list = {0};
    for (int i = 0; row_choice(row, i).text[0]; i++) {
        const char *joint = i == 0 ? "" : row_choice(row, i + 1).text[0] ? ", " : " or ";
        size_t used = strlen(list.text);
        snprintf(list.text + used, sizeof list.text - used, "%s%.40s", joint,
                 row_choice(row, i).text);
    }
    return list;
}

struct word row_range(const struct row *row)
{
    if (has_choices(row))
        return list_choices(row);
    struct word range;
    if (row->values)
        snprintf(range.text, sizeof range.text, "%s", row->values);
    else
        snprintf(range.text, sizeof range.text, "%sfrom %g to %g",
                 row->kind == &KIND_WHOLE ? "a whole number " : "", row->low, row->high);
    return range;
}

bool row_parse(const struct row *row, const char *typed, struct settings *settings,
               struct problem *problem)
{
    struct settings read;
    memset(&read, 0, sizeof read);
    struct reading reading = {.row = row,
                              .word = word_from(typed ? typed : ""),
                              .value = (char *)&read + row->offset,
                              .typed = typed ? typed : "",
                              .problem = problem};
    problem->kind = PROBLEM_NONE;
    if (motion_is_meant(&reading) ? motion_parse(&reading) : row->kind->parse(&reading)) {
        if (!settings_put_text(settings, row->name, reading.text))
            return problem_no_memory(problem);
        row_copy(row, settings, &read);
        return true;
    }
    if (problem->kind || motion_explain(row, reading.typed, problem))
        return false;
    struct word range = row_range(row);
    const char *right = reading.right ? reading.right : range.text;
    return row->kind->is_number ? word_refuse_number(problem, row->name, typed, right)
                                : word_refuse(problem, row->name, typed, right);
}

/* These stand beside the settings in a query, so a misspelt name may well have meant one. */
static const char *const NEIGHBOURS[] = {"encoding", "rate", "channels", "name"};

/* NULL if none is near. */
static const char *nearest_name(const struct word *typed)
{
    const char *nearest = NULL;
    int least = word_near_distance(typed) + 1;
    for (size_t i = 0; i < ROW_COUNT + sizeof NEIGHBOURS / sizeof *NEIGHBOURS; i++) {
        const char *name = i < ROW_COUNT ? ROWS[i].name : NEIGHBOURS[i - ROW_COUNT];
        int distance = word_distance(typed, name);
        if (distance < least) {
            least = distance;
            nearest = name;
        }
    }
    return nearest;
}

const struct row *row_find(const char *typed, struct problem *problem)
{
    struct word name = word_from(typed);
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        if (strcmp(row->name, name.text) == 0)
            return row;

    const char *nearest = nearest_name(&name);
    if (!name.text[0])
        problem_set(problem, PROBLEM_BAD_INPUT, NULL, "a setting has no name; write NAME=VALUE");
    else if (!nearest)
        problem_set(problem, PROBLEM_BAD_INPUT, name.text,
                    "%.80s is not a setting; GET /v1/info lists them", name.text);
    else if (strcmp(nearest, name.text) == 0)
        problem_set(problem, PROBLEM_BAD_INPUT, name.text,
                    "%s is not a setting; it belongs in the query of the request that begins the "
                    "work",
                    name.text);
    else
        problem_set(problem, PROBLEM_BAD_INPUT, name.text,
                    "%.80s is not a setting; did you mean %s?", name.text, nearest);
    return NULL;
}

static json_t *row_to_json(const struct row *row, const struct settings *settings)
{
    json_t *text = json_object_get(settings->texts, row->name);
    if (text && row->kind == &KIND_LAYERS)
        return json_loads(json_string_value(text), 0, NULL);
    return text ? json_incref(text) : row->kind->to_json(row, value_in(settings, row));
}

json_t *settings_to_json(const struct settings *settings)
{
    json_t *object = json_object();
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        json_object_set_new(object, row->name, row_to_json(row, settings));
    return object;
}

/* For each of a row's choices that changes the defaults of other rows, those defaults. */
static json_t *describe_implied(const struct row *row, const struct settings *standard)
{
    json_t *implied = json_object();
    for (int i = 0; row_choice(row, i).text[0]; i++) {
        struct settings chosen = *standard, defaults;
        row_set_constant(&chosen, row->name, row_choice(row, i).text);
        rows_defaults(&chosen, &defaults);
        json_t *values = json_object();
        for (const struct row *other = ROWS; other < ROWS + ROW_COUNT; other++)
            if (!row_equal(other, &defaults, standard))
                json_object_set_new(values, other->name, row_to_json(other, &defaults));
        if (json_object_size(values) > 0)
            json_object_set(implied, row_choice(row, i).text, values);
        json_decref(values);
    }
    return implied;
}

static json_t *describe_row(const struct row *row, const struct settings *standard)
{
    json_t *about =
        json_pack("{s:s, s:o, s:s, s:s}", "type", row->kind->type, "default",
                  row_to_json(row, standard), "range", row_range(row).text, "help", row->help);
    if (!row->values) {
        json_object_set_new(about, "minimum", number_to_json(row->low));
        json_object_set_new(about, "maximum", number_to_json(row->high));
    }
    if (row_can_move(row))
        json_object_set_new(
            about, "moves",
            json_pack("[ss*]", "curve", row->kind->is_number ? "expression" : NULL));
    if (has_choices(row)) {
        json_t *choices = json_array();
        for (int i = 0; row_choice(row, i).text[0]; i++)
            json_array_append_new(choices, json_string(row_choice(row, i).text));
        json_object_set_new(about, "choices", choices);
        json_object_set_new(about, "implies", describe_implied(row, standard));
    }
    return about;
}

json_t *settings_describe(void)
{
    struct settings standard;
    rows_standard(&standard);
    json_t *object = json_object();
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        json_object_set_new(object, row->name, describe_row(row, &standard));
    return object;
}
