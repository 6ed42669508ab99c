#include "api/result.h"

#include "api/reply.h"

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

void result_add_remarks(struct request *request, const struct warnings *warnings)
{
    reply_header(request, "Phosphor-Backend", "%s", service_backend(request_service(request)));
    for (int i = 0; i < warnings->count; i++)
        reply_header(request, "Phosphor-Warning", "%s", warnings->text[i]);
}

void result_add_headers(struct request *request, int64_t frames, const struct warnings *warnings)
{
    reply_header(request, "Phosphor-Frames", "%" PRId64, frames);
    result_add_remarks(request, warnings);
}
