/* What makes an ordinary song worth watching: the filters, the orbit, the compressor and the looks.
 */
#include "gpu/path/signal/chain.h"
#include "tests/picture/measure.h"
#include "tests/picture/rig.h"

#include <math.h>
#include <stdlib.h>

struct radii {
    double least, most;
};

/* Over the last quarter of a second of a tone of height 1. */
static struct radii radii_of(const char *query, int rate, double hertz)
{
    struct clip clip = clip_silent(rate, 1, 0.75);
    for (int64_t i = 0; i < clip.count; i++)
        clip.samples[i] = (float)sin(TURN * hertz * (double)i / rate);
    struct drawing drawing = rig_drawing(query, clip);
    struct span last = span_between(rate / 2, clip.count);
    float(*points)[2] = lasting_alloc(last.count * sizeof *points);
    chain_run(&drawing, &(struct window){{0, clip.count}, clip.samples, 1}, last, points,
              &(struct chain_bookmark){0}, 0, 1);

    struct radii radii = {INFINITY, 0};
    for (int64_t i = 0; i < last.count; i++) {
        double radius = hypotf(points[i][0], points[i][1]);
        radii = (struct radii){fmin(radii.least, radius), fmax(radii.most, radius)};
    }
    return radii;
}

START_TEST(the_filters_are_butterworth_of_the_second_and_the_fourth_order)
{
    ck_assert_double_eq_tol(radii_of("highpass=101", 48000, 101).most, M_SQRT1_2, 1e-3);
    ck_assert_double_eq_tol(radii_of("highpass=101", 48000, 50.5).most, 1 / sqrt(17), 1e-3);
    ck_assert_double_eq_tol(radii_of("lowpass=101", 48000, 101).most, M_SQRT1_2, 1e-3);
    ck_assert_double_eq_tol(radii_of("lowpass=101", 48000, 202).most, 1 / sqrt(257), 1e-3);
}
END_TEST

START_TEST(any_tone_is_a_circle)
{
    static const int rates[] = {8000, 44100, 192000};
    for (int step = 0; 30 * pow(1.5, step) < fmin(20000, 0.46 * rates[_i]); step++) {
        struct radii radii = radii_of("mode=orbit", rates[_i], 30 * pow(1.5, step));
        ck_assert_msg(radii.least > 0.995 && radii.most < 1.005, "%g Hz: from %g to %g",
                      30 * pow(1.5, step), radii.least, radii.most);
    }
}
END_TEST

static struct clip song_at(float left, float right)
{
    struct clip clip = clip_of(&SIGNAL_SONG, 1.5);
    for (int64_t i = 0; i < clip.count; i++) {
        float mean = (clip_at(clip, i)[0] + clip_at(clip, i)[1]) / 2;
        clip_at(clip, i)[0] = left * mean;
        clip_at(clip, i)[1] = right * mean;
    }
    return clip;
}

START_TEST(a_song_fills_the_screen_and_stays_on_it_however_loud_and_on_either_side)
{
    static const float levels[][2] = {{3, 3}, {0.02f, 0.02f}, {1, 0}, {0, 1}};
    rig_use(_i);
    for (int i = 0; i < 4; i++) {
        struct film film =
            rig_film("preset=music&width=160&height=120", song_at(levels[i][0], levels[i][1]));
        int large = 0;
        for (int frame = 0; frame < film.count; frame++) {
            struct lit lit = still_lit(film.frames[frame], 100);
            large += lit.bottom - lit.top > 60;
            ck_assert(lit.count == 0 || (lit.top > 0 && lit.bottom < 119));
        }
        ck_assert_int_gt(large, film.count * 3 / 4);
    }
}
END_TEST

START_TEST(a_mix_is_drawn_as_mono_would_be)
{
    rig_use(_i);
    struct clip mono = clip_tone(0.25, 100, 0.1), three = clip_silent(48000, 3, 0.1);
    for (int64_t i = 0; i < mono.count; i++)
        clip_at(three, i)[2] = 3 * mono.samples[i];
    struct film due = rig_film("width=90&height=60", mono);
    ck_assert_int_le(film_difference(rig_film("width=90&height=60&mix=1", three), due), 2);
}
END_TEST

START_TEST(ink_is_exactly_its_colour_and_covers_what_is_behind_it)
{
    rig_use(_i);
    const char *query = "look=ink&color=123456&width=64&height=64&sigma=20&background=";
    struct still white = rig_last(lasting_text("%swhite", query), clip_resting(0, 0, 0.05));
    ck_assert_mem_eq(pixel_at(white, 32, 32), "\x12\x34\x56", 3);
    ck_assert_mem_eq(pixel_at(white, 32, 42), "\xff\xff\xff", 3);
    struct still clear = rig_last(lasting_text("%stransparent", query), clip_resting(0, 0, 0.05));
    for (int y = 0; y < 64; y++) {
        const uint8_t *pixel = pixel_at(clear, 32, y);
        ck_assert_mem_eq(pixel, "\x12\x34\x56", 3);
        ck_assert_double_eq_tol(pixel_at(white, 32, y)[0], 255 - (255 - 0x12) * pixel[3] / 255.0,
                                1);
    }
}
END_TEST

/* The drive behind a tube's green, where the colour's green is ff. */
static double tube_drive(struct still still, int x, int y)
{
    return -log1p(-pow(pixel_at(still, x, y)[1] / 255.0, 1 / 0.8));
}

START_TEST(the_tubes_graticule_takes_light_away)
{
    rig_use(_i);
    /* The upright axis is column 300, and the spot lies on it at row 263. */
    static const struct {
        const char *query;
        int y;
        double left;
    } cases[] = {{"glow=0&intensity=0.1", 263, 0.7}, {"glow=0.1&intensity=3", 200, 0.55}};
    for (int i = 0; i < 2; i++) {
        const char *query =
            lasting_text("look=tube&color=0f0&width=601&height=601&sigma=20&%s", cases[i].query);
        struct clip clip = clip_resting(0, 0.13f, 0.05);
        struct still plain = rig_last(query, clip),
                     grid = rig_last(lasting_text("%s&graticule=1", query), clip);
        ck_assert_double_eq_tol(tube_drive(grid, 300, cases[i].y) /
                                    tube_drive(plain, 300, cases[i].y),
                                cases[i].left, 0.05);
        ck_assert_int_eq(pixel_at(grid, 300, 580)[1], 0);
    }
}
END_TEST

SUITE(song)
{
    tcase_add_test(tests, the_filters_are_butterworth_of_the_second_and_the_fourth_order);
    tcase_add_loop_test(tests, any_tone_is_a_circle, 0, 3);
    ADD_ON_EACH_BACKEND(a_song_fills_the_screen_and_stays_on_it_however_loud_and_on_either_side);
    ADD_ON_EACH_BACKEND(a_mix_is_drawn_as_mono_would_be);
    ADD_ON_EACH_BACKEND(ink_is_exactly_its_colour_and_covers_what_is_behind_it);
    ADD_ON_EACH_BACKEND(the_tubes_graticule_takes_light_away);
}
