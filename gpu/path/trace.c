#include "gpu/path/trace.h"

#include "gpu/look/look.h"
#include "gpu/path/gain.h"
#include "gpu/path/geometry.h"
#include "gpu/path/sweep.h"
#include "proto/settings/auto.h"

#define LOUDEST 1e36f /* leaves room in a float for gain and for the filter's overshoot */

/* A large trace is made in pieces, each by a thread and within its cache. */
enum {
    PIECE_STROKES = 16384,
    PIECES_MAX = 8,
};

/* What one piece is made with. */
struct tracer {
    const struct drawing *drawing;
    const struct window *window;
    const struct window *signal; /* x and y: the window, or what the chain made of it */
    struct upsampler upsampler;
    struct span samples; /* upsampled: one for each stroke */
    struct span inputs;  /* the input samples from which their points are upsampled */
    struct axis x, y;    /* after delay and gain */
    float *gains, *fine_x, *fine_y;
    struct stroke *strokes; /* its part of the trace */
    float *weights;
};

static int channel(const struct drawing *drawing, char letter)
{
    return settings_channel(&drawing->settings, drawing->audio.channels, letter);
}

static int factor_of(const struct drawing *drawing)
{
    return settings_upsample(&drawing->settings, drawing->audio.rate);
}

static bool sweeps(const struct drawing *drawing)
{
    return settings_mode(&drawing->settings, drawing->audio.channels) == MODE_SWEEP;
}

static int64_t delay_of(const struct drawing *drawing)
{
    if (drawing->settings.mode == MODE_ORBIT)
        return 0;
    return llround(drawing->settings.delay_ms / 1000 * drawing->audio.rate);
}

static struct span upsampled_samples(const struct drawing *drawing, struct span frames)
{
    int64_t rate = look_rate(drawing);
    return span_between(timing_first_sample(frames.first, rate, drawing->settings.fps),
                        timing_first_sample(span_end(frames), rate, drawing->settings.fps));
}

/* The first stroke starts from the point before it. */
static struct span inputs_of(struct span samples, int factor)
{
    return span_between(later(samples.first - 1, 0) / factor,
                        (span_end(samples) + factor - 1) / factor);
}

int trace_look_ahead(const struct drawing *drawing)
{
    return factor_of(drawing) > 1 ? UPSAMPLE_LOBES : 0;
}

/* The span of x and y that upsampling and the trigger read. */
static struct span axis_span(const struct drawing *drawing, struct span inputs)
{
    int64_t first = sweeps(drawing) ? sweep_first_read(drawing, inputs.first) : inputs.first;
    int margin = trace_look_ahead(drawing);
    return span_between(first - margin, span_end(inputs) + margin);
}

/* How far before a value of x or y the samples lie that it is made from. */
static int64_t axis_look_back(const struct drawing *drawing)
{
    return later(delay_of(drawing),
                 drawing->settings.auto_gain ? gain_look_back(drawing->audio.rate) : 0);
}

/* The samples of x and y that drawing `frames` reads. */
static struct span signal_span(const struct drawing *drawing, struct span frames)
{
    struct span inputs = inputs_of(upsampled_samples(drawing, frames), factor_of(drawing));
    struct span axis = axis_span(drawing, inputs);
    return span_between(later(axis.first - axis_look_back(drawing), 0), span_end(axis));
}

struct span trace_samples(const struct drawing *drawing, struct span frames)
{
    struct span signal = signal_span(drawing, frames);
    return span_between(chain_first_read(drawing, signal.first), span_end(signal));
}

static int64_t signal_look_back(const struct drawing *drawing)
{
    return 2 + trace_look_ahead(drawing) + axis_look_back(drawing) +
           (sweeps(drawing) ? sweep_look_back(drawing) : 0);
}

int64_t trace_look_back(const struct drawing *drawing)
{
    return signal_look_back(drawing) + chain_look_back(drawing);
}

static float input_value(const struct window *window, int64_t sample, int index)
{
    return window_at(window, sample)[index];
}

/* Fills the part `heard` of an axis from a channel, which is silent before the audio begins. */
static void read_axis(const struct tracer *tracer, const struct axis *axis, struct span heard,
                      int index, int64_t delay)
{
    float *values = axis_at(axis, heard.first);
    int64_t silent = index < 0 ? heard.count : earlier(later(delay - heard.first, 0), heard.count);
    memset(values, 0, silent * sizeof *values);
    for (int64_t i = silent; i < heard.count; i++)
        values[i] =
            clamp(input_value(tracer->signal, heard.first + i - delay, index), -LOUDEST, LOUDEST);
    if (tracer->drawing->settings.auto_gain)
        for (int64_t i = 0; i < heard.count; i++)
            values[i] *= tracer->gains[i];
    float gain = (float)tracer->drawing->settings.gain;
    for (int64_t i = 0; i < heard.count && gain != 1; i++)
        values[i] = clamp(values[i] * gain, -LOUDEST, LOUDEST);

    /* Past the audio's ends the filter sees the first and the last sample. */
    for (int64_t sample = axis->span.first; sample < heard.first; sample++)
        *axis_at(axis, sample) = values[0];
    for (int64_t sample = span_end(heard); sample < span_end(axis->span); sample++)
        *axis_at(axis, sample) = values[heard.count - 1];
}

