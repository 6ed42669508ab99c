#include "daemon/live/sample_ring.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

size_t history_sample_size(const struct history *history)
{
    return pcm_value_size(history->pcm.encoding) * history->pcm.audio.channels;
}

static float *place_of(const struct history *history, int64_t sample)
{
    return history->values + sample % history->capacity * history->pcm.audio.channels;
}

/* How many of the samples from `first` to `end` lie in a row before the ring turns round. */
static int64_t run_length(const struct history *history, int64_t first, int64_t end)
{
    return MIN(end - first, history->capacity - first % history->capacity);
}

void history_read(const struct history *history, struct span span, float *values)
{
    size_t channels = history->pcm.audio.channels;
    int64_t end = span.first + span.count, at = MIN(MAX(span.first, history->first), end);
    memset(values, 0, (at - span.first) * channels * sizeof *values);
    for (int64_t count; at < end; at += count) {
        count = run_length(history, at, end);
        memcpy(values + (at - span.first) * channels, place_of(history, at),
               count * channels * sizeof *values);
    }
}

bool history_reserve(struct history *history, int64_t capacity)
{
    if (capacity <= history->capacity)
        return true;
    struct history grown = *history;
    grown.capacity = capacity;
    grown.values = reallocarray(NULL, capacity, history->pcm.audio.channels * sizeof(float));
    if (!grown.values)
        return false;
    for (int64_t at = history->first, count; at < history->end; at += count) {
        count = run_length(&grown, at, history->end);
        history_read(history, (struct span){at, count}, place_of(&grown, at));
    }
    free(history->values);
    *history = grown;
    return true;
}

static void append(struct history *history, const char *bytes, int64_t count)
{
    history->not_finite +=
        (int64_t)pcm_decode(history->pcm.encoding, bytes, count * history->pcm.audio.channels,
                            place_of(history, history->end));
    history->end += count;
    history->first = MAX(history->first, history->end - history->capacity);
}

/* Takes bytes of a sample that is cut in two, and returns how many. */
static size_t add_part(struct history *history, const char *bytes, size_t size)
{
    size_t sample_size = history_sample_size(history);
    size = MIN(size, sample_size - history->part_size);
    memcpy(history->part + history->part_size, bytes, size);
    history->part_size += size;
    if (history->part_size == sample_size) {
        history->part_size = 0;
        append(history, history->part, 1);
    }
    return size;
}

size_t history_add(struct history *history, const char *bytes, size_t size, int64_t kept)
{
    size_t sample_size = history_sample_size(history), taken = 0;
    int64_t limit = kept + history->capacity;
    while (taken < size && history->end < limit) {
        int64_t whole = history->part_size ? 0 : (int64_t)((size - taken) / sample_size);
        int64_t count = run_length(history, history->end, MIN(history->end + whole, limit));
        append(history, bytes + taken, count);
        taken += count ? count * sample_size : add_part(history, bytes + taken, size - taken);
    }
    return taken;
}

void history_free(struct history *history)
{
    free(history->values);
    history->values = NULL;
}
