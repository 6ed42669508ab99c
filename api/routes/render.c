/* /v1/render: audio in, and the result streamed back as it is made. */
#include "daemon/pipeline/render.h"
#include "api/body/submission.h"
#include "api/http/reply.h"
#include "api/routes/result.h"
#include "api/routes/routes.h"
#include "api/routes/tar_guard.h"

#include <stdlib.h>

struct rendering {
    struct request *request;
    struct render *render;
    enum format_choice format;
    const char *warning;
    struct tar_guard tar;
};

static ssize_t read_plain(void *context, uint8_t *buffer, size_t size)
{
    struct rendering *rendering = context;
    return render_read(rendering->render, buffer, size);
}

static void on_refused(void *context, const struct problem *problem)
{
    struct rendering *rendering = context;
    reply_problem(rendering->request, problem);
}

static void on_ready(void *context, const struct render_head *head)
{
    struct rendering *rendering = context;
    struct warnings warnings = *head->warnings;
    if (rendering->warning)
        warnings_add(&warnings, "%s", rendering->warning);
    result_add_headers(rendering->request, head->frames, &warnings);
    const char *type = FORMAT_TABLE[rendering->format].media_type;
    rendering->tar = (struct tar_guard){.read = read_plain, .context = rendering};
    if (rendering->format == FORMAT_TAR)
        reply_stream(rendering->request, type, tar_guard_read, &rendering->tar);
    else
        reply_stream(rendering->request, type, read_plain, rendering);
}

static void on_readable(void *context)
{
    struct rendering *rendering = context;
    request_wake(rendering->request);
}

static void close_rendering(void *context)
{
    struct rendering *rendering = context;
    if (rendering->render)
        render_close(rendering->render);
    free(rendering);
}

static void start_rendering(struct request *request, const struct submission *submission)
{
    static const struct render_listener LISTENER = {on_refused, on_ready, on_readable};

    struct rendering *rendering = malloc(sizeof *rendering);
    if (rendering) {
        *rendering = (struct rendering){.request = request,
                                        .format = submission->work.settings.format,
                                        .warning = submission->warning};
        rendering->render = render_start(&request_service(request)->resources, &submission->work,
                                         &LISTENER, rendering);
        request_add_cleanup(request, close_rendering, rendering);
    } else if (submission->work.upload) {
        upload_discard(submission->work.upload);
    }
    if (!rendering || !rendering->render)
        reply_no_memory(request);
}

void route_render(struct request *request)
{
    struct problem problem;
    if (request_can_stream(request, &problem))
        submission_read(request, FOR_RENDER, start_rendering);
    else
        reply_problem(request, &problem);
}
