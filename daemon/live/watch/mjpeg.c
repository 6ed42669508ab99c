/* JPEGs in a multipart body. Each part has its length, which ffmpeg needs. The next boundary
 * follows at once, so that a reader who looks for that has no frame to wait for either. */
#include "daemon/live/watch/viewer.h"
#include "daemon/output/multipart.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BOUNDARY "--" MULTIPART_BOUNDARY
#define PART_HEAD "\r\nContent-Type: image/jpeg\r\nContent-Length: %zu\r\n\r\n"

struct mjpeg_viewer {
    struct viewer base;
    struct converter_reader reader;
    struct conversion *present;
    char head[sizeof PART_HEAD + 20];
    bool had_last;
};

static void add_text(struct mjpeg_viewer *viewer, const char *text)
{
    viewer_add_part(&viewer->base, text, strlen(text));
}

static const struct chunk *peek(struct stream *stream)
{
    struct mjpeg_viewer *viewer = (struct mjpeg_viewer *)stream;
    if (viewer->base.chunk.part_count > 0)
        return &viewer->base.chunk;
    if (viewer->had_last)
        return stream_end(stream, STREAM_ENDED, NULL);
    conversion_release(&viewer->present);
    const struct conversion *next = viewer->present = converter_take(&viewer->reader);
    if (next && next->failed)
        return viewer_lacks_memory(&viewer->base);
    if (next) {
        snprintf(viewer->head, sizeof viewer->head, PART_HEAD, next->picture.size);
        add_text(viewer, viewer->head);
        viewer_add_part(&viewer->base, next->picture.bytes, next->picture.size);
        add_text(viewer, "\r\n" BOUNDARY);
    } else if (converter_is_over(&viewer->reader)) {
        add_text(viewer, "--"); /* after a line end, ffmpeg would miss a part's headers */
        viewer->had_last = true;
    } else {
        return NULL;
    }
    return &viewer->base.chunk;
}

static void close_viewer(struct stream *stream)
{
    struct mjpeg_viewer *viewer = (struct mjpeg_viewer *)stream;
    conversion_release(&viewer->present);
    converter_leave(&viewer->reader);
    viewer_leave(&viewer->base);
    free(viewer);
}

struct stream *mjpeg_viewer_open(const struct viewer *base, struct problem *problem)
{
    struct mjpeg_viewer *viewer = malloc(sizeof *viewer);
    if (!viewer) {
        problem_no_memory(problem);
        return NULL;
    }
    *viewer = (struct mjpeg_viewer){.base = *base};
    viewer->base.stream.peek = peek;
    viewer->base.stream.close = close_viewer;
    add_text(viewer, BOUNDARY);
    converter_join(&viewer->reader, base->scope, FORM_JPEG);
    viewer_enter(&viewer->base);
    return &viewer->base.stream;
}
