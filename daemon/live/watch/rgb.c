/* Bare frames. They have no framing, so a reader could not follow a change of shape. A frame of
 * another shape ends the stream, unless it is left over from before the stream began. */
#include "daemon/live/watch/png_decoder.h"
#include "daemon/live/watch/viewer.h"

#include <stdlib.h>
#include <string.h>

enum {
    BAND_BYTES = 512 << 10 /* more than the longest row */
};

struct rgb_viewer {
    struct viewer base;
    struct converter_reader reader;
    struct frame_shape shape;
    struct conversion *present;

    /* A frame for which no memory is spare is decoded for this viewer alone, a band of rows at a
     * time. The thread pool has these while it is busy. */
    struct task decoding;
    struct png_decoder *decoder; /* until the frame's end */
    struct picture band;
    bool failed;
};

static bool is_shape_of(const struct rgb_viewer *viewer, struct frame_shape shape)
{
    return memcmp(&shape, &viewer->shape, sizeof shape) == 0;
}

static void lay_out(struct rgb_viewer *viewer, const struct picture *picture, bool failed)
{
    if (failed)
        viewer_lacks_memory(&viewer->base);
    else if (is_shape_of(viewer, picture->shape))
        viewer_add_part(&viewer->base, picture->bytes, picture->size);
    else if (!is_shape_of(viewer, scope_shape(viewer->base.scope)))
        stream_end(&viewer->base.stream, STREAM_ENDED, NULL);
}

/* Thread pool. */
static void decode_band(void *context)
{
    struct rgb_viewer *viewer = context;
    struct picture *band = &viewer->band;
    struct kept_frame *frame = viewer->present->frame;
    if (!band->bytes)
        band->bytes = malloc(BAND_BYTES);
    if (!viewer->decoder && band->bytes)
        viewer->decoder = png_decoder_open((struct iovec){frame->png, frame->size}, &band->shape);
    struct iovec rows = {band->bytes, BAND_BYTES};
    viewer->failed = !viewer->decoder || !png_decoder_read(viewer->decoder, &rows);
    band->size = rows.iov_len;
    if (viewer->failed || !is_shape_of(viewer, band->shape) || png_decoder_is_done(viewer->decoder))
        png_decoder_close(&viewer->decoder);
}

static void free_viewer(struct rgb_viewer *viewer)
{
    png_decoder_close(&viewer->decoder);
    conversion_release(&viewer->present);
    free(viewer->band.bytes);
    free(viewer);
}

static void on_decoded(void *context)
{
    struct rgb_viewer *viewer = context;
    if (viewer->decoding.cancelled) {
        free_viewer(viewer);
        return;
    }
    lay_out(viewer, &viewer->band, viewer->failed);
    viewer->base.subscriber.on_news(viewer->base.subscriber.context);
}

static const struct chunk *peek(struct stream *stream)
{
    struct rgb_viewer *viewer = (struct rgb_viewer *)stream;
    while (viewer->base.chunk.part_count == 0) {
        if (viewer->decoding.busy || stream->state != STREAM_OPEN)
            return NULL;
        if (!viewer->decoder) {
            conversion_release(&viewer->present);
            viewer->present = converter_take(&viewer->reader);
        }
        if (!viewer->present)
            return converter_is_over(&viewer->reader) ? stream_end(stream, STREAM_ENDED, NULL)
                                                      : NULL;
        if (viewer->present->is_too_large)
            task_start(&viewer->decoding, viewer->base.scope->resources->loop, TASK_PROMPT,
                       decode_band, on_decoded, viewer);
        else
            lay_out(viewer, &viewer->present->picture, viewer->present->failed);
    }
    return &viewer->base.chunk;
}

static void close_viewer(struct stream *stream)
{
    struct rgb_viewer *viewer = (struct rgb_viewer *)stream;
    converter_leave(&viewer->reader);
    viewer_leave(&viewer->base);
    task_cancel(&viewer->decoding);
    if (!viewer->decoding.busy)
        free_viewer(viewer);
}

struct stream *rgb_viewer_open(const struct viewer *base, struct problem *problem)
{
    struct rgb_viewer *viewer = malloc(sizeof *viewer);
    if (!viewer) {
        problem_no_memory(problem);
        return NULL;
    }
    *viewer = (struct rgb_viewer){*base, .shape = scope_shape(base->scope)};
    viewer->base.stream.peek = peek;
    viewer->base.stream.close = close_viewer;
    converter_join(&viewer->reader, base->scope, FORM_RGB);
    viewer_enter(&viewer->base);
    return &viewer->base.stream;
}
