/* The queue with a real worker on the CPU, and sources and sinks of the test's own. */
#include "daemon/queue/budget.h"
#include "daemon/worker/worker.h"
#include "tests/laws/query.h"
#include "tests/support/suite.h"
#include "tests/unit/service_fixture.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RATE = 6000,
    FRAME_SAMPLES = RATE / 60,
    FRAME_BYTES = 32 * 24 * 3,
    FRAMES = 150,
    ENDLESS = 1000000, /* frames */
};

#define SMALL "width=32&height=24&"

/* The supervisor starts /proc/self/exe, so this program has to be able to be the worker. */
__attribute__((constructor)) static void become_worker_if_asked(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], WORKER_ARGUMENT) == 0)
        exit(worker_main());
}

/* Ends, since a test that hangs is timed out. */
#define RUN_UNTIL(condition)                                                                       \
    while (!(condition))                                                                           \
    uv_run(fixture.loop, UV_RUN_ONCE)

struct trial {
    struct source source;
    int64_t read_end;
    int64_t fails_at;
    bool jumped; /* a read did not follow on from the last */
    bool released;

    bool stalled;
    struct work *work;
    int64_t first, frames;
    uint8_t bytes[FRAMES * FRAME_BYTES];
    size_t size;
};

static struct trial trials[3];
static struct problem problem;
static int rooms;

static bool read_tones(struct source *source, struct span span, float *values,
                       struct problem *failure)
{
    struct trial *trial = (struct trial *)source;
    trial->jumped |= trial->read_end && span.first != trial->read_end;
    trial->read_end = span.first + span.count;
    if (trial->fails_at && trial->read_end > trial->fails_at)
        return problem_set(failure, PROBLEM_UNREADABLE, NULL, "torn");
    for (int64_t i = span.first; i < trial->read_end; i++) {
        *values++ = (float)sin((double)i * 0.031);
        *values++ = (float)cos((double)i * 0.017);
    }
    return true;
}

static void release_tones(struct source *source)
{
    ((struct trial *)source)->released = true;
}

static void take_frames(void *context)
{
    struct trial *trial = context;
    for (const struct frames *frames; !trial->stalled && (frames = work_peek(trial->work));) {
        ck_assert_int_eq(frames->first, trial->first + trial->frames);
        if (trial->size + frames->size <= sizeof trial->bytes)
            memcpy(trial->bytes + trial->size, frames->bytes, frames->size);
        trial->size += frames->size;
        trial->frames += frames->count;
        work_take(trial->work);
    }
}

static struct drawing drawing_of(const char *query)
{
    struct drawing drawing = {.audio = {RATE, 2}, .encoding = FRAME_RGB};
    ck_assert_msg(query_settings(query, &drawing.settings, &problem), "%s", problem.detail);
    return drawing;
}

/* With no frames, the work is live. */
static bool add(struct trial *trial, const char *query, struct span frames)
{
    bool live = frames.count == 0;
    trial->source = (struct source){.samples = (frames.first + frames.count) * FRAME_SAMPLES,
                                    .ended = !live,
                                    .may_block = !live,
                                    .read = read_tones,
                                    .release = release_tones};
    trial->first = frames.first;
    struct work_spec spec = {.drawing = drawing_of(query),
                             .frames = {frames.first, live ? FRAMES_TO_THE_END : frames.count},
                             .source = &trial->source,
                             .preroll = true};
    trial->work = queue_add(fixture.queue, &spec, take_frames, trial, &problem);
    return trial->work;
}

static void finish(struct trial *trial, enum work_state state)
{
    RUN_UNTIL(work_state(trial->work) != WORK_RUNNING && trial->released);
    ck_assert_msg(work_state(trial->work) == state, "%s", work_problem(trial->work)->detail);
    take_frames(trial);
}

static void draw_whole(struct trial *trial, const char *query, struct span frames)
{
    ck_assert_msg(add(trial, query, frames), "%s", problem.detail);
    finish(trial, WORK_DONE);
    ck_assert_int_eq(trial->frames, frames.count);
}

static void feed(struct trial *trial, int64_t samples, bool ended)
{
    trial->source.samples = samples;
    trial->source.ended = ended;
    work_wake(trial->work);
}

static void on_started(void *context, const struct problem *failure)
{
    (void)context;
    ck_assert_msg(!failure, "%s", failure ? failure->detail : "");
}

