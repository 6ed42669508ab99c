#include "api/routes/result.h"

#include "api/http/reply.h"

#include <inttypes.h>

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

void result_add_encoder(struct request *request, const char *encoder)
{
    if (encoder)
        reply_header(request, "Phosphor-Encoder", "%s", encoder);
}

static ssize_t read_stream(void *stream, uint8_t *buffer, size_t size)
{
    return stream_read(stream, buffer, size);
}

void result_stream(struct request *request, const char *media_type, struct stream *stream)
{
    if (stream)
        reply_stream(request, media_type, read_stream, stream);
    else
        reply_no_memory(request);
}
