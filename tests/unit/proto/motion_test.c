/* Curves and expressions as settings, from a client's words to a frame's values. */
#include "gpu/formula/frames.h"
#include "gpu/path/moments.h"
#include "proto/settings/motion/bounds.h"
#include "tests/laws/laws.h"
#include "tests/laws/query.h"
#include "tests/support/bytes.h"
#include "tests/unit/cases.h"

#include <stdlib.h>
#include <string.h>

#define PICK(array) (array)[lrand48() % (long)(sizeof(array) / sizeof *(array))]

static struct moment moment_in(const char *query, int64_t frame)
{
    struct drawing drawing = {0};
    struct problem problem = {0};
    bool made = query_settings(query, &drawing.settings, &problem) &&
                motion_make(&drawing.settings, &drawing.motion, &problem);
    ck_assert_msg(made, "%.200s: %s", query, problem.detail);
    struct moment moment;
    ck_assert(moments_make(&drawing, (struct span){frame, 1}, &(struct window){0}, 1, &moment));
    motion_free(drawing.motion);
    settings_release(&drawing.settings);
    return moment;
}

#define OF(member) offsetof(struct moment, member)

static const struct {
    const char *query;
    int64_t frame;
    size_t member;
    double value;
} VALUES[] = {
    {"sigma=2@1,4@2", 0, OF(sigma), 2},
    {"sigma=2@1,4@2", 75, OF(sigma), 2.5},
    {"sigma=2@1,4@2", 9999, OF(sigma), 4},
    {"sigma=2@1,4@2&start=1.5", 75, OF(sigma), 2.5},
    {"glow=3@7", 0, OF(glow), 3},
    {"gain=1@0,1@1:02.1,5@1:02.1", 3725, OF(gain), 1},
    {"gain=1@0,1@1:02.1,5@1:02.1", 3726, OF(gain), 5},
    {"gain=1@62.1,5@0:01:02.1", 3726, OF(gain), 5},
    {"fps=29.97&gain=0@0,1000@1000", 30, OF(gain), 1.001},
    {"rotate=0@0,720@30", 1125, OF(rotate), 90},
    {"rotate=0@0,-1e6@1", 60, OF(rotate), -280},
    {"scale=0@0,1@1", 0, OF(scale), 0},
    {"opacity= 0 @ 0 , 1 @ 2 ,", 30, OF(opacity), 0.25},
    {"opacity=0@0;1@2", 30, OF(opacity), 0.25},
    {"opacity=\xef\xbb\xbf"
     "0@0\r\n1@2\r\n",
     30, OF(opacity), 0.25},
    {"{\"offset_x\": \"-.5@0,+.5@1e0\"}", 45, OF(offset_x), 0.25},
    {"rotate=(6 * t)", 600, OF(rotate), 60},
    {"rotate= (t + 1) * 200 # fast\n", 60, OF(rotate), 40},
    {"rotate=(1 / t)", 0, OF(rotate), 0},
    {"offset_y=(frame - height)&height=16", 20, OF(offset_y), 4},
    {"sigma=(t)", 6000, OF(sigma), 20},
    {"sigma=(-t)", 60, OF(sigma), 0},
    {"sigma=(1 / t)", 0, OF(sigma), 20},
    {"sigma=(0 / t)", 0, OF(sigma), 1.2},
    {"sigma=(0 / t)&look=tube", 0, OF(sigma), 0.8},
    {"intensity=(sqrt(-1))&preset=laser", 0, OF(intensity), 5},
    {"intensity=(1 + 3 * bass)", 60, OF(intensity), 1},
    {"gain=(data(frame) + count)&data=5,6,7", 1, OF(gain), 9},
    {"gain=(data(frame) + count)", 1, OF(gain), 0},
};

START_TEST(a_frame_takes_the_value_at_its_start)
{
    struct moment moment = moment_in(VALUES[_i].query, VALUES[_i].frame);
    double value;
    memcpy(&value, (const char *)&moment + VALUES[_i].member, sizeof value);
    ck_assert_double_eq_tol(value, VALUES[_i].value, 1e-12);
}
END_TEST

START_TEST(a_colour_moves_code_by_code)
{
    const char *query = "color=Lime@0, #F00@1, 000040@2,gold@2";
    ck_assert_mem_eq(moment_in(query, 12).color.rgb, ((uint8_t[]){51, 204, 0}), 3);
    ck_assert_mem_eq(moment_in(query, 105).color.rgb, ((uint8_t[]){64, 0, 48}), 3);
    ck_assert_mem_eq(moment_in(query, 120).color.rgb, ((uint8_t[]){255, 215, 0}), 3);
}
END_TEST

