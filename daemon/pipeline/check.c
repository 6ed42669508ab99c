#include "daemon/pipeline/check.h"

#include "daemon/input/clip.h"
#include "daemon/input/container.h"
#include "daemon/input/conversion.h"
#include "daemon/output/formats.h"
#include "daemon/output/video/recipe.h"
#include "daemon/system/task.h"
#include "gpu/plan.h"
#include "proto/settings/parse.h"

#include <inttypes.h>
#include <stdlib.h>

struct preflight {
    struct task task;
    struct resources *resources;
    struct work_request request;
    struct clip *clip;
    uint64_t began_ns;
    preflight_callback *on_done;
    void *context;

    int foreign_file; /* the descriptor of audio that is for ffmpeg to read, or -1 */
    bool ends_early;  /* that audio, by its own account */
    struct conversion *conversion;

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
    double limit = (double)preflight->resources->limits.max_result_pixels;
    if (pixels > limit)
        return problem_set(&preflight->problem, PROBLEM_TOO_LARGE, NULL,
                           "%" PRId64 " frames of %dx%d are %.3g pixels, and the limit is %.3g "
                           "(--max-result-pixels); use a shorter duration or a smaller picture",
                           spec->frames.count, settings->width, settings->height, pixels, limit);
    return queue_allows(&preflight->resources->limits, &spec->drawing, &preflight->problem);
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

/* After the reader has refused the audio. */
static void prepare_conversion(struct preflight *preflight)
{
    struct problem *problem = &preflight->problem, lack;
    if (problem->kind != PROBLEM_UNREADABLE)
        return;
    struct upload *upload = clip_upload(preflight->clip);
    if (conversion_possible(preflight->resources->ffmpeg, &lack)) {
        preflight->ends_early = container_examine(upload).ends_early;
        preflight->foreign_file = upload_file(upload, problem);
    } else {
        struct problem refusal = *problem;
        problem_set(problem, refusal.kind, NULL, "%s. Other formats need ffmpeg, but %s",
                    refusal.detail, lack.detail);
    }
}

static bool check_with_audio(struct preflight *preflight)
{
    const struct settings *settings = &preflight->request.settings;
    struct work_spec *spec = &preflight->work.spec;
    struct problem *problem = &preflight->problem;
    struct clip *clip = preflight->clip;
    if (!has_audio(preflight))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "no audio was sent, so there are no samples; send a file as the body, "
                           "as curl -T song.wav does");

    struct opening opening = {clip_upload(clip), &preflight->resources->limits,
                              &preflight->task.cancelled, &preflight->work.warnings, problem};
    if (!clip_examine(clip, &opening)) {
        prepare_conversion(preflight);
        return false;
    }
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
static void check(void *context)
{
    struct preflight *preflight = context;
    const struct settings *settings = &preflight->request.settings;
    const struct format *format = format_of(settings);
    if (!format_available(preflight->resources->ffmpeg, settings->format, &preflight->problem))
        return;

    struct work_spec *spec = &preflight->work.spec;
    spec->drawing = (struct drawing){.settings = *settings, .encoding = format->codec};
    if (format->is_video)
        spec->sink_memory =
            recipe_memory(settings, queue_engine(preflight->resources->queue)->threads);
    preflight->accepted =
        plan_takes_audio(settings) ? check_with_audio(preflight) : check_without_audio(preflight);
    spec->exposure = format->is_still && spec->frames.count > 1;
    preflight->work.result_frames = spec->exposure ? 1 : spec->frames.count;
}

static void finish(struct preflight *preflight)
{
    stage_time_add(&preflight->resources->checking, seconds_since(preflight->began_ns));
    bool wanted = !preflight->task.cancelled;
    if (!wanted || !preflight->accepted || !preflight->work.spec.source)
        preflight->clip->source.release(&preflight->clip->source);
    if (wanted)
        preflight->on_done(preflight->context, preflight->accepted ? &preflight->work : NULL,
                           preflight->accepted ? NULL : &preflight->problem);
    free(preflight);
}

static void begin_check(struct preflight *preflight);

static void on_converted(void *context, const struct converted *audio,
                         const struct problem *problem)
{
    struct preflight *preflight = context;
    preflight->conversion = NULL;
    if (!audio) {
        preflight->problem = *problem;
        finish(preflight);
        return;
    }
    if (preflight->ends_early || audio->damage)
        warnings_add(&preflight->work.warnings,
                     "the audio file ends early or is damaged (%.120s); what could be read is used",
                     audio->damage ? audio->damage : "its end is missing");
    clip_replace(preflight->clip, audio->upload, &audio->pcm);
    begin_check(preflight);
}

static void on_checked(void *context)
{
    struct preflight *preflight = context;
    if (preflight->foreign_file >= 0 && !preflight->task.cancelled)
        preflight->conversion = conversion_start(preflight->resources, preflight->foreign_file,
                                                 preflight->request.waits, on_converted, preflight,
                                                 &preflight->problem);
    if (!preflight->conversion)
        finish(preflight);
}

static void begin_check(struct preflight *preflight)
{
    preflight->foreign_file = -1;
    task_start(&preflight->task, preflight->resources->loop, TASK_PROMPT, check, on_checked,
               preflight);
}

struct preflight *preflight_start(struct resources *resources, const struct work_request *request,
                                  preflight_callback *on_done, void *context)
{
    struct clip *clip = clip_open(request->upload, &request->pcm, &resources->limits);
    if (!clip)
        return NULL;
    struct preflight *preflight = calloc(1, sizeof *preflight);
    if (!preflight) {
        clip->source.release(&clip->source);
        return NULL;
    }
    preflight->began_ns = uv_hrtime();
    preflight->resources = resources;
    preflight->request = *request;
    preflight->clip = clip;
    preflight->on_done = on_done;
    preflight->context = context;
    begin_check(preflight);
    return preflight;
}

void preflight_cancel(struct preflight *preflight)
{
    task_cancel(&preflight->task);
    if (preflight->conversion) {
        conversion_cancel(preflight->conversion);
        finish(preflight);
    }
}
