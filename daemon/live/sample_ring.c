#include "daemon/live/sample_ring.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

size_t sample_ring_sample_size(const struct sample_ring *ring)
{
    return pcm_value_size(ring->pcm.encoding) * ring->pcm.audio.channels;
}

static float *place_of(const struct sample_ring *ring, int64_t sample)
{
    return ring->values + sample % ring->capacity * ring->pcm.audio.channels;
}

/* How many of the samples from `first` to `end` lie in a row before the ring turns round. */
static int64_t run_length(const struct sample_ring *ring, int64_t first, int64_t end)
{
    return MIN(end - first, ring->capacity - first % ring->capacity);
}

void sample_ring_read(const struct sample_ring *ring, struct span span, float *values)
{
    size_t channels = ring->pcm.audio.channels;
    int64_t end = span.first + span.count, at = MIN(MAX(span.first, ring->first), end);
    memset(values, 0, (at - span.first) * channels * sizeof *values);
    for (int64_t count; at < end; at += count) {
        count = run_length(ring, at, end);
        memcpy(values + (at - span.first) * channels, place_of(ring, at),
               count * channels * sizeof *values);
    }
}

bool sample_ring_reserve(struct sample_ring *ring, int64_t capacity)
{
    if (capacity <= ring->capacity)
        return true;
    struct sample_ring grown = *ring;
    grown.capacity = capacity;
    grown.values = reallocarray(NULL, capacity, ring->pcm.audio.channels * sizeof(float));
    if (!grown.values)
        return false;
    for (int64_t at = ring->first, count; at < ring->end; at += count) {
        count = run_length(&grown, at, ring->end);
        sample_ring_read(ring, (struct span){at, count}, place_of(&grown, at));
    }
    free(ring->values);
    *ring = grown;
    return true;
}

static void append(struct sample_ring *ring, const char *bytes, int64_t count)
{
    ring->not_finite += (int64_t)pcm_decode(
        ring->pcm.encoding, bytes, count * ring->pcm.audio.channels, place_of(ring, ring->end));
    ring->end += count;
    ring->first = MAX(ring->first, ring->end - ring->capacity);
}

/* Takes bytes of a sample that is cut in two, and returns how many. */
static size_t add_part(struct sample_ring *ring, const char *bytes, size_t size)
{
    size_t sample_size = sample_ring_sample_size(ring);
    size = MIN(size, sample_size - ring->part_size);
    memcpy(ring->part + ring->part_size, bytes, size);
    ring->part_size += size;
    if (ring->part_size == sample_size) {
        ring->part_size = 0;
        append(ring, ring->part, 1);
    }
    return size;
}

size_t sample_ring_add(struct sample_ring *ring, const char *bytes, size_t size, int64_t kept)
{
    size_t sample_size = sample_ring_sample_size(ring), taken = 0;
    int64_t limit = kept + ring->capacity;
    while (taken < size && ring->end < limit) {
        int64_t whole = ring->part_size ? 0 : (int64_t)((size - taken) / sample_size);
        int64_t count = run_length(ring, ring->end, MIN(ring->end + whole, limit));
        append(ring, bytes + taken, count);
        taken += count ? count * sample_size : add_part(ring, bytes + taken, size - taken);
    }
    return taken;
}

static size_t decoded_size(const struct sample_ring *ring)
{
    return ring->pcm.audio.channels * sizeof *ring->values;
}

bool sample_ring_insert_silence(struct sample_ring *ring, struct span span, int64_t kept)
{
    if (ring->end + span.count > kept + ring->capacity)
        return false;
    for (int64_t at = ring->end - 1; span.count > 0 && at >= span.first; at--)
        memcpy(place_of(ring, at + span.count), place_of(ring, at), decoded_size(ring));
    for (int64_t at = span.first; at < span_end(span); at++)
        memset(place_of(ring, at), 0, decoded_size(ring));
    ring->end += span.count;
    ring->first = MAX(ring->first, ring->end - ring->capacity);
    return true;
}

void sample_ring_cut(struct sample_ring *ring, struct span span)
{
    for (int64_t at = span_end(span); span.count > 0 && at < ring->end; at++)
        memcpy(place_of(ring, at - span.count), place_of(ring, at), decoded_size(ring));
    ring->end -= span.count;
}

void sample_ring_free(struct sample_ring *ring)
{
    free(ring->values);
    ring->values = NULL;
}
