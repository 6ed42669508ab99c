/* One viewer of a scope's broadcast. */
#include "daemon/live/watch/broadcast.h"
#include "daemon/live/watch/viewer.h"

#include <stdlib.h>

struct ts_viewer {
    struct viewer base;
    struct broadcast *broadcast;
    struct ts_block *present;
    int64_t next;
};

static const struct chunk *peek(struct stream *stream)
{
    struct ts_viewer *viewer = (struct ts_viewer *)stream;
    if (viewer->base.chunk.part_count > 0)
        return &viewer->base.chunk;
    ts_block_release(&viewer->present);
    viewer->present = broadcast_take(viewer->broadcast, viewer->next);
    if (!viewer->present)
        return stream_end(stream, broadcast_state(viewer->broadcast, &stream->problem), NULL);
    viewer->next = viewer->present->number + 1;
    viewer_add_part(&viewer->base, viewer->present->bytes, viewer->present->size);
    return &viewer->base.chunk;
}

static void close_viewer(struct stream *stream)
{
    struct ts_viewer *viewer = (struct ts_viewer *)stream;
    ts_block_release(&viewer->present);
    broadcast_leave(viewer->broadcast);
    viewer_leave(&viewer->base);
    free(viewer);
}

struct stream *ts_viewer_open(const struct viewer *base, struct problem *problem)
{
    struct ts_viewer *viewer = malloc(sizeof *viewer);
    if (!viewer) {
        problem_no_memory(problem);
        return NULL;
    }
    *viewer = (struct ts_viewer){*base, broadcast_join(base->scope, problem), .next = -1};
    if (!viewer->broadcast) {
        free(viewer);
        return NULL;
    }
    viewer->base.stream.peek = peek;
    viewer->base.stream.close = close_viewer;
    viewer_enter(&viewer->base);
    return &viewer->base.stream;
}
