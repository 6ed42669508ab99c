/* A frame depends on its number and the audio, and on nothing else. */
#include "gpu/plan.h"
#include "tests/picture/measure.h"
#include "tests/picture/rig.h"

#define SMALL "width=150&height=100&"

/* Long enough to cross the trigger's epochs and outlast the gain's memory. */
static struct clip slow_song(void)
{
    struct clip clip = clip_of(&SIGNAL_MUSIC, 0.35);
    clip.format.rate = 7000;
    return clip;
}

static const char *const VARIANTS[] = {
    SMALL "fps=29.97&upsample=2",
    SMALL "fps=29.97&upsample=1&tau_ms=90&auto_gain=1&delay_ms=7&scatter=9",
    SMALL "fps=29.97&upsample=4&mode=sweep&sweep_ms=33&auto_gain=1",
    SMALL "fps=29.97&upsample=1&mode=sweep&sweep_ms=0.05&trigger_level=0.3",
    SMALL "fps=29.97&upsample=2&map=yg&graticule=1",
    SMALL "fps=29.97&preset=music&compress=12&tau_ms=40&graticule=1",
    SMALL "fps=29.97&lowpass=200&auto_gain=1&delay_ms=7&color=pitch&look=ink",
    SMALL "fps=29.97&mode=wave&sweep_ms=90&highpass=40&auto_gain=1&color=pitch",
    SMALL "fps=29.97&mode=wave&sweep_ms=3&map=yg&trigger_channel=2&look=tube&tau_ms=9&scatter=3",
    SMALL "fps=29.97&upsample=2&rotate=(50 * t)&intensity=(1 + 9 * bass)&color=red@0,blue@3&"
          "sigma=9@2,0@2.3&glow=(treble)&tau_ms=90",
    SMALL "fps=29.97&upsample=1&mode=sweep&gain=(0.5 + level)&offset_y=(wave(0.5))&look=ink",
    SMALL "fps=29.97&mode=wave&look=tube&scale=(mid)&map=yg&graticule=1&color=red@2,lime@2.4",
};

enum {
    VARIANT_COUNT = sizeof VARIANTS / sizeof *VARIANTS
};

START_TEST(batches_and_threads_change_no_pixel)
{
    struct clip clip = slow_song();
    for (int i = 0; i < VARIANT_COUNT; i++) {
        rig_use(_i);
        struct film whole = rig_film(VARIANTS[i], clip);
        ck_assert_int_eq(film_difference(whole, rig_film_in_batches(VARIANTS[i], clip, 1)), 0);
        rig_use_threads(_i, 3);
        ck_assert_int_eq(film_difference(whole, rig_film_in_batches(VARIANTS[i], clip, 7)), 0);
    }
}
END_TEST

START_TEST(an_exposure_does_not_depend_on_its_batches)
{
    const char *query = SMALL "format=png&start=0.5&duration=1&upsample=1";
    rig_use(_i);
    ck_assert_int_eq(
        film_difference(rig_film(query, slow_song()), rig_film_in_batches(query, slow_song(), 7)),
        0);
}
END_TEST

START_TEST(a_later_start_gives_the_frames_of_the_whole)
{
    rig_use(_i);
    struct clip clip = slow_song();
    for (int i = 0; i < VARIANT_COUNT; i++) {
        struct film whole = rig_film(VARIANTS[i], clip);
        struct film part = rig_film(lasting_text("%s&start=2.2022", VARIANTS[i]), clip);
        ck_assert_int_le(film_difference(part, (struct film){whole.count - 66, whole.frames + 66}),
                         3);
    }
}
END_TEST

START_TEST(a_later_start_sees_the_flash_of_a_sample_that_outlasts_tau)
{
    /* One lit sample brings half a second's energy at once. */
    const char *query = "width=33&height=33&fps=100&upsample=1&sigma=0&map=xyz";
    rig_use(_i);
    struct clip clip = clip_silent(2, 3, 0.5);
    clip_at(clip, 0)[2] = 1;
    struct film whole = rig_film(query, clip);
    for (int frame = 10; frame < 25; frame++) {
        const char *part = lasting_text("%s&format=png&start=0.%d", query, frame);
        ck_assert_int_le(still_difference(rig_last(part, clip), whole.frames[frame]), 3);
    }
}
END_TEST

START_TEST(a_frame_is_ready_eight_samples_after_its_end)
{
    struct drawing rounded = rig_drawing("", clip_resting(0, 0, 0));
    ck_assert_int_eq(plan_frames_ready(&rounded, 807), 0);
    ck_assert_int_eq(plan_frames_ready(&rounded, 808), 1);
    ck_assert_int_eq(plan_samples(&rounded, (struct span){0, 1}).count, 808);
    struct drawing wave = rig_drawing("mode=wave&color=pitch&sweep_ms=500", clip_resting(0, 0, 0));
    ck_assert_int_eq(plan_frames_ready(&wave, 800), 1);
    ck_assert_int_eq(plan_samples(&wave, (struct span){0, 1}).count, 800);
    struct drawing straight = rig_drawing("upsample=1", clip_resting(0, 0, 0));
    ck_assert_int_eq(plan_frames_ready(&straight, 800), 1);
    ck_assert_int_eq(plan_samples(&straight, (struct span){0, 1}).count, 800);
}
END_TEST

