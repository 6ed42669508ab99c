/* Formulas for each pixel, against tree.c and against sums that are known. */
#include "proto/base/embed.h"
#include "tests/picture/formula/tree.h"
#include "tests/picture/measure.h"
#include "tests/picture/rig.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

EMBED(ISODYNAMIC_FORMULA, ".incbin \"docs/formulas/isodynamic.txt\"");

#define SUMS "g = (frame == 0 ? 1/255 : last_g(px, py)) + 1/255; r = last_r(px, py) + g"

/* `more` is members of a JSON object. */
static const char *query_of(const char *formula, const char *more)
{
    json_t *text = json_string(formula);
    char *quoted = json_dumps(text, JSON_ENCODE_ANY);
    const char *query = lasting_text(
        "{\"scene\": \"formula\", \"format\": \"tar\", \"formula\": %s, %s}", quoted, more);
    free(quoted);
    json_decref(text);
    return query;
}

static const char *const PRECISIONS[2] = {"float", "double"};

/* A row ends within a group on either back end. */
enum {
    WIDTH = 37,
    HEIGHT = 16,
    FRAMES = 3,
    FRAME_SAMPLES = 800,
    JITTERS = 64,
};

static const double DATA[] = {0.25, -3, 0.7, 1e300, 2};
#define DATA_TEXT "0.25,-3,0.7,1e300,2"

struct tally {
    int pixels, judged, between; /* the last are neither dark nor full */
};

static bool stands_jitter(const struct tree *tree, struct surroundings at, const double *due)
{
    for (int round = JITTER_UP; round <= JITTERS; round++) {
        double other[4];
        at.jitter = round;
        tree_walk(tree, at, other);
        for (int i = 0; i < 4; i++)
            if (fabs(other[i] - due[i]) > 0.05 / 255)
                return false;
    }
    return true;
}

static void judge_tree(bool is_exact, bool reads_last_frame, bool is_double, struct clip clip,
                       struct tally *tally)
{
    const struct tree *tree = tree_random(is_exact, reads_last_frame);
    const char *text = tree_text(tree);
    const char *more = lasting_text("\"width\": %d, \"height\": %d, \"data\": \"" DATA_TEXT "\", "
                                    "\"precision\": \"%s\", \"duration\": 0.05",
                                    WIDTH, HEIGHT, PRECISIONS[is_double]);
    struct film film = rig_film_in_batches(query_of(text, more), clip, 2);
    ck_assert_int_eq(film.count, FRAMES);

    double results[FRAMES + 1][HEIGHT * WIDTH][4] = {0};
    bool is_spoilt = false; /* by a pixel of an earlier frame that is left open */
    tally->pixels += FRAMES * HEIGHT * WIDTH;
    for (int frame = 0; frame < FRAMES && !is_spoilt; frame++)
        for (int i = 0; i < HEIGHT * WIDTH; i++) {
            const struct surroundings at = {.is_double = is_double,
                                            .width = WIDTH,
                                            .height = HEIGHT,
                                            .px = i % WIDTH,
                                            .py = i / WIDTH,
                                            .frame = frame,
                                            .t = frame / 60.0,
                                            .data = DATA,
                                            .data_count = sizeof DATA / sizeof *DATA,
                                            .wave = clip_at(clip, (int64_t)frame * FRAME_SAMPLES),
                                            .wave_count = FRAME_SAMPLES,
                                            .last = results[frame]};
            double *due = results[frame + 1][i];
            bool is_sure = tree_walk(tree, at, due);
            is_spoilt |= !is_sure && reads_last_frame;
            const uint8_t *got = pixel_at(film.frames[frame], at.px, at.py);
            double error = 0;
            for (int channel = 0; channel < 3; channel++)
                error = fmax(error, fabs(got[channel] - 255 * due[channel] * due[3]));
            bool agrees = error <= (is_exact ? 0.5001 : 0.7);
            if (!is_sure || (!agrees && !is_exact && !stands_jitter(tree, at, due)))
                continue;
            if (!agrees)
                ck_abort_msg("%s, frame %d, pixel %d,%d is %d %d %d and not %g %g %g times %g:\n%s",
                             PRECISIONS[is_double], frame, at.px, at.py, got[0], got[1], got[2],
                             255 * due[0], 255 * due[1], 255 * due[2], due[3], text);
            tally->judged++;
            tally->between += got[0] % 255 || got[1] % 255 || got[2] % 255;
        }
}

