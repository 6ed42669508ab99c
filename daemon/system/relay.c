#include "daemon/system/relay.h"
#include "daemon/system/task.h"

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
    bool ended;

    /* The thread pool's while it is busy. */
    struct task task;
    struct block handed;
    bool failed;
    struct problem problem;
};

struct relay *relay_open(uv_loop_t *loop, size_t block_size, const struct relay_listener *listener,
                         void *context)
{
    struct relay *relay = malloc(sizeof *relay);
    if (relay)
        *relay = (struct relay){
            .loop = loop,
            .listener = listener,
            .context = context,
            .block_size = block_size,
        };
    return relay;
}

static void destroy(struct relay *relay)
{
    relay->listener->on_closed(relay->context);
    free(relay->filling.bytes);
    free(relay->handed.bytes);
    free(relay);
}

static void consume(void *context)
{
    struct relay *relay = context;
    relay->failed = !relay->listener->consume(relay->context, relay->handed.bytes,
                                              relay->handed.size, &relay->problem);
}

static void on_consumed(void *context);

/* Takes the next step. The relay may be gone afterwards. */
static void advance(struct relay *relay)
{
    if (relay->task.busy)
        return;
    if (relay->ended && relay->filling.size == 0) {
        relay->listener->on_done(relay->context, NULL);
    } else if (relay->ended || relay_is_full(relay)) {
        struct block emptied = {relay->handed.bytes, 0, relay->handed.capacity};
        relay->handed = relay->filling;
        relay->filling = emptied;
        task_start(&relay->task, relay->loop, TASK_PROMPT, consume, on_consumed, relay);
    }
}

static void on_consumed(void *context)
{
    struct relay *relay = context;
    if (relay->task.cancelled) {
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
    task_cancel(&relay->task);
    if (!relay->task.busy)
        destroy(relay);
}