START_TEST(a_thin_strip_counts_the_length_of_its_strokes_as_work)
{
    /* 3,200 strokes of a spot that is 14 / sqrt(12) pixels wide. */
    struct drawing usual = rig_drawing("sigma=0", clip_resting(0, 0, 0));
    struct drawing strip = rig_drawing("sigma=0&width=8192&height=16", clip_resting(0, 0, 0));
    ck_assert_double_eq_tol(plan_frame_work(&usual), 3200 * 1080 * 4.04145, 100);
    ck_assert_double_eq_tol(plan_frame_work(&strip), 3200 * 2048 * 4.04145, 100);
}
END_TEST

/* The afterglow of a spot at (0.5, 0.25), one frame after the beam has left the screen. */
static struct still afterglow_with(const char *later_settings)
{
    const char *common = "glow=0&scale=1&sigma=20&intensity=0.02&tau_ms=100&upsample=1";
    struct clip clip = clip_silent(48000, 5, 0.1);
    for (int i = 0; i < clip.count; i++) {
        clip_at(clip, i)[0] = i < 4000 ? 0.5f : 1e9f;
        clip_at(clip, i)[1] = 0.25f;
    }
    struct drawing before =
        rig_drawing(lasting_text("%s&width=300&height=200&color=0f0", common), clip);
    struct drawing after = rig_drawing(lasting_text("%s&%s", common, later_settings), clip);
    struct canvas *canvas = rig_canvas(&before);
    rig_batch(canvas, &before, clip, BATCH_SHOW, (struct span){0, 5});
    struct problem problem;
    ck_assert(canvas_change(canvas, &after, &problem));
    struct bytes *png = rig_batch(canvas, &after, clip, BATCH_SHOW, (struct span){5, 1});
    canvas_close(canvas);
    return still_from_png(*png);
}

START_TEST(a_change_of_size_keeps_the_tubes_tail_and_a_change_of_look_ends_it)
{
    rig_use(_i);
    const char *common = "glow=0&scale=1&sigma=20&tau_ms=0.1&upsample=1&height=200&width=";
    struct clip clip = clip_resting(0.5f, 0, 0.1);
    for (int i = 3000; i < clip.count; i++)
        clip_at(clip, i)[0] = 1e9f;
    struct drawing before = rig_drawing(lasting_text("look=tube&%s300", common), clip);
    const char *later[] = {"look=tube&%s300", "look=tube&%s400", "look=neon&%s300"};
    int green[3];
    for (int i = 0; i < 3; i++) {
        struct drawing after = rig_drawing(lasting_text(later[i], common), clip);
        struct canvas *canvas = rig_canvas(&before);
        rig_batch(canvas, &before, clip, BATCH_SHOW, (struct span){0, 5});
        struct problem problem;
        ck_assert(canvas_change(canvas, &after, &problem));
        struct still still =
            still_from_png(*rig_batch(canvas, &after, clip, BATCH_SHOW, (struct span){5, 1}));
        green[i] = pixel_at(still, still.width / 2 + 50, 100)[1];
        canvas_close(canvas);
    }
    ck_assert_int_gt(green[0], 20);
    ck_assert_int_eq(green[1], green[0]);
    ck_assert_int_eq(green[2], 0);
}
END_TEST

START_TEST(a_change_of_size_colour_or_planes_keeps_the_afterglow)
{
    rig_use(_i);
    struct still same = afterglow_with("width=300&height=200&color=0f0");
    double light = mass_of(same).total;
    ck_assert_int_gt(pixel_at(same, 200, 75)[1], 100);

    struct still red = afterglow_with("width=300&height=200&color=f00");
    ck_assert_double_eq_tol(pixel_at(red, 200, 75)[0], pixel_at(same, 200, 75)[1], 2.5);
    ck_assert_int_le(still_difference(same, afterglow_with("width=300&height=200&map=xyrgb")), 2);

    struct mass larger = mass_of(afterglow_with("width=401&height=500&color=0f0"));
    ck_assert_double_eq_tol(larger.x, 200.5 + 100.25, 0.1);
    ck_assert_double_eq_tol(larger.y, 250 - 50.125, 0.1);
    ck_assert_double_eq_tol(larger.total / light, 2.005 * 2.005, 0.05);
    struct mass smaller = mass_of(afterglow_with("width=90&height=80&color=0f0"));
    ck_assert_double_eq_tol(smaller.total / light, 0.16, 0.004);
}
END_TEST

SUITE(order)
{
    ADD_ON_EACH_BACKEND(batches_and_threads_change_no_pixel);
    ADD_ON_EACH_BACKEND(an_exposure_does_not_depend_on_its_batches);
    ADD_ON_EACH_BACKEND(a_later_start_gives_the_frames_of_the_whole);
    ADD_ON_EACH_BACKEND(a_later_start_sees_the_flash_of_a_sample_that_outlasts_tau);
    ADD_ON_EACH_BACKEND(a_change_of_size_colour_or_planes_keeps_the_afterglow);
    ADD_ON_EACH_BACKEND(a_change_of_size_keeps_the_tubes_tail_and_a_change_of_look_ends_it);
    tcase_add_test(tests, a_thin_strip_counts_the_length_of_its_strokes_as_work);
    tcase_add_test(tests, a_frame_is_ready_eight_samples_after_its_end);
}
