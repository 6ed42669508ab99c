/* A scope's life, and its work in the queue. */
#include "daemon/live/scope.h"

#include "daemon/live/watch/broadcast.h"
#include "gpu/plan.h"
#include "proto/base/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A quick client may be ahead of the drawing by this much, so that batches can be large. */
enum {
    AHEAD_FRAMES_MAX = 128,
    AHEAD_BYTES = 4 << 20,
    PACED_AHEAD_S = 2, /* a paced scope's buffer, at least */
};

/* Holding */

void scope_hold(struct scope *scope)
{
    scope->holders++;
}

void scope_let_go(struct scope *scope)
{
    if (--scope->holders > 0)
        return;
    setup_release(&scope->setup);
    file_list_discard(&scope->files);
    sample_ring_free(&scope->samples);
    frame_ring_clear(&scope->frames);
    free(scope);
}

void scope_subscribe(struct scope *scope, struct subscriber *subscriber)
{
    scope->holders++;
    LIST_INSERT_HEAD(&scope->subscribers, subscriber, link);
}

void scope_unsubscribe(struct scope *scope, struct subscriber *subscriber)
{
    LIST_REMOVE(subscriber, link);
    scope_let_go(scope);
}

void scope_tell(struct scope *scope)
{
    scope_hold(scope);
    if (scope->broadcast)
        broadcast_advance(scope->broadcast);
    for (struct subscriber *each = LIST_FIRST(&scope->subscribers), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        each->on_news(each->context);
    }
    scope_let_go(scope);
}

/* Drawing */

static bool read_samples(struct source *source, struct span span, float *values,
                         struct problem *problem)
{
    (void)problem;
    sample_ring_read(&((struct scope *)source)->samples, span, values);
    return true;
}

static bool is_dark(const struct source *source, int64_t frame)
{
    return pace_is_dark(&((const struct scope *)source)->pace, frame);
}

static void release_source(struct source *source)
{
    scope_let_go((struct scope *)source);
}

static void stop_work(struct scope *scope)
{
    if (scope->work)
        work_close(scope->work);
    scope->work = NULL;
    if (scope_is_over(scope))
        sample_ring_free(&scope->samples);
}

static void fail(struct scope *scope, const struct problem *problem)
{
    /* The samples are kept, so the queue's advice to send them again would be wrong here. */
    problem_set(&scope->problem, problem->kind, NULL,
                "this scope cannot draw frame %" PRId64 ", and tries again with the next upload or "
                "patch: %s",
                scope->frames.end,
                problem->kind == PROBLEM_TRANSIENT ? "the worker keeps dying" : problem->detail);
    log_line("%s", scope->problem.detail);
    stop_work(scope);
}

/* Moves drawn frames into the frame ring, as far as it has room. */
static void on_work_news(void *context)
{
    struct scope *scope = context;
    uint64_t now_ms = uv_now(scope->resources->loop);
    const struct frames *frames = NULL;
    while (scope->work && (frames = work_peek(scope->work)) &&
           frame_ring_make_room(&scope->frames, now_ms)) {
        if (frame_ring_add(&scope->frames, frames, now_ms)) {
            work_take(scope->work);
        } else {
            problem_no_memory(&scope->problem);
            fail(scope, &scope->problem);
        }
    }
    if (scope->work && !frames && work_state(scope->work) == WORK_DONE)
        stop_work(scope);
    else if (scope->work && !frames && work_state(scope->work) != WORK_RUNNING)
        fail(scope, work_problem(scope->work));
    scope_tell(scope);
}

void scope_collect_soon(struct scope *scope)
{
    if (scope->work && work_peek(scope->work))
        work_repeat_news(scope->work);
}

static bool start_work(struct scope *scope, const struct drawing *drawing, struct problem *problem)
{
    struct work_spec spec = {
        .drawing = *drawing,
        .frames = {scope->frames.end, FRAMES_TO_THE_END},
        .source = &scope->source,
        .outlives_worker = true,
    };
    scope->work = queue_add(scope->resources->queue, &spec, on_work_news, scope, problem);
    scope->holders += scope->work != NULL;
    return scope->work;
}

/* Has the queue draw by `setup` from now on, and makes room for the samples that this takes. The
 * memory is reserved before it is spent. */
static bool adopt(struct scope *scope, const struct setup *setup, int frames_ahead,
                  struct problem *problem)
{
    const struct drawing *drawing = &setup->drawing;
    /* Samples that no layer reads still count the frames. */
    int64_t ahead =
        MAX(plan_max_samples(drawing, frames_ahead),
            timing_first_sample(frames_ahead, drawing->audio.rate, drawing->settings.fps));
    int64_t capacity = MAX(scope->samples.capacity, setup->samples_back + ahead);
    uint64_t memory_before = scope->source.memory;
    scope->source.memory =
        capacity * drawing->audio.channels * sizeof(float) +
        MIN(2 * (size_t)FRAME_RING_BYTES, FRAME_RING_FRAMES * plan_frame_bytes(drawing));

    bool was_drawing = scope->work;
    bool admitted = was_drawing ? work_change(scope->work, drawing, problem)
                                : start_work(scope, drawing, problem);
    if (admitted && sample_ring_reserve(&scope->samples, capacity)) {
        struct setup before = scope->setup;
        scope->setup = setup_retain(setup);
        setup_release(&before);
        scope->frames_ahead = frames_ahead;
        scope->problem.kind = 0;
        pace_wake(scope);
        return true;
    }
    scope->source.memory = memory_before;
    if (!admitted)
        return false;
    if (was_drawing)
        work_change(scope->work, &scope->setup.drawing, problem);
    else
        stop_work(scope);
    return problem_no_memory(problem);
}

