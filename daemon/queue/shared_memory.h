/* Buffers in the memory that the daemon shares with the worker: one huge sparse memfd, which each
 * process maps once. Only the pages that were written cost memory, so a buffer can have room for
 * the worst case. Loop thread only. */
#ifndef DAEMON_QUEUE_SHARED_MEMORY_H
#define DAEMON_QUEUE_SHARED_MEMORY_H

#include "daemon/system/task.h"
#include "proto/worker/message.h"

#include <sys/queue.h>
#include <uv.h>

enum {
    /* Faulting a fresh page in costs more than drawing it, so this much stays resident unused. */
    SHARED_WARM_BYTES = 64 << 20
};

struct shared_memory;

struct shared_buffer {
    uint8_t *bytes;
    struct region region;
    size_t touched; /* the most bytes that it has held; see shared_memory_touch() */

    /* Private to shared_memory.c. */
    struct shared_memory *memory;
    struct task purge;
    TAILQ_ENTRY(shared_buffer) link;
};

/* `size` is address space, not memory. */
struct shared_memory *shared_memory_open(uv_loop_t *loop, uint64_t size, struct problem *problem);

/* Once every buffer is back and the loop has run out. */
void shared_memory_close(struct shared_memory *memory);

int shared_memory_descriptor(const struct shared_memory *memory);

/* Holds `size` bytes or more, of any content. NULL if there is no room. */
struct shared_buffer *shared_memory_take(struct shared_memory *memory, size_t size);

/* Notes that the first `size` bytes were written, by either process. */
void shared_memory_touch(struct shared_buffer *buffer, size_t size);

/* Gives `*owner` back, unless it is NULL, and sets it to NULL. */
void shared_memory_release(struct shared_buffer **owner);

#endif
