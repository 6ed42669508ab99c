/* Picture and sound do not drift apart, and length costs no memory. */
#include "tests/support/media.h"
#include "tests/support/phosphord.h"
#include "tests/support/proc.h"
#include "tests/support/sound.h"
#include "tests/support/suite.h"

#include <signal.h>

START_TEST(a_click_after_ten_minutes_is_seen_in_the_frame_in_which_it_is_heard)
{
    static const char *const FORMATS[] = {"mp4&encoder=x264", "mp4&encoder=builtin", "webm", "mov"};
    phosphord_start("");
    media_assert_in_step(_i % 2 ? media_from_job : media_from_render, FORMATS[_i / 2], 11025,
                         "30000/1001", 0, 600.12);
}
END_TEST

struct peak {
    double daemon, worker;
};

/* The most that a new daemon holds while it makes a video of `minutes` at 300 frames a second. */
static struct peak peak_megabytes(media_maker *make, const char *format, int minutes)
{
    const char *query =
        lasting_text("width=16&height=16&fps=300&upsample=1&glow=0&duration=%d", minutes * 60);
    phosphord_start("ASAN_OPTIONS=quarantine_size_mb=1");
    /* Each gets the same upload, which is too large to be held in memory. */
    struct bytes video = make(format, query, sound_wav(sound_loop(8000, 1, 60), 12));
    ck_assert_double_eq(media_number(video, "v", "stream=nb_read_packets"), minutes * 60 * 300);
    struct peak peak = {proc_megabytes(phosphord_pid(), "VmHWM"),
                        proc_megabytes(phosphord_worker(), "VmHWM")};
    phosphord_stop(SIGTERM);
    return peak;
}

/* Held in memory, the sound would grow by over
 * 10 MB, and the index by 2. */
START_TEST(an_mp4s_memory_does_not_grow_with_its_length)
{
    media_maker *make = _i % 2 ? media_from_job : media_from_render;
    const char *format = _i / 2 ? "mp4&encoder=builtin" : "mp4&encoder=x264&quality=draft";
    struct peak shorter = peak_megabytes(make, format, 2),
                longer = peak_megabytes(make, format, 12);
    ck_assert_double_lt(longer.daemon, shorter.daemon + 1.5);
    /* Its scratch follows the largest batch so far, which depends on the machine's load. */
    ck_assert_double_lt(longer.worker, shorter.worker + 8);
}
END_TEST

SUITE(long_video)
{
    if (!media_installed("the test of a long video"))
        return;
    phosphord_look_after(tests);
    tcase_set_timeout(tests, 600);
    tcase_add_loop_test(tests, a_click_after_ten_minutes_is_seen_in_the_frame_in_which_it_is_heard,
                        0, 8);
    tcase_add_loop_test(tests, an_mp4s_memory_does_not_grow_with_its_length, 0, 4);
}
