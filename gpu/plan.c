#include "gpu/plan.h"

#include "gpu/backend/backend.h"
#include "gpu/codec/codec.h"
#include "gpu/look/look.h"
#include "gpu/model/glow.h"
#include "gpu/path/reach.h"
#include "gpu/path/signal/upsample.h"
#include "gpu/path/wave/wave.h"
#include "proto/composition/composition.h"

/* A batch's work, as plan_frame_work() counts it, is at most this for each thread or for the GPU.
 * Either takes a fraction of a second if every stroke crosses the screen. */
#define THREAD_BATCH_WORK 4e8
#define GPU_BATCH_WORK 2e10
#define STROKE_LEAST_WORK 500 /* tracing and placing one costs this much, however small it is */
#define BATCH_STROKES 1e6
#define THREAD_BATCH_PIXELS 1e7

bool plan_takes_audio(const struct settings *settings)
{
    return settings->scene == SCENE_SCOPE;
}

static double frames_in(const struct settings *settings, double seconds)
{
    return seconds * (double)settings->fps.numerator / (double)settings->fps.denominator;
}

struct span plan_preroll(const struct drawing *drawing, int64_t frame)
{
    const struct settings *settings = &drawing->settings;
    if (!plan_takes_audio(settings))
        return (struct span){frame, 0};

    double seconds = look_afterglow_s(drawing);
    return span_between(later(frame - (int64_t)ceil(frames_in(settings, seconds)), 0), frame);
}

static int64_t most_samples(const struct drawing *drawing, int frame_count)
{
    return reach_audio_back(drawing) + reach_ahead(drawing) + 1 +
           timing_first_sample(frame_count, drawing->audio.rate, drawing->settings.fps);
}

struct span plan_source_samples(const struct drawing *drawing, int source, struct span frames)
{
    const struct composition *composition = drawing->composition;
    if (!composition)
        return source == 0 && plan_takes_audio(&drawing->settings) ? reach_audio(drawing, frames)
                                                                   : (struct span){0};
    int64_t first = INT64_MAX, end = 0;
    for (int i = 0; i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        if (layer->type != LAYER_SCOPE || layer->source != source)
            continue;
        struct span read = reach_audio(&layer->drawing, frames);
        first = earlier(first, read.first);
        end = later(end, span_end(read));
    }
    return end > 0 ? span_between(first, end) : (struct span){0};
}

int64_t plan_source_max_samples(const struct drawing *drawing, int source, int frame_count)
{
    const struct composition *composition = drawing->composition;
    if (!composition)
        return source == 0 && plan_takes_audio(&drawing->settings)
                   ? most_samples(drawing, frame_count)
                   : 0;
    int64_t most = 0;
    for (int i = 0; i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        if (layer->type == LAYER_SCOPE && layer->source == source)
            most = later(most, most_samples(&layer->drawing, frame_count) + UPSAMPLE_LOBES);
    }
    return most;
}

struct span plan_samples(const struct drawing *drawing, struct span frames)
{
    return plan_source_samples(drawing, 0, frames);
}

int64_t plan_max_samples(const struct drawing *drawing, int frame_count)
{
    return plan_source_max_samples(drawing, 0, frame_count);
}

int64_t plan_frames_ready(const struct drawing *drawing, int64_t samples)
{
    return timing_frames_filled(later(samples - reach_ahead(drawing), 0), drawing->audio.rate,
                                drawing->settings.fps);
}

size_t plan_frame_bytes(const struct drawing *drawing)
{
    struct look look = look_make(drawing);
    return codec_of(drawing)->frame_bytes(drawing, &look);
}

static double frame_strokes(const struct drawing *drawing)
{
    if (!plan_takes_audio(&drawing->settings))
        return 0;
    if (drawing->settings.mode == MODE_WAVE)
        return (double)wave_stroke_count(drawing);
    return (double)look_rate(drawing) / frames_in(&drawing->settings, 1);
}

double plan_frame_work(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    /* In a thin strip of a picture, strokes are far longer than the side. */
    double length = fmax(look_side(settings), max_int(settings->width, settings->height) / 4.0);
    double stroke = fmax(length * 14 * sqrt(look_variance(drawing)), STROKE_LEAST_WORK);
    return frame_strokes(drawing) * stroke * look_make(drawing).planes;
}

/* No less than either back end's scratch for drawing one frame. */
static double frame_scratch(const struct drawing *drawing, const struct look *look, bool on_gpu)
{
    double light = (double)look_plane_size(look) * sizeof(float);
    double halos = (double)(halo_cells(&look->near) + halo_cells(&look->wide)) * sizeof(float);
    double segments = (frame_strokes(drawing) + 64) * (sizeof(struct segment) + 1);
    double pixels = (double)look_plane_size(look) * look->pixel_bytes;
    return look->planes * ((on_gpu ? 2 : 1) * light + 2 * halos + segments) +
           (on_gpu ? pixels : 0) + 32768;
}

int plan_max_batch(const struct drawing *drawing, const struct engine_info *engine)
{
    if (!plan_takes_audio(&drawing->settings))
        return 1;
    struct look look = look_make(drawing);
    bool on_gpu = engine->backend == BACKEND_CUDA;

    double work = on_gpu ? GPU_BATCH_WORK : THREAD_BATCH_WORK * engine->threads;
    double most = fmin(work / plan_frame_work(drawing), BATCH_STROKES / frame_strokes(drawing));
    struct codec_needs codec = codec_of(drawing)->needs(drawing, &look, engine);
    double pixels = (double)look.width * look.height * look.pixel_bytes;
    if (on_gpu)
        most = fmin(most, fmax((double)device_scratch_bytes(engine->device_memory),
                               (double)codec.batch_scratch) /
                              (frame_scratch(drawing, &look, true) + (double)codec.frame_scratch));
    else
        most = fmin(most, THREAD_BATCH_PIXELS * engine->threads / pixels);
    return (int)clamp_f64(most, 1, codec.most_frames);
}

int plan_frames_at_once(const struct drawing *drawing, const struct engine_info *engine)
{
    struct look look = look_make(drawing);
    return min_int(codec_of(drawing)->needs(drawing, &look, engine).frames_at_once,
                   plan_max_batch(drawing, engine));
}

struct memory_need plan_memory(const struct drawing *drawing, const struct engine_info *engine)
{
    struct look look = look_make(drawing);
    bool on_gpu = engine->backend == BACKEND_CUDA;

    /* An exposure keeps a double beside each float of phosphor. */
    size_t each = look_stores(&look) * sizeof(float) +
                  (format_of(&drawing->settings)->is_still ? look.planes * sizeof(double) : 0);
    struct codec_needs codec = codec_of(drawing)->needs(drawing, &look, engine);
    double drawn = (double)(look_plane_size(&look) * each) + frame_scratch(drawing, &look, on_gpu) +
                   (double)(codec.state_bytes + codec.frame_scratch);
    double host =
        frame_strokes(drawing) * TRACE_BYTES_A_STROKE +
        (double)plan_max_samples(drawing, 1) * (chain_is_used(drawing) ? 5 : 3) * sizeof(float) +
        (double)codec.host_bytes;
    if (!on_gpu)
        return (struct memory_need){(uint64_t)(host + drawn), 0};
    double output = (double)codec_of(drawing)->frame_bytes(drawing, &look);
    return (struct memory_need){(uint64_t)host, (uint64_t)(drawn + ENGINE_DEPTH * output)};
}
