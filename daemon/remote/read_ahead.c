#include "daemon/remote/read_ahead.h"

#include "daemon/system/task.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 512 << 10
};

struct block {
    int64_t begin, end; /* within the part */
    char bytes[BLOCK_SIZE];
};

struct read_ahead {
    uv_loop_t *loop;
    struct file_part part;
    void (*on_more)(void *context);
    void *context;
    int64_t position;
    struct block *current;

    /* The thread pool's while it is busy. */
    struct task task;
    struct block *next;
    int error;

    struct block blocks[2];
};

static bool holds(const struct block *block, int64_t position)
{
    return block->begin <= position && position < block->end;
}

/* Thread pool. */
static void fill_next(void *context)
{
    struct read_ahead *reader = context;
    struct block *block = reader->next;
    ssize_t got = TEMP_FAILURE_RETRY(pread(reader->part.descriptor, block->bytes,
                                           MIN(reader->part.size - block->begin, BLOCK_SIZE),
                                           reader->part.offset + block->begin));
    reader->error = got < 0 ? errno : got == 0 ? EIO : 0;
    block->end = block->begin + MAX(got, 0);
}

/* Thread pool: the last close of a large file that was deleted takes a while. */
static void close_file(void *reader)
{
    close(((struct read_ahead *)reader)->part.descriptor);
}

static void destroy(struct read_ahead *reader)
{
    task_start(&reader->task, reader->loop, TASK_CLEANUP, close_file, free, reader);
}

static void on_filled(void *context)
{
    struct read_ahead *reader = context;
    if (reader->on_more)
        reader->on_more(reader->context);
    else
        destroy(reader);
}

struct read_ahead *read_ahead_open(uv_loop_t *loop, struct file_part part,
                                   void (*on_more)(void *context), void *context)
{
    struct read_ahead *reader = calloc(1, sizeof *reader);
    if (!reader) {
        close(part.descriptor);
        return NULL;
    }
    reader->loop = loop;
    reader->part = part;
    reader->on_more = on_more;
    reader->context = context;
    reader->current = &reader->blocks[0];
    reader->next = &reader->blocks[1];
    return reader;
}

/* Makes the block that holds the position the current one, and has the one after it read. */
static void turn_page(struct read_ahead *reader)
{
    int64_t wanted = reader->position;
    if (holds(reader->next, wanted)) {
        struct block *spent = reader->current;
        reader->current = reader->next;
        reader->next = spent;
        wanted = reader->current->end;
    }
    if (wanted == reader->part.size)
        return;
    reader->next->begin = wanted;
    task_start(&reader->task, reader->loop, TASK_PROMPT, fill_next, on_filled, reader);
}

ssize_t read_ahead_take(struct read_ahead *reader, char *bytes, size_t size)
{
    if (reader->position == reader->part.size)
        return 0;
    if (!holds(reader->current, reader->position) && !reader->task.busy && !reader->error)
        turn_page(reader);
    const struct block *block = reader->current;
    if (!holds(block, reader->position)) {
        errno = reader->task.busy ? EAGAIN : reader->error;
        return -1;
    }
    size = MIN(size, (size_t)(block->end - reader->position));
    memcpy(bytes, block->bytes + (reader->position - block->begin), size);
    reader->position += (int64_t)size;
    return (ssize_t)size;
}

void read_ahead_rewind(struct read_ahead *reader)
{
    reader->position = 0;
}

void read_ahead_close(struct read_ahead *reader)
{
    if (!reader)
        return;
    reader->on_more = NULL;
    if (!reader->task.busy)
        destroy(reader);
}
