/* Settings that move, through the routes. */
#include "tests/e2e/scopes/scope.h"
#include "tests/support/job.h"

#define MOVING "&rotate=(90*t)&intensity=(1%2B3*level)&color=lime@0,lime@0.5,red@0:00.5"

static struct bytes second_wav(void)
{
    return sound_wav(sound_loop(48000, 2, 1), 1);
}

START_TEST(a_frame_has_the_values_of_its_time_in_the_audio_whatever_the_start)
{
    phosphord_start("");
    struct film film =
        film_of(HTTP(SMALL "&tau_ms=0", .body = second_wav(),
                     .form = {"audio=@loop.wav", "rotate=(30 + 60 * t)",
                              "color=lime@0,lime@0.5,red@0.5", "scale=1@0\r\n0@1\r\n"}));
    struct film still =
        film_of(HTTP(SMALL "&tau_ms=0&rotate=60&color=red&scale=0.5", .body = second_wav()));
    ck_assert_int_le(still_difference(film.frames[30], still.frames[30]), 2);
    ck_assert_int_gt(still_difference(film.frames[29], still.frames[29]), 100);

    struct film whole = film_of(HTTP(SMALL MOVING, .body = second_wav()));
    struct film part = film_of(HTTP(SMALL MOVING "&start=0.75", .body = second_wav()));
    ck_assert_int_le(film_difference(part, (struct film){15, whole.frames + 45}), 3);
}
END_TEST

START_TEST(opacity_fades_the_trace_and_a_layer_has_its_own_motion)
{
    phosphord_start("");
    struct film plain = film_of(HTTP(SMALL, .body = second_wav()));
    struct film half = film_of(HTTP(SMALL "&opacity=0.5", .body = second_wav()));
    struct film fading = film_of(HTTP(SMALL "&opacity=0@0,1@0.5", .body = second_wav()));
    ck_assert_int_eq(still_lit(fading.frames[0], 0).count, 0);
    ck_assert_int_le(still_difference(fading.frames[15], half.frames[15]), 1);
    ck_assert_int_le(still_difference(fading.frames[40], plain.frames[40]), 1);

    struct film layered = film_of(HTTP(
        SMALL "&opacity=0@0", .body = second_wav(),
        .form = {"audio=@loop.wav", "layers=[{\"type\": \"scope\", \"opacity\": \"(2 * t)\"}]"}));
    ck_assert_int_le(film_difference(layered, fading), 1);

    struct film text = film_of(HTTP(
        SMALL "&data=0,1", .body = clip_wav(),
        .form = {
            "audio=@loop.wav",
            "layers=[{\"type\": \"text\", \"text\": \"A\", \"size\": 500, "
            "\"color\": \"red@0,blue@0.01\", \"opacity\": \"(data(frame) * (level > 0))\"}]"}));
    ck_assert_int_eq(still_lit(text.frames[0], 0).count, 0);
    ck_assert_int_gt(still_lit(text.frames[1], 200).count, 20);
    ck_assert_int_eq(still_lit(text.frames[2], 0).count, 0);
}
END_TEST

START_TEST(a_job_gives_its_curves_back_after_a_restart)
{
    phosphord_start("");
    struct film due = film_of(HTTP(SMALL MOVING, .body = second_wav()));
    const char *id = POST_JOB(SMALL_JOB MOVING, .body = second_wav());
    ck_assert_int_eq(film_difference(film_of(job_result(id)), due), 0);
    for (int restarts = 0; restarts < 2; restarts++) {
        const json_t *settings = json_object_get(job_json(id), "settings");
        ck_assert_str_eq(text_of(settings, "intensity"), "(1+3*level)");
        ck_assert_str_eq(text_of(settings, "color"), "lime@0,lime@0.5,red@0:00.5");
        phosphord_stop(SIGTERM);
        phosphord_start("");
    }
}
END_TEST

START_TEST(motion_that_is_patched_into_a_live_scope_knows_its_time_and_its_past)
{
    phosphord_start("");
    struct bytes pcm = pcm_loop(60);
    size_t before = (size_t)50 * STEREO_FRAME_BYTES;
    const char *scope = scope_make(LIVE "&tau_ms=0&upsample=1");
    scope_send(scope, "", bytes_part(pcm, 0, before));
    ASSERT_STATUS(scope_patch(scope, "{\"rotate\": \"0@0,90@1\", \"scale\": \"(level)\"}"), 200);
    struct film live = scope_draw(scope, "", bytes_part(pcm, before, pcm.size - before));
    struct film due = render_of(LIVE "&tau_ms=0&upsample=1&rotate=0@0,90@1&scale=(level)", pcm);
    ck_assert_int_eq(film_difference(live, film_part(due, 50, 10)), 0);
}
END_TEST

START_TEST(mistakes_and_work_without_end_are_refused)
{
    phosphord_start("");
    ASSERT_PROBLEM(HTTP(SMALL "&sigma=1@5,2@3", .body = clip_wav()), 400, "sigma", "point 2");
    ASSERT_PROBLEM(HTTP(SMALL "&glow=(1+bass)", .body = clip_wav()), 400, "glow", "%2B");
    ASSERT_PROBLEM(HTTP(SMALL "&gain=(data(0))&data=1,x", .body = clip_wav()), 400, "data",
                   "x is not a number");
    ASSERT_PROBLEM(HTTP(SMALL, .body = clip_wav(),
                        .form = {"audio=@loop.wav",
                                 "layers=[{\"type\": \"scope\", \"rotate\": \"(6 * tt)\"}]"}),
                   400, "layers[0].rotate", "tt");
    ASSERT_PROBLEM(HTTP("/v1/render?width=8192&height=8192&fps=1&sigma=0@0,20@9999",
                        .body = sound_wav(clip(), 10)),
                   413, NULL, "one frame's work");

    struct bytes data = bytes_of("data=0"), layers = bytes_of("layers=[{\"type\": \"scope\"}");
    for (int i = 0; i < 100000; i++)
        bytes_print(&data, ",0");
    for (int i = 0; i < 50; i++)
        bytes_print(&layers, ", {\"type\": \"scope\"}");
    bytes_print(&layers, "]");
    ASSERT_PROBLEM(HTTP(SMALL "&gain=(data(frame))", .body = clip_wav(),
                        .form = {"audio=@loop.wav", data.data, layers.data}),
                   413, "layers[41]", "32 MiB");
}
END_TEST

SUITE(motion)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_frame_has_the_values_of_its_time_in_the_audio_whatever_the_start);
    tcase_add_test(tests, opacity_fades_the_trace_and_a_layer_has_its_own_motion);
    tcase_add_test(tests, a_job_gives_its_curves_back_after_a_restart);
    tcase_add_test(tests, motion_that_is_patched_into_a_live_scope_knows_its_time_and_its_past);
    tcase_add_test(tests, mistakes_and_work_without_end_are_refused);
}
