#include "proto/settings/auto.h"
#include "proto/settings/row.h"
#include "tests/laws/laws.h"
#include "tests/laws/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

static const char *judge_refusal(const struct problem *problem)
{
    if (problem->kind != PROBLEM_BAD_INPUT)
        return "a refusal is bad input";
    if (u8_check((const uint8_t *)problem->detail, strlen(problem->detail)) ||
        strpbrk(problem->detail, "\r\n"))
        return "a refusal is one line of UTF-8";
    if (!problem->field[0] && !strstr(problem->detail, "no name"))
        return "a refusal blames a field";
    bool may_be_cut = strlen(problem->field) == PROBLEM_FIELD_SIZE - 1;
    return may_be_cut || strstr(problem->detail, problem->field) ? NULL
                                                                 : "a refusal names its field";
}

static bool is_in_range(const struct settings *settings)
{
    bool good = true;
#define WHOLE(name, text, low, high, ...)                                                          \
    good &= settings->name >= (low) && settings->name <= (high);
#define REAL WHOLE
#define FLAG(...)
#define CHOICE(name, ...) good &= row_choice(&ROWS[ROW_##name], settings->name).text[0] != '\0';
#define CUSTOM(...)
#include "proto/settings/table.h"
    struct fraction fps = settings->fps;
    return good && fps.denominator > 0 && fps.numerator < INT64_C(1) << 40 &&
           fps.numerator >= fps.denominator && fps.numerator <= 1000 * fps.denominator &&
           settings->start >= 0 && isfinite(settings->start) && settings->duration >= 0 &&
           settings->scale > 0 && settings->scale <= 1000 && !settings->color.transparent &&
           settings->z_min != settings->z_max;
}

static bool survives_posting_again(const struct settings *settings)
{
    json_t *object = settings_to_json(settings);
    char *text = json_dumps(object, 0);
    struct settings again;
    struct problem problem;
    bool accepted = query_settings(text, &again, &problem), same = accepted;
    json_t *object_again = accepted ? settings_to_json(&again) : NULL;
    for (int i = 0; i < ROW_COUNT; i++) /* layers come back with other spaces */
        same = same && (i == ROW_layers || row_equal(&ROWS[i], settings, &again));
    same = same && json_equal(object, object_again);
    if (accepted)
        settings_release(&again);
    json_decref(object_again);
    free(text);
    json_decref(object);
    return same;
}

static const char *judge_settings(const struct settings *settings, int channels)
{
    if (!is_in_range(settings))
        return "accepted values are in range";
    if (!survives_posting_again(settings))
        return "the JSON of settings gives the same settings";
    struct problem problem;
    struct warnings warnings = {0};
    if (!settings_check_audio(settings, &(struct audio_format){48000, channels}, &warnings,
                              &problem))
        return judge_refusal(&problem);
    for (const char *letter = "xyzrgb"; *letter; letter++)
        if (settings_channel(settings, channels, *letter) >= channels)
            return "a letter names a channel that is there";
    return NULL;
}

const char *settings_law_broken(const uint8_t *input, size_t size)
{
    char *query = strndup((const char *)input, size);
    struct settings settings;
    struct problem problem;
    bool accepted = query_settings(query, &settings, &problem);
    free(query);
    if (!accepted)
        return judge_refusal(&problem);
    const char *broken = judge_settings(&settings, (int)(size % 6) + 1);
    settings_release(&settings);
    return broken;
}
