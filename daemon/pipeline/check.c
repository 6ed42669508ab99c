#include "daemon/pipeline/check.h"

#include "daemon/input/clip.h"
#include "daemon/input/conversion.h"
#include "daemon/input/silence.h"
#include "daemon/output/muxer.h"
#include "daemon/system/task.h"
#include "gpu/plan.h"
#include "proto/settings/parse.h"

#include <inttypes.h>
#include <stdlib.h>

struct check {
    struct task task;
    struct resources *resources;
    struct work_request request;
    struct clip *clip;
    uint64_t began_ns;
    check_callback *on_done;
    void *context;

    bool is_foreign; /* the audio is for ffmpeg to read */
    struct conversion_order order;
    struct conversion *conversion;

    bool accepted;
    struct checked_work work;
    struct problem problem;
};

static bool has_audio(const struct check *check)
{
    const struct upload *upload = clip_upload(check->clip);
    return upload && upload_size(upload) > 0;
}

static bool size_allowed(struct check *check)
{
    const struct work_spec *spec = &check->work.spec;
    const struct settings *settings = &spec->drawing.settings;
    double pixels = (double)spec->frames.count * settings->width * settings->height;
    double limit = (double)check->resources->limits.max_result_pixels;
    if (!timing_suits_format(settings, spec->frames.count, &check->problem))
        return false;
    if (pixels > limit)
        return problem_set(&check->problem, PROBLEM_TOO_LARGE, NULL,
                           "%" PRId64 " frames of %dx%d are %.3g pixels, and the limit is %.3g "
                           "(--max-result-pixels); use a shorter duration or a smaller picture",
                           spec->frames.count, settings->width, settings->height, pixels, limit);
    return queue_allows(&check->resources->limits, &spec->drawing, &check->problem);
}

static bool check_without_audio(struct check *check)
{
    struct checked_work *work = &check->work;
    if (has_audio(check))
        warnings_add(&work->warnings, "this scene takes no audio, so what was sent is not used");
    work->spec.frames = (struct span){0, 1};
    return settings_check_audio(&check->request.settings, NULL, &work->warnings, &check->problem) &&
           size_allowed(check);
}

/* The samples that the work reads, with those of its pre-roll. */
static struct span samples_used(const struct work_spec *spec)
{
    int64_t before = plan_preroll(&spec->drawing, spec->frames.first).count;
    return plan_samples(&spec->drawing,
                        (struct span){spec->frames.first - before, spec->frames.count + before});
}

/* After the reader has refused the audio. */
static void prepare_conversion(struct check *check)
{
    struct problem *problem = &check->problem, lack;
    if (problem->kind != PROBLEM_UNREADABLE)
        return;
    if (conversion_possible(check->resources->ffmpeg, &lack)) {
        check->order = (struct conversion_order){.waits = check->request.waits,
                                                 .is_accepted = check->request.is_accepted,
                                                 .verbatim = check->request.verbatim};
        check->is_foreign = conversion_prepare(&check->order, clip_upload(check->clip),
                                               &check->task.cancelled, problem);
    } else {
        struct problem refusal = *problem;
        problem_set(problem, refusal.kind, NULL, "%s. Other formats need ffmpeg, but %s",
                    refusal.detail, lack.detail);
    }
}

static bool check_with_audio(struct check *check)
{
    const struct settings *settings = &check->request.settings;
    struct work_spec *spec = &check->work.spec;
    struct problem *problem = &check->problem;
    struct clip *clip = check->clip;
    if (!has_audio(check))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "no audio was sent, so there are no samples; send a file as the body, "
                           "as curl -T song.wav does");

    struct opening opening = {.upload = clip_upload(clip),
                              .limits = &check->resources->limits,
                              .cancelled = &check->task.cancelled,
                              .warnings = &check->work.warnings,
                              .problem = problem};
    bool picks_channels = settings->map.letters[0] || settings->trigger_channel > 2;
    bool may_downmix = !picks_channels && !check->request.verbatim;
    if (!clip_examine(clip, &opening, may_downmix)) {
        prepare_conversion(check);
        return false;
    }
    struct reader *reader = clip->reader;
    clip->source.samples = reader->samples;
    spec->source = &clip->source;
    spec->drawing.audio = reader->format;
    spec->preroll = true;
    check->work.file_channels = clip_file_channels(clip);
    if (!settings_check_audio(settings, &reader->format, opening.warnings, problem) ||
        !timing_select(settings, reader->samples, reader->format.rate, &spec->frames, problem) ||
        !size_allowed(check) || !reader_inspect(reader, samples_used(spec), &opening))
        return false;
    silence_warn(reader, settings, spec->frames, opening.warnings);
    return true;
}

