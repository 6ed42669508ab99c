#include "daemon/live/pace/pace.h"

#include "daemon/live/scope.h"

#include <math.h>
#include <sys/param.h>

#define BEHIND_MAX_S 0.25 /* of frames that are due and not drawn */
#define UNSEEN_FADE_MAX_S 5.0

static double clock_s(void)
{
    return (double)uv_hrtime() / 1e9;
}

static double fps_of(const struct scope *scope)
{
    struct fraction fps = scope->setup.drawing.settings.fps;
    return (double)fps.numerator / (double)fps.denominator;
}

static int64_t first_sample(const struct scope *scope, int64_t frame)
{
    const struct drawing *drawing = &scope->setup.drawing;
    return timing_first_sample(frame, drawing->audio.rate, drawing->settings.fps);
}

static int64_t frames_in(const struct scope *scope, int64_t samples)
{
    const struct drawing *drawing = &scope->setup.drawing;
    return timing_frames_filled(samples, drawing->audio.rate, drawing->settings.fps);
}

static int64_t frames_waiting(const struct scope *scope)
{
    return MAX(frames_in(scope, scope->samples.end) - scope->pace.end, 0);
}

bool pace_is_dark(const struct pace *pace, int64_t frame)
{
    return frame < pace->end && frame >= pace->end - PACE_REMEMBERED &&
           pace->is_dark[frame % PACE_REMEMBERED];
}

static void pass_frame(struct pace *pace, bool is_dark)
{
    pace->is_dark[pace->end++ % PACE_REMEMBERED] = is_dark;
    if (!is_dark)
        pace->dark_from = pace->end;
}

/* Samples that were shown to the queue without a beat are lit. */
static void catch_up(struct scope *scope)
{
    struct pace *pace = &scope->pace;
    int64_t end = frames_in(scope, scope->source.samples);
    for (pace->end = MAX(pace->end, end - PACE_REMEMBERED); pace->end < end;)
        pass_frame(pace, false);
}

static void show_all(struct scope *scope)
{
    scope->source.samples = scope->samples.end;
    scope->source.ended = scope->audio_has_ended;
    catch_up(scope);
}

static void throw_away(struct scope *scope, int64_t frames)
{
    int64_t at = scope->source.samples;
    int64_t end = MIN(first_sample(scope, scope->pace.end + frames), scope->samples.end);
    sample_ring_cut(&scope->samples, span_between(at, end));
    scope->scopes->counts.skipped += frames;
}

static bool is_behind(const struct scope *scope)
{
    int64_t due = plan_frames_ready(&scope->setup.drawing, scope->source.samples);
    return (double)(due - scope->frames.end) > fmax(BEHIND_MAX_S * fps_of(scope), 2);
}

/* A scope that cannot draw every frame in time leaves some out, rather than fall behind the sound.
 */
static void play_beat(struct scope *scope)
{
    struct pace *pace = &scope->pace;
    struct intake intake = {frames_waiting(scope), pace->was_full, scope->being_fed};
    struct beat beat = pacer_beat(&pace->pacer, intake);
    pace->was_full = false;
    if (beat.skipped > 0)
        throw_away(scope, beat.skipped);

    struct span next = span_between(scope->source.samples, first_sample(scope, pace->end + 1));
    if (is_behind(scope) ||
        (!beat.is_lit &&
         !sample_ring_insert_silence(&scope->samples, next, scope_oldest_needed(scope)))) {
        if (beat.is_lit)
            throw_away(scope, 1);
        pace->left_out++;
        return;
    }
    scope->source.samples = MIN(span_end(next), scope->samples.end);
    scope->scopes->counts.dark += !beat.is_lit;
    pass_frame(pace, !beat.is_lit);
}

/* Without viewers the trace still fades, so that the latest frame is not a frozen one. */
static bool has_more_to_draw(const struct scope *scope)
{
    const struct pace *pace = &scope->pace;
    const struct drawing *drawing = &scope->setup.drawing;
    if (!scope->work || scope->source.ended)
        return false;
    if (scope->viewers > 0 || frames_waiting(scope) > 0)
        return true;
    double fading = fmin((double)plan_preroll(drawing, FRAMES_TO_THE_END).count,
                         UNSEEN_FADE_MAX_S * fps_of(scope));
    int64_t faded = plan_frames_ready(drawing, scope->source.samples) - pace->dark_from;
    return pace->dark_from > 0 && (double)faded <= fading;
}

static bool is_running_out(const struct scope *scope)
{
    return scope->audio_has_ended && frames_waiting(scope) == 0;
}

static void on_beat(uv_timer_t *timer)
{
    struct scope *scope = timer->data;
    struct pacer *pacer = &scope->pace.pacer;
    double now_s = clock_s();
    while (pacer->due_s <= now_s && has_more_to_draw(scope)) {
        play_beat(scope);
        if (is_running_out(scope))
            show_all(scope);
    }
    if (scope->work)
        work_wake(scope->work);
    if (has_more_to_draw(scope))
        uv_timer_start(timer, on_beat, (uint64_t)ceil(1e3 * (pacer->due_s - now_s)), 0);
    scope_tell(scope); /* a feed may have room again */
}

void pace_wake(struct scope *scope)
{
    struct pace *pace = &scope->pace;
    if (!scope->setup.is_paced || is_running_out(scope)) {
        uv_timer_stop(&pace->timer);
        show_all(scope);
        if (scope->work)
            work_wake(scope->work);
    } else if (!uv_is_active((uv_handle_t *)&pace->timer) && has_more_to_draw(scope)) {
        pace->pacer = pacer_start(fps_of(scope), clock_s());
        uv_timer_start(&pace->timer, on_beat, 0, 0);
    }
}
