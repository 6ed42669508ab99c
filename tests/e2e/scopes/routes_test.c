/* A live scope's life, its uploads and its limits. */
#include "tests/e2e/scopes/scope.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/socket.h>

static const char *setting_of(const char *scope, const char *name)
{
    json_t *value = json_object_get(scope_member(scope, "settings"), name);
    return json_is_string(value) ? json_string_value(value)
                                 : lasting_text("%g", json_number_value(value));
}

static json_int_t samples_of(const char *scope)
{
    return json_integer_value(json_object_get(scope_member(scope, "audio"), "samples"));
}

START_TEST(a_scope_is_made_described_and_deleted)
{
    phosphord_start("");
    struct answer *made = HTTP("/v1/scopes" LIVE "&name=desk", .body = bytes_of("{\"sigma\": 3}"));
    ASSERT_STATUS(made, 201);
    const char *scope = http_header(made, "Location");
    const char *id = json_string_value(json_object_get(http_json(made), "id"));
    ck_assert_str_eq(scope, lasting_text("/v1/scopes/%s", id));
    ck_assert(strlen(id) == 32 && strcmp(scope, scope_make(LIVE)) != 0);
    ck_assert_str_eq(json_string_value(scope_member(scope, "name")), "desk");
    ck_assert_str_eq(setting_of(scope, "sigma"), "3");

    ASSERT_PROBLEM(HTTP(AT(scope, "/frame.png")), 409, NULL, "no frame yet");
    ck_assert_int_eq(scope_send(scope, "", pcm_loop(3)), 2);
    ck_assert_int_eq(scope_frames_done(scope), 2);
    ck_assert_int_eq(samples_of(scope), 2400);

    ASSERT_STATUS(HTTP(scope, .method = "DELETE"), 204);
    ASSERT_PROBLEM(HTTP(scope), 404, NULL, "no scope");
    ASSERT_STATUS(HTTP(AT(scope, "/pcm"), .body = pcm_loop(1)), 404);
    ASSERT_STATUS(scope_patch(scope, "{}"), 404);
}
END_TEST

START_TEST(what_a_scope_cannot_do_is_refused_by_name)
{
    phosphord_start("--max-rate 96000");
    ASSERT_PROBLEM(HTTP("/v1/scopes", .method = "POST"), 400, "encoding", "encoding=s16le");
    ASSERT_PROBLEM(HTTP("/v1/scopes?encoding=u8", .method = "POST"), 400, "rate", "missing");
    ASSERT_PROBLEM(HTTP("/v1/scopes?encoding=u8&rate=96001", .method = "POST"), 413, NULL,
                   "--max-rate");
    ASSERT_PROBLEM(HTTP("/v1/scopes" LIVE, .body = pcm_loop(6)), 413, NULL, "/pcm");

    const char *scope = scope_make(LIVE), *pcm = AT(scope, "/pcm");
    ASSERT_PROBLEM(HTTP(AT(pcm, "?end=yes"), .body = pcm_loop(1)), 400, "end", "true");
    ASSERT_PROBLEM(HTTP(AT(pcm, "?color=f00"), .body = pcm_loop(1)), 400, "color", "PATCH");
    ASSERT_PROBLEM(HTTP(pcm, .body = bytes_of("{}"), .type = JSON), 415, NULL, "raw PCM");
    ASSERT_PROBLEM(HTTP(AT(scope, "/stream?format=mp4")), 400, "format", "png, rgb, mjpeg or ts");
    ASSERT_STATUS(HTTP(AT(scope, "/stream"), .http_1_0 = true), 505);
    ASSERT_PROBLEM(HTTP(pcm, .body = pcm_loop(1), .chunked = true, .headers = {WANTS_TAR}), 411,
                   NULL, "Content-Length");
    struct bytes over = bytes_part(pcm_silence(121), 0, 120 * STEREO_FRAME_BYTES + 1);
    ASSERT_PROBLEM(HTTP(pcm, .body = over, .headers = {WANTS_TAR}), 413, NULL, "120 frames");
    ck_assert_int_eq(samples_of(scope), 0);
    ck_assert_int_eq(scope_draw(scope, "?end=true", pcm_silence(120)).count, 120);
}
END_TEST

START_TEST(a_tar_may_be_larger_than_all_that_the_daemon_holds)
{
    /* The body is more than a scope keeps by itself, and the frames are more than its frame ring
     * does. */
    phosphord_start("");
    const char *query = "?width=400&height=400&encoding=u8&rate=10000&channels=64&map=xyrgb"
                        "&upsample=1&scatter=20&glow=0&background=transparent&intensity=5";
    struct bytes pcm = bytes_of("");
    srand48(2);
    while (pcm.size < (size_t)2 * 10000 * 64)
        bytes_add(&pcm, &(uint8_t){lrand48()}, 1);
    struct answer *due = HTTP(lasting_text("/v1/render%s", query), .body = pcm);
    ck_assert_uint_gt(due->size, 20 << 20);

    const char *scope = scope_make(query);
    struct answer *tar = HTTP_BEGIN(AT(scope, "/pcm"), .body = pcm, .headers = {WANTS_TAR});
    http_read(tar, 1);
    proc_wait_for_rest(phosphord_worker());
    ASSERT_STATUS(http_whole(tar), 200);
    ck_assert(tar->size == due->size && memcmp(tar->body.data, due->body.data, due->size) == 0);
}
END_TEST

