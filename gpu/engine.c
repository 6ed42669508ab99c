/* Does all that the back ends have in common, and checks what they are given. */
#include "gpu/engine.h"

#include "gpu/codec/codec.h"
#include "gpu/layers/prepare.h"
#include "gpu/look/frame.h"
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
    struct palette palette; /* a still's; otherwise empty */
    struct stack stack;
    backend_canvas *on_backend;
    void *codec_state; /* NULL if the codec keeps none */
    int64_t exposed_frames, shown_frames;
};

/* A batch from its beginning to its finish. */
struct slot {
    struct preparation preparation;
    struct pass pass;
    double seconds;
};

struct engine {
    struct equipment on;
    struct slot slots[ENGINE_DEPTH];
    int oldest, unfinished;
};

static bool open_backend(struct engine *engine, enum backend_choice choice,
                         const struct engine_options *options, struct problem *problem)
{
    engine->on.info.backend = choice;
    engine->on.backend = choice == BACKEND_CUDA ? &CUDA_BACKEND : &CPU_BACKEND;
    engine->on.device = engine->on.backend->open(options, &engine->on.info, problem);
    return engine->on.device != NULL;
}

struct engine *engine_open(const struct engine_options *options, struct engine_info *info,
                           struct problem *problem)
{
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        problem_no_memory(problem);
        return NULL;
    }
    engine->on.info.threads = options->threads;

    enum backend_choice first = options->backend == BACKEND_CPU ? BACKEND_CPU : BACKEND_CUDA;
    if (!open_backend(engine, first, options, problem) && options->backend == BACKEND_AUTO) {
        snprintf(engine->on.info.fallback_reason, sizeof engine->on.info.fallback_reason, "%s",
                 problem->detail);
        open_backend(engine, BACKEND_CPU, options, problem);
    }
    if (!engine->on.device) {
        free(engine);
        return NULL;
    }
    *info = engine->on.info;
    return engine;
}

void engine_close(struct engine *engine)
{
    engine->on.backend->close(engine->on.device);
    for (int i = 0; i < ENGINE_DEPTH; i++)
        preparation_trim(&engine->slots[i].preparation, 0);
    free(engine);
}

bool engine_lost(const struct engine *engine)
{
    return engine->on.backend->lost(engine->on.device);
}

static bool open_codec_state(const struct engine *engine, const struct drawing *drawing,
                             void **state, struct problem *problem)
{
    struct look look = frame_look(drawing);
    size_t size = codec_of(drawing)->needs(drawing, &look, &engine->on.info).state_bytes;
    *state = size > 0 ? engine->on.backend->allocate(engine->on.device, size, problem) : NULL;
    return size == 0 || *state;
}

static void close_codec_state(const struct engine *engine, void *state)
{
    if (state)
        engine->on.backend->release(engine->on.device, state);
}

static bool is_still(const struct drawing *drawing)
{
    return !drawing->composition && look_planes(drawing) == 0;
}

bool canvas_change(struct canvas *canvas, const struct drawing *drawing, struct problem *problem)
{
    const struct engine *engine = canvas->engine;
    void *codec_state;
    struct stack stack;
    if (!open_codec_state(engine, drawing, &codec_state, problem))
        return false;
    if (!stack_open(&stack, &engine->on, drawing, &canvas->stack, problem)) {
        close_codec_state(engine, codec_state);
        return false;
    }
    close_codec_state(engine, canvas->codec_state);
    canvas->codec_state = codec_state;
    canvas->shown_frames = 0;
    canvas->stack = stack;
    canvas->drawing = *drawing;
    canvas->look = frame_look(drawing);
    canvas->palette.size = 0;
    if (is_still(drawing))
        palette_make(&canvas->look, drawing, NULL, &canvas->palette);
    return true;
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
    struct look bare = look_bare(&drawing->settings);
    canvas->on_backend = engine->on.backend->canvas_open(engine->on.device, &bare, NULL, problem);
    if (canvas->on_backend && canvas_change(canvas, drawing, problem))
        return canvas;
    canvas_close(canvas);
    return NULL;
}

