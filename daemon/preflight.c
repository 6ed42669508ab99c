#include "daemon/preflight.h"

#include "daemon/audio/clip.h"
#include "daemon/render/formats.h"
#include "gpu/plan.h"
#include "proto/settings_parse.h"

#include <inttypes.h>
#include <stdlib.h>

struct preflight {
    uv_work_t task;
    struct service *service;
    struct work_request request;
    struct clip *clip;
    atomic_bool cancelled;
    preflight_callback *on_done;
    void *context;

    bool accepted;
    struct checked_work work;
    struct problem problem;
};

static bool has_audio(const struct preflight *preflight)
{
    const struct upload *upload = clip_upload(preflight->clip);
    return upload && upload_size(upload) > 0;
}

static bool size_allowed(struct preflight *preflight)
{
    const struct work_spec *spec = &preflight->work.spec;
    const struct settings *settings = &spec->drawing.settings;
    double pixels = (double)spec->frames.count * settings->width * settings->height;
    double limit = (double)preflight->service->limits.max_result_pixels;
    if (pixels > limit)
        return problem_set(&preflight->problem, HTTP_TOO_LARGE, NULL,
                           "%" PRId64 " frames of %dx%d are %.3g pixels, and the limit is %.3g "
                           "(--max-result-pixels); use a shorter duration or a smaller picture",
                           spec->frames.count, settings->width, settings->height, pixels, limit);
    return queue_allows(&preflight->service->limits, &spec->drawing, &preflight->problem);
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

    struct opening opening = {clip_upload(clip), &preflight->service->limits, &preflight->cancelled,
                              &preflight->work.warnings, problem};
    if (!clip_examine(clip, &opening))
        return false;
    struct reader *reader = clip->reader;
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
    const struct format *format = format_of(settings->format);
    if (!format_available(&preflight->service->ffmpeg, settings->format, &preflight->problem))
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
        preflight->clip->source.release(&preflight->clip->source);
    if (wanted)
        preflight->on_done(preflight->context, preflight->accepted ? &preflight->work : NULL,
                           preflight->accepted ? NULL : &preflight->problem);
    free(preflight);
}

struct preflight *preflight_start(struct service *service, const struct work_request *request,
                                  preflight_callback *on_done, void *context)
{
    struct clip *clip = clip_open(request->upload, &request->pcm, &service->limits);
    if (!clip)
        return NULL;
    struct preflight *preflight = calloc(1, sizeof *preflight);
    if (!preflight) {
        clip->source.release(&clip->source);
        return NULL;
    }
    preflight->task.data = preflight;
    preflight->service = service;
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
