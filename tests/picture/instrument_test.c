/* The settings beyond plain XY, each against a value worked out by hand. */
#include "tests/picture/measure.h"
#include "tests/picture/rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Full scale is 100 pixels from the centre, at (150, 100). */
#define PLAIN "width=300&height=200&color=00ff00&glow=0&scale=1&"

static const struct {
    const char *query;
    double x, y; /* of a beam that rests at (0.5, 0.25), in pixels right of and above the centre */
} PLACES[] = {
    {"swap=1", 25, 50},
    {"flip_x=1", -50, 25},
    {"flip_y=1", 50, -25},
    {"rotate=90", -25, 50},
    {"offset_x=0.3&offset_y=-1", 80, -75},
    {"swap=1&flip_x=1&rotate=90&offset_x=0.1", -40, -25},
    {"mode=goniometer", -12.5, 37.5},
    {"map=yx", 25, 50},
    {"map=-x", 25, 0},
    {"delay_ms=1", 25, 25},
};

START_TEST(geometry_puts_the_beam_where_it_should)
{
    rig_use(_i);
    for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++) {
        const char *query =
            lasting_text(PLAIN "intensity=0.001&sigma=10&tau_ms=0&%s", PLACES[i].query);
        struct mass spot = mass_of(rig_last(query, clip_resting(0.5f, 0.25f, 0.05)));
        ck_assert_msg(hypot(spot.x - 150 - PLACES[i].x, 100 - spot.y - PLACES[i].y) < 0.03,
                      "%s: at %g, %g", query, spot.x, spot.y);
    }
}
END_TEST

START_TEST(a_quarter_period_of_delay_opens_a_tone_into_a_circle)
{
    rig_use(_i);
    struct still ring = rig_last(PLAIN "delay_ms=2.5&tau_ms=0", clip_tone(0.6, 100, 0.05));
    for (int degrees = 0; degrees < 360; degrees += 15)
        ck_assert_int_gt(pixel_at(ring, (int)(150 + 60 * cos(degrees * TURN / 360)),
                                  (int)(100 + 60 * sin(degrees * TURN / 360)))[1],
                         150);
    ck_assert_int_eq(pixel_at(ring, 150, 100)[1], 0);
}
END_TEST

START_TEST(a_blanked_jump_leaves_no_trace)
{
    /* Dark for as long as the filter rings on both sides of each jump. */
    rig_use(_i);
    struct clip clip = clip_silent(48000, 3, 0.05);
    for (int i = 0; i < clip.count; i++) {
        clip_at(clip, i)[0] = i / 100 % 2 ? 1 : -1;
        clip_at(clip, i)[2] = (float)(i % 100 >= 8 && i % 100 <= 92);
    }
    struct still blanked = rig_last(PLAIN "map=xyz&intensity=1000", clip);
    for (int x = 0; x < 300; x++)
        if (abs(abs(x - 150) - 100) > 4)
            ck_assert_int_eq(pixel_at(blanked, x, 100)[1], 0);
    ck_assert_int_eq(pixel_at(blanked, 50, 100)[1], 255);
    ck_assert_int_gt(pixel_at(rig_last(PLAIN "intensity=1000", clip), 150, 100)[1], 200);
}
END_TEST

START_TEST(z_scales_the_energy_between_its_two_levels)
{
    static const struct {
        const char *levels;
        double share;
    } cases[] = {
        {"z_min=0", 0.25}, {"z_min=-1", 0.625}, {"z_min=1&z_max=0", 0.75}, {"z_max=0.1", 1}};
    rig_use(_i);
    for (int i = 0; i < 4; i++) {
        const char *query =
            lasting_text(PLAIN "map=xz&intensity=0.02&sigma=20&tau_ms=0&%s", cases[i].levels);
        double light = mass_of(rig_last(query, clip_resting(0, 0.25f, 0.05))).total;
        ck_assert_double_eq_tol(light / (0.08 * 0.02 * 200 * 200), cases[i].share, 0.01);
    }
}
END_TEST

START_TEST(three_channels_give_the_beam_its_colour)
{
    /* (1, 0.2158, 0) in linear light is ff8000. */
    rig_use(_i);
    struct clip clip = clip_silent(48000, 5, 0.05);
    struct clip circle = clip_circle(0.5, 120, 0.05);
    for (int i = 0; i < clip.count; i++)
        memcpy(clip_at(clip, i),
               (float[]){clip_at(circle, i)[0], clip_at(circle, i)[1], 1, 0.21586f, 0},
               sizeof(float[5]));
    struct still orange = rig_last("width=300&height=200&color=ff8000", circle);
    ck_assert_int_le(still_difference(rig_last("width=300&height=200&map=xyrgb", clip), orange), 2);
}
END_TEST

