#include "daemon/output/formats.h"

#include "daemon/output/frame_sink.h"
#include "daemon/output/video/recipe.h"

static const struct format FORMATS[] = {
    [FORMAT_TAR] = {"tar", FRAME_PNG, .open_sink = tar_sink_open},
    [FORMAT_PNG] = {"png", FRAME_PNG, .single_picture = true, .open_sink = bare_sink_open},
    [FORMAT_RGB] = {"rgb", FRAME_RGB, .open_sink = bare_sink_open},
    [FORMAT_MP4] = {"mp4", FRAME_YUV420, .video = true},
    [FORMAT_WEBM] = {"webm", FRAME_YUV420, .video = true},
    [FORMAT_MOV] = {"mov", FRAME_YUV444_10, .video = true},
};

enum {
    FORMAT_COUNT = sizeof FORMATS / sizeof *FORMATS
};

const struct format *format_of(enum format_choice choice)
{
    return &FORMATS[choice];
}

bool format_available(const struct ffmpeg *ffmpeg, enum format_choice choice,
                      struct problem *problem)
{
    struct problem lack;
    return !FORMATS[choice].video || recipe_possible(ffmpeg, choice, &lack) ||
           problem_set(problem, HTTP_BAD_REQUEST, "format",
                       "format is %s, but %s; tar, png and rgb work without it",
                       FORMATS[choice].name, lack.detail);
}

json_t *formats_describe(const struct ffmpeg *ffmpeg)
{
    json_t *names = json_array();
    struct problem lack;
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (format_available(ffmpeg, i, &lack))
            json_array_append_new(names, json_string(FORMATS[i].name));
    return names;
}

json_t *formats_describe_missing(const struct ffmpeg *ffmpeg)
{
    json_t *reasons = json_object();
    struct problem lack;
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (FORMATS[i].video && !recipe_possible(ffmpeg, i, &lack))
            json_object_set_new(reasons, FORMATS[i].name, json_string(lack.detail));
    return reasons;
}
