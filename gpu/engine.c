/* Does all that the back ends have in common, and checks what they are given. */
#include "gpu/engine.h"

#include "gpu/backend/backend.h"
#include "gpu/codec/codec.h"
#include "gpu/look/afterglow.h"
#include "gpu/look/look.h"
#include "gpu/look/palette.h"
#include "gpu/plan.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* What a slot keeps between pieces of work. */
#define SLOT_KEPT_BYTES ((size_t)8 << 20)

struct canvas {
    struct engine *engine;
    struct drawing drawing;
    struct look look;
    struct tone_table tone;
    struct palette palette;
    struct tints tints; /* if each frame has a palette of its own */
    backend_canvas *on_backend;
    struct chain_bookmark bookmark;
    void *codec_state; /* NULL if the codec keeps none */
    int64_t exposed_frames, shown_frames;
};

/* A batch from its beginning to its finish. */
struct slot {
    struct trace trace;
    struct pass pass;
    struct palette palettes[BATCH_MAX_FRAMES]; /* where each frame has its own */
    double seconds;
};

struct engine {
    const struct backend *backend;
    backend_device *device;
    struct engine_info info;
    struct slot slots[ENGINE_DEPTH];
    int oldest, unfinished;
};

static bool open_backend(struct engine *engine, enum backend_choice choice,
                         const struct engine_options *options, struct problem *problem)
{
    engine->info.backend = choice;
    engine->backend = choice == BACKEND_CUDA ? &CUDA_BACKEND : &CPU_BACKEND;
    engine->device = engine->backend->open(options, &engine->info, problem);
    return engine->device != NULL;
}

struct engine *engine_open(const struct engine_options *options, struct engine_info *info,
                           struct problem *problem)
{
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        problem_no_memory(problem);
        return NULL;
    }
    engine->info.threads = options->threads;

    enum backend_choice first = options->backend == BACKEND_CPU ? BACKEND_CPU : BACKEND_CUDA;
    if (!open_backend(engine, first, options, problem) && options->backend == BACKEND_AUTO) {
        snprintf(engine->info.fallback_reason, sizeof engine->info.fallback_reason, "%s",
                 problem->detail);
        open_backend(engine, BACKEND_CPU, options, problem);
    }
    if (!engine->device) {
        free(engine);
        return NULL;
    }
    *info = engine->info;
    return engine;
}

static void trim_slot(struct slot *slot, size_t kept)
{
    buffer_trim(&slot->trace.memory, kept);
}

void engine_close(struct engine *engine)
{
    engine->backend->close(engine->device);
    for (int i = 0; i < ENGINE_DEPTH; i++)
        trim_slot(&engine->slots[i], 0);
    free(engine);
}

bool engine_lost(const struct engine *engine)
{
    return engine->backend->lost(engine->device);
}

static void set_drawing(struct canvas *canvas, const struct drawing *drawing)
{
    canvas->drawing = *drawing;
    canvas->bookmark = (struct chain_bookmark){0};
    canvas->look = look_make(drawing);
    palette_make(&canvas->look, drawing, &canvas->tone, &canvas->palette);
    if (palette_varies(&canvas->look, drawing))
        tints_make(&canvas->look, &canvas->tone, &canvas->tints);
}

static bool open_codec_state(const struct engine *engine, const struct drawing *drawing,
                             void **state, struct problem *problem)
{
    struct look look = look_make(drawing);
    size_t size = codec_of(drawing)->needs(drawing, &look, &engine->info).state_bytes;
    *state = size > 0 ? engine->backend->allocate(engine->device, size, problem) : NULL;
    return size == 0 || *state;
}

static void close_codec_state(const struct engine *engine, void *state)
{
    if (state)
        engine->backend->release(engine->device, state);
}

struct canvas *canvas_open(struct engine *engine, const struct drawing *drawing,
                           struct problem *problem)
{
    struct canvas *canvas = calloc(1, sizeof *canvas);
    if (!canvas) {
        problem_no_memory(problem);
        return NULL;
    }
    canvas->engine = engine;
    set_drawing(canvas, drawing);
    if (open_codec_state(engine, drawing, &canvas->codec_state, problem))
        canvas->on_backend =
            engine->backend->canvas_open(engine->device, &canvas->look, NULL, problem);
    if (!canvas->on_backend) {
        close_codec_state(engine, canvas->codec_state);
        free(canvas);
        return NULL;
    }
    return canvas;
}

/* A back end's canvas for another look, which holds this canvas's afterglow. */
static backend_canvas *carry_afterglow(const struct canvas *canvas, const struct look *to,
                                       struct problem *problem)
{
    const struct engine *engine = canvas->engine;
    const struct look *from = &canvas->look;
    if (from->planes == 0 || to->planes == 0)
        return engine->backend->canvas_open(engine->device, to, NULL, problem);

    float *stored = malloc(look_plane_size(from) * look_stores(from) * sizeof *stored);
    float *carried = malloc(look_plane_size(to) * look_stores(to) * sizeof *carried);
    backend_canvas *made = NULL;
    if (!stored || !carried) {
        problem_no_memory(problem);
    } else if (engine->backend->canvas_read(engine->device, canvas->on_backend, from, stored,
                                            problem)) {
        afterglow_carry(from, stored, to, carried);
        made = engine->backend->canvas_open(engine->device, to, carried, problem);
    }
    free(stored);
    free(carried);
    return made;
}