START_TEST(a_pen_cuts_the_line_off)
{
    /* 54 nominal pixels are 10 here, so the edge of a level line lies between rows. */
    rig_use(_i);
    struct still line =
        rig_last(PLAIN "map=x&sigma=20&pen_width=54&intensity=30", clip_tone(1, 60, 0.05));
    struct lit lit = still_lit(line, 0);
    ck_assert_int_eq(lit.top, 95);
    ck_assert_int_eq(lit.bottom, 104);
    ck_assert_int_gt(pixel_at(line, 150, 95)[1], 250);
}
END_TEST

START_TEST(scatter_has_its_sigma_and_follows_its_seed)
{
    /* Points with a variance of 3.7^2, and the strokes between them with two thirds of that. */
    rig_use(_i);
    const char *query = PLAIN "scatter=20&sigma=0&intensity=0.01&format=png&duration=all";
    struct still cloud = rig_last(query, clip_resting(0, 0, 0.1));
    double spread = 0;
    for (int y = 0; y < 200; y++)
        for (int x = 0; x < 300; x++)
            spread += drive_at(cloud, x, y) * (pow(x + 0.5 - 150, 2) + pow(y + 0.5 - 100, 2)) / 2;
    ck_assert_double_eq_tol(spread / mass_of(cloud).total, pow(20 * 200 / 1080.0, 2) * 2 / 3, 0.3);

    ck_assert_int_eq(still_difference(cloud, rig_last(query, clip_resting(0, 0, 0.1))), 0);
    const char *other = lasting_text("%s&seed=1", query);
    ck_assert_int_gt(still_difference(cloud, rig_last(other, clip_resting(0, 0, 0.1))), 4);
}
END_TEST

static void expect_backgrounds(const char *query, struct clip clip)
{
    static const int behind[] = {0x20, 0x60, 0xf0};
    struct still black = rig_last(query, clip);
    struct still clear = rig_last(lasting_text("%s&background=transparent", query), clip);
    struct still blue = rig_last(lasting_text("%s&background=2060f0", query), clip);
    ck_assert_int_eq(clear.channels, 4);
    ck_assert_int_gt(still_lit(black, 100).count, 100);
    for (int i = 0; i < black.width * black.height; i++) {
        const uint8_t *usual = black.pixels + 3 * i, *rgba = clear.pixels + 4 * i;
        bool right = rgba[3] == fmax(usual[0], fmax(usual[1], usual[2]));
        for (int c = 0; c < 3; c++)
            right &= lrint(rgba[c] * rgba[3] / 255.0) == usual[c] &&
                     lrint(usual[c] + behind[c] * (1 - rgba[3] / 255.0)) == blue.pixels[3 * i + c];
        if (!right)
            ck_abort_msg("%s: pixel %d", query, i);
    }
}

START_TEST(a_background_lies_behind_the_usual_picture)
{
    rig_use(_i);
    expect_backgrounds("width=151&height=100", clip_of(&SIGNAL_FIGURE, 0.03));
    expect_backgrounds("width=151&height=100&map=yr&z_min=-1", clip_circle(0.8, 100, 0.05));
}
END_TEST

START_TEST(the_graticule_marks_quarters_of_full_scale_in_the_beams_colour)
{
    /* A division is 0.95 * 1080 / 8 = 128.25 pixels. A drive of 0.014 is code 31, and 0.034 is 51.
     */
    rig_use(_i);
    for (int rgb = 0; rgb < 2; rgb++) {
        struct still grid =
            rig_last(lasting_text("graticule=1&intensity=0&color=00f&map=%s", rgb ? "yr" : "xy"),
                     clip_resting(0, 0, 0.001));
        struct lit lit = still_lit(grid, 8);
        ck_assert_int_eq(lit.top, 540 - 513 - 1);
        ck_assert_int_eq(lit.right, 960 + 898);
        ck_assert_double_eq_tol(pixel_at(grid, 960 + 256, 300)[2], 31, 1.5);
        ck_assert_double_eq_tol(pixel_at(grid, 960 + 25, 540 + 4)[2], 51, 1.5);
        ck_assert_int_le(pixel_at(grid, 960 + 256, 300)[0], 2);
        ck_assert_int_eq(pixel_at(grid, 960 + 200, 300)[2], 0);
    }
}
END_TEST