static void judge_trees(bool is_exact, int count)
{
    struct clip clip = clip_tone(0.9, 170, 0.05);
    for (int is_double = 0; is_double < 2; is_double++) {
        struct tally tally = {0};
        for (int seed = 0; seed < count; seed++) {
            srand48(seed);
            judge_tree(is_exact, is_exact && seed % 2, is_double, clip, &tally);
        }
        ck_assert_int_gt(tally.judged, tally.pixels * 0.9);
        ck_assert_int_gt(tally.between, tally.pixels / 2);
    }
}

/* FORMULA_TREES asks for a longer search. */
static int tree_count(void)
{
    const char *asked = getenv("FORMULA_TREES");
    return asked ? (int)strtol(asked, NULL, 10) : 100;
}

START_TEST(random_arithmetic_gives_the_codes_of_walking_its_tree)
{
    rig_use_threads(_i, 2);
    judge_trees(true, tree_count());
}
END_TEST

START_TEST(random_functions_agree_with_walking_the_tree_but_for_their_rounding)
{
    rig_use(_i);
    judge_trees(false, tree_count());
}
END_TEST

START_TEST(each_level_of_simd_gives_those_codes)
{
    setenv("PHOSPHORD_SIMD", _i ? "avx2" : "baseline", true);
    rig_use(ON_CPU);
    judge_trees(true, 40);
    judge_trees(false, 40);
}
END_TEST

static void assert_flat(struct still still, int red, int green, int blue)
{
    for (int i = 0; i < still.width * still.height; i++) {
        const uint8_t *rgb = pixel_at(still, i % still.width, i / still.width);
        if (rgb[0] != red || rgb[1] != green || rgb[2] != blue)
            ck_abort_msg("pixel %d is %d %d %d and not %d %d %d", i, rgb[0], rgb[1], rgb[2], red,
                         green, blue);
    }
}

START_TEST(no_wild_value_becomes_an_index)
{
    static const char *const WILD[] = {"0/0", "1/0",   "-1/0",       "1e30",       "-1e30", "-0.5",
                                       "-1",  "65536", "2147483648", "4294967296", "1e300"};
    rig_use(_i);
    for (size_t i = 0; i < 2 * sizeof WILD / sizeof *WILD; i++) {
        /* `all` is the same for the frame, and `own` is each pixel's. */
        const char *formula =
            lasting_text("all = %s; own = all + 0 * px; g = 1\n"
                         "r = data(all) + data(own) + abs(wave(all)) + abs(wave(own))\n"
                         "b = last_g(own, py) + last_g(px, own) + last_g(all, all) + (r != r)",
                         WILD[i / 2]);
        const char *more = lasting_text("\"width\": 40, \"height\": 20, \"data\": [1, 1], "
                                        "\"precision\": \"%s\"",
                                        PRECISIONS[i % 2]);
        assert_flat(rig_last(query_of(formula, more), clip_resting(1, 1, 0.05)), 0, 255, 0);
    }
}
END_TEST

START_TEST(results_are_held_to_their_range_and_nan_is_0)
{
    rig_use(_i);
    struct film film = rig_film(query_of("r = frame ? last_r(px, py) / 5 : 1/0 + x\n"
                                         "g = frame ? last_g(px, py) + 0.2 : 0/0 + x\n"
                                         "b = frame ? last_b(px, py) + 0.4 : x - 9",
                                         "\"width\": 40, \"height\": 20"),
                                clip_silent(48000, 1, 2 / 60.0));
    assert_flat(film.frames[0], 255, 0, 0);
    assert_flat(film.frames[1], 51, 51, 102);
}
END_TEST

START_TEST(the_background_shows_through_a_and_opacity)
{
    rig_use(_i);
    struct still still =
        rig_last(query_of("r = 1; a = px / 10", "\"width\": 16, \"height\": 16, "
                                                "\"background\": \"blue\", \"opacity\": 0.8"),
                 clip_silent(48000, 1, 0.01));
    for (int x = 0; x < 16; x++) {
        double cover = 0.8 * fmin(x / 10.0, 1);
        ck_assert_double_eq_tol(pixel_at(still, x, 3)[0], 255 * cover, 1.01);
        ck_assert_double_eq_tol(pixel_at(still, x, 3)[2], 255 * (1 - cover), 1.01);
    }
}
END_TEST

