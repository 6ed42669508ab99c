/* jpg, gif and webp. ffmpeg's own decoders read them back, and libwebp's player reads a WebP that
 * moves, which ffmpeg cannot. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <math.h>
#include <stdlib.h>
#include <webp/demux.h>

/* Neither side is a whole number of blocks. */
#define SHAPE "width=101&height=67&fps=25"

enum {
    WIDTH = 101,
    HEIGHT = 67,
    FRAMES = 10,
};

static struct bytes short_wav(void)
{
    return sound_wav(sound_loop(48000, 2, FRAMES / 25.), 1);
}

static struct bytes rendered(const char *format, const char *query)
{
    struct answer *answer =
        HTTP(lasting_text("/v1/render?" SHAPE "&format=%s&%s", format, query), .body = short_wav());
    ASSERT_STATUS(answer, 200);
    return answer->body;
}

static struct film exact(const char *query)
{
    return film_from_rgb(rendered("rgb", query), WIDTH, HEIGHT,
                         strstr(query, "transparent") ? 4 : 3);
}

static struct film through_ffmpeg(struct bytes file)
{
    return film_from_rgb(media_convert(file, "-vsync 0 -pix_fmt rgba -f rawvideo"), WIDTH, HEIGHT,
                         4);
}

struct played {
    struct film film;
    int loops, last_ms;
};

static struct played play_webp(struct bytes file)
{
    WebPData data = {(const uint8_t *)file.data, file.size};
    WebPAnimDecoder *player = WebPAnimDecoderNew(&data, NULL);
    WebPAnimInfo info;
    ck_assert(player && WebPAnimDecoderGetInfo(player, &info));
    struct played played = {.loops = (int)info.loop_count};
    struct bytes pixels = {0};
    while (WebPAnimDecoderHasMoreFrames(player)) {
        uint8_t *canvas;
        ck_assert(WebPAnimDecoderGetNext(player, &canvas, &played.last_ms));
        bytes_add(&pixels, canvas, (size_t)4 * info.canvas_width * info.canvas_height);
    }
    WebPAnimDecoderDelete(player);
    played.film = film_from_rgb(pixels, (int)info.canvas_width, (int)info.canvas_height, 4);
    return played;
}

struct error {
    int largest;
    double rms; /* of the worst frame */
};

/* In codes, with each colour weighted by its alpha. */
static struct error error_of(struct film got, struct film due)
{
    ck_assert_int_eq(got.count, due.count);
    struct error error = {0};
    for (int frame = 0; frame < got.count; frame++) {
        int channels = due.frames[frame].channels;
        const uint8_t *a = got.frames[frame].pixels, *b = due.frames[frame].pixels;
        double squares = 0;
        for (int i = 0; i < WIDTH * HEIGHT; i++, a += 4, b += channels) {
            int alpha = channels == 4 ? b[3] : 255;
            for (int c = 0; c < 4; c++) {
                int off = c == 3 ? a[3] - alpha : (a[c] * a[3] - b[c] * alpha) / 255;
                error.largest = abs(off) > error.largest ? abs(off) : error.largest;
                squares += off * off;
            }
        }
        error.rms = fmax(error.rms, sqrt(squares / (3 * WIDTH * HEIGHT)));
    }
    return error;
}

START_TEST(a_jpg_is_the_png_and_comes_closer_with_quality)
{
    if (!media_installed("the test of jpg"))
        return;
    static const char *const STILLS[] = {"start=0.2", "duration=all&background=204060",
                                         "look=tube&graticule=true"};
    static const struct {
        const char *name;
        double rms;
    } QUALITIES[] = {{"draft", 6}, {"good", 3.5}, {"best", 1.5}};
    phosphord_start("");
    EACH (query, STILLS) {
        struct still due = still_from_png(rendered("png", *query));
        double before = INFINITY;
        EACH (quality, QUALITIES) {
            struct bytes jpg =
                rendered("jpg", lasting_text("%s&quality=%s", *query, quality->name));
            double rms = error_of(through_ffmpeg(jpg), (struct film){1, &due}).rms;
            ck_assert_double_lt(rms, fmin(before, quality->rms));
            before = rms;
        }
    }
}
END_TEST

START_TEST(a_gif_of_one_colour_is_exact_but_for_the_lag_that_its_quality_allows)
{
    if (!media_installed("the test of gif"))
        return;
    phosphord_start("");
    struct film due = exact("tau_ms=200");
    ck_assert_int_eq(
        error_of(through_ffmpeg(rendered("gif", "tau_ms=200&quality=best")), due).largest, 0);
    ck_assert_int_le(error_of(through_ffmpeg(rendered("gif", "tau_ms=200")), due).largest, 2);
    ck_assert_int_le(
        error_of(through_ffmpeg(rendered("gif", "tau_ms=200&quality=draft")), due).largest, 6);
}
END_TEST

