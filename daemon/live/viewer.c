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
    struct follower follower;
    enum view view;
    struct frame_shape shape; /* of bare frames */

    struct shot *shot; /* the last that was begun */
    int64_t next;      /* the first frame that it may yet get */
    struct unpacker *unpacker;
    struct pieces left;
    ssize_t ending; /* RENDER_WAIT until nothing follows the pieces */
};

struct viewer *viewer_open(struct scope *scope, enum view view, scope_news *on_news, void *context)
{
    struct viewer *viewer = malloc(sizeof *viewer);
    if (!viewer)
        return NULL;
    *viewer = (struct viewer){.scope = scope,
                              .follower = {.on_news = on_news, .context = context},
                              .view = view,
                              .shape = scope_shape(scope),
                              .next = MAX(scope->reel.end - 1, 0)};
    if (view == VIEW_PNG)
        viewer->left.padding = TEXT_PIECE(PART_HEAD);
    scope_follow(scope, &viewer->follower);
    scope->viewers++;
    return viewer;
}

static bool take_next_shot(struct viewer *viewer)
{
    const struct scope *scope = viewer->scope;
    struct shot *shot = reel_next(&scope->reel, viewer->next);
    if (!shot || scope->deleted)
        return false;
    shot_release(&viewer->shot);
    viewer->shot = shot_hold(shot);
    viewer->next = shot->number + 1;
    return true;
}

static struct piece png_of(const struct viewer *viewer)
{
    return viewer->shot ? (struct piece){viewer->shot->png, viewer->shot->size} : (struct piece){0};
}

/* A part whose headers have gone out needs a picture, so if the scope ends without a new one, the
 * last one comes again. */
static bool advance_png(struct viewer *viewer)
{
    const struct scope *scope = viewer->scope;
    bool over = scope_is_over(scope);
    if (!take_next_shot(viewer) && !over)
        return false;
    bool last = scope->deleted || (over && viewer->next == scope->reel.end);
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
static void begin_unpacking(struct viewer *viewer)
{
    struct frame_shape shape;
    viewer->unpacker = unpacker_open(png_of(viewer), &shape);
    if (!viewer->unpacker) {
        viewer->ending = RENDER_BROKEN;
    } else if (!is_shape_of(viewer, shape)) {
        unpacker_close(&viewer->unpacker);
        if (!is_shape_of(viewer, scope_shape(viewer->scope)))
            viewer->ending = RENDER_END;
    }
}

static bool advance_rgb(struct viewer *viewer)
{
    if (viewer->unpacker) {
        if (!unpacker_next(viewer->unpacker, &viewer->left.body))
            viewer->ending = RENDER_BROKEN;
        if (viewer->left.body.size == 0)
            unpacker_close(&viewer->unpacker);
    } else if (take_next_shot(viewer)) {
        begin_unpacking(viewer);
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
    scope_leave(viewer->scope, &viewer->follower);
    unpacker_close(&viewer->unpacker);
    shot_release(&viewer->shot);
    free(viewer);
}
