#include "daemon/output/animation/spool.h"

#include "daemon/input/upload.h"
#include "daemon/system/task.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    BLOCK_SIZE = 256 << 10
};

struct spool {
    struct stream stream;
    uv_loop_t *loop;
    void (*on_news)(void *context);
    void *context;
    struct stream *source; /* until all of it is kept */
    size_t source_taken;   /* bytes of its oldest chunk */

    /* The thread pool's while the task is busy. Bytes pass through the block, both in and out, so
     * the source can be closed at any time. */
    struct task task;
    struct upload *kept;
    struct problem problem;
    int64_t sent;
    size_t block_size;
    uint8_t block[BLOCK_SIZE];

    uint8_t head[SPOOL_HEAD_SIZE];
    struct chunk chunk; /* it has no parts until the block is read */
    struct iovec part;
};

/* Thread pool */

static void keep_block(void *context)
{
    struct spool *spool = context;
    upload_append(spool->kept, spool->block, spool->block_size, &spool->problem);
}

static void read_block(void *context)
{
    struct spool *spool = context;
    ssize_t got = upload_read(spool->kept, spool->sent, spool->block, BLOCK_SIZE);
    spool->block_size = MAX(got, 0);
    if (spool->sent == 0)
        memcpy(spool->block, spool->head, sizeof spool->head);
    if (upload_is_intact(spool->kept, &spool->problem) && got <= 0)
        problem_set(&spool->problem, PROBLEM_SYSTEM, NULL,
                    "something else has cut the result's file before it was sent");
}

/* Loop thread */

static void free_spool(struct spool *spool)
{
    upload_discard(spool->kept);
    free(spool);
}

static void on_step_done(void *context);

static void take_block(struct spool *spool, const struct chunk *chunk)
{
    spool->block_size = MIN(chunk->size - spool->source_taken, BLOCK_SIZE);
    memcpy(spool->block, (uint8_t *)chunk->parts->iov_base + spool->source_taken,
           spool->block_size);
    spool->source_taken += spool->block_size;
    if (spool->source_taken < chunk->size)
        return;
    if (chunk->is_last)
        memcpy(spool->head, chunk->patches->bytes, sizeof spool->head);
    spool->source_taken = 0;
    stream_consume(spool->source);
}

static void begin_step(struct spool *spool)
{
    const struct chunk *chunk = spool->source ? stream_peek(spool->source) : NULL;
    if (chunk) {
        take_block(spool, chunk);
        task_start(&spool->task, spool->loop, TASK_PROMPT, keep_block, on_step_done, spool);
    } else if (spool->source && spool->source->state != STREAM_ENDED) {
        stream_follow(&spool->stream, spool->source);
    } else if (spool->sent == upload_size(spool->kept)) {
        stream_end(&spool->stream, STREAM_ENDED, NULL);
    } else {
        stream_close(spool->source);
        spool->source = NULL;
        task_start(&spool->task, spool->loop, TASK_PROMPT, read_block, on_step_done, spool);
    }
}

static void advance(void *context)
{
    struct spool *spool = context;
    if (!spool->task.busy && spool->stream.state == STREAM_OPEN)
        begin_step(spool);
    spool->on_news(spool->context);
}

static void on_step_done(void *context)
{
    struct spool *spool = context;
    if (spool->task.cancelled) {
        free_spool(spool);
        return;
    }
    if (spool->problem.kind)
        stream_end(&spool->stream, STREAM_FAILED, &spool->problem);
    else if (spool->source)
        begin_step(spool);
    else
        chunk_add(&spool->chunk, &spool->part, spool->block, spool->block_size);
    spool->on_news(spool->context);
}

static const struct chunk *peek(struct stream *stream)
{
    struct spool *spool = (struct spool *)stream;
    return spool->chunk.part_count > 0 ? &spool->chunk : NULL;
}

static void consume(struct stream *stream)
{
    struct spool *spool = (struct spool *)stream;
    spool->sent += (int64_t)spool->chunk.size;
    spool->chunk = (struct chunk){0};
    begin_step(spool);
}

static void close_spool(struct stream *stream)
{
    struct spool *spool = (struct spool *)stream;
    stream_close(spool->source);
    task_cancel(&spool->task);
    if (!spool->task.busy)
        free_spool(spool);
}

struct stream *spool_open(const struct mux_request *request, spool_source *open,
                          const void *context, struct problem *problem)
{
    struct spool *spool = calloc(1, sizeof *spool);
    if (!spool || !(spool->kept = upload_open(request->resources, problem))) {
        source_release(request->spec.source);
        free(spool);
        problem_no_memory(problem);
        return NULL;
    }
    upload_charge(spool->kept, request->tenant);
    spool->stream = (struct stream){.peek = peek, .consume = consume, .close = close_spool};
    spool->loop = request->resources->loop;
    spool->on_news = request->on_news;
    spool->context = request->context;

    struct mux_request inner = *request;
    inner.on_news = advance;
    inner.context = spool;
    spool->source = open(&inner, context, problem);
    if (spool->source)
        return &spool->stream;
    free_spool(spool);
    return NULL;
}
