#include "daemon/queue/budget.h"
#include "tests/laws/query.h"
#include "tests/support/suite.h"

#include <string.h>

static const struct engine_info GPU = {
    .backend = BACKEND_CUDA, .threads = 4, .device_memory = UINT64_C(80) << 30};

static struct drawing drawing;
static struct budget budget;

static void plan(const char *query, enum frame_encoding encoding, int64_t frames)
{
    drawing = (struct drawing){.audio = {48000, 2}, .encoding = encoding};
    ck_assert(query_settings(query, &drawing.settings, &(struct problem){0}));
    budget_init(&budget, &drawing, &GPU, frames, frames);
}

static int frames_after(enum batch_action action, double seconds_each, size_t bytes_each)
{
    struct draw_order draw = {.action = action, .frames = {0, 4}};
    budget_learn(&budget, &draw, 4 * seconds_each, 4 * bytes_each);
    return budget_frames(&budget, action, false);
}

START_TEST(a_brief_batch_aims_at_two_milliseconds)
{
    plan("width=96&height=64", FRAME_PNG, 10000);
    ck_assert_int_eq(frames_after(BATCH_SHOW, 0.00045, 100), 55);
    ck_assert_int_eq(budget_frames(&budget, BATCH_SHOW, true), 4);
}
END_TEST

START_TEST(a_batch_is_sized_by_the_time_and_bytes_that_were_measured)
{
    plan("", FRAME_PNG, 3600);
    ck_assert_int_eq(frames_after(BATCH_SHOW, 1e-5, 1000), budget.max_frames);
    ck_assert_int_eq(frames_after(BATCH_SHOW, 1e-5, 1 << 20), 8);
    ck_assert_int_eq(frames_after(BATCH_SHOW, 0.006, 1 << 20), 4);
    ck_assert_int_eq(frames_after(BATCH_SHOW, 3, 1 << 20), 1);
    ck_assert_int_eq(frames_after(BATCH_SHOW, 1e-5, 1000), 1); /* one cheap batch proves little */
    ck_assert_int_eq(frames_after(BATCH_PREROLL, 0, 0), budget.max_frames);
}
END_TEST

START_TEST(h264_gets_whole_batches_as_far_as_a_quarter_of_the_gpu_holds_them)
{
    plan("", FRAME_H264, 3600);
    ck_assert_int_eq(budget_frames(&budget, BATCH_SHOW, false), BATCH_MAX_FRAMES);
    ck_assert_int_eq(frames_after(BATCH_SHOW, 0.005, 30000), BATCH_MAX_FRAMES);

    struct engine_info small = GPU;
    small.device_memory = UINT64_C(8) << 30;
    uint64_t frame = plan_memory(&drawing, &small).device;
    ck_assert_uint_ge(plan_max_batch(&drawing, &small) * frame, small.device_memory / 5);
    ck_assert_uint_le(plan_max_batch(&drawing, &small) * frame, small.device_memory / 3);
}
END_TEST

START_TEST(a_frames_work_counts_each_colour_and_each_sample)
{
    plan("sigma=20&fps=6&upsample=8", FRAME_PNG, 1);
    double plain = plan_frame_work(&drawing);
    drawing.audio.channels = 5;
    strcpy(drawing.settings.map.letters, "xyrgb");
    ck_assert_double_eq_tol(plan_frame_work(&drawing), 3 * plain, 1);

    plan("width=16&height=16&fps=1&upsample=8", FRAME_PNG, 1);
    drawing.audio.rate = 10000000;
    ck_assert_double_gt(plan_frame_work(&drawing), 2e10);
}
END_TEST

START_TEST(cheap_frames_never_make_a_batch_that_could_be_very_dear)
{
    plan("width=2000&height=2000&sigma=20&fps=5", FRAME_PNG, 3600);
    ck_assert_double_gt(plan_frame_work(&drawing), 1e10);
    ck_assert_int_eq(frames_after(BATCH_SHOW, 1e-6, 100), 1);
}
END_TEST

START_TEST(memory_follows_the_request_and_not_its_length)
{
    plan("", FRAME_PNG, 1);
    ck_assert_uint_eq(budget.buffers, budget.input_size + plan_frame_bytes(&drawing));
    plan("", FRAME_PNG, 3600);
    uint64_t minute = budget.buffers;
    plan("", FRAME_PNG, 24 * 60 * 3600);
    ck_assert_uint_eq(budget.buffers, minute);
    plan("width=8192&height=8192", FRAME_RGB, 3600);
    ck_assert_uint_lt(budget.buffers, 3 * plan_frame_bytes(&drawing));
}
END_TEST

SUITE(budget)
{
    tcase_add_test(tests, a_brief_batch_aims_at_two_milliseconds);
    tcase_add_test(tests, a_batch_is_sized_by_the_time_and_bytes_that_were_measured);
    tcase_add_test(tests, h264_gets_whole_batches_as_far_as_a_quarter_of_the_gpu_holds_them);
    tcase_add_test(tests, a_frames_work_counts_each_colour_and_each_sample);
    tcase_add_test(tests, cheap_frames_never_make_a_batch_that_could_be_very_dear);
    tcase_add_test(tests, memory_follows_the_request_and_not_its_length);
}
