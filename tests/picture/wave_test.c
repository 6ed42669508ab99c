/* mode=wave, its trigger, and colour by pitch. */
#include "gpu/look/look.h"
#include "gpu/look/palette.h"
#include "gpu/path/wave/trigger.h"
#include "tests/picture/measure.h"
#include "tests/picture/reference.h"

#include <math.h>

/* Each shape takes its phase in cycles, and the time. */
static double sine(double phase, struct instant now)
{
    (void)now;
    return sin(TURN * phase);
}

static double noisy_sine(double phase, struct instant now)
{
    return sin(TURN * phase) + 0.3 * signal_gaussian(0, now.sample);
}

static double small_sine_on_dc(double phase, struct instant now)
{
    return 0.9 + 0.01 * sine(phase, now);
}

static double widening_pulse(double phase, struct instant now)
{
    return phase - floor(phase) < 0.15 + 0.7 * now.t ? 1 : -1;
}

static double like_crests(double phase, struct instant now)
{
    return sine(2 * phase, now) + 0.2 * sine(phase, now);
}

static double no_fundamental(double phase, struct instant now)
{
    return sine(2 * phase, now) + sine(3 * phase, now) + 0.7 * sine(4 * phase, now);
}

/* All rise at phase 0. */
static const struct {
    double (*at)(double phase, struct instant now);
    double highest_hz, slack; /* the latter in cycles */
} SHAPES[] = {
    {sine, 5000, 0.01},           {noisy_sine, 5000, 0.07},  {small_sine_on_dc, 5000, 0.01},
    {widening_pulse, 2000, 0.03}, {like_crests, 2000, 0.01}, {no_fundamental, 4000, 0.02},
};

START_TEST(the_trigger_finds_the_note_and_its_rise_at_any_pitch_and_rate)
{
    static const int rates[] = {48000, 44100, 192000};
    for (int step = 0; step <= 20; step++) {
        double hertz = 25 * pow(SHAPES[_i].highest_hz / 25, step / 20.0);
        int rate = rates[step % 3];
        struct clip clip = clip_silent(rate, 1, 1);
        for (int64_t i = 0; i < clip.count; i++) {
            struct instant now = {i, (double)i / rate};
            clip.samples[i] = (float)SHAPES[_i].at(hertz * now.t, now);
        }
        struct window window = {{0, clip.count}, clip.samples, 1};
        for (int64_t end = rate / 5; end < clip.count; end += rate / 13) {
            struct trigger trigger = trigger_find(&window, 0, rate, end, 0.01 * rate);
            double off = remainder(trigger.sample * hertz / rate, 1);
            ck_assert_msg(fabs(off) < SHAPES[_i].slack, "%g Hz: off by %g cycles", hertz, off);
            ck_assert_double_eq_tol(remainder(12 * log2(trigger.hertz / hertz), 12), 0, 0.75);
            ck_assert_double_le(trigger.sample, (double)end - 0.01 * rate);
            ck_assert_double_ge(trigger.sample, (double)end - (0.01 + 1.01 / trigger.hertz) * rate);
        }
    }
}
END_TEST

#define WAVE "mode=wave&width=400&height=200&glow=0&color=0f0&sigma=6&intensity=1"

START_TEST(silence_is_a_flat_line_across_the_scale_in_every_frame)
{
    rig_use(_i);
    struct film film = rig_film(WAVE "&scale=0.5", clip_silent(48000, 1, 0.04));
    for (int i = 0; i < film.count; i++) {
        struct lit lit = still_lit(film.frames[i], 140);
        ck_assert_msg(lit.left == 100 && lit.right == 299, "from %d to %d", lit.left, lit.right);
        ck_assert(lit.top >= 97 && lit.top + lit.bottom == 199);
        ck_assert_int_le(still_difference(film.frames[i], film.frames[0]), 2);
    }
}
END_TEST

START_TEST(a_square_wave_is_as_bright_on_its_edges_as_on_its_top)
{
    rig_use(_i);
    struct clip clip = clip_tone(1, 100.3, 0.2);
    for (int64_t i = 0; i < clip.count; i++)
        clip.samples[i] = clip.samples[i] > 0 ? 0.8f : -0.8f;
    struct still still = rig_last(WAVE "&scale=1", clip);
    double edge = 0, top = 0;
    for (int i = -6; i < 6; i++) {
        edge += drive_at(still, 200 + i, 100);
        top += drive_at(still, 250, 20 + i);
    }
    ck_assert_double_eq_tol(top, 0.08 * 0.15 * 200, 0.08);
    ck_assert_double_eq_tol(edge, top, 0.08);
}
END_TEST

