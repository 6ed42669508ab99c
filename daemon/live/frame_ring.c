#include "daemon/live/frame_ring.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    /* Frames come in bursts, all of which a quick viewer should get. A slow one lags this much. */
    FRESH_MS = 200
};

struct shot *shot_hold(struct shot *shot)
{
    shot->holders++;
    return shot;
}

void shot_release(struct shot **holder)
{
    if (*holder && --(*holder)->holders == 0)
        free(*holder);
    *holder = NULL;
}

struct shot *reel_at(const struct reel *reel, int64_t number)
{
    return number >= reel->first && number < reel->end ? reel->shots[number % REEL_FRAMES] : NULL;
}

static bool is_fresh(const struct reel *reel, int64_t number, uint64_t now_ms)
{
    return now_ms - reel->shots[number % REEL_FRAMES]->drawn_ms < FRESH_MS;
}

struct shot *reel_next(const struct reel *reel, int64_t number)
{
    return reel_at(reel, MAX(number, reel->first));
}

static void drop_oldest(struct reel *reel)
{
    struct shot **slot = &reel->shots[reel->first++ % REEL_FRAMES];
    reel->bytes -= (*slot)->size;
    shot_release(slot);
}

static bool is_full(const struct reel *reel)
{
    int64_t count = reel->end - reel->first;
    return count > REEL_FRAMES - BATCH_MAX_FRAMES || (count > 1 && reel->bytes > REEL_BYTES);
}

bool reel_make_room(struct reel *reel, uint64_t now_ms)
{
    int64_t kept = reel->pinned ? MIN(reel->pin, reel->end - 1) : reel->end - 1;
    while (reel->first < kept && (is_full(reel) || !is_fresh(reel, reel->first, now_ms)))
        drop_oldest(reel);
    return !is_full(reel);
}

bool reel_add(struct reel *reel, const struct frames *frames, uint64_t now_ms)
{
    const uint8_t *png = frames->bytes;
    for (int i = 0; i < frames->count; png += frames->sizes[i++]) {
        struct shot *shot = malloc(sizeof *shot + frames->sizes[i]);
        if (!shot)
            return false;
        *shot = (struct shot){1, reel->end, now_ms, frames->sizes[i]};
        memcpy(shot->png, png, shot->size);
        reel->shots[reel->end++ % REEL_FRAMES] = shot;
        reel->bytes += shot->size;
    }
    return true;
}

void reel_clear(struct reel *reel)
{
    while (reel->first < reel->end)
        drop_oldest(reel);
}
