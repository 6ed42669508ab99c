#include "gpu/path/reach.h"

#include "gpu/look/look.h"
#include "gpu/path/moments.h"
#include "gpu/path/signal/chain.h"
#include "gpu/path/signal/gain.h"
#include "gpu/path/sweep.h"
#include "gpu/path/wave/trigger.h"
#include "gpu/path/wave/wave.h"
#include "proto/settings/auto.h"

static int factor_of(const struct drawing *drawing)
{
    return settings_upsample(&drawing->settings, drawing->audio.rate);
}

static enum mode_choice mode_of(const struct drawing *drawing)
{
    return settings_mode(&drawing->settings, drawing->audio.channels);
}

int64_t reach_delay(const struct drawing *drawing)
{
    if (mode_of(drawing) == MODE_ORBIT)
        return 0;
    return llround(drawing->settings.delay_ms / 1000 * drawing->audio.rate);
}

struct span reach_upsampled(const struct drawing *drawing, struct span frames)
{
    int64_t rate = look_rate(drawing);
    return span_between(timing_first_sample(frames.first, rate, drawing->settings.fps),
                        timing_first_sample(span_end(frames), rate, drawing->settings.fps));
}

static int64_t divide_down(int64_t dividend, int divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* The first stroke starts from the point before it, unless it is sample 0, which stands still. */
struct span reach_inputs(const struct drawing *drawing, struct span upsampled)
{
    int factor = factor_of(drawing);
    return span_between(divide_down(upsampled.first - (upsampled.first != 0), factor),
                        divide_down(span_end(upsampled) + factor - 1, factor));
}

int reach_ahead(const struct drawing *drawing)
{
    return factor_of(drawing) > 1 ? UPSAMPLE_LOBES : 0;
}

/* For the note, and for the wave around its trigger. */
static int64_t listening_back(const struct drawing *drawing)
{
    int64_t trigger = trigger_look_back(drawing->audio.rate);
    if (mode_of(drawing) == MODE_WAVE)
        return trigger + 2 * (int64_t)ceil(wave_margin(drawing));
    return drawing->settings.color.follows_pitch ? trigger : 0;
}

struct span reach_axis(const struct drawing *drawing, struct span inputs)
{
    int64_t first = inputs.first;
    if (mode_of(drawing) == MODE_SWEEP)
        first = sweep_first_read(drawing, first);
    if (mode_of(drawing) == MODE_WAVE)
        first -= listening_back(drawing);
    return span_between(first - reach_ahead(drawing), span_end(inputs) + reach_ahead(drawing));
}

/* How far before a value of x or y the samples lie that it is made from. */
static int64_t axis_back(const struct drawing *drawing)
{
    return later(reach_delay(drawing),
                 drawing->settings.auto_gain ? gain_look_back(drawing->audio.rate) : 0);
}

struct span reach_signal(const struct drawing *drawing, struct span frames)
{
    struct span inputs = reach_inputs(drawing, reach_upsampled(drawing, frames));
    struct span axis = reach_axis(drawing, inputs);
    int64_t first =
        earlier(axis.first - axis_back(drawing), inputs.first - listening_back(drawing));
    return span_between(later(first, 0), span_end(axis));
}

struct span reach_audio(const struct drawing *drawing, struct span frames)
{
    struct span signal = reach_signal(drawing, frames);
    struct span heard = moments_reach(drawing, frames);
    int64_t first = chain_first_read(drawing, signal.first);
    return span_between(heard.count > 0 ? earlier(first, heard.first) : first,
                        later(span_end(signal), span_end(heard)));
}

int64_t reach_signal_back(const struct drawing *drawing)
{
    return 2 + reach_ahead(drawing) + axis_back(drawing) + listening_back(drawing) +
           (mode_of(drawing) == MODE_SWEEP ? sweep_look_back(drawing) : 0);
}

int64_t reach_audio_back(const struct drawing *drawing)
{
    return later(reach_signal_back(drawing) + chain_look_back(drawing), moments_look_back(drawing));
}

int64_t reach_trigger_back(const struct drawing *drawing, int rate)
{
    return trigger_look_back(rate) +
           (int64_t)ceil(wave_margin(drawing) * rate / drawing->audio.rate);
}

struct span reach_trigger(const struct drawing *drawing, int rate, struct span frames)
{
    struct fraction fps = drawing->settings.fps;
    int64_t first =
        timing_first_sample(frames.first, rate, fps) - reach_trigger_back(drawing, rate);
    return span_between(later(first, 0), timing_first_sample(span_end(frames), rate, fps));
}
