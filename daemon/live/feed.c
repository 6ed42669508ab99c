/* One upload into a scope. No answer can begin before the body's end, so for a tar it is the body
 * that is held, in the sample ring, and the frames are drawn as fast as the client reads them. */
#include "daemon/live/scope.h"
#include "daemon/output/tar.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    TAR_FRAMES_MAX = 120
};

static const struct problem DELETED = {.kind = PROBLEM_NOT_FOUND,
                                       .detail = "the scope was deleted"};
static const struct problem ENDED = {
    .kind = PROBLEM_CONFLICT,
    .detail = "this scope's audio was ended with end=true; make a new scope "
              "for more, or PUT a named one again"};

struct feed {
    struct stream frames; /* that its body completes, for a tar */
    struct scope *scope;
    struct subscriber subscriber;
    struct feed_terms terms;
    int64_t first_frame;
    bool whole;    /* its body */
    bool too_late; /* it has bytes for audio that has ended */

    struct frame_chunk present;
};

/* Makes room for the whole body. */
static bool prepare_tar(struct scope *scope, int64_t length, struct problem *problem)
{
    if (scope->setup.is_paced)
        return problem_set(problem, PROBLEM_CONFLICT, "paced",
                           "a paced scope's frames leave by the clock, so no tar can hold them; "
                           "read its stream, or patch paced to false");
    const struct drawing *drawing = &scope->setup.drawing;
    int64_t sample_size = (int64_t)sample_ring_sample_size(&scope->samples);
    int64_t most = timing_first_sample(TAR_FRAMES_MAX, drawing->audio.rate, drawing->settings.fps);
    if (length > most * sample_size)
        return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                           "the body has %" PRId64 " bytes, and one that is answered with a tar "
                           "may have %" PRId64 ", which is %d frames; send it in parts",
                           length, most * sample_size, TAR_FRAMES_MAX);
    int64_t frames =
        timing_frame_count(length / sample_size + 2, drawing->audio.rate, drawing->settings.fps);
    return scope_prepare(scope, (int)frames + 1, problem);
}

/* A patch to a drawing that looks less far ahead may have completed a frame since the last feed. It
 * counts as this one's, since the frame ring always keeps its latest. */
static int64_t first_new_frame(const struct scope *scope)
{
    return MAX(scope->frames_fed, scope_frames_due(scope) - 1);
}

struct feed *feed_open(struct scope *scope, struct feed_terms terms, scope_news *on_news,
                       void *context, struct problem *problem)
{
    if (scope->being_fed) {
        problem_set(problem, PROBLEM_CONFLICT, NULL,
                    "this scope takes one upload at a time, and another is under way");
        return NULL;
    }
    if (!(terms.wants_tar ? prepare_tar(scope, terms.length, problem)
                          : scope_prepare(scope, 0, problem)))
        return NULL;
    struct feed *feed = malloc(sizeof *feed);
    if (!feed) {
        problem_no_memory(problem);
        return NULL;
    }
    *feed = (struct feed){.scope = scope,
                          .subscriber = {.on_news = on_news, .context = context},
                          .terms = terms,
                          .first_frame = first_new_frame(scope)};
    scope_subscribe(scope, &feed->subscriber);
    scope->being_fed = true;
    scope->frames.pinned = terms.wants_tar;
    scope->frames.pin = feed->first_frame;
    return feed;
}

const struct problem *feed_problem(const struct feed *feed)
{
    if (feed->scope->deleted)
        return &DELETED;
    if (feed->too_late)
        return &ENDED;
    return feed->scope->problem.kind ? &feed->scope->problem : NULL;
}

size_t feed_add(struct feed *feed, const char *bytes, size_t size)
{
    feed->too_late = feed->scope->audio_has_ended;
    return feed_problem(feed) ? 0 : scope_add(feed->scope, bytes, size);
}

int64_t feed_frames_in(const struct feed *feed, size_t size)
{
    const struct drawing *drawing = &feed->scope->setup.drawing;
    return timing_frames_filled((int64_t)(size / sample_ring_sample_size(&feed->scope->samples)),
                                drawing->audio.rate, drawing->settings.fps);
}

void feed_end(struct feed *feed)
{
    feed->whole = true;
    if (feed->terms.ends_audio)
        scope_end_audio(feed->scope);
}

bool feed_is_ready(const struct feed *feed, struct feed_receipt *receipt)
{
    const struct scope *scope = feed->scope;
    int64_t due = scope_frames_due(scope);
    int64_t awaited = feed->terms.wants_tar ? MIN(due, feed->first_frame + 1) : due;
    /* Else a client that sends each chunk after the last one's answer would run the buffer dry. */
    bool is_drawn = scope->setup.is_paced ? !feed->terms.ends_audio || scope_is_over(scope)
                                          : scope->frames.end >= awaited;
    if (!feed->whole || !is_drawn)
        return false;
    receipt->first_frame = feed->first_frame;
    receipt->frames = due - feed->first_frame;
    receipt->frames_done = scope->setup.is_paced ? scope->frames.end : due;
    scope_warnings(scope, &receipt->warnings);
    return true;
}

static const struct chunk *peek_frame(struct stream *stream)
{
    struct feed *feed = (struct feed *)stream;
    struct frame_ring *ring = &feed->scope->frames;
    if (feed->present.kept)
        return &feed->present.chunk;
    if (ring->pin < ring->end)
        return frame_chunk_hold(&feed->present, frame_ring_at(ring, ring->pin++));
    if (ring->pin == scope_frames_due(feed->scope))
        return stream_end(stream, STREAM_ENDED, NULL);
    if (feed_problem(feed))
        return stream_end(stream, STREAM_FAILED, feed_problem(feed));
    scope_collect_soon(feed->scope);
    return NULL;
}

static void release_frame(struct stream *stream)
{
    kept_frame_release(&((struct feed *)stream)->present.kept);
}

struct stream *feed_open_tar(struct feed *feed)
{
    feed->frames =
        (struct stream){.peek = peek_frame, .consume = release_frame, .close = release_frame};
    return tar_open(&feed->frames, 0, true);
}

void feed_close(struct feed *feed)
{
    struct scope *scope = feed->scope;
    /* The rest of that sample will never come, and the next upload would be out of step. */
    if (!feed->whole && !scope->audio_has_ended)
        scope->samples.part_size = 0;
    scope->being_fed = scope->frames.pinned = false;
    scope->frames_fed = scope_frames_due(scope);
    scope_touch(scope);
    scope_collect_soon(scope);
    scope_unsubscribe(scope, &feed->subscriber);
    free(feed);
}
