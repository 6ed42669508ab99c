#include "daemon/pipeline/inspection.h"

#include "daemon/input/silence.h"
#include "proto/composition/composition.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* The stems' sum is tried for clipping at so many places, since reading all of it would take as
     * long as a quick render. */
    CLIPPING_PLACES = 12,
    CLIPPING_SAMPLES = 4096,
};

#define CLIPPING_LEVEL 1.01F

/* Without audio nothing ends a result but its duration. */
static bool select_silent_frames(const struct settings *settings, const struct limits *limits,
                                 struct span *frames, struct problem *problem)
{
    bool has_duration = isfinite(settings->duration);
    const struct format *format = format_of(settings);
    if (!has_duration && (format->is_video || format->loops))
        return problem_set(problem, PROBLEM_BAD_INPUT, "duration",
                           "no audio was sent, so format=%s needs a duration, such as duration=10",
                           format->name);
    struct settings timed = *settings;
    timed.duration = has_duration ? settings->duration : 0;
    double limit_s = (double)limits->max_audio_seconds;
    if (timed.start >= limit_s || timed.start + timed.duration > limit_s)
        return problem_set(
            problem, PROBLEM_TOO_LARGE, timed.start >= limit_s ? "start" : "duration",
            "the result would end at %.9g s, and the limit is %" PRId64 " s (--max-audio-seconds)",
            timed.start + timed.duration, limits->max_audio_seconds);
    return timing_select(&timed, limits->max_audio_seconds, 1, frames, problem);
}

bool select_frames(struct work_spec *spec, const struct limits *limits, struct problem *problem)
{
    const struct settings *settings = &spec->drawing.settings;
    if (settings->scene == SCENE_ISODYNAMIC)
        spec->frames = (struct span){0, 1};
    else if (spec->source ? !timing_select(settings, spec->source->samples,
                                           spec->drawing.audio.rate, &spec->frames, problem)
                          : !select_silent_frames(settings, limits, &spec->frames, problem))
        return false;
    if (!timing_suits_format(settings, spec->frames.count, problem))
        return false;

    double pixels = (double)spec->frames.count * settings->width * settings->height;
    double limit = (double)limits->max_result_pixels;
    return pixels <= limit ||
           problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                       "%" PRId64 " frames of %dx%d are %.3g pixels, and the limit is %.3g "
                       "(--max-result-pixels); use a shorter duration or a smaller picture",
                       spec->frames.count, settings->width, settings->height, pixels, limit);
}

/* The samples that the work reads, with those of its pre-roll. */
static struct span samples_used(const struct work_spec *spec)
{
    int64_t before = plan_preroll(&spec->drawing, spec->frames.first).count;
    return plan_samples(&spec->drawing,
                        (struct span){spec->frames.first - before, spec->frames.count + before});
}

/* The settings of the one trace, if that is all that draws the sound. In a grid, a silent cell is
 * no mistake. */
static const struct settings *lone_trace(const struct drawing *drawing)
{
    const struct composition *composition = drawing->composition;
    if (!composition)
        return drawing->settings.scene == SCENE_SCOPE ? &drawing->settings : NULL;
    const struct layer *found = NULL;
    for (int i = 0; i < composition->layer_count; i++) {
        if (composition->layers[i].type != LAYER_SCOPE)
            continue;
        if (found)
            return NULL;
        found = &composition->layers[i];
    }
    return found && found->source == 0 ? &found->drawing.settings : NULL;
}

static bool warn_of_clipping(const struct work_spec *spec, const struct opening *opening)
{
    struct audio_format format = spec->drawing.audio;
    struct fraction fps = spec->drawing.settings.fps;
    int64_t first = timing_first_sample(spec->frames.first, format.rate, fps);
    int64_t end = earlier(timing_first_sample(span_end(spec->frames), format.rate, fps),
                          spec->source->samples);
    int64_t step = later((end - first) / CLIPPING_PLACES + 1, CLIPPING_SAMPLES);
    float peak = 0, values[2 * CLIPPING_SAMPLES];
    for (; first < end; first += step) {
        struct span part = {first, earlier(CLIPPING_SAMPLES, end - first)};
        if (!opening_goes_on(opening) ||
            !spec->source->read(spec->source, part, values, opening->problem))
            return false;
        for (int64_t i = 0; i < part.count * format.channels; i++)
            peak = fmaxf(peak, fabsf(values[i]));
    }
    if (peak > CLIPPING_LEVEL)
        warnings_add(opening->warnings,
                     "the stems add up to at least %.1f dB over full scale, where the sound is "
                     "clipped; lower them, or send their mix as audio",
                     20 * log10f(peak));
    return true;
}

bool inspect_sound(const struct work_spec *spec, struct source_set *sources,
                   const struct opening *opening)
{
    if (!sources->clips[0])
        return !format_of(&spec->drawing.settings)->is_video || warn_of_clipping(spec, opening);

    struct reader *reader = sources->clips[0]->reader;
    reader->cancelled = opening->cancelled;
    if (!reader_inspect(reader, samples_used(spec), opening))
        return false;
    const struct settings *trace = lone_trace(&spec->drawing);
    if (trace)
        silence_warn(reader, trace, spec->frames, opening->warnings);
    return true;
}
