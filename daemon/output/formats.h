/* The kinds of result, and the sinks that turn a work's frames into their bytes. */
#ifndef DAEMON_OUTPUT_FORMATS_H
#define DAEMON_OUTPUT_FORMATS_H

#include "daemon/ffmpeg/ffmpeg.h"
#include "daemon/queue/queue.h"
#include <jansson.h>

enum {
    RENDER_WAIT = 0,
    RENDER_END = -1,
    RENDER_BROKEN = -2, /* a tar has then been left in the middle of a member */
};

/* Loop thread only. A sink takes the frames of its work, but does not own it. */
struct sink {
    /* As render_read(). After RENDER_WAIT, the work's next news is the time to ask again. */
    ssize_t (*read)(struct sink *sink, uint8_t *buffer, size_t size);
    void (*close)(struct sink *sink);
};

/* All of these may be called on any thread. */

/* Refuses a format that this server cannot make. */
bool format_available(const struct ffmpeg *ffmpeg, enum format_choice choice,
                      struct problem *problem);

/* A new array with the names of the formats that it can make. */
json_t *formats_describe(const struct ffmpeg *ffmpeg);

/* A new object with the reason for each of the others, under its name. */
json_t *formats_describe_missing(const struct ffmpeg *ffmpeg);

#endif
