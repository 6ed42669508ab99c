#include "gpu/path/trace.h"

#include "gpu/look/look.h"
#include "gpu/look/palette.h"
#include "gpu/path/geometry.h"
#include "gpu/path/reach.h"
#include "gpu/path/tracer.h"
#include "gpu/path/wave/wave.h"
#include "proto/settings/auto.h"

/* A large trace is made in pieces, each by a thread and within its cache. */
enum {
    PIECE_STROKES = 16384,
    WAVE_PIECE_STROKES = 65536, /* the threads were woken once already, for the triggers */
    PIECES_MAX = 8,
    THREADS_PAY_FRAMES = 4, /* for finding their notes */
};

struct piece {
    struct span own; /* upsampled samples, or of a wave, frames of the batch */
    struct tracer tracer;
};

/* A trace while it is made. */
struct making {
    struct trace *trace;
    struct sources sources;
    struct span frames, samples; /* the latter upsampled, and cut at the audio's end */
    int planes;
    bool is_wave;
    const struct trigger_source *trigger_source; /* or NULL */
    int piece_count;
    struct piece pieces[PIECES_MAX];
};

static struct sources choose_sources(const struct drawing *drawing, const struct window *audio,
                                     struct span frames)
{
    const struct settings *settings = &drawing->settings;
    struct sources sources = {drawing,
                              audio,
                              *audio,
                              settings_channel(settings, audio->channels, 'x'),
                              settings_channel(settings, audio->channels, 'y'),
                              upsampler_make(settings_upsample(settings, drawing->audio.rate))};
    if (chain_is_used(drawing)) {
        struct span read = reach_signal(drawing, frames);
        read = span_between(read.first, earlier(span_end(read), span_end(audio->span)));
        sources.signal = (struct window){read, .channels = 2};
        sources.x = 0;
        sources.y = 1;
    }
    enum mode_choice mode = settings_mode(settings, audio->channels);
    if (mode_draws_time(mode))
        sources.x = -1;
    else if (mode_reads_x(mode) && settings->delay_ms > 0)
        sources.x = sources.y;
    return sources;
}

/* Each piece reads its own way back, so there are only as many as make that a small cost. */
static void cut_pieces(struct making *making)
{
    int64_t least = later(making->is_wave ? WAVE_PIECE_STROKES : PIECE_STROKES,
                          reach_signal_back(making->sources.drawing));
    struct span whole = making->is_wave ? (struct span){0, making->frames.count} : making->samples;
    int64_t count = earlier(making->trace->stroke_count / least, earlier(PIECES_MAX, whole.count));
    making->piece_count = (int)(count = later(count, 1));
    for (int i = 0; i < count; i++)
        making->pieces[i].own = span_between(whole.first + whole.count * i / count,
                                             whole.first + whole.count * (i + 1) / count);
}

