#include "api/body/json_text.h"
#include "tests/support/bytes.h"
#include "tests/unit/cases.h"

static const struct {
    const char *text;
    int values;
} TEXTS[] = {
    {"{ }", 1},
    {"{\"a\": [ ], \"b\": {}}", 3},
    {"{\"a\": [[1, 2], [3]]}", 7},
    {"{\"[,\": \",\\\",[{\", \"b\": \"\\\\\", \"c\": [\"\"]}", 5},
};

START_TEST(values_are_counted_exactly_and_never_inside_strings)
{
    struct bytes text = bytes_of(TEXTS[_i].text);
    struct problem problem;
    json_t *value = json_text_parse(text.data, text.size, TEXTS[_i].values, &problem);
    ck_assert_ptr_nonnull(value);
    json_decref(value);
    ck_assert_ptr_null(json_text_parse(text.data, text.size, TEXTS[_i].values - 1, &problem));
    ck_assert_int_eq(problem.kind, PROBLEM_TOO_LARGE);
}
END_TEST

START_TEST(a_text_that_is_cut_anywhere_is_refused)
{
    struct bytes text = bytes_of(TEXTS[_i].text);
    for (size_t size = 0; size < text.size; size++) {
        struct problem problem;
        ck_assert_ptr_null(json_text_parse(text.data, size, 100, &problem));
        ck_assert_int_eq(problem.kind, PROBLEM_BAD_INPUT);
    }
}
END_TEST

SUITE(json_text)
{
    ADD_CASES(values_are_counted_exactly_and_never_inside_strings, TEXTS);
    ADD_CASES(a_text_that_is_cut_anywhere_is_refused, TEXTS);
}
