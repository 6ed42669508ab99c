/* Settings that move, beside the same settings standing still. model_test.c has the reference. */
#include "gpu/plan.h"
#include "tests/picture/measure.h"
#include "tests/picture/rig.h"

#include <math.h>

#define SMALL "width=120&height=90&upsample=1&"

static const char *const MODES[] = {"xy", "goniometer", "sweep", "orbit", "wave"};
static const char *const LOOKS[] = {"neon", "tube", "ink"};

/* A colour that moves shares one tone table with all others, and so may be 2 codes off. */
START_TEST(a_frame_is_that_of_its_values_standing_still_in_every_mode_and_look)
{
    const char *moving = "intensity=1@0,5@0.1&glow=(8 * t)&sigma=2@0,10@0.1&gain=1@0,3@0.1&"
                         "scale=(1 - 4 * t)&rotate=0@0,780@0.1&offset_x=(frame / 10)&"
                         "offset_y=0.2@0.05,-0.2@0.05&color=ff0000@0,0100fe@0.1";
    const char *halfway = "intensity=3&glow=0.4&sigma=6&gain=2&scale=0.8&rotate=30&offset_x=0.3&"
                          "offset_y=-0.2&color=80007f";
    rig_use(_i);
    struct clip clip = clip_of(&SIGNAL_MUSIC, 0.1);
    for (int i = 0; i < 15; i++) {
        const char *common = lasting_text(SMALL "tau_ms=0&graticule=%d&mode=%s&look=%s", i % 2,
                                          MODES[i % 5], LOOKS[i % 3]);
        struct film film = rig_film(lasting_text("%s&%s", common, moving), clip);
        struct film still = rig_film(lasting_text("%s&%s", common, halfway), clip);
        ck_assert_int_gt(still_lit(still.frames[3], 20).count, 20);
        int difference = still_difference(film.frames[3], still.frames[3]);
        ck_assert_msg(difference <= 2, "%s: off by %d codes", common, difference);
        ck_assert_int_gt(still_difference(film.frames[2], still.frames[2]), 20);
    }
}
END_TEST

START_TEST(a_value_that_never_changes_gives_the_pixels_of_the_plain_one)
{
    rig_use(_i);
    struct clip clip = clip_of(&SIGNAL_MUSIC, 0.1);
    const char *common = SMALL "mode=sweep&trigger_level=0.4";
    struct film plain = rig_film(lasting_text("%s&gain=3&intensity=2&rotate=10", common), clip);
    struct film film =
        rig_film(lasting_text("%s&gain=3@0,3@1&intensity=(1 + 1)&rotate=370@5", common), clip);
    ck_assert_int_eq(film_difference(film, plain), 0);
}
END_TEST

START_TEST(a_cut_draws_no_line_and_leaves_the_afterglow_where_it_was)
{
    rig_use(_i);
    struct film film =
        rig_film(SMALL "glow=0&tau_ms=50&offset_x=-1@0.05,1@0.05", clip_resting(0, 0, 0.1));
    ck_assert_int_lt(still_lit(film.frames[2], 0).right, 30);
    ck_assert_int_gt(pixel_at(film.frames[3], 15, 45)[1], 200);
    ck_assert_int_gt(pixel_at(film.frames[3], 105, 45)[1], 200);
    ck_assert_double_eq(mass_of_column(film.frames[3], 60).total, 0);
}
END_TEST

START_TEST(the_sound_moves_the_picture_in_the_frame_in_which_it_comes)
{
    rig_use(_i);
    struct clip clip = clip_tone(0.3, 1000, 0.3);
    for (int i = 0; i < 4800; i++)
        clip.samples[i] = 0;
    struct film film =
        rig_film(SMALL "glow=0&tau_ms=0&mode=xy&gain=0&intensity=0.001&sigma=20&color=0f0&"
                       "offset_x=(level)",
                 clip);
    ck_assert_double_eq_tol(mass_of(film.frames[5]).x, 60, 0.1);
    ck_assert_double_gt(mass_of(film.frames[6]).x, 62);
    ck_assert_double_eq_tol(mass_of(film.frames[17]).x, 60 + 45 * tanh(0.6), 0.3);
}
END_TEST

START_TEST(an_exposure_of_moving_settings_does_not_depend_on_its_batches)
{
    const char *query = SMALL "format=png&start=0.05&duration=0.2&intensity=(9 * level)&"
                              "glow=2@0,0@0.3&color=red@0,aqua@0.3&graticule=1";
    rig_use(_i);
    struct clip clip = clip_of(&SIGNAL_MUSIC, 0.3);
    ck_assert_int_eq(film_difference(rig_film(query, clip), rig_film_in_batches(query, clip, 5)),
                     0);
}
END_TEST

START_TEST(limits_and_the_preroll_go_by_the_worst_value)
{
    static const char *const PAIRS[][2] = {
        {"sigma=0@0,9@60,0@61", "sigma=9"},
        {"sigma=(1 + 3 * bass)", "sigma=4"},
        {"sigma=(t)", "sigma=20"},
    };
    struct clip clip = clip_resting(0, 0, 0);
    for (int i = 0; i < 3; i++) {
        struct drawing moving = rig_drawing(PAIRS[i][0], clip);
        struct drawing worst = rig_drawing(PAIRS[i][1], clip);
        ck_assert_double_eq(plan_frame_work(&moving), plan_frame_work(&worst));
    }
    struct drawing moving = rig_drawing("tau_ms=500&sigma=9@0,0@9&intensity=0@0,80@99", clip);
    struct drawing worst = rig_drawing("tau_ms=500&sigma=0&intensity=80", clip);
    ck_assert_int_eq(plan_preroll(&moving, 9999).count, plan_preroll(&worst, 9999).count);
}
END_TEST

SUITE(motion)
{
    ADD_ON_EACH_BACKEND(a_frame_is_that_of_its_values_standing_still_in_every_mode_and_look);
    ADD_ON_EACH_BACKEND(a_value_that_never_changes_gives_the_pixels_of_the_plain_one);
    ADD_ON_EACH_BACKEND(a_cut_draws_no_line_and_leaves_the_afterglow_where_it_was);
    ADD_ON_EACH_BACKEND(the_sound_moves_the_picture_in_the_frame_in_which_it_comes);
    ADD_ON_EACH_BACKEND(an_exposure_of_moving_settings_does_not_depend_on_its_batches);
    tcase_add_test(tests, limits_and_the_preroll_go_by_the_worst_value);
}
