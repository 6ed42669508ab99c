/* The kinds of setting that shape the frame, and those that are text. */
#include "tests/laws/query.h"
#include "tests/support/bytes.h"
#include "tests/unit/cases.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *query, *name, *json;
} VALUES[] = {
    {"size=4K", "width", "3840"},
    {"size=story", "height", "1920"},
    {"size=square&height=500", "height", "500"},
    {"size=square&height=500", "width", "1080"},
    {"size=1280X720", "size", "\"720p\""},
    {"size= 640 x 360 ", "size", "\"640x360\""},
    {"size=640×360", "height", "360"},
    {"size=auto", "width", "1920"},
    {"box=0, .6, 1, 0.3", "box", "\"0,0.6,1,0.3\""},
    {"box=25%,0,50%,100%", "box", "\"0.25,0,0.5,1\""},
    {"{\"box\": [0, 0.5, 1, 0.5]}", "box", "\"0,0.5,1,0.5\""},
    {"box=0.667,0,0.334,1", "box", "\"0.667,0,0.334,1\""},
    {"box=Auto", "box", "\"auto\""},
    {"image=Embedded", "image", "\"embedded\""},
    {"image=auto", "image", "\"auto\""},
    {"title=Night <b>Drive</b> @ 9 (Ü)", "title", "\"Night <b>Drive</b> @ 9 (Ü)\""},
    {"title=\xef\xbb\xbfNight", "title", "\"Night\""},
    {"subtitle= \r\n", "subtitle", "\"\""},
    {"{\"title\": 1999}", "title", "\"1999\""},
    {"{\"data\": [1, 2.5]}", "data", "\"[1,2.5]\""},
    {"layers=AUTO", "layers", "\"auto\""},
    {"layers=\xef\xbb\xbf[ {\"type\": \"scope\"} ]\r\n", "layers", "[{\"type\":\"scope\"}]"},
    {"{\"layers\": [{\"type\": \"scope\"}]}", "layers", "[{\"type\":\"scope\"}]"},
};

START_TEST(values_are_read_as_users_type_them)
{
    struct settings settings;
    struct problem problem = {0};
    ck_assert_msg(query_settings(VALUES[_i].query, &settings, &problem), "%s", problem.detail);
    json_t *object = settings_to_json(&settings);
    char *json =
        json_dumps(json_object_get(object, VALUES[_i].name), JSON_ENCODE_ANY | JSON_COMPACT);
    ck_assert_str_eq(json, VALUES[_i].json);
    free(json);
    json_decref(object);
    settings_release(&settings);
}
END_TEST

static const struct {
    const char *query, *field, *says;
} REFUSALS[] = {
    {"size=huge", "size", "720p, 1080p, 4k, square, story"},
    {"size=8x8", "size", "from 16 to 8192"},
    {"size=1280x", "size", "two whole numbers"},
    {"size=64x64x64", "size", "like 1280x720"},
    {"box=0,0,1", "box", "four shares of the frame"},
    {"box=0,0,640,360", "box", "from 0 to 1"},
    {"box=-0.1,0,1,1", "box", "from 0 to 1"},
    {"box=[", "box", "four shares"},
    {"box=0,0,0,1", "box", "above 0"},
    {"box=0.5,0,0.6,1", "box", "within the frame"},
    {"image=cover.jpg", "image", "curl -F image=@cover.jpg"},
    {"title=Caf\xe9", "title", "not UTF-8 at byte 4"},
    {"title=One&title=one", "title", "given twice"},
    {"{\"title\": null}", "title", "must be a string"},
    {"{\"data\": {}}", "data", "must be an array"},
    {"layers=[{type: 1}]", "layers", "line 1, column 6"},
    {"layers=[{\"dim\": 1, \"dim\": 0}]", "layers", "duplicate"},
    {"layers={\"type\": \"scope\"}", "layers", "in square brackets"},
};

START_TEST(a_refusal_names_the_field_and_the_cause)
{
    struct problem problem = {0};
    ck_assert(!query_settings(REFUSALS[_i].query, &(struct settings){0}, &problem));
    ck_assert_int_eq(problem.kind, PROBLEM_BAD_INPUT);
    ck_assert_str_eq(problem.field, REFUSALS[_i].field);
    ck_assert_msg(strstr(problem.detail, REFUSALS[_i].says), "%s", problem.detail);
}
END_TEST

static const struct {
    const char *name;
    int most;
} LIMITS[] = {{"title", 2000}, {"formula", 65536}, {"data", 1048576}};

START_TEST(a_text_is_kept_whole_up_to_its_limit)
{
    const char *name = LIMITS[_i].name;
    int most = LIMITS[_i].most;
    struct settings settings;
    struct problem problem = {0};
    ck_assert(query_settings(lasting_text("%s=%*s", name, most, "1"), &settings, &problem));
    ck_assert_uint_eq(strlen(settings_text(&settings, name)), most);
    settings_release(&settings);
    ck_assert(!query_settings(lasting_text("%s=%*s", name, most + 1, "1"), &settings, &problem));
    ck_assert_ptr_nonnull(strstr(problem.detail, lasting_text("up to %d", most)));
}
END_TEST

START_TEST(a_retained_copy_keeps_its_texts_when_the_first_changes)
{
    struct settings first = {0};
    ck_assert(settings_put_text(&first, "title", "One") && settings_put_text(&first, "font", "F"));
    struct settings copy = settings_retain(&first);
    ck_assert(settings_put_text(&first, "title", "Two") && settings_put_text(&first, "font", NULL));
    ck_assert_pstr_eq(settings_text(&first, "title"), "Two");
    ck_assert_ptr_null(settings_text(&first, "font"));
    settings_release(&first);
    ck_assert_pstr_eq(settings_text(&copy, "title"), "One");
    ck_assert_pstr_eq(settings_text(&copy, "font"), "F");
    settings_release(&copy);
}
END_TEST

SUITE(settings_kinds)
{
    ADD_CASES(values_are_read_as_users_type_them, VALUES);
    ADD_CASES(a_refusal_names_the_field_and_the_cause, REFUSALS);
    ADD_CASES(a_text_is_kept_whole_up_to_its_limit, LIMITS);
    tcase_add_test(tests, a_retained_copy_keeps_its_texts_when_the_first_changes);
}