void canvas_close(struct canvas *canvas)
{
    struct engine *engine = canvas->engine;
    for (int i = engine->unfinished; i < ENGINE_DEPTH; i++)
        preparation_trim(&engine->slots[(engine->oldest + i) % ENGINE_DEPTH].preparation,
                         SLOT_KEPT_BYTES);
    close_codec_state(engine, canvas->codec_state);
    stack_close(&canvas->stack, &engine->on);
    if (canvas->on_backend)
        engine->on.backend->canvas_close(engine->on.device, canvas->on_backend);
    free(canvas);
}

/* Gives a window for each source, and says whether all begin early enough. */
static bool gather_sources(const struct drawing *drawing, const struct batch *batch,
                           struct window sources[SOURCES_MAX])
{
    const struct composition *composition = drawing->composition;
    sources[0] = (struct window){batch->window, batch->samples, drawing->audio.channels};
    struct span wanted = plan_samples(drawing, batch->frames);
    bool have_history = wanted.count == 0 || batch->window.first <= wanted.first;
    for (int i = 1; composition && i < composition->inventory.source_count; i++) {
        struct companion given =
            batch->companions ? batch->companions[i - 1] : (struct companion){0};
        sources[i] = (struct window){given.window, given.samples,
                                     composition->inventory.sources[i].channels};
        wanted = plan_source_samples(drawing, i, batch->frames);
        have_history &=
            wanted.count == 0 || given.window.count == 0 || given.window.first <= wanted.first;
    }
    return have_history;
}

static bool batch_fits(const struct canvas *canvas, const struct batch *batch)
{
    const struct engine *engine = canvas->engine;
    return engine->unfinished < ENGINE_DEPTH && batch->frames.count >= 1 &&
           batch->frames.count <= plan_max_batch(&canvas->drawing, &engine->on.info) &&
           (!is_still(&canvas->drawing) || batch->action == BATCH_SHOW);
}

static struct pass make_pass(struct canvas *canvas, const struct batch *batch)
{
    const struct drawing *drawing = &canvas->drawing;
    bool exposes = batch->action == BATCH_EXPOSE || batch->action == BATCH_DEVELOP;
    return (struct pass){
        .drawing = drawing,
        .look = &canvas->look,
        .canvas = canvas->on_backend,
        .action = batch->action,
        .frame_count = (int)batch->frames.count,
        .exposed_frames = canvas->exposed_frames + (exposes ? batch->frames.count : 0),
        .shown =
            batch->action == BATCH_SHOW ? (int)batch->frames.count : batch->action == BATCH_DEVELOP,
        .still = is_still(drawing) ? &drawing->settings : NULL,
        .blends = drawing->composition && canvas->look.pixel_bytes > 1,
        .artwork = drawing->composition ? &drawing->composition->artwork : NULL,
        .cpu_encoder = codec_of(drawing)->on_cpu,
        .cuda_encoder = codec_on_cuda(drawing),
        .palettes = &canvas->palette,
        .palette_count = 1,
        .first_frame = batch->frames.first,
        .beam_is_off = batch->beam_is_off,
        .shown_before = canvas->shown_frames,
        .codec_state = canvas->codec_state,
        .output = batch->output,
    };
}

bool engine_begin(struct engine *engine, struct canvas *canvas, const struct batch *batch,
                  struct problem *problem)
{
    double began = omp_get_wtime();
    struct window sources[SOURCES_MAX];
    if (!batch_fits(canvas, batch) || !gather_sources(&canvas->drawing, batch, sources))
        return problem_set(problem, PROBLEM_INTERNAL, NULL,
                           "the batch at frame %lld does not follow its plan",
                           (long long)batch->frames.first);

    int index = (engine->oldest + engine->unfinished) % ENGINE_DEPTH;
    struct slot *slot = &engine->slots[index];
    struct pass *pass = &slot->pass;
    *pass = make_pass(canvas, batch);
    if (!prepare_layers(&slot->preparation, &canvas->stack, sources, engine->on.info.threads, pass))
        return problem_no_memory(problem);
    if (!engine->on.backend->begin(engine->on.device, index, pass, problem))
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
    if (!engine->on.backend->finish(engine->on.device, index, &slot->pass, packets, problem))
        return false;
    result->frame_count = slot->pass.shown;
    result->seconds = slot->seconds + omp_get_wtime() - began;
    return true;
}
