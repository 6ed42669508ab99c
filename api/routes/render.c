/* /v1/render: audio in, and the result streamed back as it is made. */
#include "api/body/submission.h"
#include "api/http/reply.h"
#include "api/routes/result.h"
#include "api/routes/routes.h"
#include "daemon/pipeline/pipeline.h"
#include "daemon/remote/download.h"
#include "proto/base/log.h"

#include <stdlib.h>

struct render {
    struct request *request;

    /* While files that are named by URL are being fetched. */
    struct download *download;
    struct named_urls urls;
    struct work_request work;

    struct pipeline *pipeline;
    const char *media_type, *warning;
    bool is_answered;
    int64_t memory, videos; /* that it counts against its tenant */
};

static ssize_t read_result(void *context, uint8_t *buffer, size_t size)
{
    struct stream *stream = context;
    ssize_t got = stream_read(stream, buffer, size);
    if (got == READ_BROKEN)
        log_line("a result was broken off: %s", stream->problem.detail);
    return got;
}

/* A render holds its memory, and a video its ffmpeg, for as long as its client likes to read. So a
 * tenant's renders keep to its share of both; one alone is always let through. */
static bool take_share(struct render *render, int64_t memory, int64_t videos,
                       struct problem *problem)
{
    struct tenant *tenant = request_tenant(render->request);
    const struct limits *limits = service_limits(request_service(render->request));
    bool lacks_ffmpeg = tenant->ffmpeg_turns + videos > tenant_part(tenant, limits->max_ffmpeg);
    if (lacks_ffmpeg || (tenant->render_memory > 0 &&
                         tenant->render_memory + memory > tenant_part(tenant, limits->max_memory)))
        return problem_set(problem, PROBLEM_BUSY, NULL,
                           "other requests of the tenant %s hold its part of %s (--tenant-share); "
                           "try again shortly, or send a job",
                           tenant->name, lacks_ffmpeg ? "--max-ffmpeg" : "--max-memory");
    tenant->render_memory += memory;
    tenant->ffmpeg_turns += videos;
    render->memory += memory;
    render->videos += videos;
    return true;
}

/* The answer waits for the first chunk, so that all that can fail early does so before it. */
static void answer_if_due(struct render *render)
{
    struct pipeline *pipeline = render->pipeline;
    struct stream *stream = &pipeline->stream;
    struct problem problem;
    if (pipeline->is_drawing && !render->memory &&
        !take_share(render, pipeline->need.host, 0, &problem)) {
        render->is_answered = true;
        reply_problem(render->request, &problem);
        return;
    }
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
    request_tenant(render->request)->render_memory -= render->memory;
    request_tenant(render->request)->ffmpeg_turns -= render->videos;
    if (render->pipeline)
        stream_close(&render->pipeline->stream);
    if (render->download)
        download_cancel(render->download);
    named_urls_release(&render->urls);
    work_request_discard(&render->work);
    settings_release(&render->work.settings);
    free(render);
}

static void open_pipeline(struct render *render)
{
    struct problem problem;
    if (!take_share(render, 0, format_of(&render->work.settings)->is_video, &problem)) {
        reply_problem(render->request, &problem);
        return;
    }
    struct pipeline_request wanted = {
        .tenant = request_tenant(render->request), .work = render->work, .file = TO_SOCKET};
    render->work = (struct work_request){.settings = wanted.work.settings};
    render->pipeline =
        pipeline_open(&request_service(render->request)->resources, &wanted, on_news, render);
    if (!render->pipeline)
        reply_no_memory(render->request);
}

static void on_fetched(void *context, const struct problem *problem)
{
    struct render *render = context;
    render->download = NULL;
    if (problem)
        reply_problem(render->request, problem);
    else
        open_pipeline(render);
}

static void fetch_files(struct render *render, const struct named_urls *urls)
{
    struct download_request wanted = {.urls = &render->urls,
                                      .tenant = request_tenant(render->request),
                                      .audio = &render->work.upload,
                                      .files = &render->work.files};
    if (named_urls_fill(&render->urls, urls))
        render->download = download_start(&request_service(render->request)->resources, wanted,
                                          on_fetched, render);
    if (!render->download)
        reply_no_memory(render->request);
}

static void start_render(struct request *request, const struct submission *submission)
{
    struct render *render = malloc(sizeof *render);
    if (!render) {
        work_request_discard(&submission->work);
        reply_no_memory(request);
        return;
    }
    *render = (struct render){.request = request,
                              .work = submission->work,
                              .media_type = format_of(&submission->work.settings)->media_type,
                              .warning = submission->warning};
    render->work.settings = settings_retain(&submission->work.settings);
    request_add_cleanup(request, close_render, render);
    if (named_urls_have_input(submission->urls))
        fetch_files(render, submission->urls);
    else
        open_pipeline(render);
}

void route_render(struct request *request)
{
    struct problem problem;
    if (request_can_stream(request, &problem))
        submission_read(request, FOR_RENDER, start_render);
    else
        reply_problem(request, &problem);
}