static const struct {
    const char *query, *field, *says;
} REFUSALS[] = {
    {"sigma=1@0,21@5", "sigma", "point 2 of sigma is 21@5; its value, before the @, must be from"},
    {"scale=-1@0", "scale", "from 0 to 1000"},
    {"sigma=1@5,2@3", "sigma", "its time of 3 s lies before that of point 1, 5 s"},
    {"sigma=1@0,2", "sigma", "each point is value@time"},
    {"sigma=1,5@0", "sigma", "decimals follow a point"},
    {"sigma=1@0 2@5", "sigma", "commas part the points"},
    {"sigma=@3", "sigma", "before the @ must stand a number"},
    {"sigma=nan@3", "sigma", "before the @ must stand a number"},
    {"sigma=1@", "sigma", "its time, after the @"},
    {"sigma=1@-1", "sigma", "0 or more seconds"},
    {"sigma=1@30s", "sigma", "as 83.5, 1:23.5"},
    {"sigma=(1@0,2@5)", "sigma", "a curve has no parentheses"},
    {"sigma=1@0&sigma=2@0", "sigma", "given twice"},
    {"color=15,250,40@0", "color", "a colour has no commas here"},
    {"color=pitch@0", "color", "a colour in hex or by name"},
    {"color=black@0,000@9", "color", "gives no light"},
    {"color=(t)", "color", "takes no expression"},
    {"rotate=6*t", "rotate", "in parentheses, as in rotate=(6*t)"},
    {"rotate=(6 * t", "rotate", "a ) is missing"},
    {"rotate=(1   t)", "rotate", "%2B"},
    {"rotate=(6 * bas)", "rotate", "bass"},
    {"rotate=(x)", "rotate", "column 2"},
    {"rotate=(t) # \xff", "rotate", "not UTF-8"},
    {"tau_ms=0@0,9@5", "tau_ms", "cannot move in time, and must be from 0 to 10000. Only intens"},
    {"fps=30@0,60@1", "fps", "cannot move"},
    {"width=(t)", "width", "cannot move"},
    {"background=red@0,blue@1", "background", "cannot move"},
};

static void expect_refusal(const char *query, const char *field, const char *says)
{
    struct problem problem = {0};
    ck_assert_msg(!query_settings(query, &(struct settings){0}, &problem), "%.80s", query);
    ck_assert_int_eq(problem.kind, PROBLEM_BAD_INPUT);
    ck_assert_str_eq(problem.field, field);
    ck_assert_msg(strstr(problem.detail, says), "%.80s: %s", query, problem.detail);
}

START_TEST(a_refusal_names_the_setting_and_the_cause)
{
    expect_refusal(REFUSALS[_i].query, REFUSALS[_i].field, REFUSALS[_i].says);
}
END_TEST

START_TEST(curves_and_expressions_have_their_stated_limits)
{
    struct bytes query = {0};
    bytes_print(&query, "rotate=");
    for (int i = 0; i < 2000; i++)
        bytes_print(&query, "%d@%d,", i % 7, i);
    ck_assert_double_eq(moment_in(query.data, INT64_C(60) * 1998 + 30).rotate, 3.5);
    expect_refusal(lasting_text("%s0@2000", query.data), "rotate", "2001 points");
    expect_refusal(lasting_text("rotate=0@0%65534s", ""), "rotate", "up to 65536");
    ck_assert_double_eq(moment_in(lasting_text("rotate=(t%4094s", ")"), 60).rotate, 1);
    expect_refusal(lasting_text("rotate=(t%4095s", ")"), "rotate", "up to 4096");
}
END_TEST

static const struct {
    const char *expression;
    double highest;
} WORST[] = {
    {"(1 + 3 * bass)", 4},      {"(2 + sin(t))", 3},
    {"(3 * cos(t)^2)", 3},      {"(t % 5)", 5},
    {"(t < 9 ? 2 : 6)", 6},     {"(min(t, 7))", 7},
    {"(mix(1, 8, treble))", 8}, {"(clamp(data(t), 0, 2))", 2},
    {"(4 / (1 + t))", 4},       {"(5 * smoothstep(0, 9, t))", 5},
    {"(1 + t / 100)", 20},      {"(sqrt(sin(t)))", 20},
};

START_TEST(the_worst_value_of_an_ordinary_expression_is_tight)
{
    struct settings settings;
    ck_assert(query_settings(lasting_text("sigma=%s", WORST[_i].expression), &settings,
                             &(struct problem){0}));
    ck_assert_double_eq(settings.sigma, WORST[_i].highest);
    settings_release(&settings);
}
END_TEST

START_TEST(settings_give_back_what_moves_and_a_plain_value_ends_it)
{
    struct settings_draft draft, patch;
    struct settings settings;
    struct problem problem;
    const char *query = "rotate=(6 * t)&color=Lime@0,red@1:02&glow=0@0,1@1";
    ck_assert_pstr_eq(settings_law_broken((const uint8_t *)query, strlen(query)), NULL);
    ck_assert(query_draft(query, &draft, &problem) && query_draft("glow=1", &patch, &problem));
    settings_draft_overlay(&draft, &patch);
    ck_assert(settings_resolve(&draft, &settings, &problem));
    json_t *object = settings_to_json(&settings);
    ck_assert_pstr_eq(json_string_value(json_object_get(object, "rotate")), "(6 * t)");
    ck_assert_pstr_eq(json_string_value(json_object_get(object, "color")), "Lime@0,red@1:02");
    ck_assert_int_eq(json_integer_value(json_object_get(object, "glow")), 1);
    json_decref(object);
    settings_draft_release(&draft);
    settings_draft_release(&patch);
}
END_TEST