START_TEST(another_channel_can_hold_the_wave)
{
    rig_use(_i);
    struct clip clip = clip_circle(0.8, 110, 0.2); /* y is at its lowest where x rises */
    struct still own = rig_last(WAVE "&scale=1", clip);
    struct still other = rig_last(WAVE "&scale=1&trigger_channel=1", clip);
    ck_assert_double_eq_tol(mass_of_column(own, 200).y, 100, 2);
    ck_assert_double_eq_tol(mass_of_column(other, 200).y, 180, 0.5);
}
END_TEST

START_TEST(each_frame_has_the_colour_of_its_note)
{
    static const struct {
        double hertz;
        uint8_t rgb[3];
    } notes[] = {{261.63, {255, 48, 48}},
                 {659.26, {48, 255, 48}},
                 {103.83, {48, 48, 255}},
                 {65.41, {255, 48, 48}},
                 {0, {160, 160, 160}}};
    rig_use(_i);
    struct clip clip = clip_silent(48000, 1, 0.5);
    for (int64_t i = 0; i < clip.count; i++)
        clip.samples[i] = (float)(0.001 * sin(TURN * notes[i / 4800].hertz * (double)i / 48000));
    for (int png = 0; png < 2; png++) {
        struct film film = rig_film(
            lasting_text(
                "mode=wave&look=ink&color=pitch&width=32&height=33&intensity=99&fps=10&png=%s",
                png ? "small" : "fast"),
            clip);
        for (int i = 0; i < 5; i++)
            ck_assert_mem_eq(pixel_at(film.frames[i], 16, 16), notes[i].rgb, 3);
    }
}
END_TEST

START_TEST(one_tone_table_serves_every_note_within_a_code_and_a_half)
{
    struct drawing drawing = rig_drawing("color=pitch", clip_resting(0, 0, 0));
    struct look look = look_make(&drawing);
    struct tone_table table;
    struct tints tints;
    struct palette palette;
    palette_make(&look, &drawing, &table, &palette);
    tints_make(&look, &table, &tints);
    double worst = 0;
    for (int step = 0; step < 60; step++) {
        struct color color = palette_color_of_note(200 * exp2(step / 37.0), 0.3 + step / 80.0);
        palette_tint(&look, &tints, color, &palette);
        for (int cell = 0; cell < TONE_CELLS; cell++) {
            double drive = (tone_cell_floor(cell) + tone_cell_floor(cell + 1)) / 2;
            struct rgba got = palette.entry[table.code[cell]];
            const uint8_t codes[3] = {got.r, got.g, got.b};
            for (int c = 0; c < 3; c++)
                worst = fmax(
                    worst, fabs(codes[c] - reference_tone(reference_linear(color.rgb[c]), drive)));
        }
    }
    ck_assert_double_le(worst, 1.5);
}
END_TEST

START_TEST(any_rate_and_any_samples_give_a_wave)
{
    static const int rates[] = {1, 7, 300, 17999, 71999, 768000};
    rig_use(_i);
    for (int i = 0; i < 6; i++) {
        struct clip clip = clip_silent(rates[i], 1, rates[i] < 100 ? 3 : 0.3);
        for (int64_t k = 0; k < clip.count; k++)
            clip.samples[k] = (float)(k % 97 ? signal_gaussian(i, k) / 9 : 3e38);
        const char *query =
            "mode=wave&color=pitch&width=32&height=32&fps=9&compress=60&lowpass=9e3&sweep_ms=";
        ck_assert_int_gt(still_lit(rig_last(lasting_text("%s0.01", query), clip), 0).count +
                             still_lit(rig_last(lasting_text("%s400", query), clip), 0).count,
                         0);
    }
}
END_TEST

SUITE(wave)
{
    tcase_add_loop_test(tests, the_trigger_finds_the_note_and_its_rise_at_any_pitch_and_rate, 0,
                        sizeof SHAPES / sizeof *SHAPES);
    ADD_ON_EACH_BACKEND(silence_is_a_flat_line_across_the_scale_in_every_frame);
    ADD_ON_EACH_BACKEND(a_square_wave_is_as_bright_on_its_edges_as_on_its_top);
    ADD_ON_EACH_BACKEND(another_channel_can_hold_the_wave);
    ADD_ON_EACH_BACKEND(each_frame_has_the_colour_of_its_note);
    tcase_add_test(tests, one_tone_table_serves_every_note_within_a_code_and_a_half);
    ADD_ON_EACH_BACKEND(any_rate_and_any_samples_give_a_wave);
}
