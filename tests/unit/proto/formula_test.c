/* The language, as far as it can be tried without a pixel. */
#include "gpu/formula/frames.h"
#include "tests/laws/laws.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static struct problem problem;

static double value_of(const char *text, const char *data)
{
    struct formula *formula = formula_compile_value(text, "rotate", &problem);
    ck_assert_msg(formula && formula_set_data(formula, data, "data", &problem), "%s",
                  problem.detail);
    struct drawing drawing = {.settings = {.width = 64, .height = 48, .fps = {25, 1}}};
    double value;
    ck_assert(formula_values(formula, &drawing, (struct span){50, 1}, NULL, 1, &value));
    formula_free(formula);
    return value;
}

static const struct {
    const char *text;
    double value;
} VALUES[] = {
    {"1 + 2 * 3 - 8 / 4 / 2", 6},
    {"-2 ^ 2", -4},
    {"2 ^ 3 ^ 2", 512},
    {"2 ^ -1", 0.5},
    {"(-2) ^ 3", -8},
    {"1.5 ^ 7", 17.0859375},
    {"0 ^ 0 + 0 ^ 0.5", 1},
    {"-1 % 3", 2},
    {"7.5 % -2", -0.5},
    {"1 < 2 == 2 > 1", 1},
    {"(2 >= 2) + (2 <= 1) + (2 != 2)", 1},
    {"1 || 0 && 0", 1},
    {"!3 + !!3 + +.5e1", 6},
    {"0 ? 1 : 0 ? 2 : 3", 3},
    {"1 ? 0 ? 4 : 5 : 6", 5},
    {"sign(-3) + sign(0) + abs(-4)", 3},
    {"clamp(5, 1, 2) + min(1, 2) + max(10, 20)", 23},
    {"mix(10, 20, 0.25)", 12.5},
    {"step(1, 1) + step(1, 0.5)", 1},
    {"smoothstep(1, 5, 2)", 0.15625},
    {"floor(-1.25) + fract(-1.25)", -1.25},
    {"atan2(1, 0) / pi", 0.5},
    {"hypot(3, 4) + sqrt(16) + log(exp(2)) + exp(-1 / 0)", 11},
    {"sin(pi / 6) + cos(0) + tan(pi / 4)", 2.5},
    {"t + frame + width / height", 52 + 4.0 / 3},
    {"level + bass + mid + treble + wave(0.5)", 0},
    {"count * 100 + data(1.9)", 320},
    {"data(-0.5) + data(3) + data(1e30) + data(0 / 0) + data(-1 / 0)", 0},
    {"\xef\xbb\xbf(1 + # one\r\n\t2\xc2\xa0* 3)\r\n", 7},
};

START_TEST(an_expression_means_what_the_manual_says)
{
    for (int i = 0; i < COUNT(VALUES); i++)
        ck_assert_msg(fabs(value_of(VALUES[i].text, "10,20,30") - VALUES[i].value) < 1e-12,
                      "%s is %g", VALUES[i].text, value_of(VALUES[i].text, "10,20,30"));
}
END_TEST

struct mistake {
    const char *text, *place, *cause;
};

static void check_refusal(const struct mistake *mistake, bool accepted)
{
    ck_assert_msg(!accepted, "%s is accepted", mistake->text);
    char place[64];
    int line = (int)strtol(mistake->place, NULL, 10);
    snprintf(place, sizeof place, "it, line %d, column %s: ", line,
             strchr(mistake->place, ':') + 1);
    ck_assert_msg(strstr(problem.detail, place) && strstr(problem.detail, mistake->cause),
                  "%s gives: %s", mistake->text, problem.detail);
    ck_assert_str_eq(problem.field, "it");
}

