/* The kinds of result, and which frames they hold. */
#include "tests/e2e/e2e.h"

START_TEST(tar_rgb_and_every_kind_of_png_hold_the_same_pixels)
{
    static const struct {
        int width, height, channels;
        const char *more;
    } LOOKS[] = {
        {96, 64, 3, ""},
        {97, 33, 3, "&color=ffb000&background=102030"},
        {17, 131, 4, "&background=transparent"},
        {16, 16, 3, ""},
    };
    static const char *const KINDS[] = {"fast", "small", "truecolor"};
    phosphord_start("");
    struct bytes wav = clip_wav();
    EACH (look, LOOKS) {
        const char *path =
            lasting_text("/v1/render?width=%d&height=%d%s", look->width, look->height, look->more);
        struct answer *rgb = HTTP(lasting_text("%s&format=rgb", path), .body = wav);
        ASSERT_STATUS(rgb, 200);
        ck_assert_str_eq(http_header(rgb, "Content-Type"), "application/octet-stream");
        struct film due = film_from_rgb(rgb->body, look->width, look->height, look->channels);
        ck_assert_int_gt(still_difference(due.frames[0], due.frames[5]), 0);

        EACH (kind, KINDS) {
            struct film film = film_of(HTTP(lasting_text("%s&png=%s", path, *kind), .body = wav));
            ck_assert_int_eq(film_difference(film, due), 0);
            ck_assert(!film.frames[0].has_palette || strcmp(*kind, "truecolor") != 0);
            struct answer *png =
                HTTP(lasting_text("%s&png=%s&format=png", path, *kind), .body = wav);
            ck_assert_int_eq(still_difference(still_from_png(png->body), due.frames[0]), 0);
        }
    }
}
END_TEST

START_TEST(the_default_is_a_tar_of_1080p_frames_that_names_its_back_end)
{
    phosphord_start("");
    struct answer *answer = HTTP("/v1/render", .body = sound_wav(sound_loop(44100, 2, 0.04), 1));
    struct film film = film_of(answer);
    ck_assert_int_eq(film.count, 3);
    ck_assert(film.frames[2].width == 1920 && film.frames[2].height == 1080);
    ck_assert_int_gt(still_lit(film.frames[1], 50).count, 1000);
    ck_assert_str_eq(http_header(answer, "Phosphor-Backend"),
                     json_string_value(json_object_get(http_json(HTTP("/v1/info")), "backend")));
}
END_TEST

START_TEST(start_and_duration_select_frames_of_the_whole)
{
    static const struct {
        const char *query;
        int first, count;
    } SPANS[] = {
        {"start=0.5", 30, 30},
        {"duration=0.1", 0, 6},
        {"start=0:00.26&duration=0.11", 16, 7},
        {"start=0.9&duration=60", 54, 6},
        {"start=0.2&duration=0.001", 12, 1},
    };
    phosphord_start("");
    struct bytes wav = sound_wav(sound_loop(48000, 2, 1), 1);
    struct film whole = film_of(HTTP(SMALL, .body = wav));
    EACH (span, SPANS) {
        struct film part = film_of(HTTP(lasting_text(SMALL "&%s", span->query), .body = wav));
        ck_assert_int_le(
            film_difference(part, (struct film){span->count, whole.frames + span->first}), 3);
    }

    struct answer *png = HTTP(SMALL "&format=png&start=0.75", .body = wav);
    ck_assert_str_eq(http_header(png, "Content-Type"), "image/png");
    ck_assert_str_eq(http_header(png, "Phosphor-Frames"), "1");
    ck_assert_int_le(still_difference(still_from_png(png->body), whole.frames[45]), 3);
}
END_TEST

START_TEST(a_png_of_a_longer_duration_is_one_exposure)
{
    phosphord_start("");
    struct sound sound = sound_silence(48000, 2, 0.1);
    for (size_t k = 0; k < sound.count; k++)
        sound.values[2 * k] = k < sound.count / 2 ? -0.5 : 0.5;
    struct answer *png = HTTP(SMALL "&format=png&duration=all&scale=1&glow=0&upsample=1",
                              .body = sound_wav(sound, 1));
    ck_assert_str_eq(http_header(png, "Phosphor-Frames"), "1");
    struct lit lit = still_lit(still_from_png(png->body), 128);
    ck_assert(lit.left < 48 - 15 && lit.right > 48 + 14);
}
END_TEST

