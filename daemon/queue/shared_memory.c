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

struct pool {
    uv_loop_t *loop;
    int descriptor;
    uint8_t *bytes;
    uint64_t size;
    uint64_t carved;     /* bytes that belong to some buffer */
    struct buffers warm; /* unused and resident; the latest first */
    struct buffers cold; /* unused, with their pages given back */
    size_t warm_bytes;
};

struct pool *pool_open(uv_loop_t *loop, uint64_t size, struct problem *problem)
{
    struct pool *pool = malloc(sizeof *pool);
    if (!pool) {
        problem_no_memory(problem);
        return NULL;
    }
    *pool = (struct pool){.loop = loop, .size = size, .bytes = MAP_FAILED};
    TAILQ_INIT(&pool->warm);
    TAILQ_INIT(&pool->cold);

    pool->descriptor = memfd_create("phosphord-frames", MFD_CLOEXEC);
    if (pool->descriptor >= 0 && ftruncate(pool->descriptor, (off_t)size) == 0)
        pool->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                           pool->descriptor, 0);
    if (pool->bytes == MAP_FAILED) {
        problem_set(problem, HTTP_INTERNAL_ERROR, NULL,
                    "cannot reserve %.0f GiB of address space for frames: %s; see ulimit -v and -f",
                    (double)size / (1 << 30), strerror(errno));
        pool_close(pool);
        return NULL;
    }
    madvise(pool->bytes, size, MADV_DONTDUMP);
    return pool;
}

static void free_all(struct buffers *buffers)
{
    for (struct shared_buffer *buffer = TAILQ_FIRST(buffers), *next; buffer; buffer = next) {
        next = TAILQ_NEXT(buffer, link);
        free(buffer);
    }
}

void pool_close(struct pool *pool)
{
    free_all(&pool->warm);
    free_all(&pool->cold);
    if (pool->bytes != MAP_FAILED)
        munmap(pool->bytes, pool->size);
    if (pool->descriptor >= 0)
        close(pool->descriptor);
    free(pool);
}

int pool_descriptor(const struct pool *pool)
{
    return pool->descriptor;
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

static struct shared_buffer *carve(struct pool *pool, uint64_t size)
{
    struct shared_buffer *buffer =
        size <= pool->size - pool->carved ? malloc(sizeof *buffer) : NULL;
    if (!buffer)
        return NULL;
    *buffer = (struct shared_buffer){
        .bytes = pool->bytes + pool->carved, .region = {pool->carved, size}, .pool = pool};
    pool->carved += size;
    return buffer;
}

struct shared_buffer *pool_take(struct pool *pool, size_t size)
{
    uint64_t rounded = SMALLEST_BUFFER;
    while (rounded < size && rounded <= pool->size)
        rounded *= 2;

    struct shared_buffer *buffer = take_from(&pool->warm, rounded);
    if (buffer) {
        pool->warm_bytes -= buffer->touched;
        return buffer;
    }
    buffer = take_from(&pool->cold, rounded);
    return buffer ? buffer : carve(pool, rounded);
}

void pool_touch(struct shared_buffer *buffer, size_t size)
{
    if (size > buffer->touched)
        buffer->touched = size;
}

/* Thread pool: freeing pages takes about as long as faulting them in. */
static void purge(uv_work_t *request)
{
    const struct shared_buffer *buffer = request->data;
    fallocate(buffer->pool->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              (off_t)buffer->region.offset, (off_t)buffer->region.size);
}

static void on_purged(uv_work_t *request, int status)
{
    (void)status;
    struct shared_buffer *buffer = request->data;
    buffer->touched = 0;
    TAILQ_INSERT_HEAD(&buffer->pool->cold, buffer, link);
}

static void cool(struct shared_buffer *buffer)
{
    struct pool *pool = buffer->pool;
    TAILQ_REMOVE(&pool->warm, buffer, link);
    pool->warm_bytes -= buffer->touched;
    buffer->purge.data = buffer;
    uv_queue_work(pool->loop, &buffer->purge, purge, on_purged);
}

void pool_release(struct shared_buffer **owner)
{
    struct shared_buffer *buffer = *owner;
    if (!buffer)
        return;
    *owner = NULL;

    struct pool *pool = buffer->pool;
    TAILQ_INSERT_HEAD(&pool->warm, buffer, link);
    pool->warm_bytes += buffer->touched;
    if (buffer->touched > POOL_WARM_BYTES / 4)
        cool(buffer); /* rather than all the others */
    while (pool->warm_bytes > POOL_WARM_BYTES)
        cool(TAILQ_LAST(&pool->warm, buffers));
}
