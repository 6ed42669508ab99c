/* A scope as H.264 in MPEG-TS, from one ffmpeg child for all who watch. It keeps what it has sent
 * since the last key frame but one, so a late viewer starts at once. Loop thread only. */
#ifndef DAEMON_LIVE_WATCH_BROADCAST_H
#define DAEMON_LIVE_WATCH_BROADCAST_H

#include "daemon/live/scopes.h"

/* Whole packets of the transport stream. */
struct ts_block {
    int holders;
    int64_t number;
    TAILQ_ENTRY(ts_block) link;
    size_t size;
    uint8_t bytes[];
};

/* Lets `*holder` go, unless it is NULL, and sets it to NULL. */
void ts_block_release(struct ts_block **holder);

struct broadcast;

/* Starts the scope's broadcast unless it runs. The caller subscribes to the scope for its news, and
 * leaves the broadcast first. */
struct broadcast *broadcast_join(struct scope *scope, struct problem *problem);
void broadcast_leave(struct broadcast *broadcast);

/* Before the scope's subscribers are told any news. */
void broadcast_advance(struct broadcast *broadcast);

/* The block `number`, for the caller to release; or if that has gone, the one with which the latest
 * key frame begins. NULL if there is none yet. */
struct ts_block *broadcast_take(const struct broadcast *broadcast, int64_t number);

/* STREAM_OPEN while more blocks may come. `problem` gets the cause of a failure. */
enum stream_state broadcast_state(const struct broadcast *broadcast, struct problem *problem);

#endif
