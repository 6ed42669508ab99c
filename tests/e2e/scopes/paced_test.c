/* paced=true. tests/unit/daemon/pacer_test.c holds the beats to the clock, and the benchmark times
 * them.
 */
#include "tests/e2e/scopes/scope.h"

#define PACED LIVE "&paced=true"

static bool is_blank(struct still still)
{
    return still_lit(still, 0).count == 0;
}

static int brightness(struct still still)
{
    int sum = 0;
    for (int i = 0; i < still.width * still.height * still.channels; i++)
        sum += still.pixels[i];
    return sum;
}

static bool is_at_rest(const char *scope)
{
    int before = scope_frames_done(scope);
    usleep(150000);
    return scope_frames_done(scope) == before;
}

/* Silence would leave a bright dot, and a stopped scope its last picture. */
static const char *const DRAWINGS[] = {"", "&mode=wave", "&box=0.1,0.1,0.8,0.8&preset=music"};

START_TEST(an_unfed_trace_fades_to_nothing_and_the_scope_then_rests)
{
    phosphord_start("");
    const char *scope = scope_make(lasting_text(PACED "&tau_ms=20%s", DRAWINGS[_i]));
    ck_assert(json_is_true(json_object_get(scope_member(scope, "settings"), "paced")));
    ck_assert_uint_eq(json_array_size(scope_member(scope, "warnings")), 0);
    ck_assert_int_eq(scope_frames_done(scope), 0);

    struct answer *stream = view_open(scope, "");
    ck_assert(is_blank(view_read(stream, 1).frames[0]));
    scope_send(scope, "", pcm_loop(12));
    struct film seen = view_read(stream, 2);
    int lit = 0;
    while (is_blank(seen.frames[lit]))
        seen = view_read(stream, ++lit + 1);
    http_hang_up(stream);
    WAIT_UNTIL(is_at_rest(scope) && is_blank(scope_still(scope)));
}
END_TEST

START_TEST(the_fade_follows_tau)
{
    phosphord_start("");
    const char *scope = scope_make(LIVE "&tau_ms=200&glow=0&intensity=0.05");
    scope_send(scope, "", pcm_loop(10));
    struct answer *stream = view_open(scope, "");
    ASSERT_STATUS(scope_patch(scope, "{\"paced\": true}"), 200);
    struct film seen = view_read(stream, 8);
    for (int i = 3; i < 8; i++) {
        ck_assert_int_lt(brightness(seen.frames[i]), brightness(seen.frames[i - 1]));
        ck_assert_int_gt(brightness(seen.frames[i]), brightness(seen.frames[0]) / 8);
    }
}
END_TEST

START_TEST(samples_take_their_own_time_and_keep_their_picture)
{
    phosphord_start("");
    const char *scope = scope_make(PACED "&tau_ms=0");
    struct bytes pcm = pcm_loop(30);
    double began = wait_clock();
    ck_assert_int_gt(scope_send(scope, "?end=true", pcm), 0);
    ck_assert_double_gt(wait_clock() - began, 0.5);
    ck_assert_str_eq(json_string_value(scope_member(scope, "state")), "ended");
    /* On a machine that is too busy, the last frame may be one of those that are left out. */
    struct film due = render_of(LIVE "&tau_ms=0", pcm);
    if (strstr(HTTP("/metrics")->body.data, "phosphord_scope_skipped_frames_total 0\n"))
        ck_assert_int_le(still_difference(scope_still(scope), due.frames[29]), 1);
}
END_TEST

START_TEST(a_body_is_answered_from_the_buffer_which_is_drawn_when_pacing_ends)
{
    phosphord_start("");
    const char *scope = scope_make(PACED "&fps=1");
    ck_assert_int_lt(scope_send(scope, "", pcm_loop(181)), 3);
    ASSERT_PROBLEM(HTTP(AT(scope, "/pcm"), .body = pcm_loop(1), .headers = {WANTS_TAR}), 409,
                   "paced", "by the clock");
    ASSERT_STATUS(scope_patch(scope, "{\"paced\": null}"), 200);
    ck_assert_int_ge(scope_send(scope, "", bytes_of("")), 3);
    ck_assert(!is_blank(scope_still(scope)));
    ASSERT_HOLDS(http_header(HTTP(SMALL "&paced=true", .body = clip_wav()), "Phosphor-Warning"),
                 "paced does not apply outside a live scope");
}
END_TEST

SUITE(scope_paced)
{
    phosphord_look_after(tests);
    tcase_add_loop_test(tests, an_unfed_trace_fades_to_nothing_and_the_scope_then_rests, 0,
                        sizeof DRAWINGS / sizeof *DRAWINGS);
    tcase_add_test(tests, the_fade_follows_tau);
    tcase_add_test(tests, samples_take_their_own_time_and_keep_their_picture);
    tcase_add_test(tests, a_body_is_answered_from_the_buffer_which_is_drawn_when_pacing_ends);
}