static bool obeys_and_is_accepted(const char *text)
{
    const char *law = motion_law_broken((const uint8_t *)text, strlen(text));
    ck_assert_msg(!law, "%s: %s", text, law);
    struct track track;
    bool is_accepted = track_read(&track, &ROWS[ROW_rotate], text, &(struct problem){0});
    if (is_accepted)
        track_free(&track);
    return is_accepted;
}

START_TEST(random_curves_obey_the_laws)
{
    static const char *const NUMBERS[] = {"0", "1", "0.5", "19", "-3", "1e308", "-1e308", "123"};
    srand48(1);
    int accepted = 0;
    for (int round = 0; round < 500; round++) {
        struct bytes text = {0};
        double seconds = 0;
        do
            bytes_print(&text, "%s@%g,", PICK(NUMBERS), seconds += (double)(lrand48() % 3) / 20);
        while (drand48() < 0.7);
        if (round % 2)
            text.data[lrand48() % (long)text.size] = (char)lrand48();
        accepted += obeys_and_is_accepted(text.data);
    }
    ck_assert(accepted >= 250 && accepted < 400);
}
END_TEST

/* No law for the fuzzers, which would find what rounding does to 1e20 % 3. */
static bool is_bounded_and_stays_so(const char *text)
{
    enum {
        FRAMES = 24,
        SAMPLES = 8 * FRAMES
    };
    float samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = (float)(i < SAMPLES / 4 ? 0 : 3 * sin(i * i));
    const struct drawing drawing = {.settings.fps = {60, 1}, .audio = {480, 1}};
    struct formula *expression = formula_compile_value(text, "it", &(struct problem){0});
    struct interval bounds = {0};
    double values[FRAMES] = {0};
    ck_assert(expression && bounds_find(expression, &bounds) &&
              formula_values(expression, &drawing, (struct span){0, FRAMES},
                             &(struct window){{0, SAMPLES}, samples, 1}, 1, values));
    formula_free(expression);
    double rounding = 1e-9 * fmax(fabs(bounds.low), fabs(bounds.high));
    for (int i = 0; i < FRAMES && isfinite(rounding); i++)
        ck_assert_msg(values[i] >= bounds.low - rounding && values[i] <= bounds.high + rounding,
                      "%s is %g in frame %d", text, values[i], i);
    return isfinite(rounding);
}

START_TEST(random_expressions_stay_within_their_bounds)
{
    /* clang-format off */
    static const char *const SHAPES[] = {
        "(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s / %s)", "(%s %% %s)", "(%s ^ %s)", "(%s < %s)",
        "(%s ? %s : %s)", "(-%s)", "abs(%s)", "sign(%s)", "min(%s, %s)", "max(%s, %s)",
        "clamp(%s, %s, %s)", "mix(%s, %s, %s)", "smoothstep(%s, %s, %s)", "floor(%s)", "fract(%s)",
        "sqrt(%s)", "exp(%s)", "log(%s)", "sin(%s)", "tan(%s)", "atan2(%s, %s)", "hypot(%s, %s)",
        "wave(%s)"};
    /* clang-format on */
    srand48(2);
    int bounded = 0;
    for (int round = 0; round < 1000; round++) {
        const char *parts[] = {"t", "level", "sin(frame)", "cos(frame)", "2", "3", "(-1)", "0.3"};
        const char *text = NULL;
        for (int depth = 0; depth <= round % 4; depth++) {
            text = lasting_text(PICK(SHAPES), text ? text : PICK(parts), PICK(parts), PICK(parts));
            PICK(parts) = text;
        }
        ck_assert_msg(obeys_and_is_accepted(lasting_text("(%s)", text)), "%s", text);
        bounded += is_bounded_and_stays_so(text);
    }
    ck_assert_int_gt(bounded, 500);
}
END_TEST

SUITE(motion)
{
    ADD_CASES(a_frame_takes_the_value_at_its_start, VALUES);
    tcase_add_test(tests, a_colour_moves_code_by_code);
    ADD_CASES(a_refusal_names_the_setting_and_the_cause, REFUSALS);
    tcase_add_test(tests, curves_and_expressions_have_their_stated_limits);
    ADD_CASES(the_worst_value_of_an_ordinary_expression_is_tight, WORST);
    tcase_add_test(tests, settings_give_back_what_moves_and_a_plain_value_ends_it);
    tcase_add_test(tests, random_curves_obey_the_laws);
    tcase_add_test(tests, random_expressions_stay_within_their_bounds);
}