START_TEST(a_transparent_gif_leaves_nothing_of_the_frame_before)
{
    if (!media_installed("the test of a transparent gif"))
        return;
    phosphord_start("");
    const char *query = "background=transparent&tau_ms=0";
    struct film due = exact(query), got = through_ffmpeg(rendered("gif", query));
    ck_assert_int_eq(got.count, FRAMES);
    int solid = 0, wrong = 0;
    for (int frame = 0; frame < FRAMES; frame++)
        for (int i = 3; i < 4 * WIDTH * HEIGHT; i += 4) {
            int alpha = due.frames[frame].pixels[i], shown = got.frames[frame].pixels[i];
            solid += shown == 255;
            wrong += (alpha < 64 && shown != 0) || (alpha >= 128 && shown != 255);
        }
    ck_assert_int_gt(solid, 50 * FRAMES);
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(a_webp_is_lossless_at_best_and_close_otherwise)
{
    static const char *const LOOKS[] = {"tau_ms=0", "background=transparent&tau_ms=0",
                                        "scale=0.3&offset_x=0.5&background=203040"};
    phosphord_start("");
    EACH (look, LOOKS) {
        struct film due = exact(*look);
        struct played best = play_webp(rendered("webp", lasting_text("%s&quality=best", *look)));
        ck_assert_int_eq(error_of(best.film, due).largest, 0);
        ck_assert_double_lt(error_of(play_webp(rendered("webp", *look)).film, due).rms, 8);
    }
}
END_TEST

static struct bytes formula_picture(const char *query, const char *formula)
{
    struct answer *answer = HTTP(lasting_text("/v1/render?scene=formula&%s", query),
                                 .form = {lasting_text("formula=%s", formula)});
    ASSERT_STATUS(answer, 200);
    return answer->body;
}

static struct bytes over_picture(const char *format, struct bytes png)
{
    struct answer *answer =
        HTTP(lasting_text("/v1/render?" SHAPE "&image_dim=0&scale=0.6&format=%s", format),
             .files = FILES({"audio", "a.wav", short_wav()}, {"image", "c.png", png}));
    ASSERT_STATUS(answer, 200);
    return answer->body;
}

START_TEST(a_picture_of_many_colours_behind_the_trace_is_close_and_does_not_shimmer)
{
    if (!media_installed("the test of loops over a picture"))
        return;
    phosphord_start("");
    struct bytes png =
        formula_picture(SHAPE, "r = px / width; g = py / height; b = hypot(x, y) / 2");
    struct film due = film_from_rgb(over_picture("rgb", png), WIDTH, HEIGHT, 3);
    struct film loops[] = {through_ffmpeg(over_picture("gif", png)),
                           play_webp(over_picture("webp", png)).film};
    EACH (loop, loops) {
        ck_assert_double_lt(error_of(*loop, due).rms, 8);
        int changed = 0; /* left of the trace */
        for (int frame = 1; frame < FRAMES; frame++)
            for (size_t row = 0; row < (size_t)4 * WIDTH * HEIGHT; row += (size_t)4 * WIDTH)
                changed += memcmp(loop->frames[frame].pixels + row, loop->frames[0].pixels + row,
                                  (size_t)4 * 8) != 0;
        ck_assert_int_eq(changed, 0);
    }
}
END_TEST

START_TEST(noise_fits_each_format_even_in_a_thin_strip)
{
    static const char NOISE[] = "n = sin(px * 12.9 + py * 78.2) * 4375; r = fract(n) > 0.5; "
                                "g = fract(n * 7) > 0.5; b = fract(n * 13)";
    static const char *const FORMATS[] = {"jpg", "gif", "webp"};
    phosphord_start("");
    EACH (format, FORMATS) {
        const char *query =
            lasting_text("size=17x2001&duration=0.04&fps=25&quality=best&format=%s", *format);
        ck_assert_uint_gt(formula_picture(query, NOISE).size, 17 * 2001);
    }
}
END_TEST

START_TEST(a_webp_of_one_frame_is_a_plain_picture)
{
    if (!media_installed("the test of a still webp"))
        return;
    phosphord_start("");
    struct film got = through_ffmpeg(rendered("webp", "duration=0.04&quality=best"));
    ck_assert_int_eq(error_of(got, exact("duration=0.04")).largest, 0);
}
END_TEST

START_TEST(a_loop_is_small_by_default_and_keeps_time_at_any_rate)
{
    phosphord_start("");
    struct played played = play_webp(HTTP("/v1/render?format=webp", .body = short_wav())->body);
    ck_assert(played.film.frames[0].width == 640 && played.film.frames[0].height == 360);
    ck_assert(played.film.count == FRAMES && played.last_ms == 400 && played.loops == 0);

    /* Silence too has all its frames, though nothing changes in them. */
    struct bytes silence = sound_wav(sound_silence(8000, 2, 3), 1);
    played = play_webp(HTTP(SMALL "&format=webp&fps=30", .body = silence)->body);
    ck_assert(played.film.count == 90 && played.last_ms == 3000);

    if (!media_installed("the test of a gif's time"))
        return;
    struct bytes gif = HTTP(SMALL "&format=gif&fps=30", .body = silence)->body;
    ck_assert(memmem(gif.data, gif.size, "NETSCAPE2.0\3\1\0\0", 15));
    char *starts = media_probe_all(gif, "v", "packet=pts_time", "-hide_banner");
    for (int i = 0; i < 90; i++)
        ck_assert_double_eq_tol(strtod(starts, &starts), i / 30., 0.0051);
}
END_TEST

START_TEST(a_job_gives_the_bytes_of_a_render_under_the_formats_own_type)
{
    static const char *const KINDS[][2] = {
        {"jpg", "image/jpeg"}, {"gif", "image/gif"}, {"webp", "image/webp"}};
    phosphord_start("");
    EACH (kind, KINDS) {
        struct answer *result = job_result(POST_JOB(
            lasting_text("/v1/jobs?" SHAPE "&format=%s", (*kind)[0]), .body = short_wav()));
        ck_assert_str_eq(http_header(result, "Content-Type"), (*kind)[1]);
        ASSERT_HOLDS(http_header(result, "Content-Disposition"), lasting_text(".%s", (*kind)[0]));
        struct bytes due = rendered((*kind)[0], "name=same");
        ck_assert_int_eq(result->body.size, due.size);
        ck_assert_mem_eq(result->body.data, due.data, due.size);
    }
}
END_TEST

START_TEST(what_a_format_cannot_hold_is_refused)
{
    phosphord_start("");
    ASSERT_PROBLEM(HTTP(SMALL "&format=gif&fps=50.1", .body = clip_wav()), 400, "fps", "50");
    ASSERT_STATUS(HTTP(SMALL "&format=gif&fps=50", .body = clip_wav()), 200);
    ASSERT_PROBLEM(HTTP(SMALL "&format=jpg&background=transparent", .body = clip_wav()), 400,
                   "background", "format=png");
    ASSERT_HOLDS(
        http_header(HTTP(SMALL "&format=webp&fps=100", .body = clip_wav()), "Phosphor-Warning"),
        "browsers");
    ASSERT_PROBLEM(HTTP(SMALL_JOB "&format=webp", .body = day_long_wav()), 400, "duration", "60 s");
    ASSERT_PROBLEM(HTTP(SMALL "&format=gif&fps=1&duration=61", .body = day_long_wav()), 400,
                   "duration", "60 s");
    ASSERT_STATUS(HTTP(SMALL "&format=gif&fps=1&duration=60", .body = day_long_wav()), 200);
}
END_TEST

START_TEST(a_client_may_leave_in_the_middle_of_a_loop)
{
    static const char *const FORMATS[] = {"gif", "webp"};
    phosphord_start("");
    EACH (format, FORMATS) {
        const char *query = lasting_text("?format=%s&duration=60", *format);
        struct answer *render =
            HTTP_BEGIN(lasting_text("/v1/render%s", query), .body = day_long_wav());
        http_send_all(render);
        const char *id = POST_JOB(lasting_text("/v1/jobs%s", query), .body = day_long_wav());
        job_await_frames(id);
        http_hang_up(render);
        job_discard(id);
    }
    assert_carries_on();
    WAIT_UNTIL(stored_files() == 0);
}
END_TEST

SUITE(images)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_jpg_is_the_png_and_comes_closer_with_quality);
    tcase_add_test(tests, a_gif_of_one_colour_is_exact_but_for_the_lag_that_its_quality_allows);
    tcase_add_test(tests, a_transparent_gif_leaves_nothing_of_the_frame_before);
    tcase_add_test(tests, a_webp_is_lossless_at_best_and_close_otherwise);
    tcase_add_test(tests, a_picture_of_many_colours_behind_the_trace_is_close_and_does_not_shimmer);
    tcase_add_test(tests, noise_fits_each_format_even_in_a_thin_strip);
    tcase_add_test(tests, a_webp_of_one_frame_is_a_plain_picture);
    tcase_add_test(tests, a_loop_is_small_by_default_and_keeps_time_at_any_rate);
    tcase_add_test(tests, a_job_gives_the_bytes_of_a_render_under_the_formats_own_type);
    tcase_add_test(tests, what_a_format_cannot_hold_is_refused);
    tcase_add_test(tests, a_client_may_leave_in_the_middle_of_a_loop);
}
