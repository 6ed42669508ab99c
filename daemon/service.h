/* The parts of a running daemon, behind api/service.h. main.c sets them up. */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H

#include "api/service.h"
#include "daemon/ffmpeg/ffmpeg.h"
#include "daemon/live/scopes.h"
#include "daemon/queue/queue.h"
#include "daemon/system/state.h"

struct service {
    uv_loop_t *loop;
    struct limits limits; /* constant once the server runs, so any thread may read them */
    struct state state;
    struct ffmpeg ffmpeg;
    struct queue *queue;
    struct jobs *jobs;
    struct scopes scopes;
    struct stage_time checking;         /* by the preflight */
    atomic_int_least64_t upload_memory; /* bytes that all uploads together hold in memory */
};

#endif
