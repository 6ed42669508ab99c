#include "daemon/output/muxer.h"

#include "proto/settings/row.h"

#define ROW(id, name, media_type, ending, codec, muxer, ...) [id] = &(muxer),
static const struct muxer *const MUXERS[] = {FORMAT_ROWS(ROW)};

const struct muxer *muxer_of(enum format_choice format)
{
    return MUXERS[format];
}

static bool is_possible(const struct resources *resources, const struct settings *settings,
                        struct problem *lack)
{
    const struct muxer *muxer = MUXERS[settings->format];
    return !muxer->is_possible || muxer->is_possible(resources, settings, lack);
}

static bool is_possible_by_default(const struct resources *resources, enum format_choice format,
                                   struct problem *lack)
{
    struct settings settings;
    rows_standard(&settings);
    settings.format = format;
    return is_possible(resources, &settings, lack);
}

bool format_available(const struct resources *resources, const struct settings *settings,
                      struct problem *problem)
{
    struct problem lack;
    return is_possible(resources, settings, &lack) ||
           problem_set(problem, PROBLEM_BAD_INPUT, "format",
                       "format is %s, but %s; tar, png, rgb, jpg, gif and webp work without it",
                       format_of(settings)->name, lack.detail);
}

json_t *formats_describe(const struct resources *resources)
{
    json_t *names = json_array();
    struct problem lack;
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (is_possible_by_default(resources, i, &lack))
            json_array_append_new(names, json_string(FORMAT_TABLE[i].name));
    return names;
}

json_t *formats_describe_missing(const struct resources *resources)
{
    json_t *reasons = json_object();
    struct problem lack;
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (!is_possible_by_default(resources, i, &lack))
            json_object_set_new(reasons, FORMAT_TABLE[i].name, json_string(lack.detail));
    return reasons;
}
