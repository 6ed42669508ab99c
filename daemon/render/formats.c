#include "daemon/render/formats.h"

#include "daemon/render/frame_sink.h"

static const struct format FORMATS[] = {
    [FORMAT_TAR] = {"tar", FRAME_PNG, false, tar_sink_open},
    [FORMAT_PNG] = {"png", FRAME_PNG, true, bare_sink_open},
    [FORMAT_RGB] = {"rgb", FRAME_RGB, false, bare_sink_open},
    [FORMAT_MP4] = {"mp4", FRAME_YUV420, false, NULL},
    [FORMAT_WEBM] = {"webm", FRAME_YUV420, false, NULL},
    [FORMAT_MOV] = {"mov", FRAME_YUV444_10, false, NULL},
};

const struct format *format_find(enum format_choice choice, struct problem *problem)
{
    const struct format *format = &FORMATS[choice];
    if (format->open_sink)
        return format;
    problem_set(problem, HTTP_BAD_REQUEST, "format",
                "format is %s, but this server makes no video; use tar or png, or pipe rgb into "
                "an encoder",
                format->name);
    return NULL;
}

json_t *formats_describe(void)
{
    json_t *names = json_array();
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++)
        if (FORMATS[i].open_sink)
            json_array_append_new(names, json_string(FORMATS[i].name));
    return names;
}
