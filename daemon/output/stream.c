#include "daemon/output/stream.h"

#include <string.h>
#include <sys/param.h>

void stream_close(struct stream *stream)
{
    if (stream)
        stream->close(stream);
}

/* Returns how many bytes it copied. */
static size_t read_chunk(struct stream *stream, const struct chunk *chunk, uint8_t *buffer,
                         size_t size)
{
    size_t done = 0;
    for (; stream->read_part < chunk->part_count; stream->read_part++, stream->read_offset = 0) {
        const struct iovec *part = &chunk->parts[stream->read_part];
        size_t count = MIN(part->iov_len - stream->read_offset, size - done);
        if (count > 0)
            memcpy(buffer + done, (const uint8_t *)part->iov_base + stream->read_offset, count);
        done += count;
        stream->read_offset += count;
        if (stream->read_offset < part->iov_len)
            return done;
    }
    stream->read_part = 0;
    stream_consume(stream);
    return done;
}

ssize_t stream_read(struct stream *stream, uint8_t *buffer, size_t size)
{
    size_t done = 0;
    for (const struct chunk *chunk; done < size && (chunk = stream_peek(stream));)
        done += read_chunk(stream, chunk, buffer + done, size - done);
    if (done > 0 || stream->state == STREAM_OPEN)
        return (ssize_t)done;
    return stream->state == STREAM_ENDED ? READ_END : READ_BROKEN;
}

void chunk_add(struct chunk *chunk, struct iovec *parts, const void *bytes, size_t size)
{
    chunk->parts = parts;
    parts[chunk->part_count++] = (struct iovec){(void *)bytes, size};
    chunk->size += size;
}

const struct chunk *stream_end(struct stream *stream, enum stream_state state,
                               const struct problem *problem)
{
    stream->state = state;
    if (problem)
        stream->problem = *problem;
    return NULL;
}

const struct chunk *stream_follow(struct stream *stream, const struct stream *inner)
{
    return inner->state == STREAM_OPEN ? NULL : stream_end(stream, inner->state, &inner->problem);
}
