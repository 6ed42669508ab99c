/* /v1/scopes/{id}/frame.png and /stream: watching a live scope. */
#include "api/http/reply.h"
#include "api/routes/result.h"
#include "api/routes/routes.h"
#include "api/routes/scope_request.h"
#include "daemon/output/multipart.h"

#include <inttypes.h>

static void add_live_headers(struct request *request, const struct scope *scope)
{
    struct warnings warnings;
    scope_warnings(scope, &warnings);
    result_add_remarks(request, &warnings);
    reply_header(request, "Cache-Control", "no-store");
}

void route_scope_frame(struct request *request)
{
    struct scope *scope = scope_of_request(request, NULL);
    if (!scope)
        return;
    struct scope_frame frame;
    struct problem problem;
    if (!scope_latest(scope, &frame, &problem)) {
        reply_problem(request, &problem);
        return;
    }
    add_live_headers(request, scope);
    reply_header(request, "Phosphor-Frames", "1");
    reply_header(request, "Phosphor-First-Frame", "%" PRId64, frame.number);
    reply_bytes(request, HTTP_OK, FORMAT_TABLE[FORMAT_PNG].media_type, frame.png, frame.size);
}

static void on_news(void *request)
{
    request_wake(request);
}

static void close_view(void *viewer)
{
    stream_close(viewer);
}

static void add_shape_headers(struct request *request, struct frame_shape shape)
{
    reply_header(request, "Phosphor-Width", "%d", shape.width);
    reply_header(request, "Phosphor-Height", "%d", shape.height);
    reply_header(request, "Phosphor-Pixel-Format", "%s", shape.channels == 4 ? "rgba" : "rgb24");
}

void route_scope_stream(struct request *request)
{
    struct scope_option format = {
        "format", {[VIEW_PNG] = "png", [VIEW_RGB] = "rgb"}, "png or rgb", VIEW_PNG};
    struct scope *scope = scope_of_request(request, &format);
    if (!scope)
        return;
    struct problem problem;
    if (!request_can_stream(request, &problem)) {
        reply_problem(request, &problem);
        return;
    }
    struct stream *viewer = viewer_open(scope, format.chosen, on_news, request);
    if (!viewer) {
        reply_no_memory(request);
        return;
    }
    request_add_cleanup(request, close_view, viewer);

    add_live_headers(request, scope);
    if (format.chosen == VIEW_RGB)
        add_shape_headers(request, scope_shape(scope));
    reply_keep_fresh(request);
    result_stream(request,
                  format.chosen == VIEW_RGB ? FORMAT_TABLE[FORMAT_RGB].media_type
                                            : MULTIPART_MEDIA_TYPE,
                  viewer);
}
