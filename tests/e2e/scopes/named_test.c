/* Live scopes that have a name, and are stored. */
#include "tests/e2e/scopes/scope.h"
#include "tests/support/saved.h"

#include <dirent.h>
#include <sys/stat.h>

#define MAIN "/v1/scopes/main"
#define ANN "Authorization: Bearer anns-token"
#define BOB "Authorization: Bearer bobs-token"
#define OPERATOR "Authorization: Bearer operators-token"

#define PUT(...) HTTP(__VA_ARGS__, .method = "PUT")

static const char *text_in(struct answer *answer, const char *name)
{
    return json_string_value(json_object_get(http_json(answer), name));
}

static const char *stored_path(const char *name)
{
    return lasting_text("%s/scopes/%s", phosphord_state_dir(), name);
}

static int count_stored(void)
{
    DIR *folder = opendir(stored_path(""));
    ck_assert_ptr_nonnull(folder);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static size_t count_listed(const char *header)
{
    struct answer *list = HTTP("/v1/scopes", .headers = {header});
    ASSERT_STATUS(list, 200);
    return json_array_size(json_object_get(http_json(list), "scopes"));
}

static struct bytes cover(void)
{
    return saved_as_png(still_of_quarters(40, 40), (struct saving){0});
}

static void crash_and_start(const char *words)
{
    phosphord_stop(SIGKILL);
    phosphord_start(words);
}

START_TEST(it_outlives_a_crash_with_its_patches_files_and_share)
{
    phosphord_start("");
    struct answer *made = PUT(MAIN LIVE "&fps=30&glow=1&name=Studio", .form = {"title=Night"},
                              .files = FILES({"image", "cover.png", cover()}));
    ASSERT_STATUS(made, 201);
    ck_assert_str_eq(http_header(made, "Location"), MAIN);
    ASSERT_STATUS(scope_patch(MAIN, "{\"color\": \"red@0,blue@0.1\", \"glow\": null}"), 200);
    ASSERT_STATUS(scope_patch(MAIN, "{\"preset\": \"music\", \"title\": \"Dawn \\\"2\\\"\"}"), 200);
    ASSERT_STATUS(scope_patch(MAIN, "{\"color\": \"black\"}"), 400);
    struct answer *before = HTTP(MAIN);
    struct film due = scope_draw(MAIN, "", pcm_loop(8));
    const char *unnamed = scope_make(LIVE);

    crash_and_start("");
    struct answer *after = HTTP(MAIN);
    ck_assert_str_eq(text_in(after, "share"), text_in(made, "share"));
    ck_assert_str_eq(text_in(after, "name"), "Studio");
    ck_assert(json_equal(json_object_get(http_json(before), "settings"),
                         json_object_get(http_json(after), "settings")));
    ck_assert_int_eq(film_difference(scope_draw(MAIN, "", pcm_loop(8)), due), 0);
    ASSERT_STATUS(HTTP(unnamed), 404);
    ASSERT_STATUS(scope_patch(MAIN, "{\"image_dim\": 0.2}"), 200);

    ASSERT_STATUS(HTTP(MAIN, .method = "DELETE"), 204);
    ck_assert_int_eq(count_stored(), 0);
    ASSERT_HOLDS(HTTP("/metrics")->body.data, "phosphord_state_used_bytes 0\n");
    crash_and_start("");
    ck_assert_uint_eq(count_listed(NULL), 0);
    ASSERT_STATUS(PUT(MAIN LIVE), 201);
    ASSERT_STATUS(HTTP(text_in(made, "share")), 404);
}
END_TEST

START_TEST(a_second_put_replaces_settings_and_files_and_keeps_the_share)
{
    phosphord_start("");
    struct answer *made = PUT(MAIN LIVE "&glow=2", .files = FILES({"image", "a.png", cover()}));
    struct answer *stream = view_open(MAIN, "");
    ck_assert_int_eq(count_stored(), 2);
    ASSERT_STATUS(PUT(MAIN LIVE, .files = FILES({"image", "b.png", bytes_of("no picture")})), 400);
    ck_assert_int_eq(count_stored(), 2);

    ASSERT_STATUS(PUT(MAIN LIVE "&color=red"), 200);
    ck_assert_int_eq(count_stored(), 1);
    scope_send(MAIN, "?end=true", pcm_loop(3));
    ck_assert_int_eq(
        film_difference(view_read(stream, 3), render_of(LIVE "&color=red", pcm_loop(3))), 0);

    /* Neither ended audio nor another rate of frames can go on, so these start afresh. */
    for (int fps = 60; fps >= 30; fps -= 30) {
        const char *query = lasting_text(LIVE "&fps=%d", fps);
        struct answer *again = PUT(AT(MAIN, query));
        ASSERT_STATUS(again, 200);
        ck_assert_str_eq(text_in(again, "share"), text_in(made, "share"));
        struct film drawn = scope_draw(MAIN, "", pcm_loop(3));
        ck_assert_int_eq(drawn.count, fps / 30);
        ck_assert_int_eq(
            film_difference(drawn, film_part(render_of(query, pcm_loop(3)), 0, drawn.count)), 0);
    }
    ck_assert_uint_eq(count_listed(NULL), 1);
}
END_TEST

START_TEST(puts_that_race_make_one_scope)
{
    phosphord_start("--max-scopes 1");
    struct answer *answers[4];
    for (int i = 0; i < 4; i++) {
        answers[i] = HTTP_BEGIN(lasting_text(MAIN LIVE "&title=T&fps=%d", 10 + i), .method = "PUT",
                                .body = bytes_of("{}"));
        http_send_all(answers[i]);
    }
    int sum = 0;
    EACH (answer, answers)
        sum += http_whole(*answer)->status;
    ck_assert_int_eq(sum, 201 + 3 * 200);
    json_t *settings = scope_member(MAIN, "settings");
    ASSERT_STATUS(PUT("/v1/scopes/other" LIVE), 429);
    crash_and_start("");
    ck_assert(json_equal(scope_member(MAIN, "settings"), settings));
    ck_assert_int_eq(count_stored(), 1);
}
END_TEST

/* Either may reach the daemon first, but a PUT never lacks its scope. */
START_TEST(a_put_that_waits_behind_a_delete_makes_a_new_scope)
{
    phosphord_start("");
    for (int i = 0; i < 10; i++) {
        const char *share = text_in(PUT(MAIN LIVE), "share");
        struct answer *removal = HTTP_BEGIN(MAIN, .method = "DELETE");
        struct answer *put = HTTP_BEGIN(MAIN LIVE, .method = "PUT", .body = bytes_of("{}"));
        http_send_all(put);
        ASSERT_STATUS(http_whole(removal), 204);
        bool came_first = http_whole(put)->status == 200;
        ASSERT_STATUS(put, came_first ? 200 : 201);
        ASSERT_STATUS(HTTP(AT(share, "/view")), 404);
        ASSERT_STATUS(HTTP(MAIN), came_first ? 404 : 200);
        ck_assert_int_eq(count_stored(), !came_first);
    }
}
END_TEST

START_TEST(it_needs_a_plain_name_and_never_expires)
{
    phosphord_start("--scope-timeout 1");
    const char *longest = lasting_text("/v1/scopes/a-_%061d", 0);
    const char *wrong[] = {"/v1/scopes/Main", "/v1/scopes/a.b", "/v1/scopes/a%20b",
                           "/v1/scopes/%FF", AT(longest, "0")};
    EACH (path, wrong)
        ASSERT_PROBLEM(PUT(AT(*path, LIVE)), 400, "id", "1 to 64 of a-z");
    ASSERT_PROBLEM(PUT(MAIN), 400, "encoding", "missing");
    ASSERT_STATUS(PUT(AT(longest, LIVE)), 201);
    scope_make(LIVE);
    WAIT_UNTIL(count_listed(NULL) == 1);
    ck_assert(json_is_true(scope_member(longest, "stored")));
}
END_TEST

START_TEST(each_tenant_has_its_own_names)
{
    bytes_to_file(bytes_of("ann anns-token\nbob bobs-token\n"), test_path("tenants"));
    const char *words =
        lasting_text("PHOSPHORD_TOKEN=operators-token --tenants-file %s", test_path("tenants"));
    phosphord_start(words);
    const char *share = text_in(PUT(MAIN LIVE "&name=hers", .headers = {ANN}), "share");
    ASSERT_STATUS(HTTP(MAIN, .headers = {BOB}), 404);
    ck_assert_uint_eq(count_listed(BOB), 0);
    ASSERT_STATUS(PUT(MAIN LIVE "&name=his", .headers = {BOB}), 201);

    crash_and_start(words);
    ck_assert_str_eq(text_in(HTTP(MAIN, .headers = {ANN}), "name"), "hers");
    ck_assert_str_eq(text_in(HTTP(MAIN, .headers = {BOB}), "name"), "his");
    ASSERT_PROBLEM(HTTP(MAIN, .method = "DELETE", .headers = {OPERATOR}), 404, NULL, "2 tenants");
    ck_assert_uint_eq(count_listed(ANN), 1);
    ck_assert_uint_eq(count_listed(OPERATOR), 2);

    ASSERT_STATUS(HTTP(MAIN "/view"), 401);
    ASSERT_STATUS(HTTP(lasting_text("%.50s/0/view", share)), 401);
    ASSERT_STATUS(HTTP(AT(share, "/view")), 200);
    WAIT_UNTIL(phosphord_has_logged(lasting_text("%.50s 200", share)));
    ck_assert(!phosphord_has_logged(strrchr(share, '/')));
}
END_TEST

START_TEST(one_that_a_lower_limit_shuts_out_waits_for_a_patch)
{
    phosphord_start("");
    ASSERT_STATUS(PUT(MAIN "?encoding=s16le&rate=48000&size=4k"), 201);
    crash_and_start("--max-frame-work 1e7");
    ck_assert_str_eq(json_string_value(scope_member(MAIN, "state")), "failed");
    ASSERT_PROBLEM(HTTP(MAIN "/pcm", .body = pcm_loop(2)), 409, NULL, "--max-frame-work");
    ASSERT_STATUS(scope_patch(MAIN, "{\"size\": \"96x64\"}"), 200);
    ck_assert_int_eq(scope_send(MAIN, "", pcm_loop(2)), 1);
}
END_TEST

START_TEST(one_whose_pcm_is_over_a_lower_limit_can_be_put_again_or_deleted)
{
    const char *limit = _i ? "--max-rate" : "--max-channels";
    const char *query = "?size=96x64&encoding=s16le&rate=96000&channels=8";
    phosphord_start("");
    const char *share = text_in(PUT(AT(MAIN, query)), "share");
    ASSERT_STATUS(PUT(AT("/v1/scopes/other", query)), 201);
    crash_and_start(AT(limit, _i ? " 48000" : " 2"));
    ck_assert_uint_eq(count_listed(NULL), 2);
    ASSERT_PROBLEM(HTTP(MAIN "/pcm", .body = pcm_loop(2)), 409, NULL, limit);
    ASSERT_HOLDS(scope_patch(MAIN, "{\"glow\": 1}")->body.data, limit);
    ck_assert_str_eq(json_string_value(scope_member(MAIN, "state")), "failed");

    ck_assert_str_eq(text_in(PUT(MAIN LIVE), "share"), share);
    ck_assert_int_eq(scope_send(MAIN, "", pcm_loop(2)), 1);
    ASSERT_STATUS(HTTP("/v1/scopes/other", .method = "DELETE"), 204);
    ck_assert_int_eq(count_stored(), 1);
}
END_TEST

/* The record is in the first format, which every later version must read. */
START_TEST(records_are_read_leftovers_go_and_what_is_unknown_stays)
{
    static const char RECORD[] =
        "{\"format\": %d, \"tenant\": \"\", \"id\": \"%s\", \"share_id\": \"%032d\", \"name\": "
        "\"\","
        "\"encoding\": \"s16le\", \"rate\": 48000, \"channels\": 2, \"files_id\": \"%032d\","
        "\"settings\": {\"width\": 96, \"height\": 64, \"image_dim\": 0},"
        "\"files\": [{\"name\": \"image\", \"label\": \"cover\", \"bytes\": 0}]}";
    phosphord_start("");
    phosphord_stop(SIGTERM);
    ck_assert_int_eq(mkdir(stored_path(""), 0700), 0);
    bytes_to_file(bytes_of(lasting_text(RECORD, 1, "main", 1, 2)), stored_path("main.json"));
    bytes_to_file(cover(), stored_path(lasting_text("%032d.0", 2)));
    bytes_to_file(cover(), stored_path(lasting_text("%032d.0", 3)));
    bytes_to_file(bytes_of("{"), stored_path("main.json.new"));
    const char *unknown[] = {"{\"form", lasting_text(RECORD, 2, "next", 4, 3)};
    if (_i < 2)
        bytes_to_file(bytes_of(unknown[_i]), stored_path("next.json"));

    phosphord_start("");
    ck_assert_int_eq(count_stored(), _i < 2 ? 4 : 2);
    ck_assert(phosphord_has_logged("next.json is left out") == (_i < 2));
    ck_assert_uint_eq(count_listed(NULL), 1);
    ck_assert_mem_eq(scope_draw(MAIN, "", pcm_loop(2)).frames[0].pixels,
                     still_of_quarters(40, 40).pixels, 3);
}
END_TEST

START_TEST(a_change_that_cannot_be_stored_is_not_made)
{
    phosphord_obey_modes();
    phosphord_start("");
    ASSERT_STATUS(PUT(MAIN LIVE), 201);
    json_t *settings = scope_member(MAIN, "settings");
    chmod(stored_path(""), 0500);
    struct answer *refused[] = {scope_patch(MAIN, "{\"glow\": 3}"), PUT("/v1/scopes/b" LIVE),
                                HTTP(MAIN, .method = "DELETE")};
    chmod(stored_path(""), 0700);
    EACH (answer, refused)
        ASSERT_HOLDS((*answer)->body.data, "cannot write to its state folder");
    ck_assert(json_equal(scope_member(MAIN, "settings"), settings));
    ck_assert_uint_eq(count_listed(NULL), 1);
}
END_TEST

SUITE(scope_named)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, it_outlives_a_crash_with_its_patches_files_and_share);
    tcase_add_test(tests, a_second_put_replaces_settings_and_files_and_keeps_the_share);
    tcase_add_test(tests, puts_that_race_make_one_scope);
    tcase_add_test(tests, a_put_that_waits_behind_a_delete_makes_a_new_scope);
    tcase_add_test(tests, it_needs_a_plain_name_and_never_expires);
    tcase_add_test(tests, each_tenant_has_its_own_names);
    tcase_add_test(tests, one_that_a_lower_limit_shuts_out_waits_for_a_patch);
    tcase_add_loop_test(tests, one_whose_pcm_is_over_a_lower_limit_can_be_put_again_or_deleted, 0,
                        2);
    tcase_add_loop_test(tests, records_are_read_leftovers_go_and_what_is_unknown_stays, 0, 3);
    tcase_add_test(tests, a_change_that_cannot_be_stored_is_not_made);
}
