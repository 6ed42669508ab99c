#include "api/http/path.h"
#include "tests/unit/cases.h"

#include <string.h>

static const char FRAME[] = "/v1/jobs/{id}/frames/{n}.png";

START_TEST(holes_give_their_values_by_name)
{
    struct path_values values;
    ck_assert(path_match(FRAME, "/v1/jobs/a.b/frames/12.png", &values));
    ck_assert_str_eq(path_value(&values, "id"), "a.b");
    ck_assert_str_eq(path_value(&values, "n"), "12");
    ck_assert_ptr_null(path_value(&values, "i"));
    ck_assert(path_match("/v1/jobs/{id}", "/v1/jobs/a", &values));
    ck_assert_str_eq(path_value(&values, "id"), "a");
}
END_TEST

static const char *const STRANGERS[] = {
    "",
    "/v1/jobs/a",
    "/v1/jobs//frames/1.png",
    "/v1/jobs/a/b/frames/1.png",
    "/v1/jobs/a/frames/.png",
    "/v1/jobs/a/frames/1",
    "/v1/jobs/a/frames/1.png/",
};

START_TEST(a_path_must_match_whole)
{
    struct path_values values;
    ck_assert(!path_match(FRAME, STRANGERS[_i], &values));
}
END_TEST

START_TEST(a_value_is_never_cut_short)
{
    char path[PATH_VALUE_SIZE + 2] = "/";
    struct path_values values;
    memset(path + 1, 'a', PATH_VALUE_SIZE - 1);
    ck_assert(path_match("/{id}", path, &values));
    ck_assert_str_eq(path_value(&values, "id"), path + 1);
    path[PATH_VALUE_SIZE] = 'a';
    ck_assert(!path_match("/{id}", path, &values));
}
END_TEST

SUITE(path)
{
    tcase_add_test(tests, a_value_is_never_cut_short);
    tcase_add_test(tests, holes_give_their_values_by_name);
    ADD_CASES(a_path_must_match_whole, STRANGERS);
}
