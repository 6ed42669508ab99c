/* A paced scope's beats, on a clock that the test moves. */
#include "daemon/live/pace/pacer.h"
#include "tests/signals/signals.h"
#include "tests/support/suite.h"

#include <math.h>

enum {
    FPS = 60,
    ROOM = 2 * FPS, /* frames in the buffer */
};

/* It sends a burst whenever its own clock has made one. */
struct sender {
    double burst_s, speed;
    double jitter_s;          /* by which a burst may be late */
    double stall_s, resume_s; /* between which nothing arrives */
    bool is_paused;           /* so that nothing is made then, either */
};

struct tally {
    double longest_gap_s, first_lit_s;
    int64_t lit, dark, skipped; /* `dark` from the first lit one on */
    int64_t last_lowest;        /* of the frames that waited in the last second */
};

static int64_t frames_sent(const struct sender *sender, double now_s)
{
    if (now_s >= sender->stall_s && now_s < sender->resume_s)
        now_s = sender->stall_s;
    else if (now_s >= sender->resume_s && sender->is_paused)
        now_s -= sender->resume_s - sender->stall_s;
    double own_s = now_s * sender->speed;
    int64_t bursts = (int64_t)(own_s / sender->burst_s);
    bool has_come = fmod(own_s, sender->burst_s) >= sender->jitter_s * signal_random(0, bursts);
    return (int64_t)((double)(bursts + has_come) * sender->burst_s * FPS);
}

static struct tally play(struct sender sender, double seconds)
{
    struct tally tally = {.last_lowest = INT64_MAX};
    for (struct pacer pacer = pacer_start(FPS, 0); pacer.due_s < seconds;) {
        double now_s = pacer.due_s;
        int64_t unplayed = frames_sent(&sender, now_s) - tally.lit - tally.skipped;
        struct intake intake = {unplayed < ROOM ? unplayed : ROOM, unplayed > ROOM, true};
        struct beat beat = pacer_beat(&pacer, intake);
        ck_assert(beat.skipped + beat.is_lit <= intake.waiting);
        if (beat.is_lit && tally.lit == 0)
            tally.first_lit_s = now_s;
        tally.lit += beat.is_lit;
        tally.dark += !beat.is_lit && tally.lit > 0;
        tally.skipped += beat.skipped;
        tally.longest_gap_s = fmax(tally.longest_gap_s, pacer.due_s - now_s);
        if (now_s > seconds - 1 && unplayed < tally.last_lowest)
            tally.last_lowest = unplayed;
    }
    return tally;
}

/* The buffer is neither about to run dry, nor a cause of delay. */
static void assert_near_margin(struct tally tally)
{
    ck_assert_double_eq_tol((double)tally.last_lowest / FPS, PACER_MARGIN_S, 0.06);
}

static const struct sender STEADY[] = {
    {.burst_s = 0.1, .speed = 1},      {.burst_s = 0.1, .speed = 1.003},
    {.burst_s = 0.1, .speed = 0.997},  {0.1, 1, .jitter_s = 0.06},
    {.burst_s = 0.02, .speed = 1.001}, {.burst_s = 0.34, .speed = 0.999},
    {.burst_s = 1, .speed = 1},
};

START_TEST(bursts_leave_evenly_and_whole_for_minutes_whatever_the_senders_clock)
{
    struct tally tally = play(STEADY[_i], 300);
    ck_assert_double_lt(tally.longest_gap_s, 1.03 / FPS);
    ck_assert_double_le(tally.first_lit_s, PACER_MARGIN_S + STEADY[_i].jitter_s + 1.5 / FPS);
    ck_assert_int_eq(tally.dark, 0);
    ck_assert_int_eq(tally.skipped, 0);
    assert_near_margin(tally);
}
END_TEST

START_TEST(a_stall_is_dark_and_leaves_no_delay_behind)
{
    double stall_s = _i ? 5 : 0.5;
    struct tally tally = play((struct sender){0.1, 1, .stall_s = 10, .resume_s = 10 + stall_s}, 25);
    ck_assert_double_eq_tol((double)tally.dark / FPS, stall_s, 0.15);
    ck_assert_double_eq_tol((double)tally.skipped / FPS, stall_s, 0.15);
    assert_near_margin(tally);
}
END_TEST

START_TEST(a_pause_is_dark_and_loses_nothing)
{
    struct tally tally =
        play((struct sender){0.1, 1, .stall_s = 10, .resume_s = 15, .is_paused = true}, 25);
    ck_assert_double_eq_tol((double)tally.dark / FPS, 5, 0.15);
    ck_assert_int_le(tally.skipped, 2);
    assert_near_margin(tally);
}
END_TEST

START_TEST(a_file_that_is_sent_at_once_plays_whole_at_its_own_speed)
{
    struct tally tally = play((struct sender){.burst_s = 1000, .speed = 1}, 100);
    ck_assert_double_eq_tol((double)tally.lit, (100 - PACER_MARGIN_S) * FPS, 1.5);
    ck_assert_int_eq(tally.skipped, 0);
}
END_TEST

SUITE(pacer)
{
    tcase_add_loop_test(tests, bursts_leave_evenly_and_whole_for_minutes_whatever_the_senders_clock,
                        0, sizeof STEADY / sizeof *STEADY);
    tcase_add_loop_test(tests, a_stall_is_dark_and_leaves_no_delay_behind, 0, 2);
    tcase_add_test(tests, a_pause_is_dark_and_loses_nothing);
    tcase_add_test(tests, a_file_that_is_sent_at_once_plays_whole_at_its_own_speed);
}
