#include "api/routes/result.h"

#include "api/http/reply.h"

#include <inttypes.h>

const char *result_media_type(enum format_choice format)
{
    static const char *const TYPES[] = {
        [FORMAT_TAR] = "application/x-tar",
        [FORMAT_PNG] = "image/png",
        [FORMAT_RGB] = "application/octet-stream",
        [FORMAT_MP4] = "video/mp4",
        [FORMAT_WEBM] = "video/webm",
        [FORMAT_MOV] = "video/quicktime",
    };
    return TYPES[format];
}

const char *result_ending(enum format_choice format)
{
    static const char *const ENDINGS[] = {
        [FORMAT_TAR] = "tar", [FORMAT_PNG] = "png",   [FORMAT_RGB] = "rgb",
        [FORMAT_MP4] = "mp4", [FORMAT_WEBM] = "webm", [FORMAT_MOV] = "mov",
    };
    return ENDINGS[format];
}

static void add_remarks(struct request *request, const char *backend,
                        const struct warnings *warnings)
{
    reply_header(request, "Phosphor-Backend", "%s", backend);
    for (int i = 0; i < warnings->count; i++)
        reply_header(request, "Phosphor-Warning", "%s", warnings->text[i]);
}

void result_add_remarks(struct request *request, const struct warnings *warnings)
{
    add_remarks(request, service_backend(request_service(request)), warnings);
}

void result_add_headers(struct request *request, int64_t frames, const struct warnings *warnings)
{
    result_add_headers_of(request, service_backend(request_service(request)), frames, warnings);
}

void result_add_headers_of(struct request *request, const char *backend, int64_t frames,
                           const struct warnings *warnings)
{
    add_remarks(request, backend, warnings);
    reply_header(request, "Phosphor-Frames", "%" PRId64, frames);
}
