#include "daemon/system/relay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct block {
    char *bytes;
    size_t size, capacity;
};

struct relay {
    uv_loop_t *loop;
    const struct relay_listener *listener;
    void *context;
    size_t block_size;
    struct block filling;
    bool busy, ended, closed;

    /* The thread pool's while `busy`. */
    uv_work_t work;
    struct block handed;
    bool failed;
    struct problem problem;
};

struct relay *relay_open(uv_loop_t *loop, size_t block_size, const struct relay_listener *listener,
                         void *context)
{
    struct relay *relay = malloc(sizeof *relay);
    if (relay)
        *relay = (struct relay){.loop = loop,
                                .listener = listener,
                                .context = context,
                                .block_size = block_size,
                                .work.data = relay};
    return relay;
}

static void destroy(struct relay *relay)
{
    relay->listener->on_closed(relay->context);
    free(relay->filling.bytes);
    free(relay->handed.bytes);
    free(relay);
}

static void consume(uv_work_t *work)
{
    struct relay *relay = work->data;
    relay->failed = !relay->listener->consume(relay->context, relay->handed.bytes,
                                              relay->handed.size, &relay->problem);
}

static void on_consumed(uv_work_t *work, int status);

/* Takes the next step. The relay may be gone afterwards. */
static void advance(struct relay *relay)
{
    if (relay->busy)
        return;
    if (relay->ended && relay->filling.size == 0) {
        relay->listener->on_done(relay->context, NULL);
    } else if (relay->ended || relay_is_full(relay)) {
        struct block emptied = {relay->handed.bytes, 0, relay->handed.capacity};
        relay->handed = relay->filling;
        relay->filling = emptied;
        relay->busy = true;
        uv_queue_work(relay->loop, &relay->work, consume, on_consumed);
    }
}

static void on_consumed(uv_work_t *work, int status)
{
    (void)status;
    struct relay *relay = work->data;
    relay->busy = false;
    if (relay->closed) {
        destroy(relay);
    } else if (relay->failed) {
        struct problem problem = relay->problem; /* the listener may close the relay */
        relay->listener->on_done(relay->context, &problem);
    } else if (relay->ended) {
        advance(relay);
    } else {
        advance(relay);
        relay->listener->on_room(relay->context);
    }
}

bool relay_is_full(const struct relay *relay)
{
    return relay->filling.size >= relay->block_size;
}

bool relay_add(struct relay *relay, const char *bytes, size_t size, struct problem *problem)
{
    if (size == 0)
        return true;

    struct block *block = &relay->filling;
    if (size > block->capacity - block->size) {
        size_t capacity = MAX(block->size + size, 2 * block->capacity);
        char *grown = realloc(block->bytes, capacity);
        if (!grown)
            return problem_no_memory(problem);
        block->bytes = grown;
        block->capacity = capacity;
    }
    memcpy(block->bytes + block->size, bytes, size);
    block->size += size;
    advance(relay);
    return true;
}

void relay_end(struct relay *relay)
{
    relay->ended = true;
    advance(relay);
}

void relay_close(struct relay *relay)
{
    relay->closed = true;
    if (relay->busy)
        uv_cancel((uv_req_t *)&relay->work);
    else
        destroy(relay);
}