bool scope_prepare(struct scope *scope, int frames, struct problem *problem)
{
    if (scope->frames_ahead == 0) { /* see scope_open_failed() */
        *problem = scope->problem;
        return false;
    }
    if (scope_is_over(scope) || (scope->work && frames <= scope->frames_ahead))
        return true;
    return adopt(scope, &scope->setup, MAX(frames, scope->frames_ahead), problem);
}

static int least_frames_ahead(const struct setup *setup)
{
    const struct drawing *drawing = &setup->drawing;
    struct fraction fps = drawing->settings.fps;
    int64_t samples = timing_first_sample(1, drawing->audio.rate, fps);
    int64_t fitting = AHEAD_BYTES / (samples * drawing->audio.channels * (int64_t)sizeof(float));
    int64_t paced = setup->is_paced ? PACED_AHEAD_S * fps.numerator / fps.denominator + 2 : 0;
    return (int)MAX(MAX(2, paced), MIN(fitting, AHEAD_FRAMES_MAX));
}

static void mark_open(struct scope *scope)
{
    if (scope->is_open)
        return;
    scope->is_open = true;
    scope->scopes->count++;
    scope_touch(scope);
}

bool scope_adopt(struct scope *scope, const struct setup *setup, struct problem *problem)
{
    if (setup->is_paced && scope->frames.pinned)
        return problem_set(problem, PROBLEM_CONFLICT, "paced",
                           "paced cannot begin while an upload waits for its tar; try again after");
    if (!scope->is_open)
        scope->samples.pcm = setup->asked.pcm;
    if (!adopt(scope, setup, MAX(scope->frames_ahead, least_frames_ahead(setup)), problem))
        return false;
    mark_open(scope);
    return true;
}

void scope_open_failed(struct scope *scope, const struct setup *setup, const struct problem *cause)
{
    scope->setup = setup_retain(setup);
    scope->samples.pcm = setup->asked.pcm;
    problem_set(&scope->problem, PROBLEM_CONFLICT, NULL,
                "this stored scope could not be drawn at the server's start, and tries again with "
                "the next patch or PUT: %.400s",
                cause->detail);
    mark_open(scope);
}

int64_t scope_oldest_needed(const struct scope *scope)
{
    const struct drawing *drawing = &scope->setup.drawing;
    return timing_first_sample(scope->frames.end, drawing->audio.rate, drawing->settings.fps) -
           scope->setup.samples_back;
}

size_t scope_add(struct scope *scope, const char *bytes, size_t size)
{
    /* A paced scope leaves room for the silence that goes before the first samples. */
    int64_t spare = scope->setup.is_paced ? scope->samples.pcm.audio.rate / 4 : 0;
    size_t taken =
        sample_ring_add(&scope->samples, bytes, size, scope_oldest_needed(scope) - spare);
    scope->pace.was_full |= taken < size;
    pace_wake(scope);
    return taken;
}

void scope_end_audio(struct scope *scope)
{
    scope->audio_has_ended = true;
    pace_wake(scope);
}

int64_t scope_frames_due(const struct scope *scope)
{
    const struct drawing *drawing = &scope->setup.drawing;
    int64_t samples = scope->source.samples;
    return scope->source.ended
               ? timing_frame_count(samples, drawing->audio.rate, drawing->settings.fps)
               : MAX(plan_frames_ready(drawing, samples), scope->frames_fed);
}

bool scope_is_over(const struct scope *scope)
{
    return scope->deleted || (scope->source.ended && scope->frames.end == scope_frames_due(scope));
}

/* Coming and going */

static void on_timer_closed(uv_handle_t *timer)
{
    scope_let_go(timer->data);
}

void scope_delete(struct scope *scope)
{
    scope->deleted = true;
    LIST_REMOVE(scope, link);
    scope->scopes->count -= scope->is_open;
    scope_cancel_changes(scope);
    stop_work(scope);
    uv_close((uv_handle_t *)&scope->idle, on_timer_closed);
    uv_close((uv_handle_t *)&scope->pace.timer, on_timer_closed);
    scope_tell(scope);
}

/* A viewer does not keep a scope: one that has vanished is only noticed when a frame is sent. */
static void on_idle(uv_timer_t *timer)
{
    struct scope *scope = timer->data;
    if (scope->being_fed || scope->is_named)
        return;
    log_line("a live scope has ended after --scope-timeout without use");
    scope_delete(scope);
}

void scope_touch(struct scope *scope)
{
    if (!scope->deleted && !scope->is_named)
        uv_timer_start(&scope->idle, on_idle, scope->resources->limits.scope_timeout * 1000, 0);
}

struct scope *scope_make(struct scopes *scopes, const struct scope_identity *identity,
                         struct problem *problem)
{
    struct scope_identity whole = *identity;
    if ((!*whole.id && !random_id(whole.id)) || (!*whole.share_id && !random_id(whole.share_id))) {
        problem_set(problem, PROBLEM_INTERNAL, NULL, "there are no random bytes: %m");
        return NULL;
    }
    struct scope *scope = calloc(1, sizeof *scope);
    if (!scope) {
        problem_no_memory(problem);
        return NULL;
    }
    scope->source =
        (struct source){.read = read_samples, .is_dark = is_dark, .release = release_source};
    scope->resources = scopes->resources;
    scope->scopes = scopes;
    scope->identity = whole;
    TAILQ_INIT(&scope->changes);
    uv_timer_init(scope->resources->loop, &scope->idle);
    uv_timer_init(scope->resources->loop, &scope->pace.timer);
    scope->idle.data = scope->pace.timer.data = scope;
    scope->holders = 2;
    LIST_INSERT_HEAD(&scopes->all, scope, link);
    return scope;
}
