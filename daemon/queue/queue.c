/* Admission and turns. */
#include "daemon/queue/work.h"

#include "gpu/engine.h"
#include "proto/composition/composition.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    URGENT_BATCHES = 6, /* enough for a preview with its pre-roll */
    LIVE_MS = 1500,     /* longer than the longest frame */
    /* Address space for each byte of --max-memory: a PNG fills a small part of its room. */
    SHARED_SPARSENESS = 32,
};

#define SHARED_SMALLEST (INT64_C(32) << 30)
#define SHARED_LARGEST (INT64_C(4) << 40)
#define MEBIBYTE 1048576.0

/* While less than this much drawing is with the worker, it could run dry before the loop gets to
 * answer it, so it is sent more batches than it can begin. Any more would only delay previews. */
static const double LEAD_SECONDS = 0.010;

/* Turns */

/* Somebody waits for a first frame, unless a long pre-roll or exposure comes before it. */
static bool is_urgent(const struct work *work)
{
    return work->live || (work->outputs_sent == 0 && work->sent < URGENT_BATCHES);
}

bool queue_is_live(const struct queue *queue)
{
    return uv_now(queue->loop) < queue->live_until_ms;
}

/* Urgent work and other work alternate, and each kind goes round robin. Urgent batches are often a
 * single frame, so their turn lasts until they have had as much time as the other batch. */
static struct work *choose_work(const struct queue *queue)
{
    bool urgent_turn = !queue->last_turn_urgent || queue->urgent_share > 0;
    struct work *work, *second_best = NULL;
    TAILQ_FOREACH (work, &queue->works, link) {
        if (!work_can_send(work))
            continue;
        if (is_urgent(work) == urgent_turn)
            return work;
        if (!second_best)
            second_best = work;
    }
    return second_best;
}

/* Nothing can overtake a batch at the worker, so only live work may lead while more is expected. */
static bool worker_wants(const struct queue *queue, const struct work *work)
{
    if (blame_isolates(work) || queue->last_turn_alone)
        return queue_ready(queue) && queue->batches_sent == 0;
    bool may_lead = queue->seconds_sent < LEAD_SECONDS && (work->live || !queue_is_live(queue));
    return queue_ready(queue) && queue->batches_sent < (may_lead ? 2 * ENGINE_DEPTH : ENGINE_DEPTH);
}

static void give_turn(struct queue *queue, struct work *work)
{
    TAILQ_REMOVE(&queue->works, work, link);
    TAILQ_INSERT_TAIL(&queue->works, work, link);
    queue->last_turn_urgent = is_urgent(work);
    queue->last_turn_alone = blame_isolates(work);
    if (work->live)
        queue->live_until_ms = uv_now(queue->loop) + LIVE_MS;

    double before = queue->seconds_sent;
    work_send(work);
    double seconds = queue->seconds_sent - before;
    queue->urgent_share = queue->last_turn_urgent ? queue->urgent_share - seconds : seconds;
}

static void give_turns(struct queue *queue)
{
    for (struct work *work; (work = choose_work(queue)) && worker_wants(queue, work);)
        give_turn(queue, work);
}

/* Callbacks may add and close work, but only this loop takes any off the list. */
static void tell_sinks(struct queue *queue)
{
    for (struct work *work = TAILQ_FIRST(&queue->works), *next; work; work = next) {
        if (work->has_news && work->on_news) {
            work->has_news = false;
            work->on_news(work->context);
        }
        next = TAILQ_NEXT(work, link);
        if (work_is_spent(work)) {
            TAILQ_REMOVE(&queue->works, work, link);
            work_free(work);
        }
    }
}

/* The worker is fed before the sinks are told, so that it draws while they send. */
static void step(uv_idle_t *idle)
{
    struct queue *queue = idle->data;
    uv_idle_stop(idle);

    struct work *work;
    TAILQ_FOREACH (work, &queue->works, link)
        work_advance(work);
    give_turns(queue);
    tell_sinks(queue);

    bool room_made = queue->room_made;
    queue->room_made = false;
    if (room_made && queue->listener->on_room && queue_ready(queue))
        queue->listener->on_room(queue->context);
}

