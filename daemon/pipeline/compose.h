/* Makes a request's composition on the thread pool, holds it against the limit on work, and has its
 * artwork drawn. It is for requests of which composition_is_needed() is true, and takes the place
 * of settings_check_audio() for them. Loop thread only. */
#ifndef DAEMON_PIPELINE_COMPOSE_H
#define DAEMON_PIPELINE_COMPOSE_H

#include "daemon/artwork/artwork.h"

struct compose_request {
    struct settings settings;
    struct inventory inventory;        /* after composition_assign_files(), and with its sources */
    struct artwork_request artwork;    /* except for its composition */
    const struct composition *earlier; /* borrowed, for artwork_reuse(); or NULL */
};

struct compose_call;

/* Gets either the composition, of which it takes over one reference, or a problem. `warnings` is
 * never NULL, and like the problem lasts only for the call. */
typedef void compose_callback(void *context, struct composition *composition,
                              const struct warnings *warnings, const struct problem *problem);

/* Calls on_done exactly once, and never before it has returned; or returns NULL, if memory has run
 * out. It borrows the uploads until then. */
struct compose_call *compose_start(struct resources *resources,
                                   const struct compose_request *request, compose_callback *on_done,
                                   void *context);

/* Before on_done, which still follows: soon, with a problem, and not from within this call. */
void compose_cancel(struct compose_call *call);

#endif
