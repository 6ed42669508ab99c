/* Takes the body of an answer from the loop into an upload. Loop thread only. */
#ifndef DAEMON_REMOTE_SINK_H
#define DAEMON_REMOTE_SINK_H

#include "daemon/input/upload.h"

struct sink;

struct sink_listener {
    void (*on_room)(void *context); /* it may no longer be full */
    /* At most once. Gets either the whole upload, which it takes over, or a problem. */
    void (*on_done)(void *context, struct upload *upload, const struct problem *problem);
};

/* Takes over the upload, even when memory has run out and it returns NULL. */
struct sink *sink_open(uv_loop_t *loop, struct upload *upload, const struct sink_listener *listener,
                       void *context);

/* Memory stays bounded as long as nothing is added while this holds. */
bool sink_is_full(const struct sink *sink);
bool sink_add(struct sink *sink, const char *bytes, size_t size, struct problem *problem);

/* Leads to on_done, perhaps before it returns. */
void sink_end(struct sink *sink);

/* Exactly once, in a listener too. None is called afterwards. Takes NULL too. */
void sink_close(struct sink *sink);

#endif
