#include "daemon/farm/packing.h"

#include "daemon/output/video/mp4/backlog.h"
#include "daemon/system/task.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    BLOCK_BYTES = 1 << 20 /* are written or read at a time, unless a packet has more */
};

static size_t body_size(const uint8_t head[PACKET_HEAD_SIZE])
{
    uint32_t size;
    memcpy(&size, head + 1, sizeof size);
    return be32toh(size);
}

static bool is_frame(uint8_t flags)
{
    return !(flags & PACKET_NO_FRAME);
}

/* Packing */

struct packing {
    struct stream stream;
    struct stream *packets;
    struct backlog bytes;
    struct chunk chunk; /* it has no parts until it is laid out */
    struct iovec part;
};

static bool pack(struct packing *packing, const struct chunk *packets)
{
    size_t size = packets->size + packets->part_count * PACKET_HEAD_SIZE;
    uint8_t *room = backlog_room(&packing->bytes, size);
    if (!room)
        return false;
    for (int i = 0; i < packets->part_count; i++) {
        const struct iovec *packet = &packets->parts[i];
        uint32_t length = htobe32(packet->iov_len);
        *room++ = packets->flags[i];
        room = mempcpy(mempcpy(room, &length, sizeof length), packet->iov_base, packet->iov_len);
    }
    packing->bytes.size += size;
    packing->chunk.frames += packets->frames;
    return true;
}

static const struct chunk *peek_packed(struct stream *stream)
{
    struct packing *packing = (struct packing *)stream;
    if (packing->chunk.part_count > 0)
        return &packing->chunk;
    while (packing->bytes.size < BLOCK_BYTES && packing->chunk.frames < BATCH_MAX_FRAMES) {
        const struct chunk *packets = stream_peek(packing->packets);
        if (!packets && packing->packets->state == STREAM_ENDED && packing->bytes.size > 0)
            break;
        if (!packets)
            return stream_follow(stream, packing->packets);
        struct problem problem;
        if (!pack(packing, packets) && !problem_no_memory(&problem))
            return stream_end(stream, STREAM_FAILED, &problem);
        stream_consume(packing->packets);
    }
    chunk_add(&packing->chunk, &packing->part, packing->bytes.bytes, packing->bytes.size);
    return &packing->chunk;
}

static void consume_packed(struct stream *stream)
{
    struct packing *packing = (struct packing *)stream;
    backlog_take(&packing->bytes, packing->bytes.size);
    packing->chunk = (struct chunk){0};
}

static void close_packing(struct stream *stream)
{
    struct packing *packing = (struct packing *)stream;
    stream_close(packing->packets);
    free(packing->bytes.memory);
    free(packing);
}

struct stream *packing_open(struct stream *packets)
{
    struct packing *packing = malloc(sizeof *packing);
    if (!packing) {
        stream_close(packets);
        return NULL;
    }
    *packing = (struct packing){
        .stream = {.peek = peek_packed, .consume = consume_packed, .close = close_packing},
        .packets = packets};
    return &packing->stream;
}

/* The tally */

void tally_add(struct tally *tally, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t skipped = MIN(tally->body_left, size - at);
        tally->body_left -= skipped;
        at += skipped;
        if (at < size)
            tally->head[tally->head_size++] = bytes[at++];
        if (tally->head_size == PACKET_HEAD_SIZE) {
            tally->frames += is_frame(*tally->head);
            tally->body_left = body_size(tally->head);
            tally->head_size = 0;
        }
    }
}

bool tally_is_whole(const struct tally *tally, int64_t frames)
{
    return tally->frames == frames && tally->head_size == 0 && tally->body_left == 0;
}

/* Unpacking */

struct unpacking {
    struct stream stream;
    uv_loop_t *loop;
    void (*on_news)(void *context);
    void *context;
    bool is_packed;

    /* The thread pool's while the task is busy. */
    struct task task;
    struct upload *piece;
    int64_t offset; /* of the first byte that is not read */
    struct backlog read;
    struct problem problem;

    struct chunk chunk; /* it has no parts until it is laid out */
    size_t chunk_span;  /* of what is read */
    struct iovec parts[BATCH_MAX_FRAMES];
    uint8_t flags[BATCH_MAX_FRAMES];
};

