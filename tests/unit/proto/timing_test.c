#include "proto/drawing/timing.h"
#include "tests/support/suite.h"

#include <math.h>

static const struct fraction NTSC = {30000, 1001};

START_TEST(frames_do_not_drift_over_a_day)
{
    /* 30000 frames last 1001 s exactly. */
    ck_assert_int_eq(timing_first_sample(86 * 30000, 44100, NTSC), 86LL * 1001 * 44100);
    ck_assert_int_eq(timing_first_sample(1, 44100, NTSC), 1472); /* 1471.47 */
    struct fraction fine = {999999999999, 1000000000};
    ck_assert_int_eq(timing_frame_count(864000000000, 10000000, fine), 86400000);
}
END_TEST

START_TEST(a_partly_filled_frame_counts)
{
    struct fraction sixty = {60, 1};
    ck_assert_int_eq(timing_frame_count(800, 48000, sixty), 1);
    ck_assert_int_eq(timing_frame_count(801, 48000, sixty), 2);
    ck_assert_int_eq(timing_frames_filled(799, 48000, sixty), 0);
    ck_assert_int_eq(timing_frames_filled(800, 48000, sixty), 1);
}
END_TEST

static const struct {
    double start, duration;
    struct span frames;
} SELECTIONS[] = {
    {0, INFINITY, {0, 120}}, {0.5, 0, {30, 1}},    {0.509, 0.26, {31, 16}},
    {1.5, 1e300, {90, 30}},  {1.999, 1, {119, 1}},
};

START_TEST(start_and_duration_round_to_frames_within_the_audio)
{
    struct settings settings = {
        .fps = {60, 1}, .start = SELECTIONS[_i].start, .duration = SELECTIONS[_i].duration};
    struct span frames;
    struct problem problem;
    ck_assert(timing_select(&settings, 96000, 48000, &frames, &problem));
    ck_assert_int_eq(frames.first, SELECTIONS[_i].frames.first);
    ck_assert_int_eq(frames.count, SELECTIONS[_i].frames.count);
}
END_TEST

START_TEST(a_start_past_the_end_is_refused)
{
    struct settings settings = {.fps = {60, 1}, .start = 2};
    struct span frames;
    struct problem problem;
    ck_assert(!timing_select(&settings, 96000, 48000, &frames, &problem));
    ck_assert_str_eq(problem.field, "start");
}
END_TEST

SUITE(timing)
{
    tcase_add_test(tests, frames_do_not_drift_over_a_day);
    tcase_add_test(tests, a_partly_filled_frame_counts);
    tcase_add_loop_test(tests, start_and_duration_round_to_frames_within_the_audio, 0,
                        sizeof SELECTIONS / sizeof *SELECTIONS);
    tcase_add_test(tests, a_start_past_the_end_is_refused);
}
