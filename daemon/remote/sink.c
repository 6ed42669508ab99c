#include "daemon/remote/sink.h"

#include "daemon/system/relay.h"

#include <stdlib.h>

enum {
    BLOCK_SIZE = 512 << 10
};

struct sink {
    struct relay *relay;
    struct upload *upload; /* until it is handed on */
    const struct sink_listener *listener;
    void *context;
};

/* Thread pool. */
static bool consume(void *context, char *bytes, size_t size, struct problem *problem)
{
    return upload_append(((struct sink *)context)->upload, bytes, size, problem);
}

static void on_room(void *context)
{
    const struct sink *sink = context;
    sink->listener->on_room(sink->context);
}

static void on_done(void *context, const struct problem *problem)
{
    struct sink *sink = context;
    struct upload *whole = problem ? NULL : sink->upload;
    if (whole)
        sink->upload = NULL;
    sink->listener->on_done(sink->context, whole, problem);
}

static void on_closed(void *context)
{
    struct sink *sink = context;
    upload_discard(sink->upload);
    free(sink);
}

struct sink *sink_open(uv_loop_t *loop, struct upload *upload, const struct sink_listener *listener,
                       void *context)
{
    static const struct relay_listener LISTENER = {consume, on_room, on_done, on_closed};
    struct sink *sink = malloc(sizeof *sink);
    struct relay *relay = sink ? relay_open(loop, BLOCK_SIZE, &LISTENER, sink) : NULL;
    if (!relay) {
        free(sink);
        upload_discard(upload);
        return NULL;
    }
    *sink = (struct sink){relay, upload, listener, context};
    return sink;
}

bool sink_is_full(const struct sink *sink)
{
    return relay_is_full(sink->relay);
}

bool sink_add(struct sink *sink, const char *bytes, size_t size, struct problem *problem)
{
    return relay_add(sink->relay, bytes, size, problem);
}

void sink_end(struct sink *sink)
{
    relay_end(sink->relay);
}

void sink_close(struct sink *sink)
{
    if (sink)
        relay_close(sink->relay);
}