bool canvas_change(struct canvas *canvas, const struct drawing *drawing, struct problem *problem)
{
    void *codec_state;
    if (!open_codec_state(canvas->engine, drawing, &codec_state, problem))
        return false;

    struct look look = look_make(drawing);
    if (look.width != canvas->look.width || look.height != canvas->look.height ||
        look.planes != canvas->look.planes || look_stores(&look) != look_stores(&canvas->look)) {
        backend_canvas *made = carry_afterglow(canvas, &look, problem);
        if (!made) {
            close_codec_state(canvas->engine, codec_state);
            return false;
        }
        canvas->engine->backend->canvas_close(canvas->engine->device, canvas->on_backend);
        canvas->on_backend = made;
        canvas->exposed_frames = 0;
    }
    close_codec_state(canvas->engine, canvas->codec_state);
    canvas->codec_state = codec_state;
    canvas->shown_frames = 0;
    set_drawing(canvas, drawing);
    return true;
}

void canvas_close(struct canvas *canvas)
{
    struct engine *engine = canvas->engine;
    for (int i = engine->unfinished; i < ENGINE_DEPTH; i++)
        trim_slot(&engine->slots[(engine->oldest + i) % ENGINE_DEPTH], SLOT_KEPT_BYTES);
    close_codec_state(engine, canvas->codec_state);
    engine->backend->canvas_close(engine->device, canvas->on_backend);
    free(canvas);
}

static bool check_batch(const struct canvas *canvas, const struct batch *batch,
                        struct problem *problem)
{
    const struct engine *engine = canvas->engine;
    bool fits = engine->unfinished < ENGINE_DEPTH && batch->frames.count >= 1 &&
                batch->frames.count <= plan_max_batch(&canvas->drawing, &engine->info);
    bool has_history = batch->window.first <= plan_samples(&canvas->drawing, batch->frames).first;
    bool suits_scene = canvas->look.planes > 0 || batch->action == BATCH_SHOW;
    if (fits && has_history && suits_scene)
        return true;
    return problem_set(problem, PROBLEM_INTERNAL, NULL,
                       "the batch at frame %lld does not follow its plan",
                       (long long)batch->frames.first);
}

static struct pass make_pass(struct canvas *canvas, const struct batch *batch,
                             const struct trace *trace)
{
    bool exposes = batch->action == BATCH_EXPOSE || batch->action == BATCH_DEVELOP;
    return (struct pass){
        .drawing = &canvas->drawing,
        .look = &canvas->look,
        .tone = &canvas->tone,
        .still = canvas->look.planes == 0 ? &canvas->drawing.settings : NULL,
        .trace = trace,
        .canvas = canvas->on_backend,
        .action = batch->action,
        .exposed_frames = canvas->exposed_frames + (exposes ? batch->frames.count : 0),
        .shown =
            batch->action == BATCH_SHOW ? (int)batch->frames.count : batch->action == BATCH_DEVELOP,
        .cpu_encoder = codec_of(&canvas->drawing)->on_cpu,
        .cuda_encoder = codec_on_cuda(&canvas->drawing),
        .palettes = &canvas->palette,
        .palette_count = 1,
        .first_frame = batch->frames.first,
        .shown_before = canvas->shown_frames,
        .codec_state = canvas->codec_state,
        .output = batch->output,
    };
}

/* An exposure takes the colour of its last frame. */
static void tint_frames(struct slot *slot, const struct tints *tints)
{
    struct pass *pass = &slot->pass;
    int first = slot->trace.frame_count - pass->shown;
    for (int i = 0; i < pass->shown; i++)
        palette_tint(pass->look, tints, trace_color(&slot->trace, pass->drawing, first + i),
                     &slot->palettes[i]);
    pass->palettes = slot->palettes;
    pass->palette_count = pass->shown;
}

bool engine_begin(struct engine *engine, struct canvas *canvas, const struct batch *batch,
                  struct problem *problem)
{
    double began = omp_get_wtime();
    if (!check_batch(canvas, batch, problem))
        return false;

    const struct look *look = &canvas->look;
    int index = (engine->oldest + engine->unfinished) % ENGINE_DEPTH;
    struct slot *slot = &engine->slots[index];
    struct pass *pass = &slot->pass;
    *pass = make_pass(canvas, batch, &slot->trace);

    struct window window = {batch->window, batch->samples, canvas->drawing.audio.channels};
    if (!pass->still && !trace_make(&slot->trace, &canvas->drawing, look->planes, batch->frames,
                                    &window, &canvas->bookmark, engine->info.threads))
        return problem_no_memory(problem);
    if (batch->action == BATCH_DEVELOP)
        trace_develop(&slot->trace);
    if (pass->shown > 0 && palette_varies(look, &canvas->drawing))
        tint_frames(slot, &canvas->tints);
    if (!engine->backend->begin(engine->device, index, pass, problem))
        return false;

    canvas->exposed_frames = pass->exposed_frames;
    canvas->shown_frames += pass->shown;
    slot->seconds = omp_get_wtime() - began;
    engine->unfinished++;
    return true;
}

bool engine_finish(struct engine *engine, struct batch_result *result, struct problem *problem)
{
    double began = omp_get_wtime();
    int index = engine->oldest;
    const struct slot *slot = &engine->slots[index];
    engine->oldest = (index + 1) % ENGINE_DEPTH;
    engine->unfinished--;

    struct packets packets = {result->frame_size, result->frame_flags};
    if (!engine->backend->finish(engine->device, index, &slot->pass, packets, problem))
        return false;
    result->frame_count = slot->pass.shown;
    result->seconds = slot->seconds + omp_get_wtime() - began;
    return true;
}