void queue_wake(struct queue *queue)
{
    uv_idle_start(&queue->step, step);
}

/* Admission */

/* --max-frame-work bounds a frame's time, and in that of a scope's unit of work a formula takes at
 * least so many steps. */
#define FORMULA_STEPS_A_UNIT 4

bool queue_allows(const struct limits *limits, const struct drawing *drawing,
                  struct problem *problem)
{
    double of_formulas = plan_formula_frame_work(drawing);
    double of_others = plan_frame_work(drawing) - of_formulas;
    double work = of_others + of_formulas / FORMULA_STEPS_A_UNIT;
    if (of_formulas > (double)limits->max_formula_work)
        return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                           "the formula's work in one frame is %.3g, and the limit is %.3g "
                           "(--max-formula-work); use a smaller picture or fewer steps",
                           of_formulas, (double)limits->max_formula_work);
    if (work <= (double)limits->max_frame_work)
        return true;
    if (of_others < work / 2)
        return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                           "with its formula one frame's work is %.3g, and the limit is %.3g "
                           "(--max-frame-work), whatever --max-formula-work allows; use a smaller "
                           "picture or fewer steps",
                           work, (double)limits->max_frame_work);
    return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                       "one frame's work is %.3g, and the limit is %.3g (--max-frame-work); use a "
                       "smaller picture, sigma or upsample, or a higher fps",
                       work, (double)limits->max_frame_work);
}

bool queue_allows_frames(const struct limits *limits, const struct drawing *drawing,
                         struct span frames, struct problem *problem)
{
    if (!queue_allows(limits, drawing, problem))
        return false;
    double work = plan_formula_work(drawing, frames);
    if (work <= (double)limits->max_formula_work)
        return true;
    bool runs_unseen = work > plan_formula_frame_work(drawing) * (double)frames.count;
    return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                       "the formula's work in all frames is %.3g, and the limit is %.3g "
                       "(--max-formula-work); use a smaller picture, fewer steps or %s",
                       work, (double)limits->max_formula_work,
                       runs_unseen ? "an earlier start: one that reads the last frame runs from "
                                     "frame 0"
                                   : "a shorter duration");
}

static bool could_fit(uint64_t need, int64_t limit, const char *kind, const char *flag,
                      struct problem *problem)
{
    if (need <= (uint64_t)limit)
        return true;
    return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                       "this needs %.1f MiB of %s, and the limit is %.1f MiB (%s); use a smaller "
                       "picture",
                       (double)need / MEBIBYTE, kind, (double)limit / MEBIBYTE, flag);
}

static void set_reservation(struct work *work, struct memory_need need)
{
    struct queue *queue = work->queue;
    if (need.host < work->reserved.host || need.device < work->reserved.device) {
        queue->room_made = true;
        queue_wake(queue);
    }
    queue->reserved.host += need.host - work->reserved.host;
    queue->reserved.device += need.device - work->reserved.device;
    queue->ledger->work = (int64_t)queue->reserved.host;
    work->reserved = need;
}

void queue_unreserve(struct work *work, struct memory_need kept)
{
    set_reservation(work, (struct memory_need){MIN(kept.host, work->reserved.host),
                                               MIN(kept.device, work->reserved.device)});
}

static struct memory_need need_of(const struct work_spec *spec, const struct budget *budget)
{
    uint64_t source = spec->source ? spec->source->memory : 0;
    return (struct memory_need){budget->engine.host + budget->buffers + source + spec->sink_memory,
                                budget->engine.device};
}

static bool within_limits(const struct limits *limits, struct memory_need need,
                          struct problem *problem)
{
    return could_fit(need.host, limits->max_memory, "memory", "--max-memory", problem) &&
           could_fit(need.device, limits->max_gpu_memory, "GPU memory", "--max-gpu-memory",
                     problem);
}

/* Returns the frame at which drawing begins, which is that of the pre-roll. */
static int64_t make_budget(const struct queue *queue, const struct work_spec *spec,
                           struct budget *budget)
{
    int64_t before = spec->preroll ? plan_preroll(&spec->drawing, spec->frames.first).count : 0;
    budget_init(budget, &spec->drawing, queue_engine(queue), before + spec->frames.count,
                spec->exposure ? 1 : spec->frames.count);
    return spec->frames.first - before;
}

