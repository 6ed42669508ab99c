#include "daemon/output/video/encoder.h"

#include "daemon/output/video/recipe.h"
#include "daemon/output/video/soundtrack.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct encoder {
    void (*on_news)(void *context);
    void *context;
    enum work_state state;
    struct problem problem;
    struct problem blame; /* its kind is 0 if there is none */

    /* Each is NULL once it has played its part, and all are after a failure. */
    struct work *work;
    struct soundtrack *soundtrack;
    struct child *child;

    int64_t frames_done;
    size_t batch_fed; /* bytes of the work's oldest frames */
};

static void close_parts(struct encoder *encoder)
{
    if (encoder->child)
        child_close(encoder->child);
    if (encoder->soundtrack)
        soundtrack_close(encoder->soundtrack);
    if (encoder->work)
        work_close(encoder->work);
    encoder->child = NULL;
    encoder->soundtrack = NULL;
    encoder->work = NULL;
}

/* Killing the child keeps it from finishing a short video that looks whole. */
static void fail(struct encoder *encoder, enum work_state state, const struct problem *problem)
{
    encoder->state = state;
    encoder->problem = *problem;
    close_parts(encoder);
}

static void feed_pictures(struct encoder *encoder)
{
    enum work_state state = work_state(encoder->work);
    if (state != WORK_RUNNING && state != WORK_DONE) {
        if (work_blame(encoder->work))
            encoder->blame = *work_blame(encoder->work);
        fail(encoder, state, work_problem(encoder->work));
        return;
    }
    for (const struct frames *frames; (frames = work_peek(encoder->work));) {
        encoder->batch_fed +=
            child_write(encoder->child, PICTURE_FEED, frames->bytes + encoder->batch_fed,
                        frames->size - encoder->batch_fed);
        if (encoder->batch_fed < frames->size)
            return;
        encoder->frames_done += frames->count;
        encoder->batch_fed = 0;
        work_take(encoder->work);
    }
    if (state == WORK_DONE) {
        child_end_feed(encoder->child, PICTURE_FEED);
        work_close(encoder->work);
        encoder->work = NULL;
    }
}

static void feed_sound(struct encoder *encoder)
{
    const void *bytes;
    for (size_t size; (size = soundtrack_peek(encoder->soundtrack, &bytes));) {
        size_t taken = child_write(encoder->child, SOUND_FEED, bytes, size);
        soundtrack_take(encoder->soundtrack, taken);
        if (taken < size)
            return;
    }
    enum work_state state = soundtrack_state(encoder->soundtrack);
    if (state == WORK_FAILED) {
        fail(encoder, state, soundtrack_problem(encoder->soundtrack));
    } else if (state == WORK_DONE) {
        child_end_feed(encoder->child, SOUND_FEED);
        soundtrack_close(encoder->soundtrack);
        encoder->soundtrack = NULL;
    }
}

/* ffmpeg may exit with 0 when it is the last write that fails, so its words count too. */
static void judge_end(struct encoder *encoder, const struct child_end *end)
{
    static const int FULL_DISK[] = {ENOSPC, EDQUOT, EFBIG};
    struct problem problem;
    for (size_t i = 0; i < sizeof FULL_DISK / sizeof *FULL_DISK; i++) {
        if (strstr(end->log, strerror(FULL_DISK[i]))) {
            errno = FULL_DISK[i];
            state_write_failed(&problem);
            fail(encoder, WORK_FAILED, &problem);
            return;
        }
    }
    if (end->succeeded && !encoder->work) {
        encoder->state = WORK_DONE;
        return;
    }
    problem_set(&problem, PROBLEM_INTERNAL, NULL, "ffmpeg did not finish the video: %s",
                end->timed_out ? "it made no progress (--ffmpeg-timeout)" : end->reason);
    fail(encoder, WORK_FAILED, &problem);
}

/* News from any part moves all of them on. The owner's call comes last, since it may close us. */
static void advance(void *context)
{
    struct encoder *encoder = context;
    if (encoder->work)
        feed_pictures(encoder);
    if (encoder->soundtrack)
        feed_sound(encoder);
    if (encoder->state == WORK_RUNNING && child_end(encoder->child))
        judge_end(encoder, child_end(encoder->child));
    encoder->on_news(encoder->context);
}

static bool start_parts(struct encoder *encoder, struct resources *resources,
                        const struct work_spec *spec, int file, struct problem *problem)
{
    bool to_file = file != ENCODER_STREAM;
    int cores = queue_engine(resources->queue)->threads;
    struct child_spec child = {.is_fed = true,
                               .file = file,
                               .writes_file = to_file,
                               .waits = to_file,
                               .seconds = resources->limits.ffmpeg_timeout};
    recipe_write(&child.arguments, resources->ffmpeg, spec, cores, to_file);
    encoder->child = child_start(resources->ffmpeg, &child, advance, encoder, problem);
    if (!encoder->child)
        return false;
    encoder->soundtrack = soundtrack_open(resources->loop, spec, advance, encoder);
    if (!encoder->soundtrack)
        return problem_no_memory(problem);
    encoder->work = queue_add(resources->queue, spec, advance, encoder, problem);
    return encoder->work;
}

struct encoder *encoder_start(struct resources *resources, const struct work_spec *spec, int file,
                              void (*on_news)(void *context), void *context,
                              struct problem *problem)
{
    struct encoder *encoder = malloc(sizeof *encoder);
    if (!encoder) {
        problem_no_memory(problem);
        return NULL;
    }
    *encoder = (struct encoder){.on_news = on_news, .context = context, .state = WORK_RUNNING};
    if (start_parts(encoder, resources, spec, file, problem))
        return encoder;
    encoder_close(encoder);
    return NULL;
}

enum work_state encoder_state(const struct encoder *encoder)
{
    return encoder->state;
}

const struct problem *encoder_problem(const struct encoder *encoder)
{
    return &encoder->problem;
}

const struct problem *encoder_blame(const struct encoder *encoder)
{
    return encoder->blame.kind ? &encoder->blame : NULL;
}

int64_t encoder_frames_done(const struct encoder *encoder)
{
    return encoder->frames_done;
}

bool encoder_has_output(struct encoder *encoder)
{
    return encoder->state == WORK_DONE || (encoder->child && child_has_output(encoder->child));
}

ssize_t encoder_read(struct encoder *encoder, uint8_t *buffer, size_t size)
{
    if (!encoder->child)
        return RENDER_BROKEN;
    ssize_t got = child_read(encoder->child, buffer, size);
    if (got > 0)
        return got;
    /* The end of its output is the video's only once the child has exited well. */
    return got < 0 && encoder->state == WORK_DONE ? RENDER_END : RENDER_WAIT;
}

void encoder_close(struct encoder *encoder)
{
    close_parts(encoder);
    free(encoder);
}
