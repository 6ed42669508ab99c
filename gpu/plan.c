#include "gpu/plan.h"

#include "gpu/codec/codec.h"
#include "gpu/layers/demand.h"
#include "gpu/look/frame.h"
#include "gpu/model/glow.h"
#include "gpu/painters/painters.h"
#include "gpu/path/reach.h"
#include "gpu/path/wave/wave.h"

/* A batch's work, as plan_frame_work() counts it, is at most this for each thread or for the GPU.
 * Either takes a fraction of a second if every stroke crosses the screen. */
#define THREAD_BATCH_WORK 4e8
#define GPU_BATCH_WORK 2e10
#define STROKE_LEAST_WORK 500 /* tracing and placing one costs this much, however small it is */
#define LAYER_PIXEL_WORK 2    /* of laying one over another */
#define BATCH_STROKES 1e6     /* of one scope */
#define BATCH_STROKES_OF_ALL 4e6
#define THREAD_BATCH_PIXELS 1e7
#define THREAD_BYTES_A_COLUMN 128 /* of a scope, in its workbench on the CPU */
#define LAYER_HOST_BYTES 6e5      /* its tables, and its cues and palettes in two batches */

bool plan_takes_audio(const struct settings *settings)
{
    return settings->scene == SCENE_SCOPE;
}

static bool is_one_scope(const struct drawing *drawing)
{
    return !drawing->composition && drawing->settings.scene == SCENE_SCOPE;
}

static double frames_in(const struct settings *settings, double seconds)
{
    return seconds * (double)settings->fps.numerator / (double)settings->fps.denominator;
}

static int64_t frames_remembered(const struct layer *layer)
{
    if (layer->type == LAYER_SCOPE)
        return demand_afterglow_frames(&layer->drawing);
    return painter_of(layer) && painter_of(layer)->remembers(layer) ? INT64_MAX : 0;
}

struct span plan_preroll(const struct drawing *drawing, int64_t frame)
{
    const struct composition *composition = drawing->composition;
    int64_t count = is_one_scope(drawing) ? demand_afterglow_frames(drawing) : 0;
    for (int i = 0; composition && i < composition->layer_count; i++)
        if (span_end(composition->layers[i].frames) > frame)
            count = later(count, frames_remembered(&composition->layers[i]));
    return span_between(frame - earlier(count, frame), frame);
}

struct span plan_source_samples(const struct drawing *drawing, int source, struct span frames)
{
    const struct composition *composition = drawing->composition;
    struct span read =
        source == 0 && is_one_scope(drawing) ? reach_audio(drawing, frames) : (struct span){0};
    for (int i = 0; composition && i < composition->layer_count; i++)
        read =
            demand_both(read, demand_samples(composition, &composition->layers[i], source, frames));
    return read;
}

static struct demand_margins source_margins(const struct drawing *drawing, int source)
{
    if (source == 0 && is_one_scope(drawing))
        return (struct demand_margins){true, reach_audio_back(drawing), reach_ahead(drawing)};

    const struct composition *composition = drawing->composition;
    struct demand_margins all = {0};
    for (int i = 0; composition && i < composition->layer_count; i++) {
        struct demand_margins own = demand_margins(composition, &composition->layers[i], source);
        if (own.reads)
            all = (struct demand_margins){true, later(all.back, own.back),
                                          later(all.ahead, own.ahead)};
    }
    return all;
}

int64_t plan_source_max_samples(const struct drawing *drawing, int source, int frame_count)
{
    struct demand_margins margins = source_margins(drawing, source);
    if (!margins.reads)
        return 0;
    int rate =
        source == 0 ? drawing->audio.rate : drawing->composition->inventory.sources[source].rate;
    return margins.back + margins.ahead + 1 +
           timing_first_sample(frame_count, rate, drawing->settings.fps);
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
    return timing_frames_filled(later(samples - source_margins(drawing, 0).ahead, 0),
                                drawing->audio.rate, drawing->settings.fps);
}

size_t plan_frame_bytes(const struct drawing *drawing)
{
    struct look look = frame_look(drawing);
    return codec_of(drawing)->frame_bytes(drawing, &look);
}

static double frame_strokes(const struct drawing *drawing)
{
    if (drawing->settings.mode == MODE_WAVE)
        return (double)wave_stroke_count(drawing);
    return (double)look_rate(drawing) / frames_in(&drawing->settings, 1);
}

static double scope_work(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    /* In a thin strip of a picture, strokes are far longer than the side. */
    double length = fmax(look_side(settings), max_int(settings->width, settings->height) / 4.0);
    double stroke = fmax(length * 14 * sqrt(look_variance(drawing)), STROKE_LEAST_WORK);
    return frame_strokes(drawing) * stroke * look_planes(drawing);
}

