#include "gpu/path/tracer.h"

#include "gpu/path/geometry.h"
#include "gpu/path/reach.h"
#include "gpu/path/signal/gain.h"
#include "gpu/path/sweep.h"
#include "gpu/path/wave/wave.h"
#include "proto/settings/auto.h"

#define LOUDEST 1e36f /* leaves room in a float for gain and for the filter's overshoot */

void tracer_lay_out(struct tracer *tracer, const struct sources *sources, struct span axis,
                    int64_t strokes, struct layout *layout)
{
    size_t coarse = axis.count * sizeof(float);
    size_t fine = (strokes + 2 * (size_t)UPSAMPLE_MAX_FACTOR) * sizeof(float);
    tracer->sources = sources;
    tracer->x = (struct axis){axis, layout_take(layout, coarse)};
    tracer->y = (struct axis){axis, layout_take(layout, coarse)};
    tracer->gains = layout_take(layout, sources->drawing->settings.auto_gain ? coarse : 0);
    tracer->fine_x = layout_take(layout, fine);
    tracer->fine_y = layout_take(layout, fine);
}

/* Fills the part `heard` of an axis from a channel, which is silent before the audio begins. */
static void read_axis(const struct tracer *tracer, const struct axis *axis, struct span heard,
                      int index, int64_t delay)
{
    const struct settings *settings = &tracer->sources->drawing->settings;
    float *values = axis_at(axis, heard.first);
    int64_t silent = index < 0 ? heard.count : earlier(later(delay - heard.first, 0), heard.count);
    memset(values, 0, silent * sizeof *values);
    for (int64_t i = silent; i < heard.count; i++)
        values[i] = clamp(window_at(&tracer->sources->signal, heard.first + i - delay)[index],
                          -LOUDEST, LOUDEST);
    if (settings->auto_gain)
        for (int64_t i = 0; i < heard.count; i++)
            values[i] *= tracer->gains[i];
    float gain = geometry_has_gain(tracer->sources->drawing) ? 1 : (float)settings->gain;
    for (int64_t i = 0; i < heard.count && gain != 1; i++)
        values[i] = clamp(values[i] * gain, -LOUDEST, LOUDEST);

    /* Past the audio's ends the filter sees the first and the last sample. */
    for (int64_t sample = axis->span.first; sample < heard.first; sample++)
        *axis_at(axis, sample) = values[0];
    for (int64_t sample = span_end(heard); sample < span_end(axis->span); sample++)
        *axis_at(axis, sample) = values[heard.count - 1];
}

void tracer_read(const struct tracer *tracer)
{
    const struct sources *sources = tracer->sources;
    const struct drawing *drawing = sources->drawing;
    struct span heard =
        span_between(later(tracer->y.span.first, 0),
                     earlier(span_end(tracer->y.span), span_end(sources->signal.span)));
    if (drawing->settings.auto_gain)
        gain_follow(&sources->signal, drawing->audio.rate, (int[]){sources->x, sources->y}, heard,
                    tracer->gains);
    read_axis(tracer, &tracer->x, heard, sources->x, reach_delay(drawing));
    read_axis(tracer, &tracer->y, heard, sources->y, 0);
}

static void join_points(const struct tracer *tracer, struct span samples,
                        struct stroke *restrict strokes)
{
    const struct upsampler *upsampler = &tracer->sources->upsampler;
    struct span inputs = reach_inputs(tracer->sources->drawing, samples);
    upsample(upsampler, &tracer->x, inputs, tracer->fine_x);
    upsample(upsampler, &tracer->y, inputs, tracer->fine_y);

    int64_t skipped = samples.first - inputs.first * upsampler->factor;
    const float *x = tracer->fine_x + skipped, *y = tracer->fine_y + skipped;
    int64_t i = 0;
    if (samples.first == 0) /* sample 0 stands still */
        strokes[i++] = (struct stroke){x[0], y[0], x[0], y[0]};
    for (; i < samples.count; i++)
        strokes[i] = (struct stroke){x[i - 1], y[i - 1], x[i], y[i]};
}

/* Multiplies weights by a z, r, g or b channel. A stroke takes the unfiltered value of the input
 * sample that it leads to, so blanking does not ring. */
static void modulate(const struct sources *sources, struct span samples, int index,
                     const float *from, float *weights)
{
    const struct settings *settings = &sources->drawing->settings;
    int factor = sources->upsampler.factor;
    int64_t last = span_end(sources->audio->span) - 1;
    for (int64_t i = 0; i < samples.count; i++) {
        int64_t sample = earlier(later(samples.first + i + factor - 1, 0) / factor, last);
        double value = index < 0 ? settings->z_min : window_at(sources->audio, sample)[index];
        double level = (value - settings->z_min) / (settings->z_max - settings->z_min);
        weights[i] = from[i] * (float)clamp_f64(level, 0, 1);
    }
}

/* Takes the weights that all planes have in common, in the place of plane 0's. */
static void modulate_planes(const struct sources *sources, struct span samples,
                            struct strokes_out out)
{
    const struct settings *settings = &sources->drawing->settings;
    int channels = sources->drawing->audio.channels, z = settings_channel(settings, channels, 'z');
    if (z >= 0)
        modulate(sources, samples, z, out.weights, out.weights);
    for (int plane = out.planes - 1; out.planes > 1 && plane >= 0; plane--)
        modulate(sources, samples, settings_channel(settings, channels, "rgb"[plane]), out.weights,
                 out.weights + plane * out.plane_size);
}

void tracer_draw(const struct tracer *tracer, struct span samples, struct strokes_out out)
{
    const struct sources *sources = tracer->sources;
    const struct drawing *drawing = sources->drawing;
    join_points(tracer, samples, out.strokes);
    if (settings_mode(&drawing->settings, drawing->audio.channels) == MODE_SWEEP)
        sweep_draw(drawing, &sources->upsampler, &tracer->y, samples, out.strokes, out.weights);
    else
        for (int64_t i = 0; i < samples.count && out.weights; i++)
            out.weights[i] = 1;
    if (out.weights)
        modulate_planes(sources, samples, out);
}

void tracer_draw_wave(const struct tracer *tracer, const struct moment *moment, double trigger,
                      struct strokes_out out)
{
    const struct drawing *drawing = tracer->sources->drawing;
    struct span samples = wave_samples(drawing, trigger);
    join_points(tracer, samples, out.strokes);
    wave_spread(drawing, trigger, out.strokes);
    geometry_place(drawing, moment, samples, out.strokes);
    wave_light(drawing, out.strokes, out.weights);
    modulate_planes(tracer->sources, samples, out);
}
