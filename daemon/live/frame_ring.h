/* A scope's most recent frames. They are copied out of the worker's buffers, so that no reader can
 * hold those up. Loop thread only. */
#ifndef DAEMON_LIVE_FRAME_RING_H
#define DAEMON_LIVE_FRAME_RING_H

#include "daemon/queue/queue.h"

enum {
    REEL_FRAMES = 2 * BATCH_MAX_FRAMES,
    REEL_BYTES = 8 << 20, /* which one batch may pass */
};

/* One PNG. It lasts as long as the reel or a reader holds it. */
struct shot {
    int holders;
    int64_t number;
    uint64_t drawn_ms;
    size_t size;
    uint8_t png[];
};

/* All zero, it is empty. */
struct reel {
    struct shot *shots[REEL_FRAMES];
    int64_t first, end; /* the numbers that it holds; the latest always stays */
    size_t bytes;
    bool pinned; /* no frame from `pin` on is dropped */
    int64_t pin;
};

/* Drops frames that are stale or in the way, and returns whether one more batch fits. Only a pin
 * can keep it from that. */
bool reel_make_room(struct reel *reel, uint64_t now_ms);

/* The frames follow on from the latest. If memory runs out, only some are added. */
bool reel_add(struct reel *reel, const struct frames *frames, uint64_t now_ms);

/* NULL if it does not hold that frame. */
struct shot *reel_at(const struct reel *reel, int64_t number);

/* The first frame that it holds from `number` on, or NULL. */
struct shot *reel_next(const struct reel *reel, int64_t number);

void reel_clear(struct reel *reel);

struct shot *shot_hold(struct shot *shot);

/* Lets `*holder` go, unless it is NULL, and sets it to NULL. */
void shot_release(struct shot **holder);

#endif
