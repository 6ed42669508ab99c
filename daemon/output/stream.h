/* A result on its way out, chunk by chunk. Frames, a tar, a multipart body and a video are all
 * streams, and one may be made from another. Its consumer is a socket, through stream_read(), or a
 * file, through file_writer.h.
 *
 * Loop thread only. Whoever opens a stream gives it a callback for news, which follows whenever a
 * peek that gave nothing is worth repeating. No function calls back before it has returned, and
 * each may be called from the callback. */
#ifndef DAEMON_OUTPUT_STREAM_H
#define DAEMON_OUTPUT_STREAM_H

#include "proto/base/problem.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

struct frame_place {
    size_t offset, size; /* within the chunk */
};

/* Bytes that belong earlier in a file than the chunk that brings them. */
struct patch {
    int64_t offset;
    const void *bytes;
    size_t size;
    bool is_expected; /* they must be there already, or the file is not the stream's to resume */
};

/* Any thread may read it until it is consumed, or its stream is closed. */
struct chunk {
    const struct iovec *parts; /* in a stream of bare frames, one for each frame */
    int part_count;
    size_t size;                      /* of all the parts */
    int frames;                       /* that it adds to the result */
    const struct frame_place *places; /* of each, if the format has an index; else NULL */
    const uint8_t *flags;             /* of each bare frame, from enum packet_flag */
    bool is_mark;                     /* the result can be resumed after it */
    bool is_last;                     /* not every stream knows this in time */

    /* Only for a file whose index lies at its start. */
    int64_t hole; /* bytes to leave before the parts, for patches to fill */
    const struct patch *patches;
    int patch_count;
};

enum stream_state {
    STREAM_OPEN, /* until a peek has found nothing more to come */
    STREAM_ENDED,
    STREAM_FAILED,
    STREAM_INTERRUPTED, /* the worker died, through no known fault of this stream */
};

/* Its maker embeds it in a struct of its own, as the first member. */
struct stream {
    const struct chunk *(*peek)(struct stream *stream);
    void (*consume)(struct stream *stream);
    void (*close)(struct stream *stream);
    enum stream_state state;
    struct problem problem; /* why it failed or was interrupted */

    /* How far stream_read() is in the present chunk. */
    int read_part;
    size_t read_offset;
};

/* The oldest chunk that is not consumed. If there is none, `state` tells whether one may come. */
static inline const struct chunk *stream_peek(struct stream *stream)
{
    return stream->state == STREAM_OPEN ? stream->peek(stream) : NULL;
}

/* A stream whose chunks are not consumed stands still, and its memory stays bounded. */
static inline void stream_consume(struct stream *stream)
{
    stream->consume(stream);
}

/* Exactly once, at any time. Stops the work behind it, and no more news comes. Takes NULL too. */
void stream_close(struct stream *stream);

enum {
    READ_WAIT = 0, /* news will follow */
    READ_END = -1,
    READ_BROKEN = -2,
};

/* For a socket. Copies up to `size` bytes, and returns their number or one of the above. */
ssize_t stream_read(struct stream *stream, uint8_t *buffer, size_t size);

/* For the makers of streams. */

/* `parts` is the array that the chunk points to. */
void chunk_add(struct chunk *chunk, struct iovec *parts, const void *bytes, size_t size);

/* Returns NULL, so that a peek can end with it. `problem` is NULL for STREAM_ENDED. */
const struct chunk *stream_end(struct stream *stream, enum stream_state state,
                               const struct problem *problem);

/* Takes on the state of the stream that it is made from. */
const struct chunk *stream_follow(struct stream *stream, const struct stream *inner);

#endif