START_TEST(a_patch_may_repeat_what_is_fixed_bring_a_preset_or_withdraw_a_setting)
{
    phosphord_start("");
    const char *scope = scope_make(LIVE "&glow=2");
    char *all = json_dumps(scope_member(scope, "settings"), 0);
    ASSERT_STATUS(scope_patch(scope_make(LIVE), all), 200);
    free(all);
    ASSERT_STATUS(scope_patch(scope_make(LIVE),
                              "{\"fps\": \"120/2\", \"upsample\": 4, \"rate\": 48000, "
                              "\"encoding\": \"S16LE\", \"channels\": \"2\"}"),
                  200);

    struct answer *answer = scope_patch(scope, "{\"preset\": \"sharposci\"}");
    ASSERT_HOLDS(http_header(answer, "Phosphor-Warning"), "fps stays");
    ck_assert_str_eq(setting_of(scope, "pen_width"), "3");
    ck_assert_str_eq(setting_of(scope, "fps"), "60");
    ck_assert_str_eq(setting_of(scope, "glow"), "2");

    const char *resized = scope_make(LIVE);
    ASSERT_STATUS(scope_patch(resized, "{\"size\": \"48x32\", \"height\": 20}"), 200);
    ck_assert_str_eq(setting_of(resized, "width"), "48");
    ck_assert_str_eq(setting_of(resized, "height"), "20");

    ASSERT_STATUS(scope_patch(AT(scope, "?sigma=5"), "{\"glow\": null, \"sigma\": 4}"), 200);
    ck_assert_str_eq(setting_of(scope, "glow"), "0");
    ck_assert_str_eq(setting_of(scope, "sigma"), "5");
}
END_TEST

START_TEST(what_is_not_drawn_as_sent_gets_a_warning)
{
    phosphord_start("");
    const char *scope = scope_make("?width=96&height=64&encoding=f32le&rate=60&start=3&format=png");
    struct bytes pcm = bytes_of("");
    bytes_add(&pcm, (float[]){NAN, 0.5f, INFINITY, 0, 1}, 5 * sizeof(float));
    struct answer *answer = HTTP(AT(scope, "/pcm?end=true"), .body = pcm);
    const char *warnings = http_header(answer, "Phosphor-Warning");
    ASSERT_HOLDS(warnings, "start does not apply");
    ASSERT_HOLDS(warnings, "format does not apply");
    ASSERT_HOLDS(warnings, "2 samples so far were not finite");
    ASSERT_HOLDS(warnings, "4 of a sample's 8 bytes");
    ck_assert_uint_eq(json_array_size(scope_member(scope, "warnings")), 4);
}
END_TEST

START_TEST(after_its_end_a_scope_can_be_seen_but_not_fed_or_changed)
{
    phosphord_start("");
    const char *scope = scope_make(LIVE);
    ck_assert_int_eq(scope_send(scope, "?end=true", pcm_loop(3)), 3);
    ck_assert_int_eq(scope_send(scope, "?end=true", bytes_of("")), 3);
    ck_assert_str_eq(json_string_value(scope_member(scope, "state")), "ended");
    ASSERT_PROBLEM(HTTP(AT(scope, "/pcm"), .body = pcm_loop(1)), 409, NULL, "end=true");
    ASSERT_PROBLEM(scope_patch(scope, "{\"sigma\": 2}"), 409, NULL, "has ended");
    struct film seen = view_read(view_open(scope, ""), 2);
    ck_assert_int_eq(film_difference(seen, film_part(render_of(LIVE, pcm_loop(3)), 2, 1)), 0);

    ck_assert_int_eq(scope_send(scope_make(LIVE), "?end=true", bytes_of("")), 0);
}
END_TEST

START_TEST(one_upload_at_a_time_and_one_that_is_cut_off_leaves_the_next_in_step)
{
    phosphord_start("");
    struct bytes pcm = pcm_loop(4);
    const char *scope = scope_make(LIVE);
    int pipe = pipe_open(scope, "?end=true");
    pipe_send(pipe, bytes_part(pcm, 0, pcm.size / 2 + 3));
    WAIT_UNTIL(scope_frames_done(scope) == 1);
    ASSERT_PROBLEM(HTTP(AT(scope, "/pcm"), .body = pcm), 409, NULL, "one upload at a time");

    close(pipe);
    WAIT_UNTIL(json_is_false(scope_member(scope, "uploading")));
    struct film rest = scope_draw(scope, "?end=true", bytes_part(pcm, pcm.size / 2, pcm.size / 2));
    ck_assert_int_eq(film_difference(rest, film_part(render_of(LIVE, pcm), 1, 3)), 0);
}
END_TEST

