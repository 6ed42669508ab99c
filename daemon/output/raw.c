#include "daemon/output/raw.h"

#include <stdlib.h>

struct raw_stream {
    struct stream stream;
    struct work *work;
    int64_t frames_left;
    bool resumes;
    struct chunk chunk; /* it has no frames until it is laid out */
    struct iovec parts[BATCH_MAX_FRAMES];
};

static const struct chunk *follow_work(struct raw_stream *raw)
{
    struct problem problem;
    switch (work_state(raw->work)) {
    case WORK_RUNNING:
        return NULL;
    case WORK_DONE:
        problem_set(&problem, PROBLEM_INTERNAL, NULL, "the audio ended before its last frame");
        return stream_end(&raw->stream, STREAM_FAILED, &problem);
    case WORK_FAILED:
        return stream_end(&raw->stream, STREAM_FAILED, work_problem(raw->work));
    case WORK_INTERRUPTED:
        break;
    }
    return stream_end(&raw->stream, STREAM_INTERRUPTED, work_problem(raw->work));
}

static const struct chunk *peek(struct stream *stream)
{
    struct raw_stream *raw = (struct raw_stream *)stream;
    if (raw->chunk.frames > 0)
        return &raw->chunk;
    if (raw->frames_left == 0)
        return stream_end(stream, STREAM_ENDED, NULL);
    const struct frames *frames = work_peek(raw->work);
    if (!frames)
        return follow_work(raw);

    raw->chunk = (struct chunk){.frames = frames->count,
                                .flags = frames->flags,
                                .is_mark = raw->resumes,
                                .is_last = frames->count == raw->frames_left};
    for (int i = 0; i < frames->count; i++)
        chunk_add(&raw->chunk, raw->parts, frames->bytes + raw->chunk.size, frames->sizes[i]);
    return &raw->chunk;
}

static void consume(struct stream *stream)
{
    struct raw_stream *raw = (struct raw_stream *)stream;
    raw->frames_left -= raw->chunk.frames;
    raw->chunk.frames = 0;
    work_take(raw->work);
}

static void close_raw(struct stream *stream)
{
    work_close(((struct raw_stream *)stream)->work);
    free(stream);
}

struct stream *raw_open(const struct mux_request *request, struct problem *problem)
{
    const struct work_spec *spec = &request->spec;
    struct raw_stream *raw = calloc(1, sizeof *raw);
    if (raw)
        raw->work =
            queue_add(request->resources->queue, spec, request->on_news, request->context, problem);
    else
        problem_no_memory(problem);
    if (!raw || !raw->work) {
        source_release(spec->source);
        free(raw);
        return NULL;
    }
    raw->stream = (struct stream){.peek = peek, .consume = consume, .close = close_raw};
    raw->frames_left = spec->exposure ? 1 : spec->frames.count;
    raw->resumes = format_of(&spec->drawing.settings)->resumes;
    return &raw->stream;
}

struct stream *raw_open_piece(const struct mux_request *request, struct piece_place place,
                              struct problem *problem)
{
    (void)place;
    return raw_open(request, problem);
}

static struct stream *join_frames(const struct mux_request *request, struct stream *packets,
                                  struct problem *problem)
{
    (void)request, (void)problem;
    return packets;
}

static const struct piecework PIECEWORK = {.open = raw_open_piece, .join = join_frames};

const struct muxer RAW_MUXER = {.open = raw_open, .piecework = &PIECEWORK};
