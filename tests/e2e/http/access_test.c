/* The token, and requests from foreign pages. */
#include "tests/e2e/e2e.h"

#include <stdio.h>
#include <sys/stat.h>

#define TOKEN "s3cret+/=="
#define WITH_TOKEN "PHOSPHORD_TOKEN=" TOKEN
#define BEARER "Authorization: Bearer " TOKEN

static int status_with(const char *header)
{
    return HTTP("/v1/info", .headers = {header})->status;
}

START_TEST(with_a_token_only_health_is_open)
{
    phosphord_start(WITH_TOKEN);
    ASSERT_STATUS(HTTP("/healthz"), 200);
    static const char *const CLOSED[] = {"/v1/info", "/v1/jobs", "/v1/scopes/a/stream", "/metrics",
                                         "/nowhere"};
    EACH (path, CLOSED) {
        struct answer *answer = HTTP(*path);
        ASSERT_PROBLEM(answer, 401, NULL, "needs a token");
        ASSERT_HOLDS(http_header(answer, "WWW-Authenticate"), "Bearer");
    }
    ASSERT_STATUS(HTTP(SMALL, .body = clip_wav()), 401);
    ASSERT_STATUS(HTTP(SMALL, .body = clip_wav(), .headers = {BEARER}), 200);
}
END_TEST

START_TEST(the_token_comes_as_a_bearer_or_a_cookie_and_must_be_exact)
{
    phosphord_start(WITH_TOKEN);
    static const char *const GOOD[] = {
        BEARER,
        "authorization: bearer  " TOKEN,
        "Cookie: a=b; phosphord_token=" TOKEN "; c=d",
        "Cookie: phosphord_token=s3cret%2B%2F%3D%3D",
        "Cookie: prefs=a,b; note=two words; {\"a\":1}; phosphord_token=" TOKEN,
        "Cookie: phosphord_token=stale; phosphord_token=\"" TOKEN "\"",
    };
    static const char *const BAD[] = {
        BEARER "x",
        "Authorization: Bearer s3cret",
        "Authorization: Bearer S3CRET+/==",
        "Authorization: Bearer",
        "Authorization: Basic " TOKEN,
        "Cookie: phosphord_token=",
        "Cookie: phosphord_token=" TOKEN "%00",
        "Cookie: other=" TOKEN,
        "Cookie: other_phosphord_token=" TOKEN "; phosphord_token2=" TOKEN,
    };
    EACH (header, GOOD)
        ck_assert_msg(status_with(*header) == 200, "%s was refused", *header);
    EACH (header, BAD)
        ck_assert_msg(status_with(*header) == 401, "%s was taken", *header);
    ASSERT_PROBLEM(HTTP("/v1/info", .headers = {BAD[0]}), 401, NULL, "the token is wrong");
}
END_TEST

static bool environment_holds_token(pid_t pid)
{
    struct bytes environment = bytes_of_file(lasting_text("/proc/%d/environ", pid));
    ck_assert_uint_gt(environment.size, 0);
    return memmem(environment.data, environment.size, TOKEN, strlen(TOKEN));
}

START_TEST(the_token_reaches_no_log_answer_or_child)
{
    phosphord_start(WITH_TOKEN);
    ck_assert_ptr_null(strstr(HTTP("/v1/info", .headers = {BEARER})->body.data, TOKEN));
    ck_assert_ptr_null(strstr(HTTP("/v1/info", .headers = {BEARER "x"})->body.data, TOKEN));
    ASSERT_STATUS(HTTP("/v1/info?token=" TOKEN), 401);
    ck_assert(!environment_holds_token(phosphord_pid()));
    ck_assert(!environment_holds_token(phosphord_worker()));
    phosphord_stop(SIGTERM);
    ck_assert(!phosphord_has_logged("s3cret"));
}
END_TEST

static const char *token_flag(const char *text, size_t size)
{
    const char *path = lasting_text("%s.token", phosphord_state_dir());
    FILE *file = fopen(path, "w");
    ck_assert(file && fwrite(text, 1, size, file) == size && fclose(file) == 0);
    return lasting_text("--token-file %s", path);
}