/* On a GPU, the more values a pixel holds, the fewer threads a block has. */
START_TEST(a_pixel_may_hold_250_values_at_once)
{
    rig_use(_i);
    for (int count = 10; count <= 250; count += 40) {
        const char *sets = "", *sum = "0";
        for (int i = 0; i < count; i++) {
            sets = lasting_text("%sv%d = px + py + %d\n", sets, i, i);
            sum = lasting_text("%s + v%d", sum, i);
        }
        const char *formula = lasting_text("%sr = (%s) %% 251 / 255", sets, sum);
        for (int is_double = 0; is_double < 2; is_double++) {
            const char *more = lasting_text("\"width\": 523, \"height\": 17, \"precision\": \"%s\"",
                                            PRECISIONS[is_double]);
            struct still still = rig_last(query_of(formula, more), clip_silent(48000, 1, 0.01));
            for (int y = 0; y < 17; y++)
                for (int x = 0; x < 523; x++)
                    if (pixel_at(still, x, y)[0] !=
                        (count * (x + y) + count * (count - 1) / 2) % 251)
                        ck_abort_msg("pixel %d,%d is wrong with %d values", x, y, count);
        }
    }
}
END_TEST

START_TEST(the_last_frame_is_kept_unrounded_however_the_frames_are_batched)
{
    static const int RED[] = {2, 5, 9, 14};
    rig_use_threads(_i, 2);
    struct clip clip = clip_silent(48000, 1, 4 / 60.0);
    const char *size = "\"width\": 70, \"height\": 50";
    for (int batch = 1; batch <= 4; batch++) {
        struct film film = rig_film_in_batches(query_of(SUMS, size), clip, batch);
        for (int i = 0; i < 4; i++)
            assert_flat(film.frames[i], RED[i], i + 2, 0);
    }
    assert_flat(rig_last(query_of("r = last_r(px, py) + 0.25 / 255", size), clip), 1, 0, 0);
}
END_TEST

START_TEST(a_render_from_start_is_a_part_of_the_whole)
{
    const char *formula = "r = 0.5 * last_r(px + 1, py - 1) + 0.5 * abs(wave(px / width))\n"
                          "g = last_g(px - 1, py) + bass / 50; b = level + treble * y";
    rig_use_threads(_i, 2);
    struct clip clip = clip_of(&SIGNAL_SONG, 1.2);
    struct film whole = rig_film(query_of(formula, "\"width\": 70, \"height\": 50"), clip);
    struct film part = rig_film_in_batches(
        query_of(formula, "\"width\": 70, \"height\": 50, \"start\": 1.05"), clip, 5);
    ck_assert_int_eq(part.count, 9);
    ck_assert_int_gt(still_difference(part.frames[0], part.frames[8]), 40);
    ck_assert_int_eq(film_difference(part, (struct film){9, whole.frames + 63}), 0);
}
END_TEST

START_TEST(the_gallery_s_isodynamic_map_is_the_built_in_scene)
{
    rig_use(_i);
    struct still scene = rig_last("scene=isodynamic", (struct clip){0});
    struct still formula =
        rig_last(query_of(ISODYNAMIC_FORMULA,
                          "\"width\": 1024, \"height\": 1024, \"precision\": \"double\""),
                 clip_silent(48000, 1, 0.01));
    int wrong = 0;
    for (int i = 0; i < 1024 * 1024; i++)
        wrong += memcmp(pixel_at(scene, i % 1024, i / 1024), pixel_at(formula, i % 1024, i / 1024),
                        3) != 0;
    ck_assert_int_le(wrong, 1024 * 1024 / 1000);
}
END_TEST

SUITE(formula)
{
    ADD_ON_EACH_BACKEND(random_arithmetic_gives_the_codes_of_walking_its_tree);
    ADD_ON_EACH_BACKEND(random_functions_agree_with_walking_the_tree_but_for_their_rounding);
    tcase_add_loop_test(tests, each_level_of_simd_gives_those_codes, 0, 2);
    ADD_ON_EACH_BACKEND(no_wild_value_becomes_an_index);
    ADD_ON_EACH_BACKEND(results_are_held_to_their_range_and_nan_is_0);
    ADD_ON_EACH_BACKEND(the_background_shows_through_a_and_opacity);
    ADD_ON_EACH_BACKEND(a_pixel_may_hold_250_values_at_once);
    ADD_ON_EACH_BACKEND(the_last_frame_is_kept_unrounded_however_the_frames_are_batched);
    ADD_ON_EACH_BACKEND(a_render_from_start_is_a_part_of_the_whole);
    ADD_ON_EACH_BACKEND(the_gallery_s_isodynamic_map_is_the_built_in_scene);
}
