/* What a formula hears. */
#include "gpu/formula/frames.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECONDS = 2,
    FRAMES = 60 * SECONDS,
    MOST_RATE = 96000,
};

static float samples[SECONDS * MOST_RATE][2];
static struct drawing drawing;

/* A tone from 0 to `until_s` on both channels, then silence. */
static void make_tone(int rate, double hertz, double height, double until_s)
{
    drawing = (struct drawing){.settings.fps = {60, 1}, .audio = {rate, 2}};
    for (int i = 0; i < SECONDS * rate; i++)
        samples[i][0] = samples[i][1] =
            i < until_s * rate ? (float)(height * sin(2 * M_PI * hertz * i / rate)) : 0;
}

/* Hands over no more samples than the formula asks for. */
static void hear(const char *text, struct span frames, double *values)
{
    struct formula *formula = formula_compile_value(text, "it", &(struct problem){0});
    struct span span = formula_samples(formula, &drawing, frames);
    int64_t own = timing_first_sample(frames.first, drawing.audio.rate, drawing.settings.fps);
    ck_assert_int_le(own - span.first, formula_samples_back(formula, &drawing));
    float *copy = malloc(span.count * sizeof *samples);
    memcpy(copy, samples[span.first], span.count * sizeof *samples);
    ck_assert(
        formula_values(formula, &drawing, frames, &(struct window){span, copy, 2}, 2, values));
    free(copy);
    formula_free(formula);
}

static double heard_at(const char *text, int64_t frame)
{
    double value;
    hear(text, (struct span){frame, 1}, &value);
    return value;
}

START_TEST(each_band_hears_its_own_notes_at_any_rate)
{
    static const char *const BANDS[] = {"bass", "mid", "treble"};
    static const double NOTES[] = {60, 900, 8000};
    static const int RATES[] = {22050, 44100, MOST_RATE};
    for (int note = 0; note < 3; note++) {
        make_tone(RATES[_i], NOTES[note], 0.5, SECONDS);
        ck_assert_double_eq_tol(heard_at("level", 60), tanh(1), 0.01);
        for (int band = 0; band < 3; band++)
            ck_assert_double_eq_tol(heard_at(BANDS[band], 60), band == note, 0.1);
    }
}
END_TEST

START_TEST(a_level_rises_at_once_holds_still_and_sinks_to_nothing)
{
    make_tone(48000, 40, 0.2, 1);
    double values[FRAMES], steady = tanh(3 * 0.2);
    hear("bass", (struct span){0, FRAMES}, values);
    ck_assert_double_gt(values[2], 0.9 * steady);
    for (int frame = 4; frame < 60; frame++)
        ck_assert_double_eq_tol(values[frame], steady, 0.01);
    for (int frame = 62; frame < 85; frame++)
        ck_assert(values[frame] < values[frame - 1] && values[frame] > 0.5 * values[frame - 1]);
    ck_assert_double_eq(values[FRAMES - 1], 0);
}
END_TEST

START_TEST(the_sound_is_the_mean_of_the_channels)
{
    make_tone(48000, 440, 0.5, SECONDS);
    for (int i = 0; i < SECONDS * 48000; i++)
        samples[i][1] = -samples[i][0];
    ck_assert_double_eq(heard_at("level + bass + mid + treble + abs(wave(0.3))", 30), 0);
}
END_TEST

START_TEST(wave_spans_the_samples_of_its_frame)
{
    make_tone(48000, 0, 0, 0);
    for (int i = 0; i < SECONDS * 48000; i++)
        samples[i][0] = 2.0f * (float)i;
    ck_assert_double_eq(heard_at("wave(0)", 3), 2400);
    ck_assert_double_eq(heard_at("wave(0.5)", 3), 2799.5);
    ck_assert_double_eq(heard_at("wave(1)", 3), 3199);
    ck_assert_double_eq(heard_at("wave(-0.01) + wave(1.01) + wave(0 / 0) + wave(1 / 0)", 3), 0);
    drawing.audio.rate = 10; /* six frames to a sample */
    ck_assert_double_eq(heard_at("wave(0.5)", 15), 2);
}
END_TEST

START_TEST(what_a_frame_hears_does_not_depend_on_its_batch)
{
    static const int RATES[] = {44100, 8000, 7};
    const char *text = "level + bass / 3 + mid / 7 + treble / 11 + wave(0.4)";
    make_tone(RATES[_i], 0, 0, 0);
    drawing.settings.fps = (struct fraction){60000, 1001};
    srand48(1);
    for (int i = 0; i < SECONDS * RATES[_i]; i++)
        samples[i][i % 2] = (float)((drand48() - 0.5) * sin(i * 9.0 / RATES[_i]));
    double whole[FRAMES - 1], part[7];
    hear(text, (struct span){0, FRAMES - 1}, whole);
    for (int first = 0, count = 1; first + count < FRAMES; first += count, count = count % 7 + 1) {
        hear(text, (struct span){first, count}, part);
        ck_assert_mem_eq(part, whole + first, count * sizeof *part);
    }
}
END_TEST

SUITE(formula_sound)
{
    tcase_add_loop_test(tests, each_band_hears_its_own_notes_at_any_rate, 0, 3);
    tcase_add_test(tests, a_level_rises_at_once_holds_still_and_sinks_to_nothing);
    tcase_add_test(tests, the_sound_is_the_mean_of_the_channels);
    tcase_add_test(tests, wave_spans_the_samples_of_its_frame);
    tcase_add_loop_test(tests, what_a_frame_hears_does_not_depend_on_its_batch, 0, 3);
}
