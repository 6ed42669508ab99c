/* /v1/render: audio in, and the result streamed back as it is made. */
#include "api/reply.h"
#include "api/result.h"
#include "api/routes.h"
#include "api/submission.h"

#include <stdlib.h>

enum {
    TAR_BLOCK_SIZE = 512
};

struct rendering {
    struct request *request;
    struct render *render;
    enum format_choice format;
    const char *warning;

    /* For read_tar(). */
    size_t made;
    bool holds_byte;
    uint8_t held_byte;
    ssize_t ending;
};

static ssize_t read_plain(void *context, uint8_t *buffer, size_t size)
{
    struct rendering *rendering = context;
    return render_read(rendering->render, buffer, size);
}

/* Readers take a tar that stops between members for a whole one, and that is where it would wait
 * for the next frames. So the last byte of a block stays behind until more follows, in case the
 * server is stopped or killed in the meantime. */
static ssize_t read_tar(void *context, uint8_t *buffer, size_t size)
{
    struct rendering *rendering = context;
    if (rendering->ending)
        return rendering->ending;

    size_t held = rendering->holds_byte;
    buffer[0] = rendering->held_byte;
    ssize_t got = render_read(rendering->render, buffer + held, size - held);
    if (got <= 0) {
        rendering->ending = got;
        return got != RENDER_WAIT && held ? 1 : got;
    }
    rendering->made += got;
    rendering->holds_byte = rendering->made % TAR_BLOCK_SIZE == 0;
    rendering->held_byte = buffer[held + got - 1];
    return held + got - rendering->holds_byte;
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
    reply_stream(rendering->request, result_media_type(rendering->format),
                 rendering->format == FORMAT_TAR ? read_tar : read_plain, rendering);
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
        rendering->render =
            render_start(request_service(request), &submission->work, &LISTENER, rendering);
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
        submission_read(request, start_rendering);
    else
        reply_problem(request, &problem);
}
