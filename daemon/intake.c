#include "daemon/intake.h"

#include "daemon/audio/reader.h"
#include "daemon/render/formats.h"
#include "gpu/plan.h"
#include "proto/settings_parse.h"

#include <inttypes.h>
#include <stdlib.h>

/* An upload as a source of samples. */
struct clip {
    struct source source;
    struct upload *upload;
    struct reader *reader;
};

struct intake {
    uv_work_t task;
    const struct limits *limits;
    struct work_request request;
    struct clip *clip;
    atomic_bool cancelled;
    intake_callback *on_done;
    void *context;

    bool accepted;
    struct checked_work work;
    struct problem problem;
};

static bool read_clip(struct source *source, struct span span, float *values,
                      struct problem *problem)
{
    struct reader *reader = ((struct clip *)source)->reader;
    return reader->read(reader, span, values, problem);
}

static void release_clip(struct source *source)
{
    struct clip *clip = (struct clip *)source;
    if (clip->reader)
        clip->reader->close(clip->reader);
    upload_discard(clip->upload);
    free(clip);
}

static bool has_audio(const struct intake *intake)
{
    return intake->clip->upload && upload_size(intake->clip->upload) > 0;
}

static bool size_allowed(struct intake *intake)
{
    const struct work_spec *spec = &intake->work.spec;
    const struct settings *settings = &spec->drawing.settings;
    double pixels = (double)spec->frames.count * settings->width * settings->height;
    double limit = (double)intake->limits->max_result_pixels;
    if (pixels > limit)
        return problem_set(&intake->problem, HTTP_TOO_LARGE, NULL,
                           "%" PRId64 " frames of %dx%d are %.3g pixels, and the limit is %.3g "
                           "(--max-result-pixels); use a shorter duration or a smaller picture",
                           spec->frames.count, settings->width, settings->height, pixels, limit);
    return queue_allows(intake->limits, &spec->drawing, &intake->problem);
}

static bool check_without_audio(struct intake *intake)
{
    struct checked_work *work = &intake->work;
    if (has_audio(intake))
        warnings_add(&work->warnings, "this scene takes no audio, so what was sent is not used");
    work->spec.frames = (struct span){0, 1};
    return settings_check_audio(&intake->request.settings, NULL, &work->warnings,
                                &intake->problem) &&
           size_allowed(intake);
}

/* The samples that the work reads, with those of its pre-roll. */
static struct span samples_used(const struct work_spec *spec)
{
    int64_t before = plan_preroll(&spec->drawing, spec->frames.first).count;
    return plan_samples(&spec->drawing,
                        (struct span){spec->frames.first - before, spec->frames.count + before});
}

static bool check_with_audio(struct intake *intake)
{
    const struct settings *settings = &intake->request.settings;
    struct work_spec *spec = &intake->work.spec;
    struct problem *problem = &intake->problem;
    struct clip *clip = intake->clip;
    if (!has_audio(intake))
        return problem_set(problem, HTTP_BAD_REQUEST, NULL,
                           "no audio was sent, so there are no samples; send a file as the body, "
                           "as curl -T song.wav does");

    struct opening opening = {clip->upload, intake->limits, &intake->cancelled,
                              &intake->work.warnings, problem};
    struct reader *reader = clip->reader = reader_open(&opening, &intake->request.pcm);
    if (!reader)
        return false;
    clip->source.samples = reader->samples;
    spec->source = &clip->source;
    spec->drawing.audio = reader->format;
    spec->preroll = true;
    return settings_check_audio(settings, &reader->format, opening.warnings, problem) &&
           timing_select(settings, reader->samples, reader->format.rate, &spec->frames, problem) &&
           size_allowed(intake) && reader_inspect(reader, samples_used(spec), &opening);
}

/* Thread pool. */
static void check(uv_work_t *task)
{
    struct intake *intake = task->data;
    const struct settings *settings = &intake->request.settings;
    const struct format *format = format_find(settings->format, &intake->problem);
    if (!format)
        return;

    struct work_spec *spec = &intake->work.spec;
    spec->drawing = (struct drawing){.settings = *settings, .encoding = format->encoding};
    intake->accepted =
        plan_takes_audio(settings) ? check_with_audio(intake) : check_without_audio(intake);
    spec->exposure = format->single_picture && spec->frames.count > 1;
    intake->work.result_frames = spec->exposure ? 1 : spec->frames.count;
}

static void on_checked(uv_work_t *task, int status)
{
    (void)status;
    struct intake *intake = task->data;
    bool wanted = !atomic_load(&intake->cancelled);
    if (!wanted || !intake->accepted || !intake->work.spec.source)
        release_clip(&intake->clip->source);
    if (wanted)
        intake->on_done(intake->context, intake->accepted ? &intake->work : NULL,
                        intake->accepted ? NULL : &intake->problem);
    free(intake);
}

struct intake *intake_start(struct service *service, const struct work_request *request,
                            intake_callback *on_done, void *context)
{
    struct intake *intake = calloc(1, sizeof *intake);
    struct clip *clip = malloc(sizeof *clip);
    if (!intake || !clip) {
        free(intake);
        free(clip);
        upload_discard(request->upload);
        return NULL;
    }
    *clip = (struct clip){
        .source = {.ended = true, .may_block = true, .read = read_clip, .release = release_clip},
        .upload = request->upload,
    };
    intake->task.data = intake;
    intake->limits = &service->limits;
    intake->request = *request;
    intake->clip = clip;
    intake->on_done = on_done;
    intake->context = context;
    uv_queue_work(service->loop, &intake->task, check, on_checked);
    return intake;
}

void intake_cancel(struct intake *intake)
{
    atomic_store(&intake->cancelled, true);
}
