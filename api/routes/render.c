/* /v1/render: audio in, and the result streamed back as it is made. */
#include "api/body/submission.h"
#include "api/http/reply.h"
#include "api/routes/result.h"
#include "api/routes/routes.h"
#include "daemon/pipeline/pipeline.h"
#include "proto/base/log.h"

#include <stdlib.h>

struct render {
    struct request *request;
    struct pipeline *pipeline;
    const char *media_type, *warning;
    bool is_answered;
};

static ssize_t read_result(void *context, uint8_t *buffer, size_t size)
{
    struct stream *stream = context;
    ssize_t got = stream_read(stream, buffer, size);
    if (got == READ_BROKEN)
        log_line("a result was broken off: %s", stream->problem.detail);
    return got;
}

/* The answer waits for the first chunk, so that all that can fail early does so before it. */
static void answer_if_due(struct render *render)
{
    struct pipeline *pipeline = render->pipeline;
    struct stream *stream = &pipeline->stream;
    if (!stream_peek(stream) && stream->state == STREAM_OPEN)
        return;
    render->is_answered = true;
    if (stream->state > STREAM_ENDED) {
        reply_problem(render->request, &stream->problem);
        return;
    }
    if (render->warning)
        warnings_add(&pipeline->warnings, "%s", render->warning);
    result_add_headers(render->request, pipeline->frames, &pipeline->warnings);
    result_add_encoder(render->request, pipeline->encoder);
    reply_stream(render->request, render->media_type, read_result, stream);
}

static void on_news(void *context)
{
    struct render *render = context;
    if (render->is_answered)
        request_wake(render->request);
    else
        answer_if_due(render);
}

static void close_render(void *context)
{
    struct render *render = context;
    if (render->pipeline)
        stream_close(&render->pipeline->stream);
    free(render);
}

static void start_render(struct request *request, const struct submission *submission)
{
    struct render *render = malloc(sizeof *render);
    if (render) {
        *render = (struct render){.request = request,
                                  .media_type = format_of(&submission->work.settings)->media_type,
                                  .warning = submission->warning};
        struct pipeline_request wanted = {.work = submission->work, .file = TO_SOCKET};
        render->pipeline =
            pipeline_open(&request_service(request)->resources, &wanted, on_news, render);
        request_add_cleanup(request, close_render, render);
    } else {
        work_request_discard(&submission->work);
    }
    if (!render || !render->pipeline)
        reply_no_memory(request);
}

void route_render(struct request *request)
{
    struct problem problem;
    if (request_can_stream(request, &problem))
        submission_read(request, FOR_RENDER, start_render);
    else
        reply_problem(request, &problem);
}