START_TEST(an_exposure_is_the_mean_of_its_frames)
{
    /* A quarter of the time on the right, so the light's centre lies at -0.25. */
    rig_use(_i);
    struct clip clip = clip_resting(-0.5f, 0, 0.2);
    for (int i = 0; i < clip.count / 4; i++)
        clip_at(clip, i)[0] = 0.5f;
    struct mass light =
        mass_of(rig_last(PLAIN "format=png&duration=all&tau_ms=0&sigma=20&intensity=0.02", clip));
    ck_assert_double_eq_tol(light.x, 125, 0.5);
    ck_assert_double_eq_tol(light.total, 0.08 * 0.02 * 200 * 200, 0.7);
}
END_TEST

static double radius_in(struct still ring)
{
    struct lit lit = still_lit(ring, 60);
    return (lit.bottom - lit.top) / 200.0;
}

START_TEST(auto_gain_brings_the_peak_to_nine_tenths_by_sixteen_at_most)
{
    static const double radii[][2] = {{0.1, 0.9}, {3, 0.9}, {0.025, 0.4}};
    rig_use(_i);
    for (int i = 0; i < 3; i++) {
        struct film film = rig_film(PLAIN "auto_gain=1", clip_circle(radii[i][0], 200, 0.15));
        for (int frame = 0; frame < film.count; frame++)
            ck_assert_double_eq_tol(radius_in(film.frames[frame]), radii[i][1], 0.011);
    }
}
END_TEST

START_TEST(auto_gain_holds_through_a_beat_and_forgets_in_two_seconds)
{
    /* Loud for the first 0.1 s of each half second, up to 1.1 s. */
    rig_use(_i);
    struct clip clip = clip_circle(0.1, 200, 3.3);
    for (int i = 0; i < 2 * 52800; i++)
        clip.samples[i] *= i % 48000 < 9600 ? 4 : 1;
    struct film film = rig_film(PLAIN "auto_gain=1&tau_ms=0&fps=20&upsample=1", clip);
    for (int frame = 3; frame < 41; frame++)
        if (frame > 22 || frame % 10 > 2)
            ck_assert_double_eq_tol(radius_in(film.frames[frame]), 0.225, 0.011);
    for (int frame = 41; frame < film.count; frame++)
        ck_assert_double_lt(radius_in(film.frames[frame]) / radius_in(film.frames[frame - 1]), 1.3);
    ck_assert_double_eq_tol(radius_in(film.frames[62]), 0.9, 0.011);
}
END_TEST

START_TEST(auto_gain_forgets_in_two_seconds_at_a_low_rate_too)
{
    rig_use(_i);
    struct clip clip = clip_resting(0.1f, 0, 34 / 48000.0);
    clip.format.rate = 10;
    clip_at(clip, 10)[0] = 1;
    const char *query = PLAIN "auto_gain=1&tau_ms=0&fps=10&upsample=1&intensity=0.001&sigma=10";
    struct film film = rig_film(query, clip);
    ck_assert_double_eq_tol(mass_of(film.frames[20]).x, 150 + 9, 0.1);
    ck_assert_double_eq_tol(mass_of(film.frames[32]).x, 150 + 90, 0.1);
}
END_TEST

SUITE(instrument)
{
    ADD_ON_EACH_BACKEND(geometry_puts_the_beam_where_it_should);
    ADD_ON_EACH_BACKEND(a_quarter_period_of_delay_opens_a_tone_into_a_circle);
    ADD_ON_EACH_BACKEND(a_blanked_jump_leaves_no_trace);
    ADD_ON_EACH_BACKEND(z_scales_the_energy_between_its_two_levels);
    ADD_ON_EACH_BACKEND(three_channels_give_the_beam_its_colour);
    ADD_ON_EACH_BACKEND(a_pen_cuts_the_line_off);
    ADD_ON_EACH_BACKEND(scatter_has_its_sigma_and_follows_its_seed);
    ADD_ON_EACH_BACKEND(a_background_lies_behind_the_usual_picture);
    ADD_ON_EACH_BACKEND(the_graticule_marks_quarters_of_full_scale_in_the_beams_colour);
    ADD_ON_EACH_BACKEND(an_exposure_is_the_mean_of_its_frames);
    ADD_ON_EACH_BACKEND(auto_gain_brings_the_peak_to_nine_tenths_by_sixteen_at_most);
    ADD_ON_EACH_BACKEND(auto_gain_holds_through_a_beat_and_forgets_in_two_seconds);
    ADD_ON_EACH_BACKEND(auto_gain_forgets_in_two_seconds_at_a_low_rate_too);
}
