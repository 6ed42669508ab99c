/* Watching a live scope. */
#include "tests/e2e/scopes/scope.h"

START_TEST(each_frame_of_an_endless_upload_is_shown_before_the_next_is_sent)
{
    phosphord_start("");
    struct bytes pcm = pcm_loop(8);
    const char *scope = scope_make(LIVE "&upsample=1");
    struct answer *stream = view_open(scope, "");
    ck_assert_str_eq(http_header(stream, "Cache-Control"), "no-store");
    int pipe = pipe_open(scope, "");
    for (int i = 0; i < 8; i++) {
        pipe_send(pipe, bytes_part(pcm, (size_t)i * STEREO_FRAME_BYTES, STEREO_FRAME_BYTES));
        ck_assert_int_eq(view_read(stream, i + 1).count, i + 1);
    }
    ck_assert_int_eq(film_difference(view_read(stream, 8), render_of(LIVE "&upsample=1", pcm)), 0);
    /* The daemon is stopped with both still open. */
}
END_TEST

static const char *const LOOKS[] = {"", "&background=transparent", "&map=xr&graticule=true",
                                    "&png=truecolor&background=123"};

START_TEST(bare_frames_hold_the_pixels_of_the_pngs)
{
    phosphord_start("");
    const char *query = lasting_text(LIVE "%s", LOOKS[_i]), *scope = scope_make(query);
    struct answer *png = view_open(scope, ""), *rgb = view_open(scope, "?format=RGB");
    scope_send(scope, "?end=true", pcm_loop(5));

    struct film due = render_of(query, pcm_loop(5));
    int channels = due.frames[0].channels;
    ck_assert_str_eq(http_header(rgb, "Phosphor-Pixel-Format"), channels == 4 ? "rgba" : "rgb24");
    ck_assert_int_eq(film_difference(film_from_rgb(http_whole(rgb)->body, 96, 64, channels), due),
                     0);
    ck_assert_int_eq(film_difference(view_read(http_whole(png), 5), due), 0);
}
END_TEST

START_TEST(a_change_of_size_ends_bare_frames_at_a_whole_one_and_pngs_go_on)
{
    phosphord_start("");
    const char *scope = scope_make(LIVE "&upsample=1");
    struct answer *png = view_open(scope, ""), *before = view_open(scope, "?format=rgb");
    scope_send(scope, "", pcm_loop(2));
    ASSERT_STATUS(scope_patch(scope, "{\"width\": 50}"), 200);
    struct answer *after = view_open(scope, "?format=rgb");
    scope_send(scope, "", pcm_loop(1));

    ck_assert_uint_eq(http_whole(before)->size, (size_t)2 * 96 * 64 * 3);
    ck_assert_int_eq(view_read(png, 3).frames[2].width, 50);
    ck_assert_str_eq(http_header(after, "Phosphor-Width"), "50");
    scope_send(scope, "?end=true", bytes_of(""));
    ck_assert_uint_eq(http_whole(after)->size, (size_t)50 * 64 * 3);
}
END_TEST

START_TEST(a_viewer_that_stalls_holds_up_nothing_and_skips_to_the_latest_frame)
{
    phosphord_start("");
    const char *scope =
        scope_make("?width=320&height=240&encoding=s16le&rate=4800&upsample=1&glow=0");
    struct answer *stalled = view_open(scope, "?format=rgb");
    ck_assert_int_eq(scope_send(scope, "?end=true", pcm_loop(150)), 1500);

    struct film seen = film_from_rgb(http_whole(stalled)->body, 320, 240, 3);
    ck_assert_int_lt(seen.count, 750);
    ck_assert_int_eq(still_difference(seen.frames[seen.count - 1], scope_still(scope)), 0);
}
END_TEST

START_TEST(a_viewer_that_hangs_up_is_forgotten)
{
    phosphord_start("");
    const char *scope = scope_make(LIVE);
    struct answer *stream = view_open(scope, "");
    ck_assert_int_eq(json_integer_value(scope_member(scope, "viewers")), 1);
    http_hang_up(stream);
    WAIT_UNTIL(json_integer_value(scope_member(scope, "viewers")) == 0);
}
END_TEST

SUITE(scope_stream)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, each_frame_of_an_endless_upload_is_shown_before_the_next_is_sent);
    tcase_add_loop_test(tests, bare_frames_hold_the_pixels_of_the_pngs, 0,
                        sizeof LOOKS / sizeof *LOOKS);
    tcase_add_test(tests, a_change_of_size_ends_bare_frames_at_a_whole_one_and_pngs_go_on);
    tcase_add_test(tests, a_viewer_that_stalls_holds_up_nothing_and_skips_to_the_latest_frame);
    tcase_add_test(tests, a_viewer_that_hangs_up_is_forgotten);
}
