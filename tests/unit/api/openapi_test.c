#include "api/openapi/openapi.h"
#include "api/routes/routes.h"
#include "proto/settings/row.h"
#include "tests/unit/cases.h"

#include <string.h>

static json_t *document;

static void open_document(void)
{
    document = openapi_document("1.2.3");
    ck_assert_ptr_nonnull(document);
}

static void close_document(void)
{
    json_decref(document);
}

static json_t *operation_of(const char *method, const char *pattern)
{
    json_t *path = json_object_get(json_object_get(document, "paths"), pattern);
    return json_object_get(path, word_from(method).text); /* in lower case */
}

static bool is_route(const char *method, const char *pattern)
{
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        if (strcasecmp(ROUTES[i].method, method) == 0 && strcmp(ROUTES[i].pattern, pattern) == 0)
            return true;
    return false;
}

START_TEST(every_route_is_in_the_document)
{
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        ck_assert_msg(operation_of(ROUTES[i].method, ROUTES[i].pattern),
                      "%s %s is not in api/openapi/paths.json", ROUTES[i].method,
                      ROUTES[i].pattern);
}
END_TEST

START_TEST(every_operation_in_the_document_is_a_route)
{
    const char *pattern, *method;
    json_t *path, *operation;
    json_object_foreach (json_object_get(document, "paths"), pattern, path)
        json_object_foreach (path, method, operation)
            ck_assert_msg(strcmp(method, "parameters") == 0 || is_route(method, pattern),
                          "%s %s is not in api/routes/routes.c", method, pattern);
}
END_TEST

START_TEST(a_render_takes_every_setting_of_the_table)
{
    char *text = json_dumps(json_object_get(operation_of("PUT", "/v1/render"), "parameters"), 0);
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        char reference[80];
        snprintf(reference, sizeof reference, "\"#/components/parameters/%s\"", row->name);
        ck_assert_msg(strstr(text, reference), "%s is missing", row->name);
    }
    free(text);

    const char *type, *first_mode;
    double most;
    ck_assert_int_eq(json_unpack(document, "{s{s{s{s{ss sF}} s{s{s[s]}}}}}", "components",
                                 "parameters", "scatter", "schema", "type", &type, "maximum", &most,
                                 "mode", "schema", "enum", &first_mode),
                     0);
    ck_assert_str_eq(type, "number");
    ck_assert_double_eq(most, 20);
    ck_assert_str_eq(first_mode, "auto");
}
END_TEST

START_TEST(a_setting_that_moves_may_be_a_string_and_says_so)
{
    const char *plain, *moving, *rotate, *color;
    ck_assert_int_eq(json_unpack(document, "{s{s{s{s{s[ss] ss}} s{s{ss}}}}}", "components",
                                 "parameters", "rotate", "schema", "type", &plain, &moving,
                                 "description", &rotate, "color", "schema", "description", &color),
                     0);
    ck_assert_str_eq(plain, "number");
    ck_assert_str_eq(moving, "string");
    ck_assert_ptr_nonnull(strstr(rotate, "or a curve or an expression."));
    ck_assert_ptr_nonnull(strstr(color, "or a curve."));
}
END_TEST

SUITE(openapi)
{
    tcase_add_checked_fixture(tests, open_document, close_document);
    tcase_add_test(tests, every_route_is_in_the_document);
    tcase_add_test(tests, every_operation_in_the_document_is_a_route);
    tcase_add_test(tests, a_render_takes_every_setting_of_the_table);
    tcase_add_test(tests, a_setting_that_moves_may_be_a_string_and_says_so);
}
