/* Routes, and the manners of HTTP. */
#include "tests/e2e/e2e.h"

#include <stdlib.h>
#include <sys/socket.h>

#define HEADERS(line, more) line " HTTP/1.1\r\nHost: localhost\r\n" more "\r\n"
#define HEALTH HEADERS("GET /healthz", "")
#define EXPECT "Expect: 100-continue\r\n"

START_TEST(info_describes_the_server_and_every_setting)
{
    phosphord_start("");
    struct answer *answer = HTTP("/v1/info?name=anything");
    ck_assert_str_eq(http_header(answer, "Content-Type"), JSON);
    const char *version, *backend, *device, *format, *help;
    json_int_t max_body;
    json_t *reason, *initial;
    ck_assert(!json_unpack(http_json(answer), "{ss ss ss so s[s] s{sI} s{s{so ss}}}", "version",
                           &version, "backend", &backend, "device", &device, "fallback_reason",
                           &reason, "formats", &format, "limits", "max_body", &max_body, "settings",
                           "glow", "default", &initial, "help", &help));
    ASSERT_HOLDS(phosphord_run("--version").output, version);
    ck_assert_str_eq(backend, json_is_null(reason) ? "cuda" : "cpu");
    ck_assert(*device && *help);
    ck_assert_str_eq(format, "tar");
    ck_assert_int_eq(max_body, 4LL << 30);
    ck_assert(json_number_value(initial) == 0.15);
}
END_TEST

START_TEST(an_unknown_path_or_method_is_refused_with_what_is_allowed)
{
    phosphord_start("");
    ASSERT_PROBLEM(HTTP("/render"), 404, NULL, "/v1/render");
    ASSERT_PROBLEM(HTTP("/v1/render/song.wav", .method = "PUT", .body = clip_wav()), 404, NULL,
                   "no '/'");
    struct answer *answer = HTTP("/v1/render");
    ASSERT_PROBLEM(answer, 405, NULL, "POST");
    ck_assert_str_eq(http_header(answer, "Allow"), "POST, PUT");
    ck_assert_str_eq(http_header(HTTP("/healthz", .method = "DELETE"), "Allow"), "GET, HEAD");
}
END_TEST

START_TEST(head_gives_the_headers_of_get_alone)
{
    phosphord_start("");
    int wire = wire_open(HEADERS("HEAD /v1/info", "Connection: close\r\n"));
    const char *answer = wire_read(wire, NULL);
    ASSERT_HOLDS(answer, lasting_text("Content-Length: %zu\r\n", HTTP("/v1/info")->size));
    ck_assert_str_eq(strstr(answer, "\r\n\r\n"), "\r\n\r\n");
}
END_TEST

START_TEST(only_a_streamed_result_needs_http_1_1)
{
    phosphord_start("");
    ASSERT_PROBLEM(HTTP(SMALL, .body = clip_wav(), .http_1_0 = true), 505, NULL, "HTTP/1.1");
    ASSERT_STATUS(HTTP("/healthz", .http_1_0 = true), 200);
}
END_TEST

START_TEST(a_client_that_waits_for_100_continue_gets_it_or_its_error_at_once)
{
    static const char *const EXCHANGES[][2] = {
        {HEADERS("PUT /v1/render", EXPECT "Content-Length: 9999\r\n"), "HTTP/1.1 100"},
        {HEADERS("PUT /v1/render", EXPECT "Transfer-Encoding: chunked\r\n"), "HTTP/1.1 100"},
        {HEADERS("PUT /v1/render?glow=x", EXPECT "Content-Length: 9999\r\n"), "HTTP/1.1 400"},
        {HEADERS("PUT /v1/render?encoding=u8", EXPECT "Content-Length: 9999\r\n"), "HTTP/1.1 400"},
        {HEADERS("PUT /nowhere", EXPECT "Transfer-Encoding: chunked\r\n"), "HTTP/1.1 404"},
        {HEADERS("PUT /v1/render", EXPECT "Content-Length: 4294967297\r\n"), "HTTP/1.1 413"},
    };
    phosphord_start("");
    EACH (exchange, EXCHANGES)
        ck_assert_mem_eq(wire_read(wire_open((*exchange)[0]), "\r\n\r\n"), (*exchange)[1],
                         strlen((*exchange)[1]));

    /* libmicrohttpd 1.0 refuses this itself, and 1.0.10 with the 501 of RFC 9112. */
    const char *refusal = wire_read(
        wire_open(HEADERS("PUT /v1/render", EXPECT "Transfer-Encoding: gzip\r\n")), "\r\n\r\n");
    if (strstr(refusal, "Phosphor-Error") || !strstr(refusal, "HTTP/1.1 501"))
        ASSERT_HOLDS(refusal, "HTTP/1.1 400");
}
END_TEST

/* As Python's urllib does. Returns the socket. */
static int send_before_reading(const char *path, struct bytes body)
{
    int wire =
        wire_open(lasting_text(HEADERS("POST %s", "Content-Length: %zu\r\n"), path, body.size));
    wire_send(wire, body);
    return wire;
}

