/* The files of a composition. Each is written on first use. */
#ifndef TESTS_BENCH_MATERIAL_H
#define TESTS_BENCH_MATERIAL_H

#include "tests/bench/bench.h"

enum {
    VOICES = 8
};

/* One voice of a chiptune, as a mono WAV file of the bench's length; VOICES gives their mix. */
struct path material_voice(const struct bench *bench, int voice);

/* A PNG of 1920 x 1080 that is as hard to compress as a photograph: hills, clouds and grain. */
struct path material_photo(const struct bench *bench);

#endif
