/* The engine alone: samples in memory in, finished packets in host memory out. */
#include "tests/bench/sections/engine.h"

#include "gpu/plan.h"
#include "proto/settings/parse.h"

#include <err.h>
#include <omp.h>
#include <sndfile.h>
#include <stdlib.h>

struct engine_run engine_run_open(const struct bench *bench)
{
    struct engine_options options = {bench->on_gpu ? BACKEND_CUDA : BACKEND_CPU, 0,
                                     omp_get_num_procs()};
    struct engine_run run = {0};
    struct problem problem;
    if (!(run.engine = engine_open(&options, &run.info, &problem)))
        errx(1, "%s", problem.detail);
    return run;
}

void engine_run_close(struct engine_run *run)
{
    engine_close(run->engine);
    free(run->samples);
}

void engine_run_load(struct engine_run *run, const char *path, const char *preset)
{
    struct settings_draft draft = {0};
    struct problem problem;
    if (!settings_draft_set(&draft, "preset", preset, &problem) ||
        !settings_resolve(&draft, &run->drawing.settings, &problem))
        errx(1, "%s", problem.detail);

    SF_INFO info = {0};
    SNDFILE *file = sf_open(path, SFM_READ, &info);
    free(run->samples);
    run->samples = file ? malloc(info.frames * info.channels * sizeof *run->samples) : NULL;
    if (!run->samples)
        errx(1, "cannot read %s", path);
    run->window.count = sf_readf_float(file, run->samples, info.frames);
    run->drawing.audio = (struct audio_format){info.samplerate, info.channels};
    run->frames = timing_frame_count(run->window.count, info.samplerate, run->drawing.settings.fps);
    sf_close(file);
}

static void finish(const struct engine_run *run, const uint8_t *packet, packet_taker *take,
                   void *context)
{
    struct problem problem;
    struct batch_result result;
    if (!engine_finish(run->engine, &result, &problem))
        errx(1, "%s", problem.detail);
    for (int i = 0; take && i < result.frame_count; packet += result.frame_size[i++])
        take(packet, result.frame_size[i], context);
}

/* `outputs` has room for ENGINE_DEPTH of the largest batches. */
static void draw(const struct engine_run *run, struct span frames, uint8_t *outputs,
                 packet_taker *take, void *context)
{
    int most = plan_max_batch(&run->drawing, &run->info);
    size_t room = most * plan_frame_bytes(&run->drawing);
    struct problem problem;
    struct canvas *canvas = canvas_open(run->engine, &run->drawing, &problem);
    if (!canvas)
        errx(1, "%s", problem.detail);

    int64_t next = plan_preroll(&run->drawing, frames.first).first, begun = 0;
    for (int64_t finished = 0; finished < begun || next < span_end(frames);) {
        if (begun - finished == ENGINE_DEPTH || next == span_end(frames)) {
            finish(run, outputs + finished++ % ENGINE_DEPTH * room, take, context);
            continue;
        }
        bool shows = next >= frames.first;
        struct batch batch = {
            .action = shows ? BATCH_SHOW : BATCH_PREROLL,
            .frames =
                span_between(next, earlier(next + most, shows ? span_end(frames) : frames.first)),
            .window = run->window,
            .samples = run->samples,
            .output = outputs + begun++ % ENGINE_DEPTH * room,
        };
        if (!engine_begin(run->engine, canvas, &batch, &problem))
            errx(1, "%s", problem.detail);
        next = span_end(batch.frames);
    }
    canvas_close(canvas);
}

static uint8_t *allocate_outputs(const struct engine_run *run)
{
    uint8_t *outputs = malloc(plan_frame_bytes(&run->drawing) * ENGINE_DEPTH *
                              plan_max_batch(&run->drawing, &run->info));
    if (!outputs)
        err(1, "no room for frames");
    return outputs;
}

void engine_run_draw(const struct engine_run *run, struct span frames, packet_taker *take,
                     void *context)
{
    uint8_t *outputs = allocate_outputs(run);
    draw(run, frames, outputs, take, context);
    free(outputs);
}

struct trials engine_run_rates(const struct engine_run *run, int repeats)
{
    uint8_t *outputs = allocate_outputs(run);
    struct trials rates = {0};
    while (rates.count < repeats) {
        double began = omp_get_wtime();
        draw(run, (struct span){0, run->frames}, outputs, NULL, NULL);
        trials_add(&rates, (double)run->frames / (omp_get_wtime() - began));
    }
    free(outputs);
    return rates;
}

static void measure(const struct bench *bench, struct engine_run *run, const struct signal *signal,
                    const char *preset)
{
    engine_run_load(run, bench_signal(bench, signal, bench->seconds, 1).text, preset);
    struct trials rates = engine_run_rates(run, bench->repeats);
    bool has_target = bench->on_gpu && signal == &SIGNAL_FIGURE;
    report_trials(&rates, "fps", has_target ? (struct target){AT_LEAST, 12000} : UNTARGETED,
                  "%s, the engine alone, preset=%s", signal->name, preset);
}

void bench_engine(struct bench *bench)
{
    struct engine_run run = engine_run_open(bench);
    measure(bench, &run, &SIGNAL_FIGURE, "none");
    measure(bench, &run, &SIGNAL_MUSIC, "none");
    measure(bench, &run, &SIGNAL_MUSIC, "music");
    measure(bench, &run, &SIGNAL_NOISE, "none");
    engine_run_close(&run);
}
