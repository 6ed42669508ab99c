/* /v1/scopes/{id}/frame.png, /stream and /view: watching a live scope. */
#include "api/access/access.h"
#include "api/http/reply.h"
#include "api/routes/result.h"
#include "api/routes/routes.h"
#include "api/routes/scope_request.h"
#include "daemon/output/multipart.h"
#include "proto/base/embed.h"

#include <inttypes.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#define VIEW_STYLE                                                                                 \
    "html, body { margin: 0; height: 100%; overflow: hidden; background: transparent }"            \
    "canvas { display: block; width: 100%; height: 100%; object-fit: contain }"

EMBED(VIEW_SCRIPT, ".incbin \"api/view/view.js\"");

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
    static const char *const MEDIA_TYPES[VIEWS] = {[VIEW_PNG] = MULTIPART_MEDIA_TYPE,
                                                   [VIEW_RGB] = "application/octet-stream",
                                                   [VIEW_MJPEG] = MULTIPART_MEDIA_TYPE,
                                                   [VIEW_TS] = "video/mp2t"};
    struct scope_option format = {"format", VIEW_NAMES, "png, rgb, mjpeg or ts", VIEW_PNG};
    struct scope *scope = scope_of_request(request, &format);
    if (!scope)
        return;
    struct problem problem;
    struct stream *viewer = request_can_stream(request, &problem)
                                ? viewer_open(scope, format.chosen, on_news, request, &problem)
                                : NULL;
    if (!viewer) {
        reply_problem(request, &problem);
        return;
    }
    request_add_cleanup(request, close_view, viewer);

    add_live_headers(request, scope);
    if (format.chosen == VIEW_RGB)
        add_shape_headers(request, scope_shape(scope));
    reply_keep_fresh(request);
    result_stream(request, MEDIA_TYPES[format.chosen], viewer);
}

struct inline_hash {
    char text[BASE64_ENCODE_RAW_LENGTH(SHA256_DIGEST_SIZE) + 1];
};

static struct inline_hash hash_of(const char *text)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    struct inline_hash hash = {""};
    access_digest(text, strlen(text), digest);
    base64_encode_raw(hash.text, sizeof digest, digest);
    return hash;
}

/* It is one file, so it works under any prefix, and under a share path without a token. */
static void reply_view(struct request *request, int status)
{
    char *page;
    int size = asprintf(&page,
                        "<!doctype html><html lang=en><meta charset=utf-8><title>Live scope</title>"
                        "<meta name=viewport content='width=device-width'><style>%s</style>"
                        "<canvas role=img aria-label='Live scope' data-shared=%s></canvas>"
                        "<script type=module>%s</script></html>\n",
                        VIEW_STYLE, request_is_signed(request) ? "true" : "false", VIEW_SCRIPT);
    if (size < 0) {
        reply_no_memory(request);
        return;
    }
    reply_header(request, "Content-Security-Policy",
                 "default-src 'none'; script-src 'sha256-%s'; style-src 'sha256-%s'; "
                 "connect-src 'self'; base-uri 'none'; form-action 'none'",
                 hash_of(VIEW_SCRIPT).text, hash_of(VIEW_STYLE).text);
    reply_header(request, "Referrer-Policy", "no-referrer");
    reply_header(request, "X-Content-Type-Options", "nosniff");
    reply_header(request, "Cache-Control", "no-cache");
    reply_bytes(request, status, "text/html; charset=utf-8", page, size);
    free(page);
}

/* A browser gets the page even with a 404. It then waits for the scope, and shows no error on air.
 */
void route_scope_view(struct request *request)
{
    struct problem problem;
    const struct scope *scope = scope_of_path(request, &problem);
    if (!scope && !request_accepts(request, "text/html"))
        reply_problem(request, &problem);
    else if (scope_query_read(request, NULL))
        reply_view(request, scope ? HTTP_OK : HTTP_NOT_FOUND);
}
