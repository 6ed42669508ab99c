/* Picture and sound do not drift apart. */
#include "tests/support/media.h"
#include "tests/support/phosphord.h"
#include "tests/support/suite.h"

START_TEST(a_click_after_ten_minutes_is_seen_in_the_frame_in_which_it_is_heard)
{
    static const char *const FORMATS[] = {"mp4", "webm", "mov"};
    phosphord_start("");
    media_assert_in_step(_i % 2 ? media_from_job : media_from_render, FORMATS[_i / 2], 11025,
                         "30000/1001", 0, 600.12);
}
END_TEST

SUITE(long_video)
{
    if (!media_installed("the test of a long video"))
        return;
    phosphord_look_after(tests);
    tcase_set_timeout(tests, 600);
    tcase_add_loop_test(tests, a_click_after_ten_minutes_is_seen_in_the_frame_in_which_it_is_heard,
                        0, 6);
}