static double painted_work(const struct layer *layer)
{
    return painter_of(layer) ? painter_of(layer)->frame_work(layer) : 0;
}

double plan_formula_frame_work(const struct drawing *drawing)
{
    double work = 0;
    for (int i = 0; drawing->composition && i < drawing->composition->layer_count; i++)
        work += painted_work(&drawing->composition->layers[i]);
    return work;
}

double plan_formula_work(const struct drawing *drawing, struct span frames)
{
    int64_t drawn = plan_preroll(drawing, frames.first).count + frames.count;
    double work = 0;
    for (int i = 0; drawing->composition && i < drawing->composition->layer_count; i++) {
        const struct layer *layer = &drawing->composition->layers[i];
        int64_t seen = earlier(span_end(frames), span_end(layer->frames)) -
                       later(frames.first, layer->frames.first);
        work += painted_work(layer) * (double)(frames_remembered(layer) ? drawn : later(seen, 0));
    }
    return work;
}

double plan_frame_work(const struct drawing *drawing)
{
    const struct composition *composition = drawing->composition;
    double work = is_one_scope(drawing) ? scope_work(drawing) : 0;
    for (int i = 0; composition && i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        work += LAYER_PIXEL_WORK * (double)rect_pixels(layer->box) +
                (layer->type == LAYER_SCOPE ? scope_work(&layer->drawing) : 0) +
                painted_work(layer);
    }
    return work;
}

/* What all of a drawing's layers take together, without the codec. */
struct cost {
    double kept;        /* bytes of the back end's memory, for as long as the canvas is open */
    double scratch;     /* no less than it needs for each frame of a batch */
    double host;        /* bytes beside those */
    double pixel_bytes; /* that the layers of one frame give */
    double strokes;     /* of one frame */
    double most_frames; /* in a batch, as any one layer has it */
};

static void add_scope(struct cost *cost, const struct drawing *drawing, bool is_exposed,
                      bool on_gpu)
{
    struct look look = look_make(drawing);
    double size = (double)look_plane_size(&look), strokes = frame_strokes(drawing);
    double halos = (double)(halo_cells(&look.near) + halo_cells(&look.wide)) * sizeof(float);
    double segments = (strokes + 64) * (sizeof(struct segment) + 1);
    double samples = (double)plan_max_samples(drawing, 1);

    /* An exposure keeps a double beside each float of phosphor. */
    cost->kept += size * (double)(look_stores(&look) * sizeof(float) +
                                  (is_exposed ? look.planes * sizeof(double) : 0));
    cost->scratch +=
        look.planes * ((on_gpu ? 2 : 1) * size * sizeof(float) + 2 * halos + segments) + 32768;
    cost->host +=
        strokes * TRACE_BYTES_A_STROKE + samples * (chain_is_used(drawing) ? 5 : 3) * sizeof(float);
    cost->pixel_bytes += size * look.pixel_bytes;
    cost->strokes += strokes;
    cost->most_frames = fmin(cost->most_frames, BATCH_STROKES / strokes);
}

static void add_painted(struct cost *cost, const struct layer *layer,
                        const struct engine_info *engine)
{
    const struct painter *painter = painter_of(layer);
    struct painter_needs needs = painter->needs(layer, engine);
    double pixels = (double)rect_pixels(layer->box) * sizeof(uint32_t);
    double input = (double)painter->input_bytes(layer, needs.most_frames) * ENGINE_DEPTH;
    cost->kept += (double)(needs.state_bytes + needs.scratch_bytes) +
                  (engine->backend == BACKEND_CUDA ? input : 0);
    cost->scratch += pixels;
    cost->host += input;
    cost->pixel_bytes += pixels;
    cost->most_frames = fmin(cost->most_frames, needs.most_frames);
}

/* One sprite stays unpacked. A GPU gets any others with their batch, where each frame may have its
 * own. */
static void add_artwork(struct cost *cost, struct sprite_list sprites, bool on_gpu)
{
    double largest = (double)demand_largest_sprite(sprites);
    cost->kept += largest;
    cost->scratch += on_gpu && sprites.count > 1 ? ENGINE_DEPTH * largest : 0;
    cost->host += on_gpu ? largest : 0;
    cost->pixel_bytes += largest / 4; /* they are only read */
}

