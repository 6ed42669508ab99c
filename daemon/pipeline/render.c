/* A render: a request's way through the preflight and the queue to a sink, or for a video an
 * encoder, that a client reads. */
#include "daemon/pipeline/render.h"
#include "daemon/output/frame_sink.h"
#include "daemon/output/video/encoder.h"
#include "proto/base/log.h"

#include <stdlib.h>

struct render {
    struct resources *resources;
    struct render_listener listener;
    void *context;

    struct preflight *preflight; /* until it is done */
    struct work *work;
    struct sink *sink;
    struct encoder *encoder; /* in place of those two */
    struct render_head head;
    struct warnings warnings;
    bool answered; /* by on_ready or on_refused */
    bool waiting;  /* for on_readable */
};

/* Each call of the listener comes last, since it may close the render. */
static void refuse(struct render *render, const struct problem *problem)
{
    render->answered = true;
    render->listener.on_refused(render->context, problem);
}

static bool has_output(struct render *render)
{
    return render->encoder ? encoder_has_output(render->encoder) : work_peek(render->work) != NULL;
}

/* NULL unless it has failed. */
static const struct problem *failure(const struct render *render)
{
    struct encoder *encoder = render->encoder;
    enum work_state state = encoder ? encoder_state(encoder) : work_state(render->work);
    if (state == WORK_RUNNING || state == WORK_DONE)
        return NULL;
    return encoder ? encoder_problem(encoder) : work_problem(render->work);
}

static void on_news(void *context)
{
    struct render *render = context;
    if (render->waiting) {
        render->waiting = false;
        render->listener.on_readable(render->context);
    } else if (!render->answered && has_output(render)) {
        render->answered = true;
        render->listener.on_ready(render->context, &render->head);
    } else if (!render->answered && failure(render)) {
        refuse(render, failure(render));
    }
}

static bool begin_work(struct render *render, const struct work_spec *spec, struct problem *problem)
{
    struct resources *resources = render->resources;
    const struct format *format = format_of(&spec->drawing.settings);
    if (format->is_video)
        render->encoder = encoder_start(resources, spec, ENCODER_STREAM, on_news, render, problem);
    else
        render->work = queue_add(resources->queue, spec, on_news, render, problem);
    if (render->encoder)
        return true;
    if (!render->work) {
        if (spec->source)
            spec->source->release(spec->source);
        return false;
    }
    render->sink = (format->has_index ? tar_sink_open : bare_sink_open)(render->work);
    return render->sink || problem_no_memory(problem);
}

static void on_checked(void *context, const struct checked_work *work,
                       const struct problem *problem)
{
    struct render *render = context;
    render->preflight = NULL;
    if (!work) {
        refuse(render, problem);
        return;
    }
    render->warnings = work->warnings;
    render->head = (struct render_head){work->result_frames, &render->warnings};
    struct problem refusal;
    if (!begin_work(render, &work->spec, &refusal))
        refuse(render, &refusal);
}

struct render *render_start(struct resources *resources, const struct work_request *request,
                            const struct render_listener *listener, void *context)
{
    struct render *render = malloc(sizeof *render);
    if (!render) {
        upload_discard(request->upload);
        return NULL;
    }
    *render = (struct render){.resources = resources, .listener = *listener, .context = context};
    render->preflight = preflight_start(resources, request, on_checked, render);
    if (!render->preflight) {
        free(render);
        return NULL;
    }
    return render;
}

ssize_t render_read(struct render *render, uint8_t *buffer, size_t size)
{
    ssize_t result = render->encoder ? encoder_read(render->encoder, buffer, size)
                                     : render->sink->read(render->sink, buffer, size);
    render->waiting = result == RENDER_WAIT;
    if (result == RENDER_BROKEN)
        log_line("a result was broken off: %s", failure(render)->detail);
    return result;
}

void render_close(struct render *render)
{
    if (render->preflight)
        preflight_cancel(render->preflight);
    if (render->encoder)
        encoder_close(render->encoder);
    if (render->sink)
        render->sink->close(render->sink);
    if (render->work)
        work_close(render->work);
    free(render);
}
