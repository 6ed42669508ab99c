#include "daemon/live/watch/viewer.h"

void viewer_enter(struct viewer *viewer)
{
    struct scope *scope = viewer->scope;
    scope_subscribe(scope, &viewer->subscriber);
    scope->viewers++;
    scope->scopes->counts.viewers[viewer->view]++;
    pace_wake(scope);
}

void viewer_leave(struct viewer *viewer)
{
    struct scope *scope = viewer->scope;
    scope->viewers--;
    scope->scopes->counts.viewers[viewer->view]--;
    scope_unsubscribe(scope, &viewer->subscriber);
}

void viewer_add_part(struct viewer *viewer, const void *bytes, size_t size)
{
    chunk_add(&viewer->chunk, viewer->parts, bytes, size);
}

const struct chunk *viewer_lacks_memory(struct viewer *viewer)
{
    struct problem problem;
    problem_no_memory(&problem);
    return stream_end(&viewer->stream, STREAM_FAILED, &problem);
}

static void consume(struct stream *stream)
{
    ((struct viewer *)stream)->chunk = (struct chunk){0};
}

struct stream *viewer_open(struct scope *scope, enum view view, scope_news *on_news, void *context,
                           struct problem *problem)
{
    static viewer_opener *const OPENERS[VIEWS] = {[VIEW_PNG] = png_viewer_open,
                                                  [VIEW_RGB] = rgb_viewer_open,
                                                  [VIEW_MJPEG] = mjpeg_viewer_open,
                                                  [VIEW_TS] = ts_viewer_open};
    struct viewer viewer = {.stream.consume = consume,
                            .scope = scope,
                            .view = view,
                            .subscriber = {.on_news = on_news, .context = context}};
    return OPENERS[view](&viewer, problem);
}