static void read_axes(const struct tracer *tracer)
{
    const struct drawing *drawing = tracer->drawing;
    bool is_chained = tracer->signal != tracer->window;
    int x = is_chained ? 0 : channel(drawing, 'x'), y = is_chained ? 1 : channel(drawing, 'y');
    if (sweeps(drawing))
        x = -1;
    else if (drawing->settings.delay_ms > 0 && drawing->settings.mode != MODE_ORBIT)
        x = y;
    struct span heard =
        span_between(later(tracer->y.span.first, 0),
                     earlier(span_end(tracer->y.span), span_end(tracer->window->span)));

    if (drawing->settings.auto_gain)
        gain_follow(tracer->signal, drawing->audio.rate, (int[]){x, y}, heard, tracer->gains);
    read_axis(tracer, &tracer->x, heard, x, delay_of(drawing));
    read_axis(tracer, &tracer->y, heard, y, 0);
}

static void join_points(const struct tracer *tracer)
{
    struct stroke *restrict strokes = tracer->strokes;
    upsample(&tracer->upsampler, &tracer->x, tracer->inputs, tracer->fine_x);
    upsample(&tracer->upsampler, &tracer->y, tracer->inputs, tracer->fine_y);

    int64_t skipped = tracer->samples.first - tracer->inputs.first * tracer->upsampler.factor;
    const float *x = tracer->fine_x + skipped, *y = tracer->fine_y + skipped;
    int64_t i = 0;
    if (tracer->samples.first == 0) /* sample 0 stands still */
        strokes[i++] = (struct stroke){x[0], y[0], x[0], y[0]};
    for (; i < tracer->samples.count; i++)
        strokes[i] = (struct stroke){x[i - 1], y[i - 1], x[i], y[i]};
}

/* Multiplies weights by a z, r, g or b channel. A stroke takes the unfiltered value of the input
 * sample that it leads to, so blanking does not ring. */
static void modulate(const struct tracer *tracer, int index, const float *from, float *weights)
{
    const struct settings *settings = &tracer->drawing->settings;
    int factor = tracer->upsampler.factor;
    int64_t last = span_end(tracer->window->span) - 1;
    for (int64_t i = 0; i < tracer->samples.count; i++) {
        int64_t sample = earlier((tracer->samples.first + i + factor - 1) / factor, last);
        double value = index < 0 ? settings->z_min : input_value(tracer->window, sample, index);
        double level = (value - settings->z_min) / (settings->z_max - settings->z_min);
        weights[i] = from[i] * (float)clamp_f64(level, 0, 1);
    }
}

/* `plane_size` is the step from one plane's weights to the next. */
static void weigh_strokes(const struct tracer *tracer, int planes, size_t plane_size)
{
    const struct drawing *drawing = tracer->drawing;
    float *common = tracer->weights;
    if (sweeps(drawing))
        sweep_draw(drawing, &tracer->upsampler, &tracer->y, tracer->samples, tracer->strokes,
                   common);
    else
        for (int64_t i = 0; i < tracer->samples.count; i++)
            common[i] = 1;

    if (channel(drawing, 'z') >= 0)
        modulate(tracer, channel(drawing, 'z'), common, common);
    /* Backwards, since plane 0 takes the place of the common weights. */
    for (int plane = planes - 1; planes > 1 && plane >= 0; plane--)
        modulate(tracer, channel(drawing, "rgb"[plane]), common, common + plane * plane_size);
}

static void divide_frames(const struct drawing *drawing, struct span frames, struct span samples,
                          struct trace *trace)
{
    const struct settings *settings = &drawing->settings;
    int64_t rate = look_rate(drawing), end_of_all = span_end(samples);
    double tau_in_samples = fmax(settings->tau_ms / 1000, 1e-20) * (double)rate;

