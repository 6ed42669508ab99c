/* A scope's most recent frames. They are copied out of the worker's buffers, so that no reader can
 * hold those up. Loop thread only. */
#ifndef DAEMON_LIVE_FRAME_RING_H
#define DAEMON_LIVE_FRAME_RING_H

#include "daemon/output/stream.h"
#include "daemon/queue/queue.h"

enum {
    FRAME_RING_FRAMES = 2 * BATCH_MAX_FRAMES,
    FRAME_RING_BYTES = 8 << 20, /* which one batch may pass */

    /* Frames come in bursts, all of which a quick viewer should get. A slow one lags this much. */
    FRAME_FRESH_MS = 200,
};

/* One PNG. It lasts as long as the frame ring or a reader holds it. */
struct kept_frame {
    int holders;
    int64_t number;
    uint64_t drawn_ms;
    size_t size;
    uint8_t png[];
};

/* All zero, it is empty. */
struct frame_ring {
    struct kept_frame *frames[FRAME_RING_FRAMES];
    int64_t first, end; /* the numbers that it holds; the latest always stays */
    size_t bytes;
    bool pinned; /* no frame from `pin` on is dropped */
    int64_t pin;
};

/* Drops frames that are stale or in the way, and returns whether one more batch fits. Only a pin
 * can keep it from that. */
bool frame_ring_make_room(struct frame_ring *ring, uint64_t now_ms);

/* The frames follow on from the latest. If memory runs out, only some are added. */
bool frame_ring_add(struct frame_ring *ring, const struct frames *frames, uint64_t now_ms);

/* NULL if it does not hold that frame. */
struct kept_frame *frame_ring_at(const struct frame_ring *ring, int64_t number);

/* The first frame that it holds from `number` on, or NULL. */
struct kept_frame *frame_ring_next(const struct frame_ring *ring, int64_t number);

void frame_ring_clear(struct frame_ring *ring);

struct kept_frame *kept_frame_hold(struct kept_frame *kept);

/* Lets `*holder` go, unless it is NULL, and sets it to NULL. */
void kept_frame_release(struct kept_frame **holder);

/* One frame as a stream's chunk. */
struct frame_chunk {
    struct kept_frame *kept;
    struct chunk chunk;
    struct iovec part;
};

/* Holds `kept` in place of the last frame. NULL stands for a frame of no bytes. */
struct chunk *frame_chunk_hold(struct frame_chunk *holder, struct kept_frame *kept);

#endif
