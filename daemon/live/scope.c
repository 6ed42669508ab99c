/* A scope's life, and its work in the queue. */
#include "daemon/live/scope.h"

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

static void tell_subscribers(struct scope *scope)
{
    for (struct subscriber *each = LIST_FIRST(&scope->subscribers), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        each->on_news(each->context);
    }
}

/* Drawing */

static bool read_samples(struct source *source, struct span span, float *values,
                         struct problem *problem)
{
    (void)problem;
    sample_ring_read(&((struct scope *)source)->samples, span, values);
    return true;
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
    tell_subscribers(scope);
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
    if (scope_is_over(scope) || (scope->work && frames <= scope->frames_ahead))
        return true;
    return adopt(scope, &scope->setup, MAX(frames, scope->frames_ahead), problem);
}

bool scope_adopt(struct scope *scope, const struct setup *setup, struct problem *problem)
{
    return adopt(scope, setup, scope->frames_ahead, problem);
}

size_t scope_add(struct scope *scope, const char *bytes, size_t size)
{
    const struct drawing *drawing = &scope->setup.drawing;
    int64_t next =
        timing_first_sample(scope->frames.end, drawing->audio.rate, drawing->settings.fps);
    size_t taken = sample_ring_add(&scope->samples, bytes, size, next - scope->setup.samples_back);
    scope->source.samples = scope->samples.end;
    work_wake(scope->work);
    return taken;
}

void scope_end_audio(struct scope *scope)
{
    scope->source.ended = true;
    if (scope->work)
        work_wake(scope->work);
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
    scope->scopes->count--;
    scope_cancel_changes(scope);
    stop_work(scope);
    uv_close((uv_handle_t *)&scope->idle, on_timer_closed);
    tell_subscribers(scope);
}

void scopes_stop(struct scopes *scopes)
{
    while (!LIST_EMPTY(&scopes->all))
        scope_delete(LIST_FIRST(&scopes->all));
}

/* A viewer does not keep a scope: one that has vanished is only noticed when a frame is sent. */
static void on_idle(uv_timer_t *timer)
{
    struct scope *scope = timer->data;
    if (scope->being_fed)
        return;
    log_line("a live scope has ended after --scope-timeout without use");
    scope_delete(scope);
}

void scope_touch(struct scope *scope)
{
    if (!scope->deleted)
        uv_timer_start(&scope->idle, on_idle, scope->resources->limits.scope_timeout * 1000, 0);
}

static bool make_id(struct scope *scope, struct problem *problem)
{
    return (random_id(scope->id) && random_id(scope->share_id)) ||
           problem_set(problem, PROBLEM_INTERNAL, NULL, "there are no random bytes: %m");
}

static int first_frames_ahead(const struct drawing *drawing)
{
    int64_t samples = timing_first_sample(1, drawing->audio.rate, drawing->settings.fps);
    int64_t fitting = AHEAD_BYTES / (samples * drawing->audio.channels * (int64_t)sizeof(float));
    return (int)MAX(2, MIN(fitting, AHEAD_FRAMES_MAX));
}

int scopes_count_of(const struct scopes *scopes, const struct tenant *tenant)
{
    int count = 0;
    const struct scope *scope;
    LIST_FOREACH (scope, &scopes->all, link)
        count += scope->tenant == tenant;
    return count;
}

static bool is_within_share(const struct scopes *scopes, const struct tenant *tenant,
                            struct problem *problem)
{
    int64_t most = tenant_part(tenant, scopes->resources->limits.max_scopes);
    return scopes_count_of(scopes, tenant) < most ||
           problem_set(problem, PROBLEM_BUSY, NULL,
                       "the tenant %s may have %" PRId64
                       " live scopes (--tenant-share), and has that many; delete one",
                       tenant->name, most);
}

bool scopes_have_room(const struct scopes *scopes, const struct tenant *tenant,
                      struct problem *problem)
{
    int64_t most = scopes->resources->limits.max_scopes;
    if (!is_within_share(scopes, tenant, problem))
        return false;
    return scopes->count < most ||
           problem_set(problem, PROBLEM_BUSY, NULL,
                       "the limit of %" PRId64
                       " live scopes is reached (--max-scopes); delete one, "
                       "or try again later",
                       most);
}

struct scope *scope_open(struct scopes *scopes, struct tenant *tenant, const struct setup *setup,
                         struct problem *problem)
{
    struct resources *resources = scopes->resources;
    if (!scopes_have_room(scopes, tenant, problem))
        return NULL;
    struct scope *scope = calloc(1, sizeof *scope);
    if (!scope) {
        problem_no_memory(problem);
        return NULL;
    }
    scope->source = (struct source){.read = read_samples, .release = release_source};
    scope->resources = resources;
    scope->scopes = scopes;
    scope->tenant = tenant;
    scope->holders = 1;
    TAILQ_INIT(&scope->changes);
    scope->samples.pcm = setup->asked.pcm;
    if (!make_id(scope, problem) ||
        !adopt(scope, setup, first_frames_ahead(&setup->drawing), problem)) {
        scope_let_go(scope);
        return NULL;
    }
    uv_timer_init(resources->loop, &scope->idle);
    scope->idle.data = scope;
    scope_touch(scope);
    LIST_INSERT_HEAD(&scopes->all, scope, link);
    scopes->count++;
    return scope;
}

struct scope *scope_find_shared(struct scopes *scopes, const char *share_id,
                                struct problem *problem)
{
    struct scope *scope;
    LIST_FOREACH (scope, &scopes->all, link)
        if (strcmp(scope->share_id, share_id) == 0) {
            scope_touch(scope);
            return scope;
        }
    problem_set(problem, PROBLEM_NOT_FOUND, NULL, "the scope that was shared here has ended");
    return NULL;
}

struct scope *scope_find(struct scopes *scopes, const struct tenant *tenant, const char *id,
                         struct problem *problem)
{
    struct scope *scope;
    LIST_FOREACH (scope, &scopes->all, link)
        if (strcmp(scope->id, id) == 0 && tenant_sees(tenant, scope->tenant)) {
            scope_touch(scope);
            return scope;
        }
    problem_set(problem, PROBLEM_NOT_FOUND, NULL,
                "there is no scope %s; one ends when it is deleted, after %" PRId64
                " s without use, and with the server. POST /v1/scopes makes a new one",
                id, scopes->resources->limits.scope_timeout);
    return NULL;
}