    trace->frame_count = (int)frames.count;
    trace->longest_frame = 0;
    int64_t first = samples.first;
    for (int i = 0; i < trace->frame_count; i++) {
        int64_t next = frames.first + i + 1;
        int64_t end =
            later(earlier(timing_first_sample(next, rate, settings->fps), end_of_all), first);
        double age = timing_samples_until(next, end, rate, settings->fps) + 0.5;
        trace->frames[i] = (struct trace_frame){(int)(first - samples.first), (int)(end - first),
                                                (float)(age / tau_in_samples)};
        trace->longest_frame = max_int(trace->longest_frame, trace->frames[i].count);
        first = end;
    }
}

static void lay_out_piece(struct tracer *tracer, struct layout *layout)
{
    size_t axis = tracer->y.span.count * sizeof(float);
    size_t fine = tracer->inputs.count * tracer->upsampler.factor * sizeof(float);
    tracer->x.values = layout_take(layout, axis);
    tracer->y.values = layout_take(layout, axis);
    tracer->gains = layout_take(layout, tracer->drawing->settings.auto_gain ? axis : 0);
    tracer->fine_x = layout_take(layout, fine);
    tracer->fine_y = layout_take(layout, fine);
}

static size_t lay_out(struct trace *trace, int planes, struct tracer *pieces, int count,
                      struct window *chained, void *base)
{
    const struct drawing *drawing = pieces->drawing;
    struct layout layout = {base, 0};
    size_t strokes = trace->stroke_count;
    bool weighted = planes > 1 || sweeps(drawing) || channel(drawing, 'z') >= 0;
    trace->strokes = layout_take(&layout, strokes * sizeof(struct stroke));
    trace->weights = weighted ? layout_take(&layout, strokes * planes * sizeof(float)) : NULL;
    chained->samples = layout_take(&layout, chained->span.count * sizeof(float[2]));
    for (int i = 0; i < count; i++)
        lay_out_piece(&pieces[i], &layout);
    return layout.size;
}

/* Each piece reads its own way back, so there are only as many as make that a small cost. */
static int cut_pieces(const struct drawing *drawing, const struct window *window,
                      struct span samples, struct tracer *pieces)
{
    struct upsampler upsampler = upsampler_make(factor_of(drawing));
    int64_t least = later(PIECE_STROKES, signal_look_back(drawing));
    int count = (int)later(earlier(samples.count / least, PIECES_MAX), 1);
    for (int i = 0; i < count; i++) {
        struct span own = span_between(samples.first + samples.count * i / count,
                                       samples.first + samples.count * (i + 1) / count);
        pieces[i] = (struct tracer){drawing,   window, window,
                                    upsampler, own,    .inputs = inputs_of(own, upsampler.factor)};
        pieces[i].x.span = pieces[i].y.span = axis_span(drawing, pieces[i].inputs);
    }
    return count;
}

bool trace_make(struct trace *trace, const struct drawing *drawing, int planes, struct span frames,
                const struct window *window, struct chain_bookmark *bookmark, int threads)
{
    struct span samples = upsampled_samples(drawing, frames);
    int64_t end_of_audio = span_end(window->span) * factor_of(drawing);
    samples = span_between(samples.first, earlier(span_end(samples), end_of_audio));

    struct window chained = {.channels = 2};
    if (chain_is_used(drawing)) {
        struct span read = signal_span(drawing, frames);
        chained.span = span_between(read.first, earlier(span_end(read), span_end(window->span)));
    }

    struct tracer pieces[PIECES_MAX];
    int count = cut_pieces(drawing, window, samples, pieces);
    trace->stroke_count = (int)samples.count;
    if (samples.count > INT32_MAX / PLANES_MAX ||
        !buffer_reserve(&trace->memory, lay_out(trace, planes, pieces, count, &chained, NULL)))
        return false;
    lay_out(trace, planes, pieces, count, &chained, trace->memory.bytes);
    divide_frames(drawing, frames, samples, trace);
    if (samples.count == 0) /* at a low rate, a frame can fall between two samples */
        return true;
    if (chain_is_used(drawing))
        chain_run(drawing, window, chained.span, (float(*)[2])chained.samples, bookmark,
                  signal_span(drawing, (struct span){span_end(frames), 1}).first, threads);

#pragma omp parallel for schedule(dynamic) num_threads(threads) if (count > 1)
    for (int i = 0; i < count; i++) {
        struct tracer *piece = &pieces[i];
        int64_t before = piece->samples.first - samples.first;
        piece->strokes = trace->strokes + before;
        piece->signal = chain_is_used(drawing) ? &chained : window;
        read_axes(piece);
        join_points(piece);
        if (trace->weights) {
            piece->weights = trace->weights + before;
            weigh_strokes(piece, planes, trace->stroke_count);
        }
        geometry_place(drawing, piece->samples, piece->strokes);
    }
    return true;
}
