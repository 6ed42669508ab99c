#include "daemon/output/video/encoder.h"

#include "daemon/output/raw.h"
#include "daemon/output/video/soundtrack.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    PICTURE_FEED,
    SOUND_FEED,
};

enum {
    BLOCK_SIZE = 256 << 10
};

struct encoder {
    struct stream stream;
    void (*on_news)(void *context);
    void *context;
    bool to_file;

    /* What the stream comes to once its last chunk is consumed. */
    enum stream_state outcome;
    struct problem problem;

    /* Each is NULL once it has played its part, and all are after a failure. */
    struct stream *pictures;
    struct soundtrack *soundtrack;
    struct child *child;

    size_t batch_fed;  /* bytes of the pictures' oldest chunk */
    int frames_unsaid; /* that ffmpeg has been given, and no chunk has counted */

    bool has_chunk;
    struct chunk chunk;
    struct iovec part;
    uint8_t block[BLOCK_SIZE];
};

static void close_parts(struct encoder *encoder)
{
    if (encoder->child)
        child_close(encoder->child);
    if (encoder->soundtrack)
        soundtrack_close(encoder->soundtrack);
    stream_close(encoder->pictures);
    encoder->child = NULL;
    encoder->soundtrack = NULL;
    encoder->pictures = NULL;
}

/* Killing the child keeps it from finishing a short video that looks whole. */
static void fail(struct encoder *encoder, enum stream_state outcome, const struct problem *problem)
{
    encoder->outcome = outcome;
    encoder->problem = *problem;
    close_parts(encoder);
    if (!encoder->to_file) /* else a writer may be at work on the last chunk */
        stream_end(&encoder->stream, outcome, &encoder->problem);
}

/* The frames of a batch lie back to back, so they go to the pipe as one. */
static void feed_pictures(struct encoder *encoder)
{
    struct stream *pictures = encoder->pictures;
    for (const struct chunk *batch; (batch = stream_peek(pictures));) {
        const uint8_t *bytes = batch->parts->iov_base;
        encoder->batch_fed += child_write(encoder->child, PICTURE_FEED, bytes + encoder->batch_fed,
                                          batch->size - encoder->batch_fed);
        if (encoder->batch_fed < batch->size)
            return;
        encoder->frames_unsaid += batch->frames;
        encoder->batch_fed = 0;
        stream_consume(pictures);
    }
    if (pictures->state == STREAM_ENDED) {
        child_end_feed(encoder->child, PICTURE_FEED);
        stream_close(pictures);
        encoder->pictures = NULL;
    } else if (pictures->state != STREAM_OPEN) {
        fail(encoder, pictures->state, &pictures->problem);
    }
}

static void feed_sound(struct encoder *encoder)
{
    struct problem problem;
    enum work_state state =
        soundtrack_feed(encoder->soundtrack, encoder->child, SOUND_FEED, &problem);
    if (state == WORK_FAILED) {
        fail(encoder, STREAM_FAILED, &problem);
    } else if (state == WORK_DONE) {
        soundtrack_close(encoder->soundtrack);
        encoder->soundtrack = NULL;
    }
}

bool encoder_unfinished(struct problem *problem, const char *reason)
{
    return problem_set(problem, PROBLEM_INTERNAL, NULL, "ffmpeg did not finish the video: %s",
                       reason);
}

/* ffmpeg may exit with 0 when it is the last write that fails, so its words count too. */
bool encoder_ended_well(const struct child_end *end, bool has_all, struct problem *problem)
{
    static const int FULL_DISK[] = {ENOSPC, EDQUOT, EFBIG};
    for (size_t i = 0; i < sizeof FULL_DISK / sizeof *FULL_DISK; i++) {
        if (strstr(end->log, strerror(FULL_DISK[i]))) {
            errno = FULL_DISK[i];
            return state_write_failed(problem);
        }
    }
    if (end->succeeded && has_all)
        return true;
    encoder_unfinished(problem,
                       end->timed_out ? "it made no progress (--ffmpeg-timeout)" : end->reason);
    if (end->kind)
        problem->kind = end->kind;
    return false;
}

static void judge_end(struct encoder *encoder, const struct child_end *end)
{
    struct problem problem;
    if (encoder_ended_well(end, !encoder->pictures, &problem))
        encoder->outcome = STREAM_ENDED;
    else
        fail(encoder, STREAM_FAILED, &problem);
}

/* News from any part moves all of them on. The owner's call comes last, since it may close us. */
static void advance(void *context)
{
    struct encoder *encoder = context;
    if (encoder->pictures)
        feed_pictures(encoder);
    if (encoder->soundtrack)
        feed_sound(encoder);
    if (encoder->outcome == STREAM_OPEN && child_end(encoder->child))
        judge_end(encoder, child_end(encoder->child));
    encoder->on_news(encoder->context);
}

/* The end of the child's output is the video's only once the child has exited well. */
static const struct chunk *peek(struct stream *stream)
{
    struct encoder *encoder = (struct encoder *)stream;
    if (encoder->has_chunk)
        return &encoder->chunk;

    encoder->chunk = (struct chunk){.frames = encoder->frames_unsaid};
    ssize_t got = -1;
    if (encoder->child && !encoder->to_file)
        got = child_read(encoder->child, encoder->block, sizeof encoder->block);
    if (got > 0)
        chunk_add(&encoder->chunk, &encoder->part, encoder->block, got);
    else if (!encoder->to_file || encoder->frames_unsaid == 0)
        return got < 0 ? stream_end(stream, encoder->outcome, &encoder->problem) : NULL;
    encoder->frames_unsaid = 0;
    encoder->has_chunk = true;
    return &encoder->chunk;
}

static void consume(struct stream *stream)
{
    ((struct encoder *)stream)->has_chunk = false;
}

static void close_encoder(struct stream *stream)
{
    close_parts((struct encoder *)stream);
    free(stream);
}

/* The child comes last, so that none is started for work that then finds no memory. */
static bool start_parts(struct encoder *encoder, const struct mux_request *request,
                        struct child_spec *child, bool has_sound, struct problem *problem)
{
    struct resources *resources = request->resources;
    struct mux_request pictures = *request;
    pictures.on_news = advance;
    pictures.context = encoder;
    encoder->pictures = raw_open(&pictures, problem);
    if (!encoder->pictures)
        return false;
    if (has_sound) {
        encoder->soundtrack = soundtrack_open(resources->loop, &request->spec, advance, encoder);
        if (!encoder->soundtrack)
            return problem_no_memory(problem);
    }
    child->is_fed = true;
    child->seconds = resources->limits.ffmpeg_timeout;
    encoder->child = child_start(resources->ffmpeg, child, advance, encoder, problem);
    return encoder->child;
}

struct stream *encoder_open(const struct mux_request *request, struct child_spec *child,
                            bool has_sound, struct problem *problem)
{
    struct encoder *encoder = calloc(1, sizeof *encoder);
    if (!encoder) {
        source_release(request->spec.source);
        problem_no_memory(problem);
        return NULL;
    }
    encoder->stream = (struct stream){.peek = peek, .consume = consume, .close = close_encoder};
    encoder->on_news = request->on_news;
    encoder->context = request->context;
    encoder->to_file = child->writes_file;
    if (start_parts(encoder, request, child, has_sound, problem))
        return &encoder->stream;
    close_encoder(&encoder->stream);
    return NULL;
}
