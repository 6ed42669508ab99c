/* The engine alone: samples in memory in, finished PNGs in host memory out. */
#include "gpu/engine.h"
#include "gpu/plan.h"
#include "proto/settings/parse.h"
#include "tests/bench/bench.h"

#include <err.h>
#include <omp.h>
#include <sndfile.h>
#include <stdlib.h>

struct run {
    struct engine *engine;
    struct drawing drawing;
    struct batch batch; /* with the whole audio as its window */
    int64_t frames, batch_frames;
    uint8_t *outputs[ENGINE_DEPTH];
};

static float *read_samples(const char *path, struct run *run)
{
    SF_INFO info = {0};
    SNDFILE *file = sf_open(path, SFM_READ, &info);
    float *samples = file ? malloc(info.frames * info.channels * sizeof *samples) : NULL;
    if (!samples)
        errx(1, "cannot read %s", path);
    run->batch.window.count = sf_readf_float(file, samples, info.frames);
    run->drawing.audio = (struct audio_format){info.samplerate, info.channels};
    sf_close(file);
    return samples;
}

static double frames_a_second(struct run *run)
{
    double began = omp_get_wtime();
    struct problem problem;
    struct batch_result result;
    struct canvas *canvas = canvas_open(run->engine, &run->drawing, &problem);
    int64_t batches = (run->frames + run->batch_frames - 1) / run->batch_frames;
    bool drawn = canvas != NULL;
    for (int64_t i = 0; drawn && i < batches + ENGINE_DEPTH; i++) {
        if (i >= ENGINE_DEPTH)
            drawn = engine_finish(run->engine, &result, &problem);
        int64_t first = i * run->batch_frames;
        run->batch.frames = span_between(first, earlier(first + run->batch_frames, run->frames));
        run->batch.output = run->outputs[i % ENGINE_DEPTH];
        if (drawn && i < batches)
            drawn = engine_begin(run->engine, canvas, &run->batch, &problem);
    }
    if (!drawn)
        errx(1, "%s", problem.detail);
    canvas_close(canvas);
    return (double)run->frames / (omp_get_wtime() - began);
}

static void measure(const struct bench *bench, struct engine *engine,
                    const struct engine_info *info, const struct signal *signal)
{
    struct run run = {.engine = engine};
    struct problem problem;
    settings_resolve(&(struct settings_draft){0}, &run.drawing.settings, &problem);
    float *samples = read_samples(bench_signal(bench, signal, bench->seconds, 1).text, &run);
    run.batch.samples = samples;
    run.frames = timing_frame_count(run.batch.window.count, signal->rate, run.drawing.settings.fps);
    run.batch_frames = plan_max_batch(&run.drawing, info);
    for (int i = 0; i < ENGINE_DEPTH; i++)
        if (!(run.outputs[i] = malloc(run.batch_frames * plan_frame_bytes(&run.drawing))))
            err(1, "no room for frames");

    struct trials rates = {0};
    while (rates.count < bench->repeats)
        trials_add(&rates, frames_a_second(&run));
    bool has_target = bench->on_gpu && signal == &SIGNAL_FIGURE;
    report_trials(&rates, "fps", has_target ? (struct target){AT_LEAST, 12000} : UNTARGETED,
                  "%s, the engine alone", signal->name);
    for (int i = 0; i < ENGINE_DEPTH; i++)
        free(run.outputs[i]);
    free(samples);
}

void bench_engine(struct bench *bench)
{
    struct engine_options options = {bench->on_gpu ? BACKEND_CUDA : BACKEND_CPU, 0,
                                     omp_get_num_procs()};
    struct engine_info info;
    struct problem problem;
    struct engine *engine = engine_open(&options, &info, &problem);
    if (!engine)
        errx(1, "%s", problem.detail);
    measure(bench, engine, &info, &SIGNAL_FIGURE);
    measure(bench, engine, &info, &SIGNAL_MUSIC);
    measure(bench, engine, &info, &SIGNAL_NOISE);
    engine_close(engine);
}