#define TOKEN_FLAG(text) token_flag(text, sizeof(text) - 1)

START_TEST(a_token_file_works_as_notepad_saves_it_and_wins_over_the_variable)
{
    phosphord_start(
        lasting_text("PHOSPHORD_TOKEN=old %s", TOKEN_FLAG("\xEF\xBB\xBF" TOKEN "\r\n")));
    ck_assert_int_eq(status_with(BEARER), 200);
    ck_assert_int_eq(status_with("Authorization: Bearer old"), 401);
}
END_TEST

static void assert_will_not_start(const char *words, const char *reason)
{
    struct phosphord_exit end = phosphord_run(words);
    ck_assert_int_eq(end.status, 2);
    ASSERT_HOLDS(end.output, reason);
    ck_assert_ptr_null(strstr(end.output, "s3cret"));
}

START_TEST(a_token_or_name_that_cannot_work_stops_the_start)
{
    assert_will_not_start(TOKEN_FLAG(" \n"), "is empty");
    assert_will_not_start(TOKEN_FLAG(TOKEN "\n" TOKEN "\n"), "more than one line");
    assert_will_not_start(TOKEN_FLAG("\xFF\xFEs\0e\0"), "UTF-16");
    assert_will_not_start(TOKEN_FLAG(TOKEN " # mine"), "a space");
    assert_will_not_start(token_flag(lasting_text("%01025d", 0), 1025), "too long");
    assert_will_not_start(lasting_text("--token-file %s/none", phosphord_state_dir()),
                          "No such file");
    assert_will_not_start(WITH_TOKEN " --no-auth", "only one");
    assert_will_not_start("--allow-origin example.com", "https://example.com");
    assert_will_not_start("--allow-host https://example.com", "no scheme");
}
END_TEST

START_TEST(a_refusal_comes_before_the_body)
{
    phosphord_start(WITH_TOKEN);
    int wire =
        wire_open("PUT /v1/render HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n"
                  "Expect: 100-continue\r\n\r\n");
    ck_assert_mem_eq(wire_read(wire, "\r\n\r\n"), "HTTP/1.1 401", strlen("HTTP/1.1 401"));
    wire = wire_open("PUT /v1/render HTTP/1.1\r\nHost: localhost\r\n" BEARER "\r\n"
                     "Origin: https://example.com\r\nTransfer-Encoding: chunked\r\n\r\n");
    ck_assert_mem_eq(wire_read(wire, "\r\n\r\n"), "HTTP/1.1 403", strlen("HTTP/1.1 403"));
}
END_TEST

START_TEST(a_foreign_host_is_refused_unless_a_flag_allows_it)
{
    phosphord_start("--allow-host scope.example.com --allow-host a.example,b.example");
    static const char *const KNOWN[] = {"localhost:1", "Scope.Example.com:8443", "b.example"};
    EACH (host, KNOWN)
        ck_assert_int_eq(status_with(lasting_text("Host: %s", *host)), 200);
    ASSERT_PROBLEM(HTTP("/v1/info", .headers = {"Host: example.com"}), 403, NULL, "--allow-host");
}
END_TEST

START_TEST(a_foreign_page_is_refused_and_the_servers_own_is_not)
{
    phosphord_start("--allow-host scope.example.com");
    const char *own = lasting_text("Origin: http://127.0.0.1:%d", phosphord_port());
    ck_assert_int_eq(status_with(own), 200);
    static const char *const FOREIGN[] = {"Origin: https://example.com", "Origin: null",
                                          "Origin: http://127.0.0.1:1"};
    EACH (origin, FOREIGN) {
        struct answer *answer = HTTP(SMALL, .body = clip_wav(), .headers = {*origin});
        ASSERT_PROBLEM(answer, 403, NULL, "--allow-origin");
        ck_assert_str_eq(http_header(answer, "Access-Control-Allow-Origin"), "");
    }

    /* Through a proxy that ends TLS, and passes Host on or does not. */
    const char *page = "Origin: https://scope.example.com";
    ASSERT_STATUS(HTTP("/v1/info", .headers = {page, "Host: scope.example.com"}), 200);
    ASSERT_STATUS(HTTP("/v1/info", .headers = {page, "Sec-Fetch-Site: same-origin"}), 200);
    ASSERT_STATUS(HTTP("/v1/info", .headers = {page, "Sec-Fetch-Site: same-site"}), 403);
}
END_TEST

