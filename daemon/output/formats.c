#include "daemon/output/formats.h"

#include "daemon/output/video/recipe.h"

bool format_available(const struct ffmpeg *ffmpeg, enum format_choice choice,
                      struct problem *problem)
{
    struct problem lack;
    return !FORMAT_TABLE[choice].is_video || recipe_possible(ffmpeg, choice, &lack) ||
           problem_set(problem, PROBLEM_BAD_INPUT, "format",
                       "format is %s, but %s; tar, png and rgb work without it",
                       FORMAT_TABLE[choice].name, lack.detail);
}

json_t *formats_describe(const struct ffmpeg *ffmpeg)
{
    json_t *names = json_array();
    struct problem lack;
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (format_available(ffmpeg, i, &lack))
            json_array_append_new(names, json_string(FORMAT_TABLE[i].name));
    return names;
}

json_t *formats_describe_missing(const struct ffmpeg *ffmpeg)
{
    json_t *reasons = json_object();
    struct problem lack;
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (FORMAT_TABLE[i].is_video && !recipe_possible(ffmpeg, i, &lack))
            json_object_set_new(reasons, FORMAT_TABLE[i].name, json_string(lack.detail));
    return reasons;
}
