#include "daemon/pipeline/pipeline.h"

#include "proto/composition/composition.h"

#include <stdlib.h>

struct stages {
    struct pipeline pipeline;
    struct pipeline_request request;
    struct mux_request muxing; /* it holds its drawing's texts and composition */
    struct check *check;       /* until it is done */
    struct stream *result;     /* from then on, unless the request was refused */
};

static const struct chunk *peek(struct stream *stream)
{
    struct stream *result = ((struct stages *)stream)->result;
    if (!result)
        return NULL;
    const struct chunk *chunk = stream_peek(result);
    return chunk ? chunk : stream_follow(stream, result);
}

static void consume(struct stream *stream)
{
    stream_consume(((struct stages *)stream)->result);
}

static void close_stages(struct stream *stream)
{
    struct stages *stages = (struct stages *)stream;
    if (stages->check)
        check_cancel(stages->check);
    stream_close(stages->result);
    drawing_release(&stages->muxing.spec.drawing);
    free(stages);
}

static bool keeps_promise(const struct pipeline_request *request, const struct work_spec *spec,
                          struct problem *problem)
{
    int rate = spec->drawing.audio.rate;
    struct fraction fps = spec->drawing.settings.fps;
    return !spec->source ||
           timing_frame_count(spec->source->samples, rate, fps) >=
               timing_frame_count(request->samples, rate, fps) ||
           problem_set(problem, PROBLEM_INTERNAL, NULL,
                       "the stored audio is shorter than it was when the job was sent");
}

/* The queue's pre-roll gives a first frame in the middle its afterglow. */
static bool open_result(struct stages *stages, const struct checked_work *work,
                        struct problem *problem)
{
    const struct pipeline_request *request = &stages->request;
    struct work_spec *spec = &stages->muxing.spec;
    *spec = work->spec;
    spec->drawing = drawing_retain(&work->spec.drawing);
    spec->crashes = request->crashes;
    if (!keeps_promise(request, spec, problem)) {
        source_release(spec->source);
        return false;
    }
    if (request->frames.count > 0 && !spec->exposure)
        spec->frames =
            (struct span){spec->frames.first + request->frames.first, request->frames.count};

    stages->pipeline.frames = work->result_frames;
    stages->pipeline.encoder = encoder_name(work->encoder);
    stages->pipeline.warnings = work->warnings;
    stages->pipeline.need = queue_need(stages->muxing.resources->queue, spec);
    stages->result = request->open
                         ? request->open(request->open_context, &stages->muxing, problem)
                         : muxer_of(spec->drawing.settings.format)->open(&stages->muxing, problem);
    return stages->result;
}

static void begin_result(struct stages *stages, const struct checked_work *work,
                         const struct problem *problem)
{
    struct problem refusal;
    stages->pipeline.is_drawing = work && open_result(stages, work, &refusal);
    if (!stages->pipeline.is_drawing)
        stream_end(&stages->pipeline.stream, STREAM_FAILED, work ? &refusal : problem);
}

static void on_checked(void *context, const struct checked_work *work,
                       const struct problem *problem)
{
    struct stages *stages = context;
    stages->check = NULL;
    begin_result(stages, work, problem);
    stages->muxing.on_news(stages->muxing.context);
}

struct pipeline *pipeline_open(struct resources *resources, const struct pipeline_request *request,
                               void (*on_news)(void *context), void *context)
{
    struct stages *stages = calloc(1, sizeof *stages);
    if (!stages) {
        work_request_discard(&request->work);
        source_release(request->checked ? request->checked->spec.source : NULL);
        return NULL;
    }
    stages->pipeline.stream =
        (struct stream){.peek = peek, .consume = consume, .close = close_stages};
    stages->request = *request;
    stages->muxing = (struct mux_request){.resources = resources,
                                          .tenant = request->tenant,
                                          .frames_before = request->frames.first,
                                          .bytes_before = request->bytes,
                                          .file = request->file,
                                          .on_news = on_news,
                                          .context = context};
    if (request->checked) {
        begin_result(stages, request->checked, NULL);
        return &stages->pipeline;
    }
    stages->check = check_start(resources, &request->work, on_checked, stages);
    if (stages->check)
        return &stages->pipeline;
    free(stages);
    return NULL;
}