struct memory_need queue_need(const struct queue *queue, const struct work_spec *spec)
{
    struct budget budget;
    make_budget(queue, spec, &budget);
    return need_of(spec, &budget);
}

bool queue_could_hold(const struct queue *queue, const struct work_spec *spec,
                      struct problem *problem)
{
    return within_limits(queue->limits, queue_need(queue, spec), problem);
}

/* Bodies give their memory back on any thread, and tell nobody. */
static void look_again(uv_timer_t *timer)
{
    struct queue *queue = timer->data;
    queue->room_made = true;
    queue_wake(queue);
}

static bool has_host_room(struct queue *queue, uint64_t host)
{
    enum {
        LOOK_AGAIN_MS = 100
    };
    if (host <= queue->reserved.host ||
        host <= (uint64_t)ledger_room_for_work(queue->ledger, queue->limits))
        return true;
    if (host <= (uint64_t)queue->limits->max_memory &&
        !uv_is_active((uv_handle_t *)&queue->look_again))
        uv_timer_start(&queue->look_again, look_again, LOOK_AGAIN_MS, 0);
    return false;
}

/* `held` is reserved already, and would be given back. */
static bool has_room(struct queue *queue, struct memory_need need, struct memory_need held,
                     struct problem *problem)
{
    const struct limits *limits = queue->limits;
    if (!within_limits(limits, need, problem))
        return false;

    uint64_t host = queue->reserved.host - held.host + need.host;
    uint64_t device = queue->reserved.device - held.device + need.device;
    bool host_full = !has_host_room(queue, host);
    if (host_full || device > (uint64_t)limits->max_gpu_memory)
        return problem_set(problem, PROBLEM_BUSY, NULL,
                           "other work holds the memory that this needs (%s); try again shortly",
                           host_full ? "--max-memory" : "--max-gpu-memory");
    return true;
}

bool queue_has_room(struct queue *queue, struct memory_need need, struct problem *problem)
{
    return has_room(queue, need, (struct memory_need){0}, problem);
}

/* Replaces the work's reservation with what the budget needs, or leaves it as it is. */
static bool reserve(struct work *work, const struct budget *budget, struct problem *problem)
{
    struct memory_need need = need_of(&work->spec, budget);
    if (!has_room(work->queue, need, work->reserved, problem))
        return false;
    set_reservation(work, need);
    return true;
}

static bool admit(struct work *work, struct problem *problem)
{
    const struct work_spec *spec = &work->spec;
    struct queue *queue = work->queue;
    if (!queue_allows(queue->limits, &spec->drawing, problem))
        return false;
    if (!queue_ready(queue))
        return problem_set(problem, PROBLEM_TRANSIENT, NULL,
                           "the worker is being restarted; try again shortly");

    work->next_frame = work->drawn_end = make_budget(queue, spec, &work->budget);
    return reserve(work, &work->budget, problem);
}

struct work *queue_add(struct queue *queue, const struct work_spec *spec,
                       void (*on_news)(void *context), void *context, struct problem *problem)
{
    struct work *work = malloc(sizeof *work);
    if (!work) {
        problem_no_memory(problem);
        return NULL;
    }
    *work = (struct work){
        .queue = queue,
        .spec = *spec,
        .live = spec->source && !spec->source->ended,
        .source_count = spec->source ? 1 + spec->source->companion_count : 0,
        .on_news = on_news,
        .context = context,
        .canvas = ++queue->canvases_made,
        .drawing_is_new = true,
    };
    if (!spec->crashes)
        work->spec.crashes = &work->own_crashes;
    if (!admit(work, problem)) {
        free(work);
        return NULL;
    }
    for (int i = 0; i < work->source_count; i++)
        work->channels[i] = drawing_source(&spec->drawing, i).channels;
    work->spec.drawing = drawing_retain(&spec->drawing);
    TAILQ_INSERT_TAIL(&queue->works, work, link);
    queue_wake(queue);
    return work;
}