static const struct mistake MISTAKES[] = {
    {"r = sine(x)", "1:5", "sine is not a function; did you mean sin?"},
    {"r = 1\r\ng = 2 * base", "2:9", "base is read before it is set; did you mean bass?"},
    {"# \xc3\xa9\rradius = 1;\xc2\xa0r = raduis", "2:17", "did you mean radius?"},
    {"r = X", "1:5", "did you mean x?"},
    {"r = r + 1", "1:5", "r is read before it is set"},
    {"repeat 0 { d = 1 }\nr = d", "2:5", "d is read before it is set"},
    {"repeat 0 { d = * }", "1:16", "a value should come here, not *"},
    {"r = time", "1:5", "the time is t"},
    {"r = mod(x, 2)", "1:5", "write a % b"},
    {"r = atan(y, x)", "1:5", "write atan2(y, x)"}, /* and not tan, which is nearer */
    {"r = acos(x)", "1:5", "write atan2("},
    {"r = log2(x)", "1:5", "/ log(2)"},
    {"r = sin", "1:5", "sin is a function"},
    {"r = x(2)", "1:5", "a product needs its *"},
    {"r = 2x", "1:5", "2x is not a number; a product needs its *"},
    {"r = 0x10", "1:5", "0x10 is not a number"},
    {"r = 1.2.3", "1:5", "1.2.3 is not a number"},
    {"r = 1e999", "1:5", "too large"},
    {"r = 0,5", "1:6", "decimals follow a point"},
    {"r = clamp(x, 1)", "1:5", "clamp takes 3 arguments, not 2"},
    {"r = sin(1, 2, 3, 4, 5)", "1:5", "sin takes 1 argument, not 5"},
    {"r = x   y", "1:9", "%2B"},
    {"r = x (y)", "1:7", "%2B"},
    {"r = sin(x 1)", "1:11", "%2B"},
    {"r = 1e 5", "1:7", "%2B"},
    {"r = x g = y", "1:7", "a ; or a new line is missing before g"},
    {"r = (x + 1\ng = 1", "1:11", "a ) is missing after 1"},
    {"r = x +\ng = 1", "1:8", "a value is missing after +"},
    {"r = # nothing\n", "1:4", "a value is missing after ="},
    {"r = x)", "1:6", "not )"},
    {"r = x ? 1", "1:10", "the : of a ? b : c is missing"},
    {"r = (x = 1)", "1:8", "a comparison is =="},
    {"r = x ** 2", "1:7", "a power is x ^ 2"},
    {"r = 1; r += 1", "1:10", "write n = n + 1"},
    {"r = x & y", "1:7", "write it twice"},
    {"r = 1 \xe2\x88\x92 x", "1:7", "write the keyboard's -"},
    {"r = \xc3\xa9", "1:5", "\xc3\xa9 is not part of the language"},
    {"float d = 1", "1:1", "a name needs no type"},
    {"x * y", "1:1", "an assignment such as r = x should begin here"},
    {"", "1:1", "there is nothing to work out"},
    {"repeat t { r = 1 }", "1:8", "a constant whole number"},
    {"repeat 1.5 { r = 1 }", "1:8", "a constant whole number"},
    {"repeat -1 { r = 1 }", "1:8", "a constant whole number"},
    {"repeat 2\nr = 1", "1:9", "a { is missing after 2"},
    {"repeat 2 {\nr = 1", "1:10", "this { is never closed"},
    {"r = 1 }", "1:7", "this } closes no repeat"},
    {"r = x\nrepeat 1000 { repeat 1000 { r = r * x } }", "2:1", "65000 steps"},
    {"repeat 1e300 { repeat 1e300 {} }", "1:1", "65000 steps"},
};

START_TEST(a_mistake_gets_its_line_column_and_cause)
{
    for (int i = 0; i < COUNT(MISTAKES); i++)
        check_refusal(&MISTAKES[i], formula_compile(MISTAKES[i].text, "it", &problem));
}
END_TEST

static const struct mistake VALUE_MISTAKES[] = {
    {"(6 * x)", "1:6", "x belongs to a pixel"},
    {"(last_r(0, 0))", "1:2", "last_r belongs to a pixel"},
    {"(1   3 * bass)", "1:6", "%2B"},
    {"(t); r = 1", "1:4", "the expression's end should come here"},
};

START_TEST(the_value_of_a_setting_knows_of_no_pixel)
{
    for (int i = 0; i < COUNT(VALUE_MISTAKES); i++)
        check_refusal(&VALUE_MISTAKES[i],
                      formula_compile_value(VALUE_MISTAKES[i].text, "it", &problem));
}
END_TEST

static const struct mistake DATA_MISTAKES[] = {
    {"1,,2", "1:3", "a number is missing"},    {"1 2", "1:3", "a comma is missing"},
    {"1,\nnan", "2:1", "nan is not a number"}, {"1e999", "1:1", "1e999 is not a number"},
    {"[[1,2]]", "1:2", "a flat list"},         {"[1,2", "1:1", "never closed"},
    {"[1],2", "1:4", "nothing may follow"},
};

