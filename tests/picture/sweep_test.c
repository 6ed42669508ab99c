#include "tests/picture/measure.h"
#include "tests/picture/rig.h"

#include <math.h>

/* Full scale is 100 pixels from the middle row, and a sweep crosses all 300 columns. */
#define PLAIN "width=300&height=200&color=00ff00&glow=0&scale=1&sigma=6&intensity=0.2&"

/* The trace lies on height * sin(phase + the turns that the sweep has covered). */
static void expect_sine(struct still still, double height, double turns, double phase,
                        double within)
{
    for (int x = 5; x < 295; x += 3) {
        double wanted = 100 - 100 * height * sin(phase + TURN * turns * (x + 0.5) / 300);
        double found = mass_of_column(still, x).y;
        if (!(fabs(found - wanted) < within))
            ck_abort_msg("column %d is lit at %g, not at %g", x, found, wanted);
    }
}

START_TEST(mono_is_a_waveform_that_starts_at_the_trigger_level)
{
    rig_use(_i);
    struct clip tone = clip_tone(0.5, 101.3, 0.3);
    expect_sine(rig_last(PLAIN, tone), 0.5, 2.026, 0, 0.3);
    expect_sine(rig_last(PLAIN "sweep_ms=5&trigger_level=0.25", tone), 0.5, 0.5065, TURN / 12, 0.3);
}
END_TEST

START_TEST(the_trigger_is_placed_between_samples)
{
    /* One sample is 25 pixels of this sweep. */
    rig_use(_i);
    expect_sine(rig_last(PLAIN "sweep_ms=0.25&upsample=8", clip_tone(0.5, 5003.7, 0.1)), 0.5,
                1.2509, 0, 0.4);
}
END_TEST

START_TEST(a_steady_tone_stands_still_at_an_even_brightness)
{
    /* For over two seconds, which spans the times at which the trigger starts afresh. */
    static const double pitches[] = {100, 443.1};
    rig_use(_i);
    for (int i = 0; i < 2; i++) {
        struct film film = rig_film(PLAIN "fps=30&upsample=2", clip_tone(0.1, pitches[i], 2.2));
        double light = mass_of(film.frames[10]).total;
        for (int frame = 3; frame < film.count; frame++) {
            expect_sine(film.frames[frame], 0.1, pitches[i] / 50, 0, 0.5);
            ck_assert_double_eq_tol(mass_of(film.frames[frame]).total / light, 1, 0.02);
        }
    }
}
END_TEST

START_TEST(ripples_do_not_trigger)
{
    /* The ripple rises through 0 on the falling slope too, where a sweep would be upside down. */
    rig_use(_i);
    struct clip tone = clip_tone(0.6, 100, 0.3), ripple = clip_tone(0.06, 3700, 0.3);
    for (int i = 0; i < tone.count; i++)
        tone.samples[i] += ripple.samples[i];
    expect_sine(rig_last(PLAIN "sweep_ms=13", tone), 0.6, 1.3, 0, 14);
}
END_TEST

START_TEST(noise_does_not_turn_a_tone_upside_down)
{
    rig_use(_i);
    struct clip tone = clip_tone(0.6, 110, 1.2);
    for (int i = 0; i < tone.count; i++)
        tone.samples[i] += (float)(0.08 * signal_gaussian(4, i));
    struct still mean = rig_last(PLAIN "upsample=1&format=png&start=0.1&duration=1", tone);
    ck_assert_double_eq_tol(mass_of_column(mean, 37).y, 100 - 60, 3);
}
END_TEST

START_TEST(a_vowel_stands_still)
{
    /* It rings five times in each period, ever lower, and always dips to -0.2. */
    rig_use(_i);
    struct clip vowel = clip_silent(48000, 1, 1.3);
    for (int i = 0; i < vowel.count; i++) {
        double phase = fmod(i * 123.0 / 48000, 1);
        vowel.samples[i] = (float)(exp(-2 * phase) * pow(sin(TURN * 2.5 * phase), 2) - 0.2);
    }
    struct film film = rig_film(PLAIN "upsample=1&fps=10", vowel);
    for (int frame = 2; frame < film.count; frame++)
        for (int x = 5; x < 295; x += 3)
            ck_assert_double_eq_tol(mass_of_column(film.frames[frame], x).y,
                                    mass_of_column(film.frames[1], x).y, 1);
}
END_TEST

START_TEST(a_note_that_dies_away_keeps_its_trigger)
{
    /* The sweeps follow each other without a gap, so all of the beam's light is there. */
    rig_use(_i);
    struct clip note = clip_tone(0.9, 200, 0.16);
    for (int i = 0; i < note.count; i++)
        note.samples[i] *= (float)exp(-i / 48000.0 / 0.03);
    struct film film = rig_film(PLAIN "upsample=1&fps=50&tau_ms=0&sweep_ms=4.9", note);
    for (int frame = 1; frame < film.count; frame++)
        ck_assert_double_eq_tol(mass_of(film.frames[frame]).total, 0.08 * 0.2 * 200 * 196, 10);
}
END_TEST

START_TEST(without_a_trigger_it_runs_free_across_its_scale)
{
    rig_use(_i);
    const char *query = "width=300&height=200&color=00ff00&glow=0&scale=0.5&sigma=6&intensity=0.2"
                        "&format=png&start=0.5&duration=1";
    struct still line = rig_last(query, clip_tone(0, 0, 1.5));
    ck_assert_double_eq_tol(mass_of(line).total, 0.08 * 0.2 * 200 * 200, 8);
    ck_assert_double_eq_tol(mass_of_column(line, 80).total, 0.08 * 0.2 * 200 * 200 / 150, 0.1);
    struct lit lit = still_lit(line, pixel_at(line, 150, 100)[1] * 3 / 4);
    ck_assert_int_eq(lit.left, 75);
    ck_assert_int_eq(lit.right, 224);
}
END_TEST

START_TEST(the_beam_waits_and_returns_dark)
{
    /* A sweep of 5 ms in every 20 shows only the tone's first quarter, which is above the axis. */
    rig_use(_i);
    struct still quarter = rig_last(PLAIN "sweep_ms=5&fps=50", clip_tone(0.8, 50, 0.3));
    ck_assert_double_eq_tol(mass_of(quarter).total, 0.08 * 0.2 * 200 * 200 / 4, 3);
    expect_sine(quarter, 0.8, 0.25, 0, 0.3);
}
END_TEST

SUITE(sweep)
{
    ADD_ON_EACH_BACKEND(mono_is_a_waveform_that_starts_at_the_trigger_level);
    ADD_ON_EACH_BACKEND(the_trigger_is_placed_between_samples);
    ADD_ON_EACH_BACKEND(a_steady_tone_stands_still_at_an_even_brightness);
    ADD_ON_EACH_BACKEND(ripples_do_not_trigger);
    ADD_ON_EACH_BACKEND(noise_does_not_turn_a_tone_upside_down);
    ADD_ON_EACH_BACKEND(a_vowel_stands_still);
    ADD_ON_EACH_BACKEND(a_note_that_dies_away_keeps_its_trigger);
    ADD_ON_EACH_BACKEND(without_a_trigger_it_runs_free_across_its_scale);
    ADD_ON_EACH_BACKEND(the_beam_waits_and_returns_dark);
}