bool work_change(struct work *work, const struct drawing *drawing, struct problem *problem)
{
    if (work->state != WORK_RUNNING)
        return problem_set(problem, PROBLEM_CONFLICT, NULL, "the drawing has ended");
    if (!queue_allows(work->queue->limits, drawing, problem))
        return false;
    struct budget budget = work->budget;
    budget_revise(&budget, drawing, queue_engine(work->queue));
    if (!reserve(work, &budget, problem))
        return false;

    work->budget = budget;
    struct drawing before = work->spec.drawing;
    work->spec.drawing = drawing_retain(drawing);
    drawing_release(&before);
    work->drawing_is_new = true;
    queue_wake(work->queue);
    return true;
}

/* The worker's comings and goings */

static void on_worker_ready(void *context)
{
    struct queue *queue = context;
    queue->room_made = true;
    queue_wake(queue);
    if (!queue->started) {
        queue->started = true;
        queue->listener->on_started(queue->context, NULL);
    }
}

static void on_worker_lost(void *context, const struct problem *cause)
{
    struct queue *queue = context;
    queue->totals.workers_lost++;
    blame_death(queue, cause);
    struct work *work;
    TAILQ_FOREACH (work, &queue->works, link)
        work_interrupt(work);
}

static void on_worker_failed(void *context, const struct problem *problem)
{
    struct queue *queue = context;
    queue->listener->on_started(queue->context, problem);
}

static const struct supervisor_listener WORKER_LISTENER = {
    .on_ready = on_worker_ready, .on_lost = on_worker_lost, .on_failed = on_worker_failed};

static bool start_worker(struct queue *queue, const struct engine_options *engine,
                         struct problem *problem)
{
    int64_t allowed = MIN(queue->limits->max_memory, SHARED_LARGEST / SHARED_SPARSENESS);
    queue->memory =
        shared_memory_open(queue->loop, MAX(allowed * SHARED_SPARSENESS, SHARED_SMALLEST), problem);
    if (!queue->memory)
        return false;

    struct supervisor_options options = {
        .engine = *engine,
        .memory_fd = shared_memory_descriptor(queue->memory),
        .limits = queue->limits,
    };
    queue->supervisor = supervisor_start(queue->loop, &options, &WORKER_LISTENER, queue);
    return queue->supervisor || problem_no_memory(problem);
}

struct queue *queue_start(uv_loop_t *loop, const struct engine_options *engine,
                          const struct limits *limits, struct ledger *ledger,
                          const struct queue_listener *listener, void *context,
                          struct problem *problem)
{
    struct queue *queue = malloc(sizeof *queue);
    if (!queue) {
        problem_no_memory(problem);
        return NULL;
    }
    *queue = (struct queue){
        .loop = loop, .limits = limits, .ledger = ledger, .listener = listener, .context = context};
    TAILQ_INIT(&queue->works);
    if (!start_worker(queue, engine, problem)) {
        queue_free(queue);
        return NULL;
    }
    uv_idle_init(loop, &queue->step);
    uv_timer_init(loop, &queue->look_again);
    queue->step.data = queue->look_again.data = queue;
    return queue;
}

void queue_stop(struct queue *queue)
{
    supervisor_stop(queue->supervisor);
}

void queue_free(struct queue *queue)
{
    supervisor_free(queue->supervisor);
    if (queue->memory)
        shared_memory_close(queue->memory);
    free(queue);
}

bool queue_ready(const struct queue *queue)
{
    return supervisor_ready(queue->supervisor);
}

const struct engine_info *queue_engine(const struct queue *queue)
{
    return supervisor_engine(queue->supervisor);
}

const char *queue_backend_name(const struct queue *queue)
{
    return queue_engine(queue)->backend == BACKEND_CUDA ? "cuda" : "cpu";
}

struct queue_census queue_census(const struct queue *queue)
{
    struct queue_census census = {.totals = queue->totals,
                                  .host_reserved = queue->reserved.host,
                                  .device_reserved = queue->reserved.device};
    if (queue->batches_sent > 0)
        census.totals.busy_seconds += seconds_since(queue->busy_since_ns);
    const struct work *work;
    TAILQ_FOREACH (work, &queue->works, link)
        census.running += work->state == WORK_RUNNING;
    return census;
}
