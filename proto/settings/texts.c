/* The kinds of setting that are text of some length, kept as it was typed. */
#include "proto/settings/row.h"

#include <string.h>
#include <unistr.h>

const char *settings_text(const struct settings *settings, const char *name)
{
    return json_string_value(json_object_get(settings->texts, name));
}

struct settings settings_retain(const struct settings *settings)
{
    json_incref(settings->texts);
    return *settings;
}

void settings_release(struct settings *settings)
{
    json_decref(settings->texts);
    settings->texts = NULL;
}

/* NULL takes the text away. */
static bool put_string(struct settings *settings, const char *name, json_t *text)
{
    if (!text && !settings_text(settings, name))
        return true;
    json_t *texts = settings->texts ? json_copy(settings->texts) : json_object();
    bool is_put = texts && json_object_size(texts) == json_object_size(settings->texts) &&
                  (text ? json_object_set(texts, name, text) : json_object_del(texts, name)) == 0;
    json_decref(is_put ? settings->texts : texts);
    if (is_put)
        settings->texts = texts;
    return is_put;
}

bool settings_put_text(struct settings *settings, const char *name, const char *text)
{
    json_t *string = text ? json_string(text) : NULL;
    bool is_put = (string || !text) && put_string(settings, name, string);
    json_decref(string);
    return is_put;
}

bool settings_share_text(struct settings *settings, const char *name, const struct settings *from)
{
    return put_string(settings, name, json_object_get(from->texts, name));
}

/* Editors on Windows put a byte-order mark in front of a file. */
static const char *without_mark(const char *typed)
{
    return strncmp(typed, "\xef\xbb\xbf", 3) == 0 ? typed + 3 : typed;
}

static bool parse_text(struct reading *reading)
{
    const char *name = reading->row->name, *text = without_mark(reading->typed);
    size_t size = strlen(text), most = reading->row->kind->most_bytes;
    if (size > most)
        return problem_set(reading->problem, PROBLEM_BAD_INPUT, name,
                           "%s has %zu bytes; it may have up to %zu", name, size, most);
    const uint8_t *fault = u8_check((const uint8_t *)text, size);
    if (fault)
        return problem_set(reading->problem, PROBLEM_BAD_INPUT, name,
                           "%s is not UTF-8 at byte %td; on Windows, run chcp 65001 first, or send "
                           "it from a file that is saved as UTF-8",
                           name, (const char *)fault - text + 1);
    bool is_blank = !text[strspn(text, " \t\r\n")];
    *(bool *)reading->value = !is_blank;
    reading->text = is_blank ? NULL : text;
    return true;
}

static bool parse_layers(struct reading *reading)
{
    if (strcmp(reading->word.text, "auto") == 0)
        return true;
    if (!parse_text(reading))
        return false;
    json_error_t error;
    json_t *layers = json_loads(without_mark(reading->typed), JSON_REJECT_DUPLICATES, &error);
    bool is_json = layers, is_array = json_is_array(layers);
    json_decref(layers);
    if (!is_json && json_error_code(&error) == json_error_out_of_memory)
        return problem_no_memory(reading->problem);
    if (!is_json)
        return problem_set(reading->problem, PROBLEM_BAD_INPUT, "layers",
                           "layers is not JSON: %s, at line %d, column %d. It must be an array "
                           "such as [{\"type\": \"scope\"}]",
                           error.text, error.line, error.column);
    reading->right = "an array of layers, in square brackets";
    return is_array;
}

static json_t *standard_to_json(const struct row *row, const void *value)
{
    (void)value;
    return json_string(row->standard);
}

const struct kind KIND_TEXT = {
    .type = "text", .parse = parse_text, .to_json = standard_to_json, .most_bytes = TEXT_BYTES_MAX};
const struct kind KIND_FORMULA = {.type = "text",
                                  .parse = parse_text,
                                  .to_json = standard_to_json,
                                  .most_bytes = FORMULA_TEXT_BYTES_MAX};
const struct kind KIND_DATA = {.type = "numbers",
                               .parse = parse_text,
                               .to_json = standard_to_json,
                               .most_bytes = LIST_BYTES_MAX,
                               .takes_array = true};
const struct kind KIND_LAYERS = {.type = "layers",
                                 .parse = parse_layers,
                                 .to_json = standard_to_json,
                                 .most_bytes = LIST_BYTES_MAX,
                                 .takes_array = true};
