/* Carries a body from the loop to the thread pool, in order: one block fills while the one before
 * it is dealt with. Loop thread only, except for `consume`. */
#ifndef DAEMON_SYSTEM_RELAY_H
#define DAEMON_SYSTEM_RELAY_H

#include "proto/base/problem.h"

#include <uv.h>

struct relay;

struct relay_listener {
    /* On the thread pool, one call at a time and never with no bytes. It may change them. */
    bool (*consume)(void *context, char *bytes, size_t size, struct problem *problem);
    void (*on_room)(void *context); /* the relay may no longer be full */
    /* At most once: all is consumed and `problem` is NULL, or `consume` has failed. */
    void (*on_done)(void *context, const struct problem *problem);
    void (*on_closed)(void *context); /* `consume` is not running and never will */
};

/* NULL if memory has run out. */
struct relay *relay_open(uv_loop_t *loop, size_t block_size, const struct relay_listener *listener,
                         void *context);

/* Memory stays bounded as long as nothing is added while this holds. */
bool relay_is_full(const struct relay *relay);

bool relay_add(struct relay *relay, const char *bytes, size_t size, struct problem *problem);

/* Nothing more will be added. Leads to on_done, perhaps before it returns. */
void relay_end(struct relay *relay);

/* Exactly once, in a listener too. Only on_closed follows, perhaps before this returns. */
void relay_close(struct relay *relay);

#endif
