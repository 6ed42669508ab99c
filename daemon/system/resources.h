/* What all work shares. main.c sets it up, and it outlives the loop. Loop thread only, except where
 * a member says otherwise. */
#ifndef DAEMON_SYSTEM_RESOURCES_H
#define DAEMON_SYSTEM_RESOURCES_H

#include "daemon/system/ledger.h"
#include "daemon/system/signer.h"
#include "daemon/system/stage_time.h"
#include "daemon/system/state.h"
#include "daemon/system/tenants.h"
#include "proto/base/limits.h"

#include <sys/queue.h>

/* Of the requests that the daemon itself has made. */
struct transfer_counts {
    int64_t done, failed, retried;
    int64_t received, sent; /* bytes of files */
};

struct resources {
    uv_loop_t *loop;
    struct limits limits; /* constant once the server runs, so any thread may read them */
    struct state state;
    struct tenants tenants;
    struct ffmpeg *ffmpeg;
    struct queue *queue;
    struct farm *farm;                   /* NULL without --farm */
    struct signer signer;                /* constant once the store is open */
    const struct url_list *allowed_urls; /* constant */
    struct multi *multi;                 /* NULL until the first transfer */
    struct transfer_counts transfers;
    int leaving;                 /* jobs and uploads whose files are about to go */
    uint64_t clearings;          /* how often files have gone */
    LIST_HEAD(, upload) uploads; /* those that may have to give way to a job */
    LIST_HEAD(, artwork_call) artwork_calls;
    struct stage_time checking; /* of requests, before they are drawn */
    struct ledger ledger;       /* any thread */
};

#endif
