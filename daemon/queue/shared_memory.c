/* Address space is plentiful, so sizes are rounded up to a power of two and a buffer keeps its
 * place for ever: there is nothing to split or merge. What is rationed is resident memory. */
#include "daemon/queue/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SMALLEST_BUFFER = 64 << 10 /* whole pages on any machine */
};

TAILQ_HEAD(buffers, shared_buffer);

struct shared_memory {
    uv_loop_t *loop;
    int descriptor;
    uint8_t *bytes;
    uint64_t size;
    uint64_t carved;     /* bytes that belong to some buffer */
    struct buffers warm; /* unused and resident; the latest first */
    struct buffers cold; /* unused, with their pages given back */
    size_t warm_bytes;
};

struct shared_memory *shared_memory_open(uv_loop_t *loop, uint64_t size, struct problem *problem)
{
    struct shared_memory *memory = malloc(sizeof *memory);
    if (!memory) {
        problem_no_memory(problem);
        return NULL;
    }
    *memory = (struct shared_memory){.loop = loop, .size = size, .bytes = MAP_FAILED};
    TAILQ_INIT(&memory->warm);
    TAILQ_INIT(&memory->cold);

    memory->descriptor = memfd_create("phosphord-frames", MFD_CLOEXEC);
    if (memory->descriptor >= 0 && ftruncate(memory->descriptor, (off_t)size) == 0)
        memory->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                             memory->descriptor, 0);
    if (memory->bytes == MAP_FAILED) {
        problem_set(problem, PROBLEM_INTERNAL, NULL,
                    "cannot reserve %.0f GiB of address space for frames: %s; see ulimit -v and -f",
                    (double)size / (1 << 30), strerror(errno));
        shared_memory_close(memory);
        return NULL;
    }
    madvise(memory->bytes, size, MADV_DONTDUMP);
    return memory;
}

static void free_all(struct buffers *buffers)
{
    for (struct shared_buffer *buffer = TAILQ_FIRST(buffers), *next; buffer; buffer = next) {
        next = TAILQ_NEXT(buffer, link);
        free(buffer);
    }
}

void shared_memory_close(struct shared_memory *memory)
{
    free_all(&memory->warm);
    free_all(&memory->cold);
    if (memory->bytes != MAP_FAILED)
        munmap(memory->bytes, memory->size);
    if (memory->descriptor >= 0)
        close(memory->descriptor);
    free(memory);
}

int shared_memory_descriptor(const struct shared_memory *memory)
{
    return memory->descriptor;
}

static struct shared_buffer *take_from(struct buffers *buffers, uint64_t size)
{
    struct shared_buffer *buffer;
    TAILQ_FOREACH (buffer, buffers, link)
        if (buffer->region.size == size) {
            TAILQ_REMOVE(buffers, buffer, link);
            return buffer;
        }
    return NULL;
}

static struct shared_buffer *carve(struct shared_memory *memory, uint64_t size)
{
    struct shared_buffer *buffer =
        size <= memory->size - memory->carved ? malloc(sizeof *buffer) : NULL;
    if (!buffer)
        return NULL;
    *buffer = (struct shared_buffer){.bytes = memory->bytes + memory->carved,
                                     .region = {memory->carved, size},
                                     .memory = memory};
    memory->carved += size;
    return buffer;
}

struct shared_buffer *shared_memory_take(struct shared_memory *memory, size_t size)
{
    uint64_t rounded = SMALLEST_BUFFER;
    while (rounded < size && rounded <= memory->size)
        rounded *= 2;

    struct shared_buffer *buffer = take_from(&memory->warm, rounded);
    if (buffer) {
        memory->warm_bytes -= buffer->touched;
        return buffer;
    }
    buffer = take_from(&memory->cold, rounded);
    return buffer ? buffer : carve(memory, rounded);
}

void shared_memory_touch(struct shared_buffer *buffer, size_t size)
{
    if (size > buffer->touched)
        buffer->touched = size;
}

/* Thread pool: freeing pages takes about as long as faulting them in. */
static void purge(void *context)
{
    const struct shared_buffer *buffer = context;
    fallocate(buffer->memory->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              (off_t)buffer->region.offset, (off_t)buffer->region.size);
}

static void on_purged(void *context)
{
    struct shared_buffer *buffer = context;
    buffer->touched = 0;
    TAILQ_INSERT_HEAD(&buffer->memory->cold, buffer, link);
}

static void cool(struct shared_buffer *buffer)
{
    struct shared_memory *memory = buffer->memory;
    TAILQ_REMOVE(&memory->warm, buffer, link);
    memory->warm_bytes -= buffer->touched;
    task_start(&buffer->purge, memory->loop, TASK_CLEANUP, purge, on_purged, buffer);
}

void shared_memory_release(struct shared_buffer **owner)
{
    struct shared_buffer *buffer = *owner;
    if (!buffer)
        return;
    *owner = NULL;

    struct shared_memory *memory = buffer->memory;
    TAILQ_INSERT_HEAD(&memory->warm, buffer, link);
    memory->warm_bytes += buffer->touched;
    if (buffer->touched > SHARED_WARM_BYTES / 4)
        cool(buffer); /* rather than all the others */
    while (memory->warm_bytes > SHARED_WARM_BYTES)
        cool(TAILQ_LAST(&memory->warm, buffers));
}
