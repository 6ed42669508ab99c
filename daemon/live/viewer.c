/* One stream of a scope's frames. */
#include "daemon/live/png_decoder.h"
#include "daemon/live/scope.h"

#include <stdlib.h>

#define TEXT_PIECE(text) ((struct piece){(const uint8_t *)(text), sizeof(text) - 1})

/* A browser shows a part once it has the headers of the next. So these follow each frame at once,
 * which is before the next frame's length is known. */
#define PART_HEAD "--" VIEW_BOUNDARY "\r\nContent-Type: image/png\r\n\r\n"
#define LAST_BOUNDARY "--" VIEW_BOUNDARY "--\r\n"

struct viewer {
    struct scope *scope;
    struct subscriber subscriber;
    enum view view;
    struct frame_shape shape; /* of bare frames */

    struct kept_frame *kept; /* the last that was begun */
    int64_t next;            /* the first frame that it may yet get */
    struct png_decoder *decoder;
    struct pieces left;
    ssize_t ending; /* RENDER_WAIT until nothing follows the pieces */
};

struct viewer *viewer_open(struct scope *scope, enum view view, scope_news *on_news, void *context)
{
    struct viewer *viewer = malloc(sizeof *viewer);
    if (!viewer)
        return NULL;
    *viewer = (struct viewer){.scope = scope,
                              .subscriber = {.on_news = on_news, .context = context},
                              .view = view,
                              .shape = scope_shape(scope),
                              .next = MAX(scope->frames.end - 1, 0)};
    if (view == VIEW_PNG)
        viewer->left.padding = TEXT_PIECE(PART_HEAD);
    scope_subscribe(scope, &viewer->subscriber);
    scope->viewers++;
    return viewer;
}

static bool take_next_frame(struct viewer *viewer)
{
    const struct scope *scope = viewer->scope;
    struct kept_frame *kept = frame_ring_next(&scope->frames, viewer->next);
    if (!kept || scope->deleted)
        return false;
    kept_frame_release(&viewer->kept);
    viewer->kept = kept_frame_hold(kept);
    viewer->next = kept->number + 1;
    return true;
}

static struct piece png_of(const struct viewer *viewer)
{
    return viewer->kept ? (struct piece){viewer->kept->png, viewer->kept->size} : (struct piece){0};
}

/* A part whose headers have gone out needs a picture, so if the scope ends without a new one, the
 * last one comes again. */
static bool advance_png(struct viewer *viewer)
{
    const struct scope *scope = viewer->scope;
    bool over = scope_is_over(scope);
    if (!take_next_frame(viewer) && !over)
        return false;
    bool last = scope->deleted || (over && viewer->next == scope->frames.end);
    viewer->left.body = png_of(viewer);
    viewer->left.padding = last ? TEXT_PIECE("\r\n" LAST_BOUNDARY) : TEXT_PIECE("\r\n" PART_HEAD);
    viewer->ending = last ? RENDER_END : RENDER_WAIT;
    return true;
}

static bool is_shape_of(const struct viewer *viewer, struct frame_shape shape)
{
    return memcmp(&shape, &viewer->shape, sizeof shape) == 0;
}

/* Bare frames have no framing, so a reader could not follow a change of shape. A frame of another
 * shape ends the stream, unless it is left over from before the stream began. */
static void begin_decoding(struct viewer *viewer)
{
    struct frame_shape shape;
    viewer->decoder = png_decoder_open(png_of(viewer), &shape);
    if (!viewer->decoder) {
        viewer->ending = RENDER_BROKEN;
    } else if (!is_shape_of(viewer, shape)) {
        png_decoder_close(&viewer->decoder);
        if (!is_shape_of(viewer, scope_shape(viewer->scope)))
            viewer->ending = RENDER_END;
    }
}

static bool advance_rgb(struct viewer *viewer)
{
    if (viewer->decoder) {
        if (!png_decoder_next(viewer->decoder, &viewer->left.body))
            viewer->ending = RENDER_BROKEN;
        if (viewer->left.body.size == 0)
            png_decoder_close(&viewer->decoder);
    } else if (take_next_frame(viewer)) {
        begin_decoding(viewer);
    } else if (scope_is_over(viewer->scope)) {
        viewer->ending = RENDER_END;
    } else {
        return false;
    }
    return true;
}

static bool advance(void *context)
{
    struct viewer *viewer = context;
    if (viewer->ending)
        return false;
    return viewer->view == VIEW_PNG ? advance_png(viewer) : advance_rgb(viewer);
}

ssize_t viewer_read(struct viewer *viewer, uint8_t *buffer, size_t size)
{
    size_t done = pieces_read(&viewer->left, advance, viewer, buffer, size);
    return done > 0 ? (ssize_t)done : viewer->ending;
}

void viewer_close(struct viewer *viewer)
{
    viewer->scope->viewers--;
    scope_unsubscribe(viewer->scope, &viewer->subscriber);
    png_decoder_close(&viewer->decoder);
    kept_frame_release(&viewer->kept);
    free(viewer);
}
