/* A result that is streamed to a client as it is made. Loop thread only. */
#ifndef DAEMON_PIPELINE_RENDER_H
#define DAEMON_PIPELINE_RENDER_H

#include "daemon/output/formats.h"
#include "daemon/pipeline/check.h"

struct render;

struct render_head {
    int64_t frames;
    const struct warnings *warnings;
};

/* Exactly one of on_refused and on_ready is called, unless the render is closed first. on_ready
 * waits for the first frame, so that all that can fail early does so before the answer begins. */
struct render_listener {
    void (*on_refused)(void *context, const struct problem *problem);
    void (*on_ready)(void *context, const struct render_head *head);
    void (*on_readable)(void *context); /* once after each RENDER_WAIT */
};

/* NULL only if memory has run out. */
struct render *render_start(struct resources *resources, const struct work_request *request,
                            const struct render_listener *listener, void *context);

/* After on_ready: copies up to `size` bytes, and returns their number or one of the above. */
ssize_t render_read(struct render *render, uint8_t *buffer, size_t size);

/* Exactly once for each render, at any time, in a listener too. Stops the work. */
void render_close(struct render *render);

#endif
