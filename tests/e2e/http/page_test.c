/* What is built into the daemon. tests/page/ tries the page itself in a browser. */
#include "tests/e2e/e2e.h"

#define WITH_TOKEN "PHOSPHORD_TOKEN=a-token-that-is-long-enough"
#define BEARER "Authorization: Bearer a-token-that-is-long-enough"

START_TEST(the_page_needs_no_token_and_runs_only_its_own_scripts)
{
    static const struct {
        const char *path, *type, *words;
    } FILES[] = {
        {"/", "text/html; charset=utf-8", "</html>\n"},
        {"/page/main.js", "text/javascript; charset=utf-8", "import "},
        {"/page/base.css", "text/css; charset=utf-8", ":root"},
        {"/page/audio/flac.js", "text/javascript; charset=utf-8", "export "},
        {"/page/formulas/dusk.txt", "text/plain; charset=utf-8", "repeat 4"},
        {"/page/icon.svg", "image/svg+xml", "</svg>\n"},
    };
    phosphord_start(WITH_TOKEN);
    EACH (file, FILES) {
        struct answer *answer = HTTP(file->path);
        ASSERT_STATUS(answer, 200);
        ck_assert_str_eq(http_header(answer, "Content-Type"), file->type);
        ck_assert(memmem(answer->body.data, answer->body.size, file->words, strlen(file->words)));
        ASSERT_HOLDS(http_header(answer, "Content-Security-Policy"),
                     "default-src 'none'; script-src 'self';");
    }
    ASSERT_PROBLEM(HTTP("/page/tsconfig.json"), 404, NULL, "no file tsconfig.json");
}
END_TEST

START_TEST(the_openapi_document_tells_truly_what_needs_a_token)
{
    phosphord_start(WITH_TOKEN);
    json_t *document = http_json(HTTP("/openapi.json", .headers = {BEARER})), *path;
    ck_assert_uint_gt(json_object_size(json_object_get(document, "paths")), 0);
    const char *pattern;
    json_object_foreach (json_object_get(document, "paths"), pattern, path) {
        /* A signed path is open only with its true signature. */
        bool is_open = json_object_get(json_object_get(path, "get"), "security") &&
                       !strstr(pattern, "{signature}");
        ck_assert_msg((HTTP(pattern)->status != 401) == is_open, "%s", pattern);
    }
}
END_TEST

START_TEST(info_tells_the_defaults_that_a_choice_changes)
{
    phosphord_start("");
    json_t *vector;
    int side;
    ck_assert_int_eq(json_unpack(http_json(HTTP("/v1/info")), "{s{s{s{so}} s{s{s{si}}}}}",
                                 "settings", "preset", "implies", "vector", &vector, "scene",
                                 "implies", "isodynamic", "width", &side),
                     0);
    ck_assert_int_eq(side, 1024);
    ck_assert_str_eq(json_string_value(json_object_get(vector, "upsample")), "1");
    ck_assert_ptr_null(json_object_get(vector, "width"));
}
END_TEST

START_TEST(settings_are_resolved_and_those_without_effect_are_named)
{
    phosphord_start("");
    json_t *unused;
    int height;
    const char *color;
    struct answer *answer = HTTP("/v1/settings?preset=music,amber&size=story", .method = "POST");
    ck_assert_int_eq(json_unpack(http_json(answer), "{s{si ss} so}", "settings", "height", &height,
                                 "color", &color, "unused", &unused),
                     0);
    ck_assert_int_eq(height, 1920);
    ck_assert_str_eq(color, "ffb000");
    ck_assert_str_eq(json_string_value(json_object_get(unused, "sweep_ms")),
                     "does not apply without mode=sweep");
    ck_assert_ptr_null(json_object_get(unused, "glow"));

    /* Mono is drawn as a sweep. */
    unused =
        json_object_get(http_json(HTTP("/v1/settings?channels=1", .method = "POST")), "unused");
    ck_assert_ptr_null(json_object_get(unused, "sweep_ms"));
    ck_assert_ptr_nonnull(json_object_get(unused, "delay_ms"));
    ASSERT_PROBLEM(HTTP("/v1/settings?sigma=-1", .method = "POST"), 400, "sigma", "from 0 to 20");
}
END_TEST

SUITE(page)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, the_page_needs_no_token_and_runs_only_its_own_scripts);
    tcase_add_test(tests, the_openapi_document_tells_truly_what_needs_a_token);
    tcase_add_test(tests, info_tells_the_defaults_that_a_choice_changes);
    tcase_add_test(tests, settings_are_resolved_and_those_without_effect_are_named);
}