START_TEST(data_is_a_list_or_an_array_as_people_save_them)
{
    static const char *const LISTS[] = {"1,-2.5,3e2", " [ 1 , -2.5 ,3E+2 ]\n", "1, -2.5, 300,",
                                        "\xef\xbb\xbf 1\r\n-2.5 \r\n300\r\n"};
    for (int i = 0; i < COUNT(LISTS); i++)
        ck_assert_double_eq(value_of("count * 1000 + data(0) * data(1) + data(2)", LISTS[i]),
                            3297.5);
    ck_assert_double_eq(value_of("count", "[]") + value_of("count", ""), 0);
    for (int i = 0; i < COUNT(DATA_MISTAKES); i++)
        check_refusal(&DATA_MISTAKES[i], formula_set_data(&(struct formula){0},
                                                          DATA_MISTAKES[i].text, "it", &problem));
}
END_TEST

START_TEST(pixels_do_only_what_differs_between_them_and_is_used)
{
    struct formula *formula = formula_compile("unused = last_r(px, py) + wave(x); n = 2 * 5\n"
                                              "r = x; repeat n { r = r * (1 + bass * sin(t)) }",
                                              "it", &problem);
    ck_assert_int_eq(formula->pixel_length, 10);
    ck_assert_int_eq(formula->registers, FORMULA_PLACES);
    ck_assert(formula->reads_input[INPUT_BASS] && !formula->reads_input[INPUT_MID]);
    ck_assert(!formula->reads_last_frame && !formula->reads_wave && formula->sets_result);
    formula_free(formula);
}
END_TEST

START_TEST(code_that_reaches_outside_itself_is_not_sound)
{
    struct formula *formula = formula_compile("r = x * sin(t)", "it", &problem);
    formula_operand *operand = &formula->pixel_code[0].operands[1];
    ck_assert(formula_is_sound(formula));
    *operand = FORMULA_REGISTERS + formula_value_count(formula);
    ck_assert(!formula_is_sound(formula));
    *operand = formula->registers;
    ck_assert(!formula_is_sound(formula));
    formula_free(formula);
}
END_TEST

/* `first`, then `each` for the numbers from 1 to `count`, then `last` for the same. */
static void check_limit(const char *first, const char *each, const char *last, int count,
                        const char *cause)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    fputs(first, file);
    for (int i = 0; i < 2 * count; i++)
        fprintf(file, i < count ? each : last, i % count + 1);
    fclose(file);
    ck_assert(!formula_compile(text, "it", &problem));
    ck_assert_msg(strstr(problem.detail, cause), "%s", problem.detail);
    free(text);
}

START_TEST(vast_formulas_are_refused_by_their_limit)
{
    check_limit("r = ", "(", ")", 30000, "nested more than 200 deep");
    check_limit("r = ", "-", "", 60000, "nested more than 200 deep");
    check_limit("r = ", "x?x:", "", 10000, "nested more than 200 deep");
    check_limit("", "repeat 1{", "}", 5000, "nested more than 200 deep");
    check_limit("r = 0;", "v%d = -x;", "r = r + v%d;", 300, "256 values at once");
    check_limit("", "v%d = 1;", "", 2000, "1024 names");
    check_limit("", "r = x + 1;", "", 7000, "65536 at most");
}
END_TEST

START_TEST(random_words_compile_to_sound_code_or_are_refused_in_place)
{
    static const char *const WORDS[] = {
        "r=", "d=x;",      "x", "d",    "t",     "1",          "2.5",   "+",   "-",
        "*",  "^",         "<", "?",    ":",     "(",          ")",     ",",   ";",
        "\n", "repeat 3{", "}", "sin(", " ",     "last_r(px,", "#",     "[",   "]",
        "e",  "&&",        "!", "\xff", "data(", "min(",       "r=x+y", "bass"};
    srand48(1);
    for (int round = 0; round < 5000; round++) {
        char text[256] = "", *end = round % 2 ? stpcpy(text, "r=") : text;
        for (long words = lrand48() % 10; words > 0; words--)
            end = stpcpy(end, WORDS[lrand48() % COUNT(WORDS)]);
        const char *law = formula_law_broken((const uint8_t *)text, strlen(text));
        if (law)
            ck_abort_msg("%s: %s", law, text);
    }
}
END_TEST

SUITE(formula)
{
    tcase_add_test(tests, an_expression_means_what_the_manual_says);
    tcase_add_test(tests, a_mistake_gets_its_line_column_and_cause);
    tcase_add_test(tests, the_value_of_a_setting_knows_of_no_pixel);
    tcase_add_test(tests, data_is_a_list_or_an_array_as_people_save_them);
    tcase_add_test(tests, pixels_do_only_what_differs_between_them_and_is_used);
    tcase_add_test(tests, code_that_reaches_outside_itself_is_not_sound);
    tcase_add_test(tests, vast_formulas_are_refused_by_their_limit);
    tcase_add_test(tests, random_words_compile_to_sound_code_or_are_refused_in_place);
}