static void on_room(void *context)
{
    (void)context;
    rooms++;
}

static void set_up(void)
{
    static const struct queue_listener listener = {on_started, on_room};
    fixture_open();
    fixture.limits.max_memory = 1 << 30;
    struct engine_options engine = {.backend = BACKEND_CPU, .threads = 2};
    fixture.queue = queue_start(fixture.loop, &engine, &fixture.limits, &fixture.ledger, &listener,
                                NULL, &problem);
    ck_assert_msg(fixture.queue, "%s", problem.detail);
    RUN_UNTIL(queue_ready(fixture.queue));
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    uv_close(handle, NULL);
}

static void tear_down(void)
{
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++)
        if (trials[i].work)
            work_close(trials[i].work);
    queue_stop(fixture.queue);
    uv_run(fixture.loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++)
        ck_assert(!trials[i].work || trials[i].released);
    uv_walk(fixture.loop, close_handle, NULL);
    fixture_close();
    queue_free(fixture.queue);
}

static void signal_process(uv_handle_t *handle, void *number)
{
    if (uv_handle_get_type(handle) == UV_PROCESS)
        uv_process_kill((uv_process_t *)handle, *(int *)number);
}

START_TEST(each_sample_is_read_once_however_the_windows_overlap)
{
    draw_whole(&trials[0], SMALL "auto_gain=true", (struct span){200, FRAMES});
    ck_assert(!trials[0].jumped);
    ck_assert_int_eq(trials[0].read_end, trials[0].source.samples);
}
END_TEST

START_TEST(live_work_gives_the_frames_of_a_render_however_it_is_fed)
{
    const char *query = _i ? SMALL "auto_gain=true" : SMALL;
    struct trial *whole = &trials[0], *live = &trials[1];
    draw_whole(whole, query, (struct span){0, FRAMES});
    ck_assert(add(live, query, (struct span){0}));
    struct drawing drawing = drawing_of(query);
    srand48(6);
    for (int64_t fed = 0; fed < whole->source.samples; fed += lrand48() % (3 * FRAME_SAMPLES)) {
        feed(live, fed, false);
        RUN_UNTIL(live->frames == plan_frames_ready(&drawing, fed));
    }
    feed(live, whole->source.samples, true);
    finish(live, WORK_DONE);
    ck_assert_uint_eq(live->size, whole->size);
    ck_assert_int_eq(memcmp(live->bytes, whole->bytes, whole->size), 0);
}
END_TEST

START_TEST(a_change_holds_from_the_next_frame_and_a_refused_one_alters_nothing)
{
    struct trial *live = &trials[0];
    ck_assert(add(live, SMALL, (struct span){0}));
    feed(live, 3 * FRAME_SAMPLES + 50, false);
    RUN_UNTIL(live->frames == 3);

    struct drawing larger = drawing_of("width=320&height=240");
    struct drawing huge = drawing_of("width=8192&height=8192&sigma=20");
    ck_assert(work_change(live->work, &larger, &problem));
    fixture.limits.max_memory = 200 << 20;
    ck_assert(!work_change(live->work, &huge, &problem));
    ck_assert_int_eq(problem.kind, PROBLEM_TOO_LARGE);
    feed(live, 10 * FRAME_SAMPLES, true);
    finish(live, WORK_DONE);
    ck_assert_uint_eq(live->size, 3 * FRAME_BYTES + 7 * 320 * 240 * 3);
}
END_TEST

START_TEST(a_stalled_sink_holds_up_nobody_and_loses_nothing)
{
    struct trial *stalled = &trials[0];
    stalled->stalled = true;
    ck_assert(add(stalled, SMALL, (struct span){0, 5000}));
    draw_whole(&trials[1], SMALL, (struct span){0, 5000});
    ck_assert_int_le(stalled->read_end,
                     (INPUTS_MAX + OUTPUTS_MAX) * BATCH_MAX_FRAMES * FRAME_SAMPLES);

    stalled->stalled = false;
    take_frames(stalled);
    finish(stalled, WORK_DONE);
    ck_assert_int_eq(stalled->frames, 5000);
}
END_TEST

