#include "daemon/live/frame_ring.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct kept_frame *kept_frame_hold(struct kept_frame *kept)
{
    kept->holders++;
    return kept;
}

void kept_frame_release(struct kept_frame **holder)
{
    if (*holder && --(*holder)->holders == 0)
        free(*holder);
    *holder = NULL;
}

struct kept_frame *frame_ring_at(const struct frame_ring *ring, int64_t number)
{
    return number >= ring->first && number < ring->end ? ring->frames[number % FRAME_RING_FRAMES]
                                                       : NULL;
}

static bool is_fresh(const struct frame_ring *ring, int64_t number, uint64_t now_ms)
{
    return now_ms - ring->frames[number % FRAME_RING_FRAMES]->drawn_ms < FRAME_FRESH_MS;
}

struct kept_frame *frame_ring_next(const struct frame_ring *ring, int64_t number)
{
    return frame_ring_at(ring, MAX(number, ring->first));
}

static void drop_oldest(struct frame_ring *ring)
{
    struct kept_frame **slot = &ring->frames[ring->first++ % FRAME_RING_FRAMES];
    ring->bytes -= (*slot)->size;
    kept_frame_release(slot);
}

static bool is_full(const struct frame_ring *ring)
{
    int64_t count = ring->end - ring->first;
    return count > FRAME_RING_FRAMES - BATCH_MAX_FRAMES ||
           (count > 1 && ring->bytes > FRAME_RING_BYTES);
}

bool frame_ring_make_room(struct frame_ring *ring, uint64_t now_ms)
{
    int64_t kept = ring->pinned ? MIN(ring->pin, ring->end - 1) : ring->end - 1;
    while (ring->first < kept && (is_full(ring) || !is_fresh(ring, ring->first, now_ms)))
        drop_oldest(ring);
    return !is_full(ring);
}

bool frame_ring_add(struct frame_ring *ring, const struct frames *frames, uint64_t now_ms)
{
    const uint8_t *png = frames->bytes;
    for (int i = 0; i < frames->count; png += frames->sizes[i++]) {
        struct kept_frame *kept = malloc(sizeof *kept + frames->sizes[i]);
        if (!kept)
            return false;
        *kept = (struct kept_frame){1, ring->end, now_ms, frames->sizes[i]};
        memcpy(kept->png, png, kept->size);
        ring->frames[ring->end++ % FRAME_RING_FRAMES] = kept;
        ring->bytes += kept->size;
    }
    return true;
}

void frame_ring_clear(struct frame_ring *ring)
{
    while (ring->first < ring->end)
        drop_oldest(ring);
}

struct chunk *frame_chunk_hold(struct frame_chunk *holder, struct kept_frame *kept)
{
    struct kept_frame *last = holder->kept;
    *holder = (struct frame_chunk){.kept = kept ? kept_frame_hold(kept) : NULL, .chunk.frames = 1};
    chunk_add(&holder->chunk, &holder->part, kept ? kept->png : NULL, kept ? kept->size : 0);
    kept_frame_release(&last);
    return &holder->chunk;
}