static size_t lay_out(struct making *making, void *base)
{
    struct trace *trace = making->trace;
    struct sources *sources = &making->sources;
    const struct drawing *drawing = sources->drawing;
    int channels = drawing->audio.channels;
    bool weighted = making->planes > 1 ||
                    settings_channel(&drawing->settings, channels, 'z') >= 0 ||
                    mode_draws_time(settings_mode(&drawing->settings, channels));

    struct layout layout = {base, 0};
    size_t strokes = trace->stroke_count;
    trace->strokes = layout_take(&layout, strokes * sizeof(struct stroke));
    trace->weights =
        weighted ? layout_take(&layout, strokes * making->planes * sizeof(float)) : NULL;
    size_t frames = making->frames.count;
    trace->moments = drawing->motion ? layout_take(&layout, frames * sizeof(struct moment)) : NULL;
    trace->looks = drawing->motion ? layout_take(&layout, frames * sizeof(struct look)) : NULL;
    if (chain_is_used(drawing))
        sources->signal.samples =
            layout_take(&layout, sources->signal.span.count * sizeof(float[2]));

    for (struct piece *piece = making->pieces; piece < making->pieces + making->piece_count;
         piece++) {
        struct span samples = piece->own;
        if (making->is_wave)
            samples = reach_upsampled(
                drawing, (struct span){making->frames.first + piece->own.first, piece->own.count});
        tracer_lay_out(&piece->tracer, sources, reach_axis(drawing, reach_inputs(drawing, samples)),
                       making->is_wave ? wave_stroke_count(drawing) : samples.count, &layout);
    }
    return layout.size;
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

/* Each wave appears in the middle of its frame. */
static void divide_waves(const struct drawing *drawing, struct span frames, struct trace *trace)
{
    const struct settings *settings = &drawing->settings;
    double frame_ms = 1000.0 * (double)settings->fps.denominator / (double)settings->fps.numerator;
    float age = (float)(frame_ms / 2 / fmax(settings->tau_ms, 1e-17));
    int strokes = trace->longest_frame = (int)wave_stroke_count(drawing);
    trace->frame_count = (int)frames.count;
    for (int i = 0; i < trace->frame_count; i++)
        trace->frames[i] = (struct trace_frame){i * strokes, strokes, age};
}

/* `end` is the frame's, or the audio's if that is sooner. Like the result, it is in the samples of
 * the audio that is drawn. */
static struct trigger find_in_other_audio(const struct making *making, int64_t frame, int64_t end)
{
    const struct drawing *drawing = making->sources.drawing;
    const struct trigger_source *other = making->trigger_source;
    int channels = other->audio.channels, named = drawing->settings.trigger_channel;
    int channel = (named >= 1 && named <= channels ? named : min_int(channels, 2)) - 1;
    double ratio = (double)other->rate / drawing->audio.rate, margin = wave_margin(drawing);
    double own_end =
        clamp_f64(floor((double)end * ratio),
                  (double)timing_first_sample(frame, other->rate, drawing->settings.fps),
                  (double)timing_first_sample(frame + 1, other->rate, drawing->settings.fps));

    struct trigger trigger =
        trigger_find(&other->audio, channel, other->rate, (int64_t)own_end, margin * ratio);
    double latest = (double)end - margin;
    trigger.sample = clamp_f64(trigger.sample / ratio,
                               latest - (double)trigger_look_back(drawing->audio.rate), latest);
    return trigger;
}

static void find_triggers(const struct making *making, int threads)
{
    const struct sources *sources = &making->sources;
    const struct drawing *drawing = sources->drawing;
    int rate = drawing->audio.rate, named = making->is_wave ? drawing->settings.trigger_channel : 0;
    bool is_named = named >= 1 && named <= sources->audio->channels;
    const struct window *heard = is_named ? sources->audio : &sources->signal;
    int channel = is_named ? named - 1 : sources->y;
    double margin = making->is_wave ? wave_margin(drawing) : 0;

#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(threads) if (making->frames.count >= THREADS_PAY_FRAMES)
    for (int i = 0; i < making->frames.count; i++) {
        int64_t frame = making->frames.first + i;
        int64_t end = earlier(timing_first_sample(frame + 1, rate, drawing->settings.fps),
                              span_end(heard->span));
        making->trace->triggers[i] = making->trigger_source
                                         ? find_in_other_audio(making, frame, end)
                                         : trigger_find(heard, channel, rate, end, margin);
    }
}

static bool follow_motion(const struct making *making, int threads)
{
    const struct drawing *drawing = making->sources.drawing;
    const struct trace *trace = making->trace;
    if (!moments_make(drawing, making->frames, making->sources.audio, threads, trace->moments))
        return false;
    struct look look = look_make(drawing);
    for (int i = 0; i < trace->frame_count; i++)
        trace->looks[i] = look_at(drawing, &look, &trace->moments[i]);
    return true;
}

static struct moment moment_of(const struct trace *trace, const struct drawing *drawing, int frame)
{
    return trace->moments ? trace->moments[frame] : motion_at(NULL, &drawing->settings, 0);
}

/* Both ends of a stroke are placed as its own frame has it, so a cut draws no line. */
static void place_strokes(const struct making *making, struct span samples)
{
    const struct drawing *drawing = making->sources.drawing;
    const struct trace *trace = making->trace;
    for (int i = 0; i < trace->frame_count; i++) {
        int64_t first = making->samples.first + trace->frames[i].first;
        struct span own = span_between(later(first, samples.first),
                                       earlier(first + trace->frames[i].count, span_end(samples)));
        if (own.count == 0)
            continue;
        struct moment moment = moment_of(trace, drawing, i);
        geometry_place(drawing, &moment, own, trace->strokes + (own.first - making->samples.first));
    }
}

static struct strokes_out strokes_from(const struct making *making, int64_t first)
{
    const struct trace *trace = making->trace;
    return (struct strokes_out){trace->strokes + first,
                                trace->weights ? trace->weights + first : NULL, making->planes,
                                trace->stroke_count};
}

static void make_piece(const struct making *making, const struct piece *piece)
{
    const struct trace *trace = making->trace;
    tracer_read(&piece->tracer);
    if (!making->is_wave) {
        tracer_draw(&piece->tracer, piece->own,
                    strokes_from(making, piece->own.first - making->samples.first));
        place_strokes(making, piece->own);
        return;
    }
    for (int i = (int)piece->own.first; i < span_end(piece->own); i++) {
        struct moment moment = moment_of(trace, making->sources.drawing, i);
        tracer_draw_wave(&piece->tracer, &moment, trace->triggers[i].sample,
                         strokes_from(making, trace->frames[i].first));
    }
}

bool trace_make(struct trace *trace, const struct drawing *drawing, int planes, struct span frames,
                const struct window *window, const struct trigger_source *heard,
                struct chain_bookmark *bookmark, int threads)
{
    struct making making = {trace,
                            choose_sources(drawing, window, frames),
                            frames,
                            .planes = planes,
                            .is_wave = drawing->settings.mode == MODE_WAVE,
                            .trigger_source = heard};
    struct span samples = reach_upsampled(drawing, frames);
    int64_t end_of_audio = span_end(window->span) * making.sources.upsampler.factor;
    making.samples = span_between(samples.first, earlier(span_end(samples), end_of_audio));
    int64_t strokes =
        making.is_wave ? frames.count * wave_stroke_count(drawing) : making.samples.count;
    if (strokes > INT32_MAX / PLANES_MAX)
        return false;

    trace->stroke_count = (int)strokes;
    cut_pieces(&making);
    if (!buffer_reserve(&trace->memory, lay_out(&making, NULL)))
        return false;
    lay_out(&making, trace->memory.bytes);
    if (making.is_wave)
        divide_waves(drawing, frames, trace);
    else
        divide_frames(drawing, frames, making.samples, trace);

    if (drawing->motion && !follow_motion(&making, threads))
        return false;

    const struct window *signal = &making.sources.signal;
    if (chain_is_used(drawing) && signal->span.count > 0)
        chain_run(drawing, window, signal->span, (float(*)[2])signal->samples, bookmark,
                  reach_signal(drawing, (struct span){span_end(frames), 1}).first, threads);
    if (making.is_wave || drawing->settings.color.follows_pitch)
        find_triggers(&making, threads);
    if (strokes == 0) /* at a low rate, a frame can fall between two samples */
        return true;
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (making.piece_count > 1)
    for (int i = 0; i < making.piece_count; i++)
        make_piece(&making, &making.pieces[i]);
    return true;
}

struct color trace_color(const struct trace *trace, const struct drawing *drawing, int frame)
{
    const struct trigger *note = &trace->triggers[frame];
    return drawing->settings.color.follows_pitch ? palette_color_of_note(note->hertz, note->clarity)
                                                 : moment_of(trace, drawing, frame).color;
}

void trace_develop(struct trace *trace)
{
    for (int i = 0; trace->looks && i < trace->frame_count - 1; i++) {
        struct look shown = trace->looks[trace->frame_count - 1];
        shown.beam = trace->looks[i].beam;
        shown.gain = trace->looks[i].gain;
        trace->looks[i] = shown;
    }
}
