/* One stream of a scope's frames. */
#include "daemon/live/png_decoder.h"
#include "daemon/live/scope.h"
#include "daemon/output/multipart.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct viewer {
    struct stream stream;
    struct scope *scope;
    struct subscriber subscriber;
    struct frame_shape shape; /* of bare frames */

    struct frame_chunk frame; /* the last that was begun */
    int64_t next;             /* the first frame that it may yet get */
    bool has_chunk;
    struct png_decoder *decoder;
    struct chunk row;
    struct iovec row_bytes;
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

static void fail(struct viewer *viewer)
{
    struct problem problem;
    problem_no_memory(&problem);
    stream_end(&viewer->stream, STREAM_FAILED, &problem);
}

/* Bare frames have no framing, so a reader could not follow a change of shape. A frame of another
 * shape ends the stream, unless it is left over from before the stream began. */
static void begin_decoding(struct viewer *viewer)
{
    struct frame_shape shape;
    viewer->decoder = png_decoder_open(viewer->frame.part, &shape);
    if (!viewer->decoder) {
        fail(viewer);
    } else if (!is_shape_of(viewer, shape)) {
        png_decoder_close(&viewer->decoder);
        if (!is_shape_of(viewer, scope_shape(viewer->scope)))
            stream_end(&viewer->stream, STREAM_ENDED, NULL);
    }
}

static void decode_row(struct viewer *viewer)
{
    if (!png_decoder_next(viewer->decoder, &viewer->row_bytes))
        fail(viewer);
    viewer->row = (struct chunk){
        .parts = &viewer->row_bytes, .part_count = 1, .size = viewer->row_bytes.iov_len};
    viewer->has_chunk = viewer->row.size > 0;
    if (!viewer->has_chunk)
        png_decoder_close(&viewer->decoder);
}

static const struct chunk *peek_rgb(struct stream *stream)
{
    struct viewer *viewer = (struct viewer *)stream;
    while (!viewer->has_chunk && stream->state == STREAM_OPEN) {
        if (viewer->decoder)
            decode_row(viewer);
        else if (take_next_frame(viewer))
            begin_decoding(viewer);
        else
            return scope_is_over(viewer->scope) ? stream_end(stream, STREAM_ENDED, NULL) : NULL;
    }
    return viewer->has_chunk ? &viewer->row : NULL;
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
    png_decoder_close(&viewer->decoder);
    kept_frame_release(&viewer->frame.kept);
    free(viewer);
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
