#include "daemon/output/multipart.h"

#include <stdlib.h>
#include <string.h>

/* A browser shows a part once it has the headers of the next. So these follow each frame at once,
 * which is before the next frame's length is known. */
#define PART_HEAD "--" MULTIPART_BOUNDARY "\r\nContent-Type: image/png\r\n\r\n"
#define LAST_BOUNDARY "--" MULTIPART_BOUNDARY "--\r\n"

struct multipart {
    struct stream stream;
    struct stream *frames;
    struct chunk chunk; /* it has no parts until it is laid out */
    struct iovec parts[2];
};

static void add_text(struct multipart *body, const char *text)
{
    chunk_add(&body->chunk, body->parts, text, strlen(text));
}

static const struct chunk *peek(struct stream *stream)
{
    struct multipart *body = (struct multipart *)stream;
    if (body->chunk.part_count > 0)
        return &body->chunk;
    const struct chunk *frame = stream_peek(body->frames);
    if (!frame)
        return stream_follow(stream, body->frames);
    body->chunk = (struct chunk){.frames = 1, .is_last = frame->is_last};
    chunk_add(&body->chunk, body->parts, frame->parts->iov_base, frame->size);
    add_text(body, frame->is_last ? "\r\n" LAST_BOUNDARY : "\r\n" PART_HEAD);
    return &body->chunk;
}

static void consume(struct stream *stream)
{
    struct multipart *body = (struct multipart *)stream;
    if (body->chunk.frames > 0)
        stream_consume(body->frames);
    body->chunk.part_count = 0;
}

static void close_multipart(struct stream *stream)
{
    stream_close(((struct multipart *)stream)->frames);
    free(stream);
}

struct stream *multipart_open(struct stream *frames)
{
    struct multipart *body = malloc(sizeof *body);
    if (!body) {
        stream_close(frames);
        return NULL;
    }
    *body = (struct multipart){
        .stream = {.peek = peek, .consume = consume, .close = close_multipart}, .frames = frames};
    add_text(body, PART_HEAD);
    return &body->stream;
}
