/* The frames as they were drawn, in a multipart body. */
#include "daemon/live/watch/viewer.h"
#include "daemon/output/multipart.h"

#include <stdlib.h>
#include <sys/param.h>

struct png_viewer {
    struct viewer base;
    struct kept_frame *frame; /* the last that was begun */
    int64_t next;             /* the first frame that it may yet get */
    bool had_last;
};

/* A multipart body must be told which picture is its last, so if the scope ends without a new one,
 * the one before comes again. */
static const struct chunk *peek(struct stream *stream)
{
    struct png_viewer *viewer = (struct png_viewer *)stream;
    const struct scope *scope = viewer->base.scope;
    struct chunk *chunk = &viewer->base.chunk;
    if (chunk->part_count > 0)
        return chunk;
    if (viewer->had_last)
        return stream_end(stream, STREAM_ENDED, NULL);
    struct kept_frame *kept = scope->deleted ? NULL : frame_ring_next(&scope->frames, viewer->next);
    bool over = scope_is_over(scope);
    if (kept) {
        kept_frame_release(&viewer->frame);
        viewer->frame = kept_frame_hold(kept);
        viewer->next = kept->number + 1;
    } else if (!over) {
        return NULL;
    }
    kept = viewer->frame;
    viewer_add_part(&viewer->base, kept ? kept->png : NULL, kept ? kept->size : 0);
    chunk->is_last = scope->deleted || (over && viewer->next == scope->frames.end);
    viewer->had_last = chunk->is_last;
    return chunk;
}

static void close_viewer(struct stream *stream)
{
    struct png_viewer *viewer = (struct png_viewer *)stream;
    viewer_leave(&viewer->base);
    kept_frame_release(&viewer->frame);
    free(viewer);
}

struct stream *png_viewer_open(const struct viewer *base, struct problem *problem)
{
    struct png_viewer *viewer = malloc(sizeof *viewer);
    struct stream *body = NULL;
    if (viewer) {
        *viewer = (struct png_viewer){*base, .next = MAX(base->scope->frames.end - 1, 0)};
        viewer->base.stream.peek = peek;
        viewer->base.stream.close = close_viewer;
        viewer_enter(&viewer->base);
        body = multipart_open(&viewer->base.stream);
    }
    if (!body)
        problem_no_memory(problem);
    return body;
}
