#include "daemon/output/frame_sink.h"

#include "daemon/output/piece.h"
#include "daemon/output/tar.h"

#include <stdlib.h>

static const uint8_t ZEROS[TAR_END_SIZE];

struct frame_sink {
    struct sink sink;
    struct work *work;
    bool tar;

    struct pieces left; /* of the present frame */
    uint8_t header_bytes[TAR_BLOCK];

    const struct frames *frames; /* that it belongs to */
    int frames_begun;            /* of those */
    int64_t index;               /* of the next frame in the result */
    ssize_t ending;              /* RENDER_END or RENDER_BROKEN, once nothing follows the pieces */
};

static void begin_member(struct frame_sink *sink, uint32_t size)
{
    tar_frame_header(sink->header_bytes, sink->index++, size);
    sink->left.header = (struct piece){sink->header_bytes, TAR_BLOCK};
}

/* Readers take a tar that stops between members for a whole one, so a failed one gets the header of
 * a member that never comes. */
static void begin_ending(struct frame_sink *sink)
{
    sink->ending = work_state(sink->work) == WORK_DONE ? RENDER_END : RENDER_BROKEN;
    if (sink->tar && sink->ending == RENDER_END)
        sink->left.padding = (struct piece){ZEROS, TAR_END_SIZE};
    else if (sink->tar)
        begin_member(sink, TAR_BLOCK);
}

static bool advance(void *context)
{
    struct frame_sink *sink = context;
    if (sink->frames && sink->frames_begun == sink->frames->count) {
        work_take(sink->work);
        sink->frames = NULL;
    }
    if (!sink->frames) {
        sink->frames = work_peek(sink->work);
        if (!sink->frames) {
            if (sink->ending || work_state(sink->work) == WORK_RUNNING)
                return false;
            begin_ending(sink);
            return true;
        }
        sink->frames_begun = 0;
        sink->left.body.bytes = sink->frames->bytes; /* copying moves it on from frame to frame */
    }

    uint32_t size = sink->frames->sizes[sink->frames_begun++];
    sink->left.body.size = size;
    if (sink->tar) {
        begin_member(sink, size);
        sink->left.padding = (struct piece){ZEROS, tar_padding(size)};
    }
    return true;
}

static ssize_t read_frames(struct sink *base, uint8_t *buffer, size_t size)
{
    struct frame_sink *sink = (struct frame_sink *)base;
    size_t done = pieces_read(&sink->left, advance, sink, buffer, size);
    if (done > 0)
        return (ssize_t)done;
    return sink->ending ? sink->ending : RENDER_WAIT;
}

static void close_frames(struct sink *sink)
{
    free(sink);
}

static struct sink *open_sink(struct work *work, bool tar)
{
    struct frame_sink *sink = malloc(sizeof *sink);
    if (!sink)
        return NULL;
    *sink = (struct frame_sink){.sink = {read_frames, close_frames}, .work = work, .tar = tar};
    return &sink->sink;
}

struct sink *bare_sink_open(struct work *work)
{
    return open_sink(work, false);
}

struct sink *tar_sink_open(struct work *work)
{
    return open_sink(work, true);
}