START_TEST(a_client_that_sends_all_before_it_reads_gets_its_error)
{
    phosphord_start("--max-body 30M --max-state 1M");
    int wire = send_before_reading("/v1/render?glow=x", large_wav());
    ASSERT_HOLDS(wire_read(wire, "}\n"), "HTTP/1.1 400"); /* not 507: nothing was stored */
    wire_send(wire, bytes_of(HEALTH));
    ASSERT_HOLDS(wire_read(wire, "}\n"), "HTTP/1.1 200");

    wire = send_before_reading("/v1/render", sound_wav(clip(), 2000));
    ASSERT_HOLDS(wire_read(wire, "}\n"), "HTTP/1.1 413");
}
END_TEST

START_TEST(an_upload_without_an_end_is_refused_while_it_goes_on_and_then_dropped)
{
    phosphord_start("--max-body 100 --client-timeout 1");
    int wire = wire_open(HEADERS("PUT /v1/render", "Transfer-Encoding: chunked\r\n"));
    struct bytes chunk = bytes_of(lasting_text("80\r\n%0128d\r\n", 0));
    wire_send(wire, chunk);
    const char *answer = wire_read(wire, NULL);
    ASSERT_HOLDS(answer, "HTTP/1.1 413");
    ASSERT_HOLDS(answer, "Phosphor-Error: the body is over");
    WAIT_UNTIL(send(wire, chunk.data, chunk.size, MSG_NOSIGNAL) < 0);
}
END_TEST

START_TEST(a_connection_serves_one_request_after_another)
{
    phosphord_start("");
    int wire = wire_open(HEADERS("GET /nowhere", "") HEALTH);
    ASSERT_HOLDS(wire_read(wire, "ready"), "HTTP/1.1 404");
    for (int i = 0; i < 3; i++) {
        wire_send(wire, bytes_of(HEADERS("POST " SMALL "&encoding=u8&rate=60",
                                         "Content-Length: 4\r\n") "abcd"));
        ASSERT_HOLDS(wire_read(wire, "\r\n0\r\n\r\n"), "Phosphor-Frames: 2");
    }
}
END_TEST

START_TEST(a_tar_never_pauses_between_members_where_a_break_would_look_like_its_end)
{
    phosphord_start("");
    struct bytes wav = sound_wav(clip(), 100);
    int wire = wire_open(lasting_text(
        HEADERS("POST " SMALL, "Connection: close\r\nContent-Length: %zu\r\n"), wav.size));
    wire_send(wire, wav);
    char *chunk = strstr(wire_read(wire, NULL), "\r\n\r\n") + 4;
    int chunks = 0;
    for (size_t sent = 0, size; (size = strtoul(chunk, &chunk, 16)) > 0; chunks++) {
        ck_assert(sent == 0 || sent % 512 != 0);
        sent += size;
        chunk += size + 4;
    }
    ck_assert_int_gt(chunks, 2);
}
END_TEST

START_TEST(each_request_has_one_line_in_the_log)
{
    phosphord_start("");
    struct bytes wav = clip_wav();
    struct answer *answer = HTTP(SMALL, .body = wav);
    phosphord_stop(SIGTERM);
    const char *line = strstr(phosphord_log(), "POST");
    ck_assert_ptr_nonnull(line);
    ASSERT_HOLDS(line, lasting_text("POST /v1/render 200 in=%zu out=%zu ", wav.size, answer->size));
    ASSERT_HOLDS(line, " ms\n");
    ck_assert_ptr_null(strstr(line + 1, "POST"));
}
END_TEST

START_TEST(a_client_that_reads_slowly_is_not_timed_out_until_it_stops)
{
    enum {
        PIECE = 32 << 10
    };
    phosphord_start("--client-timeout 2");
    int wire = send_before_reading("/v1/render?format=rgb&fps=1000", sound_wav(clip(), 10));
    for (int i = 0; i < 120; i++) { /* the kernel holds what this reads in several timeouts */
        ck_assert_int_eq(recv(wire, lasting_alloc(PIECE), PIECE, MSG_WAITALL), PIECE);
        usleep(50000);
    }
    ck_assert(!phosphord_has_logged("timed out"));
    WAIT_UNTIL(phosphord_has_logged("the client timed out"));
}
END_TEST

START_TEST(metrics_take_head)
{
    phosphord_start("");
    ASSERT_STATUS(HTTP("/metrics", .method = "HEAD"), 200);
}
END_TEST

SUITE(protocol)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, info_describes_the_server_and_every_setting);
    tcase_add_test(tests, an_unknown_path_or_method_is_refused_with_what_is_allowed);
    tcase_add_test(tests, head_gives_the_headers_of_get_alone);
    tcase_add_test(tests, only_a_streamed_result_needs_http_1_1);
    tcase_add_test(tests, a_client_that_waits_for_100_continue_gets_it_or_its_error_at_once);
    tcase_add_test(tests, a_client_that_sends_all_before_it_reads_gets_its_error);
    tcase_add_test(tests, an_upload_without_an_end_is_refused_while_it_goes_on_and_then_dropped);
    tcase_add_test(tests, a_connection_serves_one_request_after_another);
    tcase_add_test(tests, a_tar_never_pauses_between_members_where_a_break_would_look_like_its_end);
    tcase_add_test(tests, each_request_has_one_line_in_the_log);
    tcase_add_test(tests, a_client_that_reads_slowly_is_not_timed_out_until_it_stops);
    tcase_add_test(tests, metrics_take_head);
}
