/* A scope's most recent samples, decoded as they arrive, in a ring. */
#ifndef DAEMON_LIVE_SAMPLE_RING_H
#define DAEMON_LIVE_SAMPLE_RING_H

#include "proto/audio/audio.h"
#include "proto/drawing/timing.h"

/* All zero bar `pcm`, it is empty and has no room. */
struct history {
    struct pcm_format pcm;
    float *values;
    int64_t capacity;   /* in samples */
    int64_t first, end; /* of the samples that it holds */
    int64_t not_finite; /* values that were made 0 */

    char part[CHANNELS_MAX * sizeof(double)]; /* of the sample that comes next */
    size_t part_size;
};

/* Keeps what it holds, and never shrinks. A failure alters nothing. */
bool history_reserve(struct history *history, int64_t capacity);

/* Takes bytes as long as the samples from `kept` on stay in the ring, and returns how many. */
size_t history_add(struct history *history, const char *bytes, size_t size, int64_t kept);

/* Silence stands in for samples that are gone. */
void history_read(const struct history *history, struct span span, float *values);

/* Leaves the counts as they are. */
void history_free(struct history *history);

/* The bytes of one sample as the client sends it. */
size_t history_sample_size(const struct history *history);

#endif
