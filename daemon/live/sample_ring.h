/* A scope's most recent samples, decoded as they arrive, in a ring. */
#ifndef DAEMON_LIVE_SAMPLE_RING_H
#define DAEMON_LIVE_SAMPLE_RING_H

#include "proto/audio/audio.h"
#include "proto/drawing/timing.h"

/* All zero except `pcm`, it is empty and has no room. */
struct sample_ring {
    struct pcm_format pcm;
    float *values;
    int64_t capacity;   /* in samples */
    int64_t first, end; /* of the samples that it holds */
    int64_t not_finite; /* values that were made 0 */

    char part[CHANNELS_MAX * sizeof(double)]; /* of the sample that comes next */
    size_t part_size;
};

/* Keeps what it holds, and never shrinks. A failure alters nothing. */
bool sample_ring_reserve(struct sample_ring *ring, int64_t capacity);

/* Takes bytes as long as the samples from `kept` on stay in the ring, and returns how many. */
size_t sample_ring_add(struct sample_ring *ring, const char *bytes, size_t size, int64_t kept);

/* Moves the samples from the span's first on back behind it. Fails, and alters nothing, unless the
 * samples from `kept` on would stay in the ring. */
bool sample_ring_insert_silence(struct sample_ring *ring, struct span span, int64_t kept);

/* Those that follow the span move up into its place. */
void sample_ring_cut(struct sample_ring *ring, struct span span);

/* Silence stands in for samples that are gone. */
void sample_ring_read(const struct sample_ring *ring, struct span span, float *values);

/* Leaves the counts as they are. */
void sample_ring_free(struct sample_ring *ring);

/* The bytes of one sample as the client sends it. */
size_t sample_ring_sample_size(const struct sample_ring *ring);

#endif