/* Thread pool. */
static void examine(void *context)
{
    struct check *check = context;
    const struct settings *settings = &check->request.settings;
    const struct format *format = format_of(settings);
    if (check->request.files.count > 0) {
        const char *name = check->request.files.files[0].name;
        problem_set(&check->problem, PROBLEM_BAD_INPUT, name,
                    "nothing uses the file %s; the sound must be in the part named audio", name);
        return;
    }
    if (!format_available(check->resources, settings, &check->problem) ||
        !upload_load(clip_upload(check->clip), &check->problem))
        return;

    struct work_spec *spec = &check->work.spec;
    spec->drawing = (struct drawing){.settings = *settings, .encoding = format->codec};
    const struct muxer *muxer = muxer_of(settings->format);
    if (muxer->prepare && !muxer->prepare(check->resources, spec, &check->problem))
        return;
    check->accepted =
        plan_takes_audio(settings) ? check_with_audio(check) : check_without_audio(check);
    spec->exposure = format->is_still && spec->frames.count > 1;
    check->work.encoder =
        settings->format == FORMAT_MP4 ? spec->drawing.settings.encoder : ENCODER_AUTO;
    check->work.result_frames = spec->exposure ? 1 : spec->frames.count;
}

static void finish(struct check *check)
{
    stage_time_add(&check->resources->checking, seconds_since(check->began_ns));
    bool wanted = !check->task.cancelled;
    check->accepted &= upload_is_intact(clip_upload(check->clip), &check->problem);
    if (!wanted || !check->accepted || !check->work.spec.source)
        check->clip->source.release(&check->clip->source);
    file_list_discard(&check->request.files);
    if (wanted)
        check->on_done(check->context, check->accepted ? &check->work : NULL,
                       check->accepted ? NULL : &check->problem);
    settings_release(&check->request.settings);
    free(check);
}

static void begin_check(struct check *check);

static void on_converted(void *context, const struct converted *audio,
                         const struct problem *problem)
{
    struct check *check = context;
    check->conversion = NULL;
    if (!audio) {
        check->problem = *problem;
        finish(check);
        return;
    }
    if (!upload_is_intact(clip_upload(check->clip), &check->problem)) {
        upload_discard(audio->upload);
        finish(check);
        return;
    }
    check->work.converted_size = upload_size(audio->upload);
    check->work.is_converted = true;
    check->work.warnings = audio->warnings;
    clip_replace(check->clip, audio);
    begin_check(check);
}

static void on_checked(void *context)
{
    struct check *check = context;
    if (check->is_foreign && !check->task.cancelled)
        check->conversion =
            conversion_start(check->resources, &check->order, on_converted, check, &check->problem);
    if (!check->conversion)
        finish(check);
}

static void begin_check(struct check *check)
{
    check->is_foreign = false;
    task_start(&check->task, check->resources->loop, TASK_PROMPT, examine, on_checked, check);
}

void work_request_discard(const struct work_request *request)
{
    upload_discard(request->upload);
    file_list_discard(&request->files);
}

struct check *check_start(struct resources *resources, const struct work_request *request,
                          check_callback *on_done, void *context)
{
    struct clip *clip = clip_open(request->upload, &request->pcm, &resources->limits);
    struct check *check = clip ? calloc(1, sizeof *check) : NULL;
    if (!check) {
        source_release(clip ? &clip->source : NULL);
        file_list_discard(&request->files);
        return NULL;
    }
    check->began_ns = uv_hrtime();
    check->resources = resources;
    check->request = *request;
    check->request.settings = settings_retain(&request->settings);
    check->clip = clip;
    check->on_done = on_done;
    check->context = context;
    begin_check(check);
    return check;
}

void check_cancel(struct check *check)
{
    task_cancel(&check->task);
    if (check->conversion) {
        conversion_cancel(check->conversion);
        finish(check);
    }
}

bool checked_work_accept(const struct checked_work *work)
{
    struct upload *upload = clip_upload((struct clip *)work->spec.source);
    upload_protect(upload);
    return upload_is_intact(upload, &(struct problem){0});
}