/* Thread pool. */
static void read_block(void *context)
{
    struct unpacking *unpacking = context;
    size_t size = MIN(BLOCK_BYTES, upload_size(unpacking->piece) - unpacking->offset);
    uint8_t *room = backlog_room(&unpacking->read, size);
    if (!room) {
        problem_no_memory(&unpacking->problem);
    } else if (upload_read(unpacking->piece, unpacking->offset, room, size) == (ssize_t)size) {
        unpacking->read.size += size;
        unpacking->offset += (int64_t)size;
    } else if (upload_is_intact(unpacking->piece, &unpacking->problem)) {
        problem_set(&unpacking->problem, PROBLEM_TRANSIENT, NULL,
                    "something else has cut a piece's file");
    }
}

static void free_unpacking(struct unpacking *unpacking)
{
    upload_discard(unpacking->piece);
    free(unpacking->read.memory);
    free(unpacking);
}

static void on_block_read(void *context)
{
    struct unpacking *unpacking = context;
    if (unpacking->task.cancelled)
        free_unpacking(unpacking);
    else
        unpacking->on_news(unpacking->context);
}

/* Lays out as many whole packets as are read, and as a chunk can hold. */
static void find_packets(struct unpacking *unpacking)
{
    struct chunk *chunk = &unpacking->chunk;
    while (chunk->part_count < BATCH_MAX_FRAMES) {
        size_t left = unpacking->read.size - unpacking->chunk_span;
        if (left < PACKET_HEAD_SIZE)
            return;
        const uint8_t *head = unpacking->read.bytes + unpacking->chunk_span;
        if (left - PACKET_HEAD_SIZE < body_size(head))
            return;
        unpacking->flags[chunk->part_count] = *head;
        chunk->frames += is_frame(*head);
        chunk_add(chunk, unpacking->parts, head + PACKET_HEAD_SIZE, body_size(head));
        unpacking->chunk_span += PACKET_HEAD_SIZE + body_size(head);
    }
}

static const struct chunk *peek_unpacked(struct stream *stream)
{
    struct unpacking *unpacking = (struct unpacking *)stream;
    struct chunk *chunk = &unpacking->chunk;
    if (unpacking->task.busy)
        return NULL;
    if (unpacking->problem.kind)
        return stream_end(stream, STREAM_FAILED, &unpacking->problem);
    bool is_all_read = unpacking->offset == upload_size(unpacking->piece);
    if (chunk->part_count == 0 && unpacking->is_packed) {
        find_packets(unpacking);
    } else if (chunk->part_count == 0 && unpacking->read.size > 0) {
        chunk_add(chunk, unpacking->parts, unpacking->read.bytes, unpacking->read.size);
        unpacking->chunk_span = unpacking->read.size;
    }
    chunk->flags = unpacking->flags;
    chunk->is_last = is_all_read && unpacking->chunk_span == unpacking->read.size;
    if (chunk->part_count > 0)
        return chunk;
    if (is_all_read)
        return stream_end(stream, STREAM_ENDED, NULL);
    task_start(&unpacking->task, unpacking->loop, TASK_PROMPT, read_block, on_block_read,
               unpacking);
    return NULL;
}

static void consume_unpacked(struct stream *stream)
{
    struct unpacking *unpacking = (struct unpacking *)stream;
    backlog_take(&unpacking->read, unpacking->chunk_span);
    unpacking->chunk = (struct chunk){0};
    unpacking->chunk_span = 0;
}

static void close_unpacking(struct stream *stream)
{
    struct unpacking *unpacking = (struct unpacking *)stream;
    task_cancel(&unpacking->task);
    if (!unpacking->task.busy)
        free_unpacking(unpacking);
}

struct stream *unpacking_open(uv_loop_t *loop, struct upload *piece, bool is_packed,
                              void (*on_news)(void *context), void *context)
{
    struct unpacking *unpacking = malloc(sizeof *unpacking);
    if (!unpacking) {
        upload_discard(piece);
        return NULL;
    }
    *unpacking = (struct unpacking){
        .stream = {.peek = peek_unpacked, .consume = consume_unpacked, .close = close_unpacking},
        .loop = loop,
        .on_news = on_news,
        .context = context,
        .is_packed = is_packed,
        .piece = piece};
    return &unpacking->stream;
}