START_TEST(a_click_after_ten_minutes_is_seen_in_the_frame_in_which_it_is_heard)
{
    /* Frame 17990 begins at 17990 * 1001 / 30000 s, which is sample 26471745.3. */
    enum {
        FIRST_SAMPLE = 26471746
    };
    phosphord_start("");
    struct bytes raw = {lasting_alloc(601 * 44100), .size = 601 * 44100};
    const char *path = SMALL "&encoding=s8&rate=44100&channels=1&mode=xy&fps=29.97&start=10:00"
                             "&upsample=1&tau_ms=0&glow=0&intensity=100";
    /* The beam is back one sample after the click, so the second click is the latest that the
     * frame before holds alone. */
    static const int CLICKS[][2] = {{FIRST_SAMPLE, 17990}, {FIRST_SAMPLE - 2, 17989}};
    EACH (click, CLICKS) {
        raw.data[(*click)[0]] = 100;
        struct film film = film_of(HTTP(path, .body = raw));
        raw.data[(*click)[0]] = 0;
        ck_assert_int_eq(film.count, 18012 - 17982);
        for (int i = 0; i < film.count; i++)
            ck_assert_int_eq(still_lit(film.frames[i], 20).top < 16, 17982 + i == (*click)[1]);
    }
}
END_TEST

START_TEST(settings_at_the_ends_of_their_ranges_draw_safely)
{
    static const char *const EXTREMES[] = {
        "sigma=0",  "tau_ms=0",     "sigma=0&tau_ms=0&glow=0&upsample=1",
        "sigma=20", "tau_ms=10000", "intensity=1000&glow=10",
        "fps=1",    "fps=1000",     "scale=1e-30",
    };
    phosphord_start("");
    EACH (extreme, EXTREMES) {
        struct film film = film_of(HTTP(lasting_text(SMALL "&%s", *extreme), .body = clip_wav()));
        ck_assert_msg(still_lit(film.frames[film.count - 1], 0).count > 0, "%s is dark", *extreme);
    }
}
END_TEST

START_TEST(a_single_sample_makes_one_frame)
{
    phosphord_start("");
    struct film film =
        film_of(HTTP(SMALL, .body = sound_wav(sound_silence(48000, 2, 1. / 48000), 1)));
    ck_assert_int_eq(film.count, 1);
    ck_assert_int_gt(still_lit(film.frames[0], 20).count, 0);
}
END_TEST

START_TEST(each_warning_has_a_header_of_its_own)
{
    phosphord_start("");
    const char *warnings =
        http_header(HTTP(SMALL "&sweep_ms=5&span=2", .body = clip_wav()), "Phosphor-Warning");
    ASSERT_HOLDS(warnings, "sweep_ms");
    ASSERT_HOLDS(warnings, "span");
    ASSERT_HOLDS(warnings, "\n");
}
END_TEST

START_TEST(clients_at_once_get_the_pixels_that_each_would_get_alone)
{
    phosphord_start("");
    struct bytes wav = clip_wav();
    enum {
        CLIENTS = 12
    };
    struct answer *answers[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        answers[i] = HTTP_BEGIN(SMALL, .body = wav);
        http_send_all(answers[i]);
    }
    for (int i = 0; i < CLIENTS; i++)
        ASSERT_IS_CLIP(http_whole(answers[i]), "one of many");
}
END_TEST

SUITE(results)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, tar_rgb_and_every_kind_of_png_hold_the_same_pixels);
    tcase_add_test(tests, the_default_is_a_tar_of_1080p_frames_that_names_its_back_end);
    tcase_add_test(tests, start_and_duration_select_frames_of_the_whole);
    tcase_add_test(tests, a_png_of_a_longer_duration_is_one_exposure);
    tcase_add_test(tests, a_click_after_ten_minutes_is_seen_in_the_frame_in_which_it_is_heard);
    tcase_add_test(tests, settings_at_the_ends_of_their_ranges_draw_safely);
    tcase_add_test(tests, a_single_sample_makes_one_frame);
    tcase_add_test(tests, each_warning_has_a_header_of_its_own);
    tcase_add_test(tests, clients_at_once_get_the_pixels_that_each_would_get_alone);
}