START_TEST(a_client_that_outruns_the_drawing_is_made_to_wait_and_loses_nothing)
{
    phosphord_start("");
    const char *scope = scope_make(LIVE "&upsample=1&glow=0");
    struct bytes pcm = pcm_silence(10000);
    kill(phosphord_worker(), SIGSTOP);
    int wire = wire_open(lasting_text("PUT %s/pcm HTTP/1.1\r\nHost: localhost\r\n"
                                      "Content-Length: %zu\r\n\r\n",
                                      scope, pcm.size));
    size_t sent = 0;
    for (int round = 0; round < 2; round++) {
        for (ssize_t size; (size = send(wire, pcm.data + sent, pcm.size - sent, MSG_DONTWAIT)) > 0;)
            sent += size;
        ck_assert_int_eq(errno, EAGAIN);
        proc_wait_for_rest(phosphord_pid());
    }
    ck_assert_int_lt(samples_of(scope), 3 * 48000);

    kill(phosphord_worker(), SIGCONT);
    wire_send(wire, bytes_part(pcm, sent, pcm.size - sent));
    ASSERT_HOLDS(wire_read(wire, "}"), "{\"frames_done\": 10000}");
}
END_TEST

START_TEST(deleting_a_scope_ends_its_upload_and_its_streams)
{
    phosphord_start("");
    const char *scope = scope_make(LIVE);
    struct answer *png = view_open(scope, ""), *rgb = view_open(scope, "?format=rgb");
    int pipe = pipe_open(scope, "");
    pipe_send(pipe, pcm_loop(2));
    view_read(png, 1);
    ASSERT_STATUS(HTTP(scope, .method = "DELETE"), 204);

    const char *answer = wire_read(pipe, NULL);
    ASSERT_HOLDS(answer, "HTTP/1.1 404");
    ASSERT_HOLDS(answer, "the scope was deleted");
    http_whole(png);
    ck_assert_uint_eq(http_whole(rgb)->size, (size_t)96 * 64 * 3);
}
END_TEST

START_TEST(scopes_are_limited_in_number_and_by_memory)
{
    phosphord_start("--max-scopes 3 --max-memory 300M --max-gpu-memory 300M");
    const char *first = scope_make(LIVE);
    scope_make(LIVE);
    scope_make(LIVE);
    struct answer *refusal = HTTP("/v1/scopes" LIVE, .method = "POST");
    ASSERT_PROBLEM(refusal, 429, NULL, "--max-scopes");
    ck_assert_str_ne(http_header(refusal, "Retry-After"), "");
    ASSERT_STATUS(HTTP(first, .method = "DELETE"), 204);

    /* Two seconds of these samples take 512 MB. */
    ASSERT_PROBLEM(
        HTTP("/v1/scopes?width=96&height=64&encoding=u8&rate=1e6&channels=64&auto_gain=1",
             .method = "POST"),
        413, NULL, "--max-memory");
    scope_make(LIVE);
}
END_TEST

START_TEST(thirty_two_scopes_may_live_by_default)
{
    phosphord_start("");
    for (int i = 0; i < 32; i++)
        scope_make(LIVE);
    ASSERT_STATUS(HTTP("/v1/scopes" LIVE, .method = "POST"), 429);
}
END_TEST

START_TEST(an_idle_scope_ends_though_it_is_watched_but_not_while_it_is_fed)
{
    phosphord_start("--scope-timeout 2");
    const char *fed = scope_make(LIVE);
    int pipe = pipe_open(fed, "");
    const char *watched = scope_make(LIVE);
    http_whole(view_open(watched, ""));
    ASSERT_STATUS(HTTP(watched), 404);

    struct answer *stream = view_open(fed, "");
    close(pipe);
    http_whole(stream);
    ASSERT_STATUS(HTTP(fed), 404);
}
END_TEST

SUITE(scope_routes)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_scope_is_made_described_and_deleted);
    tcase_add_test(tests, what_a_scope_cannot_do_is_refused_by_name);
    tcase_add_test(tests, a_tar_may_be_larger_than_all_that_the_daemon_holds);
    tcase_add_test(tests, a_patch_may_repeat_what_is_fixed_bring_a_preset_or_withdraw_a_setting);
    tcase_add_test(tests, what_is_not_drawn_as_sent_gets_a_warning);
    tcase_add_test(tests, after_its_end_a_scope_can_be_seen_but_not_fed_or_changed);
    tcase_add_test(tests, one_upload_at_a_time_and_one_that_is_cut_off_leaves_the_next_in_step);
    tcase_add_test(tests, a_client_that_outruns_the_drawing_is_made_to_wait_and_loses_nothing);
    tcase_add_test(tests, deleting_a_scope_ends_its_upload_and_its_streams);
    tcase_add_test(tests, scopes_are_limited_in_number_and_by_memory);
    tcase_add_test(tests, thirty_two_scopes_may_live_by_default);
    tcase_add_test(tests, an_idle_scope_ends_though_it_is_watched_but_not_while_it_is_fed);
}
