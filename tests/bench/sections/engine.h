/* Drives an engine directly, without a daemon. */
#ifndef TESTS_BENCH_ENGINE_H
#define TESTS_BENCH_ENGINE_H

#include "gpu/engine.h"
#include "tests/bench/bench.h"

/* An engine, and the drawing and audio that it is to run. */
struct engine_run {
    struct engine *engine;
    struct engine_info info;
    struct drawing drawing;
    struct span window; /* the whole audio */
    float *samples;
    int64_t frames;
};

struct engine_run engine_run_open(const struct bench *bench);
void engine_run_close(struct engine_run *run);

/* Reads a file that libsndfile knows, to be drawn with a preset. */
void engine_run_load(struct engine_run *run, const char *path, const char *preset);

typedef void packet_taker(const uint8_t *packet, size_t size, void *context);

/* Draws `frames` on a new canvas, in the largest batches. `take` may be NULL. */
void engine_run_draw(const struct engine_run *run, struct span frames, packet_taker *take,
                     void *context);

/* Frames a second over the whole audio. */
struct trials engine_run_rates(const struct engine_run *run, int repeats);

#endif