START_TEST(a_preview_waits_for_a_few_batches_at_most)
{
    struct trial *long_work = &trials[0];
    ck_assert(add(long_work, SMALL, (struct span){0, ENDLESS}));
    RUN_UNTIL(long_work->frames > 2000);
    int64_t before = long_work->frames;
    ck_assert(add(&trials[1], SMALL, (struct span){0}));
    feed(&trials[1], FRAME_SAMPLES, true);
    RUN_UNTIL(trials[1].frames == 1);
    ck_assert_int_le(long_work->frames - before, 2 * OUTPUTS_MAX * BATCH_MAX_FRAMES);
}
END_TEST

START_TEST(work_waits_for_memory_that_other_work_holds)
{
    struct drawing drawing = drawing_of(SMALL);
    struct budget budget;
    budget_init(&budget, &drawing, queue_engine(fixture.queue), ENDLESS, ENDLESS);
    fixture.limits.max_memory = (int64_t)(budget.engine.host + budget.buffers) - 1;
    ck_assert(!add(&trials[0], SMALL, (struct span){0, ENDLESS}));
    ck_assert_int_eq(problem.kind, PROBLEM_TOO_LARGE);

    fixture.limits.max_memory++;
    ck_assert(add(&trials[0], SMALL, (struct span){0, ENDLESS}));
    RUN_UNTIL(trials[0].frames > 0);
    ck_assert(!add(&trials[1], SMALL, (struct span){0, 1}));
    ck_assert_int_eq(problem.kind, PROBLEM_BUSY);

    int rooms_before = rooms;
    work_close(trials[0].work);
    trials[0].work = NULL;
    RUN_UNTIL(rooms > rooms_before && trials[0].released);
    ck_assert(add(&trials[1], SMALL, (struct span){0, ENDLESS}));
}
END_TEST

START_TEST(a_source_that_fails_ends_its_own_work_alone)
{
    trials[0].fails_at = 100 * FRAME_SAMPLES;
    ck_assert(add(&trials[0], SMALL, (struct span){0, FRAMES}));
    draw_whole(&trials[1], SMALL, (struct span){0, FRAMES});
    finish(&trials[0], WORK_FAILED);
    ck_assert_str_eq(work_problem(trials[0].work)->detail, "torn");
    ck_assert_int_lt(trials[0].frames, 100);
}
END_TEST

START_TEST(work_can_resume_after_the_worker_dies_or_hangs)
{
    struct trial *broken = &trials[0], *resumed = &trials[1], *whole = &trials[2];
    draw_whole(whole, SMALL "tau_ms=50", (struct span){0, FRAMES});
    ck_assert(add(broken, SMALL "tau_ms=50", (struct span){0}));
    feed(broken, 70 * FRAME_SAMPLES + 50, false);
    RUN_UNTIL(broken->frames == 70);

    fixture.limits.worker_timeout = 1;
    uv_walk(fixture.loop, signal_process, &(int){_i ? SIGSTOP : SIGKILL});
    feed(broken, FRAMES * FRAME_SAMPLES, true);
    finish(broken, WORK_INTERRUPTED);
    ck_assert(!add(resumed, SMALL, (struct span){0, 1}));
    ck_assert_int_eq(problem.kind, PROBLEM_TRANSIENT);

    fixture.limits.worker_timeout = 60;
    RUN_UNTIL(queue_ready(fixture.queue));
    draw_whole(resumed, SMALL "tau_ms=50", (struct span){70, FRAMES - 70});
    for (size_t i = 0; i < resumed->size; i++)
        if (abs(resumed->bytes[i] - whole->bytes[70 * FRAME_BYTES + i]) > 3)
            ck_abort_msg("byte %zu is off by more than 3 codes", i);
}
END_TEST

SUITE(queue)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, each_sample_is_read_once_however_the_windows_overlap);
    tcase_add_loop_test(tests, live_work_gives_the_frames_of_a_render_however_it_is_fed, 0, 2);
    tcase_add_test(tests, a_change_holds_from_the_next_frame_and_a_refused_one_alters_nothing);
    tcase_add_test(tests, a_stalled_sink_holds_up_nobody_and_loses_nothing);
    tcase_add_test(tests, a_preview_waits_for_a_few_batches_at_most);
    tcase_add_test(tests, work_waits_for_memory_that_other_work_holds);
    tcase_add_test(tests, a_source_that_fails_ends_its_own_work_alone);
    tcase_add_loop_test(tests, work_can_resume_after_the_worker_dies_or_hangs, 0, 2);
}
