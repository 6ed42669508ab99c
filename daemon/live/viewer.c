/* One stream of a scope's frames. */
#include "daemon/live/png_decoder.h"
#include "daemon/live/scope.h"
#include "daemon/output/multipart.h"
#include "daemon/system/task.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    BAND_BYTES = 512 << 10 /* more than the longest row */
};

struct viewer {
    struct stream stream;
    struct scope *scope;
    struct subscriber subscriber;
    struct frame_shape shape; /* of bare frames */

    struct frame_chunk frame; /* the last that was begun */
    int64_t next;             /* the first frame that it may yet get */
    bool has_chunk;

    /* Bare frames are decoded a band of rows at a time. The thread pool has these while it is busy.
     */
    struct task decoding;
    bool is_in_frame, failed;
    struct png_decoder *decoder;
    struct frame_shape found;
    uint8_t *band;
    struct iovec rows;
    struct chunk chunk;
};

static bool take_next_frame(struct viewer *viewer)
{
    const struct scope *scope = viewer->scope;
    struct kept_frame *kept = frame_ring_next(&scope->frames, viewer->next);
    if (!kept || scope->deleted)
        return false;
    frame_chunk_hold(&viewer->frame, kept);
    viewer->next = kept->number + 1;
    return true;
}

/* A multipart body must be told which picture is its last, so if the scope ends without a new one,
 * the one before comes again. */
static const struct chunk *peek_png(struct stream *stream)
{
    struct viewer *viewer = (struct viewer *)stream;
    const struct scope *scope = viewer->scope;
    struct chunk *chunk = &viewer->frame.chunk;
    if (viewer->has_chunk)
        return chunk;
    if (chunk->is_last)
        return stream_end(stream, STREAM_ENDED, NULL);
    bool over = scope_is_over(scope);
    if (!take_next_frame(viewer) && !over)
        return NULL;
    chunk->is_last = scope->deleted || (over && viewer->next == scope->frames.end);
    viewer->has_chunk = true;
    return chunk;
}

static bool is_shape_of(const struct viewer *viewer, struct frame_shape shape)
{
    return memcmp(&shape, &viewer->shape, sizeof shape) == 0;
}

/* Thread pool. */
static void decode_band(void *context)
{
    struct viewer *viewer = context;
    viewer->rows = (struct iovec){0};
    if (!viewer->band)
        viewer->band = malloc(BAND_BYTES);
    if (!viewer->decoder && viewer->band)
        viewer->decoder = png_decoder_open(viewer->frame.part, &viewer->found);
    viewer->failed = !viewer->decoder;
    if (viewer->decoder && is_shape_of(viewer, viewer->found)) {
        viewer->rows = (struct iovec){viewer->band, BAND_BYTES};
        viewer->failed = !png_decoder_read(viewer->decoder, &viewer->rows);
    }
    viewer->is_in_frame = viewer->rows.iov_len > 0 && !png_decoder_is_done(viewer->decoder);
    if (!viewer->is_in_frame)
        png_decoder_close(&viewer->decoder);
}

static void free_viewer(struct viewer *viewer)
{
    png_decoder_close(&viewer->decoder);
    kept_frame_release(&viewer->frame.kept);
    free(viewer->band);
    free(viewer);
}

/* Bare frames have no framing, so a reader could not follow a change of shape. A frame of another
 * shape ends the stream, unless it is left over from before the stream began. */
static void on_decoded(void *context)
{
    struct viewer *viewer = context;
    struct problem problem;
    if (viewer->decoding.cancelled) {
        free_viewer(viewer);
        return;
    }
    viewer->has_chunk = viewer->rows.iov_len > 0;
    viewer->chunk =
        (struct chunk){.parts = &viewer->rows, .part_count = 1, .size = viewer->rows.iov_len};
    if (viewer->failed && !problem_no_memory(&problem))
        stream_end(&viewer->stream, STREAM_FAILED, &problem);
    else if (!viewer->has_chunk && !is_shape_of(viewer, scope_shape(viewer->scope)))
        stream_end(&viewer->stream, STREAM_ENDED, NULL);
    viewer->subscriber.on_news(viewer->subscriber.context);
}

static const struct chunk *peek_rgb(struct stream *stream)
{
    struct viewer *viewer = (struct viewer *)stream;
    if (viewer->has_chunk)
        return &viewer->chunk;
    if (viewer->decoding.busy)
        return NULL;
    if (viewer->is_in_frame || take_next_frame(viewer))
        task_start(&viewer->decoding, viewer->scope->resources->loop, TASK_PROMPT, decode_band,
                   on_decoded, viewer);
    else if (scope_is_over(viewer->scope))
        stream_end(stream, STREAM_ENDED, NULL);
    return NULL;
}

static void consume(struct stream *stream)
{
    ((struct viewer *)stream)->has_chunk = false;
}

static void close_viewer(struct stream *stream)
{
    struct viewer *viewer = (struct viewer *)stream;
    viewer->scope->viewers--;
    scope_unsubscribe(viewer->scope, &viewer->subscriber);
    task_cancel(&viewer->decoding);
    if (!viewer->decoding.busy)
        free_viewer(viewer);
}

struct stream *viewer_open(struct scope *scope, enum view view, scope_news *on_news, void *context)
{
    struct viewer *viewer = malloc(sizeof *viewer);
    if (!viewer)
        return NULL;
    *viewer = (struct viewer){.stream = {.peek = view == VIEW_PNG ? peek_png : peek_rgb,
                                         .consume = consume,
                                         .close = close_viewer},
                              .scope = scope,
                              .subscriber = {.on_news = on_news, .context = context},
                              .shape = scope_shape(scope),
                              .next = MAX(scope->frames.end - 1, 0)};
    frame_chunk_hold(&viewer->frame, NULL);
    scope_subscribe(scope, &viewer->subscriber);
    scope->viewers++;
    return view == VIEW_PNG ? multipart_open(&viewer->stream) : &viewer->stream;
}
