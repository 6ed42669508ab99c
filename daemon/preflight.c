#include "daemon/preflight.h"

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

struct preflight {
    uv_work_t task;
    const struct limits *limits;
    struct work_request request;
    struct clip *clip;
    atomic_bool cancelled;
    preflight_callback *on_done;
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

static bool has_audio(const struct preflight *preflight)
{
    return preflight->clip->upload && upload_size(preflight->clip->upload) > 0;
}

static bool size_allowed(struct preflight *preflight)
{
    const struct work_spec *spec = &preflight->work.spec;
    const struct settings *settings = &spec->drawing.settings;
    double pixels = (double)spec->frames.count * settings->width * settings->height;
    double limit = (double)preflight->limits->max_result_pixels;
    if (pixels > limit)
        return problem_set(&preflight->problem, HTTP_TOO_LARGE, NULL,
                           "%" PRId64 " frames of %dx%d are %.3g pixels, and the limit is %.3g "
                           "(--max-result-pixels); use a shorter duration or a smaller picture",
                           spec->frames.count, settings->width, settings->height, pixels, limit);
    return queue_allows(preflight->limits, &spec->drawing, &preflight->problem);
}

static bool check_without_audio(struct preflight *preflight)
{
    struct checked_work *work = &preflight->work;
    if (has_audio(preflight))
        warnings_add(&work->warnings, "this scene takes no audio, so what was sent is not used");
    work->spec.frames = (struct span){0, 1};
    return settings_check_audio(&preflight->request.settings, NULL, &work->warnings,
                                &preflight->problem) &&
           size_allowed(preflight);
}

/* The samples that the work reads, with those of its pre-roll. */
static struct span samples_used(const struct work_spec *spec)
{
    int64_t before = plan_preroll(&spec->drawing, spec->frames.first).count;
    return plan_samples(&spec->drawing,
                        (struct span){spec->frames.first - before, spec->frames.count + before});
}

static bool check_with_audio(struct preflight *preflight)
{
    const struct settings *settings = &preflight->request.settings;
    struct work_spec *spec = &preflight->work.spec;
    struct problem *problem = &preflight->problem;
    struct clip *clip = preflight->clip;
    if (!has_audio(preflight))
        return problem_set(problem, HTTP_BAD_REQUEST, NULL,
                           "no audio was sent, so there are no samples; send a file as the body, "
                           "as curl -T song.wav does");

    struct opening opening = {clip->upload, preflight->limits, &preflight->cancelled,
                              &preflight->work.warnings, problem};
    struct reader *reader = clip->reader = reader_open(&opening, &preflight->request.pcm);
    if (!reader)
        return false;
    clip->source.samples = reader->samples;
    spec->source = &clip->source;
    spec->drawing.audio = reader->format;
    spec->preroll = true;
    return settings_check_audio(settings, &reader->format, opening.warnings, problem) &&
           timing_select(settings, reader->samples, reader->format.rate, &spec->frames, problem) &&
           size_allowed(preflight) && reader_inspect(reader, samples_used(spec), &opening);
}

/* Thread pool. */
static void check(uv_work_t *task)
{
    struct preflight *preflight = task->data;
    const struct settings *settings = &preflight->request.settings;
    const struct format *format = format_find(settings->format, &preflight->problem);
    if (!format)
        return;

    struct work_spec *spec = &preflight->work.spec;
    spec->drawing = (struct drawing){.settings = *settings, .encoding = format->encoding};
    preflight->accepted =
        plan_takes_audio(settings) ? check_with_audio(preflight) : check_without_audio(preflight);
    spec->exposure = format->single_picture && spec->frames.count > 1;
    preflight->work.result_frames = spec->exposure ? 1 : spec->frames.count;
}

static void on_checked(uv_work_t *task, int status)
{
    (void)status;
    struct preflight *preflight = task->data;
    bool wanted = !atomic_load(&preflight->cancelled);
    if (!wanted || !preflight->accepted || !preflight->work.spec.source)
        release_clip(&preflight->clip->source);
    if (wanted)
        preflight->on_done(preflight->context, preflight->accepted ? &preflight->work : NULL,
                           preflight->accepted ? NULL : &preflight->problem);
    free(preflight);
}

struct preflight *preflight_start(struct service *service, const struct work_request *request,
                                  preflight_callback *on_done, void *context)
{
    struct preflight *preflight = calloc(1, sizeof *preflight);
    struct clip *clip = malloc(sizeof *clip);
    if (!preflight || !clip) {
        free(preflight);
        free(clip);
        upload_discard(request->upload);
        return NULL;
    }
    *clip = (struct clip){
        .source = {.ended = true, .may_block = true, .read = read_clip, .release = release_clip},
        .upload = request->upload,
    };
    preflight->task.data = preflight;
    preflight->limits = &service->limits;
    preflight->request = *request;
    preflight->clip = clip;
    preflight->on_done = on_done;
    preflight->context = context;
    uv_queue_work(service->loop, &preflight->task, check, on_checked);
    return preflight;
}

void preflight_cancel(struct preflight *preflight)
{
    atomic_store(&preflight->cancelled, true);
}