/* A source that has ended is copied, to be followed by silence. */
static double copied_bytes(const struct drawing *drawing, const struct layer *layer)
{
    const struct audio_format *formats = drawing->composition->inventory.sources;
    int sources[] = {layer->source > 0 ? layer->source : NO_SOURCE,
                     demand_has_trigger_source(layer) ? layer->trigger_source : NO_SOURCE};
    double bytes = 0;
    for (int i = 0; i < 2; i++)
        if (sources[i] != NO_SOURCE)
            bytes += (double)plan_source_max_samples(drawing, sources[i], 1) * ENGINE_DEPTH *
                     formats[sources[i]].channels * sizeof(float);
    return bytes;
}

static void add_layers(struct cost *cost, const struct drawing *drawing,
                       const struct engine_info *engine)
{
    const struct composition *composition = drawing->composition;
    bool on_gpu = engine->backend == BACKEND_CUDA;
    for (int i = 0; i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        if (layer->type == LAYER_SCOPE)
            add_scope(cost, &layer->drawing, format_of(&drawing->settings)->is_still, on_gpu);
        else if (painter_of(layer))
            add_painted(cost, layer, engine);
        else
            add_artwork(cost, demand_sprites(composition, i), on_gpu);
        if (layer->type == LAYER_SCOPE && !on_gpu)
            cost->kept += (double)engine->threads * layer->box.width * THREAD_BYTES_A_COLUMN;
        cost->host += LAYER_HOST_BYTES + copied_bytes(drawing, layer);
    }
    /* A GPU has the pixels of each layer beside those of the frame. */
    cost->scratch += on_gpu ? cost->pixel_bytes : 0;
    cost->host += (double)composition->artwork.size;
}

static struct cost cost_of(const struct drawing *drawing, const struct look *look,
                           const struct engine_info *engine)
{
    bool on_gpu = engine->backend == BACKEND_CUDA;
    struct cost cost = {.most_frames = BATCH_MAX_FRAMES};
    if (drawing->composition)
        add_layers(&cost, drawing, engine);
    else if (is_one_scope(drawing))
        add_scope(&cost, drawing, format_of(&drawing->settings)->is_still, on_gpu);
    else
        cost.most_frames = 1;
    cost.scratch += on_gpu ? (double)look_plane_size(look) * look->pixel_bytes : 0;
    return cost;
}

int plan_max_batch(const struct drawing *drawing, const struct engine_info *engine)
{
    struct look look = frame_look(drawing);
    struct cost cost = cost_of(drawing, &look, engine);
    struct codec_needs codec = codec_of(drawing)->needs(drawing, &look, engine);
    bool on_gpu = engine->backend == BACKEND_CUDA;

    double work = on_gpu ? GPU_BATCH_WORK : THREAD_BATCH_WORK * engine->threads;
    double most = fmin(cost.most_frames, fmin(work / fmax(plan_frame_work(drawing), 1),
                                              BATCH_STROKES_OF_ALL / fmax(cost.strokes, 1)));
    double pixels = (double)look.width * look.height;
    if (on_gpu)
        most = fmin(most, fmax((double)device_scratch_bytes(engine->device_memory),
                               (double)codec.batch_scratch) /
                              (cost.scratch + (double)codec.frame_scratch));
    else
        most = fmin(most, THREAD_BATCH_PIXELS * engine->threads /
                              (drawing->composition ? fmax(cost.pixel_bytes, pixels)
                                                    : pixels * look.pixel_bytes));
    return (int)clamp_f64(most, 1, codec.most_frames);
}

int plan_frames_at_once(const struct drawing *drawing, const struct engine_info *engine)
{
    struct look look = frame_look(drawing);
    return min_int(codec_of(drawing)->needs(drawing, &look, engine).frames_at_once,
                   plan_max_batch(drawing, engine));
}

struct memory_need plan_memory(const struct drawing *drawing, const struct engine_info *engine)
{
    struct look look = frame_look(drawing);
    struct cost cost = cost_of(drawing, &look, engine);
    struct codec_needs codec = codec_of(drawing)->needs(drawing, &look, engine);
    double drawn = cost.kept + cost.scratch + (double)(codec.state_bytes + codec.frame_scratch);

    /* The engine has room of its own for one scope's strokes. */
    double further_strokes =
        fmax(cost.strokes * plan_max_batch(drawing, engine) - BATCH_STROKES, 0);
    double host = cost.host + (double)codec.host_bytes +
                  (drawing->composition ? further_strokes * TRACE_BYTES_A_STROKE : 0);
    if (engine->backend != BACKEND_CUDA)
        return (struct memory_need){(uint64_t)(host + drawn), 0};
    double output = (double)codec_of(drawing)->frame_bytes(drawing, &look);
    return (struct memory_need){(uint64_t)host, (uint64_t)(drawn + ENGINE_DEPTH * output)};
}