START_TEST(an_allowed_page_gets_its_preflight_and_can_read_answers_and_errors)
{
    phosphord_start(WITH_TOKEN " --allow-origin HTTPS://app.example.com:443/");
    const char *origin = "Origin: https://app.example.com";
    const char *asks = "Access-Control-Request-Method: PATCH";
    struct answer *answers[] = {
        HTTP("/v1/scopes/a", .method = "OPTIONS", .headers = {origin, asks}),
        HTTP(SMALL, .body = clip_wav(), .headers = {origin, BEARER}),
        HTTP("/v1/info", .headers = {origin}),
    };
    ASSERT_STATUS(answers[0], 204);
    ASSERT_STATUS(answers[1], 200);
    ASSERT_STATUS(answers[2], 401);
    ASSERT_HOLDS(http_header(answers[0], "Access-Control-Allow-Methods"), "PATCH");
    ASSERT_HOLDS(http_header(answers[0], "Access-Control-Allow-Headers"), "Authorization");
    for (int i = 0; i < 3; i++) {
        ck_assert_str_eq(http_header(answers[i], "Access-Control-Allow-Origin"),
                         "https://app.example.com");
        ck_assert_str_eq(http_header(answers[i], "Vary"), "Origin");
        ASSERT_HOLDS(http_header(answers[i], "Access-Control-Expose-Headers"), "Phosphor-Error");
    }
    ASSERT_STATUS(
        HTTP("/v1/info", .method = "OPTIONS", .headers = {"Origin: http://app.example.com", asks}),
        403);
}
END_TEST

START_TEST(either_credential_of_the_unit_closes_the_server_and_one_that_is_unreadable_stops_it)
{
    const char *folder = lasting_text("%s.credentials", phosphord_state_dir());
    const char *words = lasting_text("CREDENTIALS_DIRECTORY=%s", folder);
    const char *by_name = lasting_text("%s/phosphord.token", folder);
    const char *by_path = lasting_text("%s.by-path", by_name);
    mkdir(folder, 0700);
    const struct {
        const char *path, *content;
        int status;
    } steps[] = {{by_path, "no token", 200}, {by_path, TOKEN "\n", 401}, {by_name, "other", 401}};
    EACH (step, steps) {
        bytes_to_file(bytes_of(step->content), step->path);
        phosphord_start(words);
        ASSERT_STATUS(HTTP("/v1/info"), step->status);
        ck_assert_int_eq(status_with(BEARER), step->path == by_path ? 200 : 401);
        phosphord_stop(SIGTERM);
    }
    ck_assert(unlink(by_name) == 0 && symlink(by_name, by_name) == 0);
    ASSERT_HOLDS(phosphord_run(words).output, "cannot read the token file");
}
END_TEST

SUITE(access)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, with_a_token_only_health_is_open);
    tcase_add_test(tests, the_token_comes_as_a_bearer_or_a_cookie_and_must_be_exact);
    tcase_add_test(tests, the_token_reaches_no_log_answer_or_child);
    tcase_add_test(tests, a_token_file_works_as_notepad_saves_it_and_wins_over_the_variable);
    tcase_add_test(tests, a_token_or_name_that_cannot_work_stops_the_start);
    tcase_add_test(tests, a_refusal_comes_before_the_body);
    tcase_add_test(tests, a_foreign_host_is_refused_unless_a_flag_allows_it);
    tcase_add_test(tests, a_foreign_page_is_refused_and_the_servers_own_is_not);
    tcase_add_test(tests, an_allowed_page_gets_its_preflight_and_can_read_answers_and_errors);
    tcase_add_test(
        tests, either_credential_of_the_unit_closes_the_server_and_one_that_is_unreadable_stops_it);
}
