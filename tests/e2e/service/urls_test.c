/* Files by URL, results to a URL, and webhooks. Every server here is the test's own. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/remote.h"

#include <nettle/hmac.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/resource.h>

#define QUERY "?signature=hush"
#define SECRET "a secret of thirty-two bytes, ok"

static struct remote *remote;

static const char *write_beside(const char *ending, const char *text)
{
    const char *path = lasting_text("%s.%s", phosphord_state_dir(), ending);
    bytes_to_file(bytes_of(text), path);
    return path;
}

static void start(const char *words)
{
    if (!remote) {
        remote = remote_start();
        REMOTE_PLAN(remote, "/in/song.wav", .body = clip_wav());
    }
    const char *secret = lasting_text("whsec_%s\n", bytes_base64(bytes_of(SECRET)).data);
    phosphord_start(lasting_text("--allow-url %s,%s --webhook-secret-file %s %s",
                                 remote_url(remote, "/in"), remote_url(remote, "/out/"),
                                 write_beside("secret", secret), words));
}

/* A field of a form, for a path of the remote. */
static const char *field(const char *name, const char *path)
{
    return lasting_text("%s=%s" QUERY, name, remote_url(remote, path));
}

#define SONG field("audio_url", "/in/song.wav")

static void assert_failed(const char *id, int status, const char *words)
{
    json_t *error = json_object_get(job_await(id, "failed"), "error");
    ASSERT_HOLDS(text_of(error, "detail"), words);
    ck_assert_int_eq(json_integer_value(json_object_get(error, "status")), status);
    ck_assert(!strstr(HTTP(job_path(id, ""))->body.data, "hush"));
    ck_assert(!phosphord_has_logged("hush"));
}

/* Returns its body. */
static json_t *assert_signed(struct remote_request request, const char *secret)
{
    const char *content =
        lasting_text("%s.%s.%s", remote_header(request, "webhook-id"),
                     remote_header(request, "webhook-timestamp"), request.body.data);
    struct hmac_sha256_ctx hash;
    char digest[SHA256_DIGEST_SIZE];
    hmac_sha256_set_key(&hash, strlen(secret), (const uint8_t *)secret);
    hmac_sha256_update(&hash, strlen(content), (const uint8_t *)content);
    hmac_sha256_digest(&hash, sizeof digest, (uint8_t *)digest);
    ck_assert_str_eq(
        remote_header(request, "webhook-signature"),
        lasting_text("v1,%s", bytes_base64((struct bytes){digest, sizeof digest, 0}).data));
    ck_assert_str_eq(request.method, "POST");
    ck_assert_str_eq(remote_header(request, "Content-Type"), JSON);
    struct answer *answer = lasting_alloc(sizeof *answer);
    answer->body = request.body;
    return http_json(answer);
}

static bool has_metric(const char *line)
{
    return strstr(HTTP("/metrics")->body.data, lasting_text("\nphosphord_%s\n", line));
}

START_TEST(no_url_is_taken_until_it_is_allowed)
{
    static const char *const FIELDS[] = {"audio_url", "image_url",  "captions_url",
                                         "stem_url",  "result_url", "webhook_url"};
    remote = remote_start();
    phosphord_start("");
    EACH (name, FIELDS) {
        ASSERT_PROBLEM(HTTP(SMALL_JOB, .form = {field(*name, "/in/a")}), 403, *name, "--allow-url");
        ASSERT_PROBLEM(HTTP(lasting_text(SMALL "&%s", field(*name, "/in/a")), .method = "POST"),
                       403, *name, "--allow-url");
    }
    phosphord_stop(SIGTERM);
    phosphord_start(lasting_text("--allow-url %s", remote_url(remote, "/")));
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .form = {SONG, field("webhook_url", "/hook")}), 403,
                   "webhook_url", "--webhook-secret-file");
    ck_assert_int_eq(remote_count(remote, NULL), 0);
    ck_assert_int_eq(phosphord_run("--allow-url media").status, 2);
}
END_TEST

START_TEST(no_spelling_or_redirect_leads_outside_the_list)
{
    start("");
    struct remote *other = remote_start();
    const char *here = remote_url(remote, "") + strlen("http://");
    const char *there = remote_url(other, "") + strlen("http://");
    const char *const outside[] = {
        remote_url(other, "/in/song.wav"),
        remote_url(remote, "/private"),
        remote_url(remote, "/inner/song.wav"),
        remote_url(remote, "/in/../private"),
        remote_url(remote, "/in/%2e%2E/private"),
        remote_url(remote, "/in/..%2fprivate"),
        remote_url(remote, "/in/%252e%252e/private"),
        remote_url(remote, "/in/..;/private"),
        remote_url(remote, "/in/..\\private"),
        remote_url(remote, "/private?/in/"),
        remote_url(remote, "/private#/../in/"),
        lasting_text("http://%s@%s/in/song.wav", here, there),
        lasting_text("http://%s#@%s/in/song.wav", there, here),
        lasting_text("http://user@%s/in/song.wav", here),
        lasting_text("https://%s/in/song.wav", here),
        lasting_text("ftp://%s/in/song.wav", here),
        lasting_text("file://%s", write_beside("wav", "RIFF")),
    };
    EACH (url, outside) {
        ASSERT_STATUS(HTTP(SMALL, .form = {lasting_text("audio_url=%s", *url)}), 403);
        ASSERT_STATUS(HTTP(SMALL_JOB, .form = {SONG, lasting_text("result_url=%s", *url)}), 403);
        ASSERT_STATUS(HTTP(SMALL_JOB, .form = {SONG, lasting_text("webhook_url=%s", *url)}), 403);
        const char *path = lasting_text("/in/moved%d", (int)(url - outside));
        REMOTE_PLAN(remote, path, .status = 302, .location = *url);
        ASSERT_PROBLEM(HTTP(SMALL, .form = {field("audio_url", path)}), 403, "audio_url",
                       "redirects");
    }
    ck_assert_int_eq(remote_count(remote, NULL), sizeof outside / sizeof *outside);

    REMOTE_PLAN(remote, "/out/moved", .status = 307, .location = outside[0]);
    assert_failed(POST_JOB(SMALL_JOB, .form = {SONG, field("result_url", "/out/moved"),
                                               field("webhook_url", "/out/moved")}),
                  403, "redirects");
    WAIT_UNTIL(phosphord_has_logged("a redirect that is not followed"));
    ck_assert_int_eq(remote_count(other, NULL), 0);

    REMOTE_PLAN(remote, "/in/near", .status = 302, .location = "song.wav");
    ASSERT_IS_CLIP(HTTP(SMALL, .form = {field("audio_url", "/in/near")}), "after a redirect");
}
END_TEST

START_TEST(a_url_may_stand_in_the_query_a_form_or_json)
{
    start("");
    const char *url = remote_url(remote, "/in/song.wav");
    ASSERT_IS_CLIP(HTTP(lasting_text(SMALL "&audio_url=%s", url), .method = "POST"), "query");
    ASSERT_IS_CLIP(HTTP(SMALL, .form = {lasting_text("Audio_URL= %s\r\n", url), "image_url="}),
                   "form");
    const char *json =
        lasting_text("{\"audio_url\": \"%s\", \"metadata\": \"'\\\"\\n\\u00e9\"}", url);
    const char *id = POST_JOB(SMALL_JOB, .body = bytes_of(json), .type = JSON);
    ASSERT_IS_CLIP(job_result(id), "JSON");
    phosphord_stop(SIGTERM);
    start("");
    ck_assert_str_eq(text_of(job_json(id), "metadata"), "'\"\n\xC3\xA9");
    ck_assert_str_eq(text_of(job_json(id), "name"), "song.wav");
    ck_assert_str_ge(text_of(job_json(id), "started"), text_of(job_json(id), "created"));
    ck_assert_str_ge(text_of(job_json(id), "ended"), text_of(job_json(id), "started"));

    ASSERT_PROBLEM(HTTP(SMALL_JOB, .body = clip_wav(), .form = {"audio=@a.wav", SONG}), 400,
                   "audio_url", "both");
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .form = {SONG, SONG}), 400, "audio_url", "twice");
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .body = clip_wav(),
                        .form = {SONG, "image=@a.png", field("image_url", "/in/a")}),
                   400, "image", "two files");
    ASSERT_PROBLEM(HTTP(SMALL, .form = {SONG, field("result_url", "/out/a")}), 400, "result_url",
                   "/v1/jobs");
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .form = {SONG, "metadata=\xE9"}), 400, "metadata", "UTF-8");
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .form = {SONG, lasting_text("metadata=%4097s", "")}), 400,
                   "metadata", "4096");
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .body = bytes_of("{\"metadata\": {}}"), .type = JSON), 400,
                   "metadata", "a string");
    ASSERT_PROBLEM(HTTP("/v1/scopes", .form = {field("image_url", "/in/a")}), 400, "image_url",
                   "live scope");
    struct answer *split = HTTP(lasting_text(SMALL "&%s&X-Amz-Date=hush", SONG), .method = "POST");
    ASSERT_STATUS(split, 400);
    ASSERT_HOLDS(split->body.data, "percent-encode");
    ck_assert(!strstr(split->body.data, "hush"));
}
END_TEST

/* As raw PCM too, whose format must be kept though `audio` is null. */
START_TEST(a_job_is_accepted_before_its_audio_comes_and_outlives_a_crash)
{
    static atomic_bool is_ready;
    start("");
    REMOTE_PLAN(remote, "/in/late", .body = _i ? sound_raw(clip(), "s16le") : clip_wav(),
                .until = &is_ready);
    const char *id = POST_JOB(_i ? SMALL_JOB "&encoding=s16le&rate=48000" : SMALL_JOB,
                              .form = {field("audio_url", "/in/late")});
    for (int round = 0; round < 2; round++) {
        remote_await(remote, "/in/late", round);
        json_t *job = job_json(id);
        ck_assert(json_is_null(json_object_get(job, "frames")));
        ck_assert(json_is_null(json_object_get(job, "audio")));
        ASSERT_HOLDS(text_of(job, "waiting"), "fetched");
        ASSERT_PROBLEM(HTTP(job_path(id, "/frames/0.png")), 409, NULL, "its files");
        phosphord_stop(round ? SIGTERM : SIGKILL);
        start("");
    }
    is_ready = true;
    ASSERT_IS_CLIP(job_result(id), "fetched after a crash");
    ck_assert_int_eq(job_number(id, "frames"), 6);
    ck_assert_str_eq(remote_await(remote, "/in/late", 2).target, "/in/late" QUERY);
}
END_TEST

START_TEST(files_are_fetched_once_and_draw_as_if_they_were_sent)
{
    start("--max-running-jobs 1");
    struct bytes first = clip_wav(), second = sound_wav(sound_loop(48000, 1, 0.1), 1);
    struct bytes image = HTTP(SMALL "&format=png&color=ff0000", .body = first)->body;
    REMOTE_PLAN(remote, "/in/bass.wav", .body = second);
    REMOTE_PLAN(remote, "/in/cover.png", .body = image);
    struct film due = film_of(
        HTTP(SMALL, .files = FILES({"stem", "lead.wav", first}, {"stem", "bass.wav", second},
                                   {"stem", "song.wav", first}, {"image", "cover.png", image})));

    const char *blocker = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    struct http_request request = {.path = SMALL_JOB,
                                   .headers = {"Idempotency-Key: k"},
                                   .files = FILES({"stem", "lead.wav", first}),
                                   .form = {field("stem_url", "/in/bass.wav"),
                                            field("image_url", "/in/cover.png"),
                                            field("stem_url", "/in/song.wav")}};
    const char *id = accepted_id(http_whole(http_begin(request)));
    WAIT_UNTIL(json_is_integer(json_object_get(job_json(id), "frames")));
    phosphord_stop(SIGKILL);
    start("--max-running-jobs 1");
    job_discard(blocker);
    ck_assert_int_eq(film_difference(film_of(job_result(id)), due), 0);
    ck_assert_str_eq(http_header(http_whole(http_begin(request)), "Phosphor-Warning"), "");
    ck_assert_int_eq(remote_count(remote, NULL), 3);
    request.path = SMALL;
    ck_assert_int_eq(film_difference(film_of(http_whole(http_begin(request))), due), 0);
}
END_TEST

START_TEST(a_bad_server_costs_only_its_own_job)
{
    start("--max-running-jobs 1 --max-body 4M");
    REMOTE_PLAN(remote, "/in/silent", .manner = REMOTE_SILENT);
    REMOTE_PLAN(remote, "/in/trickle", .manner = REMOTE_TRICKLE);
    REMOTE_PLAN(remote, "/out/silent", .manner = REMOTE_SILENT);
    REMOTE_PLAN(remote, "/in/endless", .manner = REMOTE_ENDLESS);
    REMOTE_PLAN(remote, "/in/empty", .status = 200);
    REMOTE_PLAN(remote, "/in/page", .body = bytes_of("<!DOCTYPE html><html>Please log in</html>"));
    REMOTE_PLAN(remote, "/in/large", .body = sound_wav(clip(), 130));
    REMOTE_PLAN(remote, "/in/flaky", .manner = REMOTE_CUT, .body = clip_wav(), .times = 1);
    REMOTE_PLAN(remote, "/in/flaky", .body = clip_wav());
    const char *stuck[] = {
        POST_JOB(SMALL_JOB, .form = {field("audio_url", "/in/silent")}),
        POST_JOB(SMALL_JOB, .form = {field("audio_url", "/in/trickle")}),
        POST_JOB(SMALL_JOB, .form = {SONG, field("result_url", "/out/silent")}),
    };
    remote_await(remote, "/out/silent", 0);
    const char *flaky = POST_JOB(SMALL_JOB, .form = {field("audio_url", "/in/flaky")});
    assert_failed(POST_JOB(SMALL_JOB, .form = {field("audio_url", "/in/endless")}), 413,
                  "--max-body");
    assert_failed(POST_JOB(SMALL_JOB, .form = {field("stem_url", "/in/large"),
                                               field("stem_url", "/in/large")}),
                  413, "together");
    assert_failed(POST_JOB(SMALL_JOB, .form = {field("audio_url", "/in/missing")}), 502, "404");
    assert_failed(POST_JOB(SMALL_JOB, .form = {field("audio_url", "/in/empty")}), 400, "is empty");
    assert_failed(POST_JOB(SMALL_JOB, .form = {field("audio_url", "/in/page")}), 415,
                  "the file is not audio");
    ASSERT_PROBLEM(HTTP(SMALL, .form = {field("audio_url", "/in/missing")}), 502, "audio_url",
                   "404");
    ASSERT_IS_CLIP(job_result(flaky), "after a cut");
    job_discard(flaky);

    struct answer *render = HTTP_BEGIN(SMALL, .form = {field("audio_url", "/in/silent")});
    http_send_all(render);
    remote_await(remote, "/in/silent", 1);
    http_hang_up(render);
    ck_assert(job_is(stuck[0], "queued") && job_is(stuck[1], "queued") &&
              job_is(stuck[2], "running"));
    EACH (id, stuck)
        job_discard(*id);
    WAIT_UNTIL(stored_files() == 0 && has_metric("state_used_bytes 0"));
    assert_carries_on();
}
END_TEST

START_TEST(a_file_that_is_served_compressed_is_refused_as_such)
{
    start("");
    REMOTE_PLAN(remote, "/in/packed", .header = "content-encoding: GZIP",
                .body = bytes_of("\x1f\x8b"));
    ASSERT_PROBLEM(HTTP(SMALL, .form = {SONG, field("captions_url", "/in/packed")}), 502,
                   "captions_url", "Content-Encoding: gzip");
    ck_assert_str_eq(remote_header(remote_await(remote, "/in/packed", 0), "Accept-Encoding"),
                     "identity");

    REMOTE_PLAN(remote, "/in/moved", .status = 302, .location = "labelled",
                .header = "Content-Encoding: br");
    REMOTE_PLAN(remote, "/in/labelled", .header = "Content-Encoding: utf-8", .body = clip_wav());
    ASSERT_IS_CLIP(HTTP(SMALL, .form = {field("audio_url", "/in/moved")}), "not compressed");
}
END_TEST

START_TEST(an_endless_server_is_stopped_by_the_room_that_there_is)
{
    start("--max-state 20M");
    REMOTE_PLAN(remote, "/in/endless", .manner = REMOTE_ENDLESS);
    assert_failed(POST_JOB(SMALL_JOB, .form = {field("audio_url", "/in/endless")}), 507,
                  "--max-state");
    ck_assert_int_eq(remote_count(remote, NULL), 1);
    ASSERT_IS_CLIP(job_result(POST_JOB(SMALL_JOB, .form = {SONG})), "a later job");
}
END_TEST

START_TEST(a_result_is_sent_again_after_a_crash_and_drawn_again_only_if_it_is_lost)
{
    bool is_lost = _i;
    start("");
    REMOTE_PLAN(remote, "/out/a.tar", .manner = REMOTE_SILENT, .times = 1);
    REMOTE_PLAN(remote, "/out/a.tar", .status = 200);
    const char *id = POST_JOB(SMALL_JOB, .form = {SONG, field("result_url", "/out/a.tar")});
    remote_await(remote, "/out/a.tar", 0);
    ck_assert(job_is(id, "running"));
    phosphord_stop(SIGKILL);
    if (is_lost)
        ck_assert_int_eq(truncate(job_file_path(id, "result"), 100), 0);
    start("");
    struct answer *result = job_result(id);
    ASSERT_IS_CLIP(result, "delivered");
    struct remote_request put = remote_await(remote, "/out/a.tar", 1);
    ck_assert_str_eq(put.method, "PUT");
    ck_assert_str_eq(remote_header(put, "Content-Type"), "application/x-tar");
    ck_assert_str_eq(remote_header(put, "Content-Length"), http_header(result, "Content-Length"));
    ck_assert_mem_eq(put.body.data, result->body.data, result->body.size);
    ck_assert(has_metric(is_lost ? "frames_total 12" : "frames_total 6")); /* six are the clip's */
    ck_assert_int_eq(remote_count(remote, "/in/song.wav"), 1);
}
END_TEST

START_TEST(a_result_waits_for_a_store_that_is_away_and_says_why)
{
    static atomic_bool is_back;
    start("");
    REMOTE_PLAN(remote, "/out/a.tar", .status = 503, .times = 1);
    REMOTE_PLAN(remote, "/out/a.tar", .status = 200, .until = &is_back);
    const char *id = POST_JOB(SMALL_JOB, .form = {SONG, field("result_url", "/out/a.tar")});
    remote_await(remote, "/out/a.tar", 1);
    ck_assert(job_is(id, "running"));
    ASSERT_HOLDS(text_of(job_json(id), "waiting"), "/out/a.tar answered 503");
    is_back = true;
    ck_assert(!json_object_get(job_await(id, "done"), "waiting"));
    ck_assert(!phosphord_has_logged("hush"));
}
END_TEST

/* As when its URL has expired during a long wait. */
START_TEST(a_result_that_is_refused_stays_with_its_failed_job)
{
    start("");
    REMOTE_PLAN(remote, "/out/denied", .status = 403,
                .body = bytes_of("<Code>AccessDenied</Code>hush"));
    const char *id = POST_JOB(SMALL_JOB, .form = {SONG, field("result_url", "/out/denied")});
    for (int round = 0; round < 2; round++) {
        assert_failed(id, 502, "403 AccessDenied");
        ck_assert_str_eq(text_of(json_object_get(job_json(id), "error"), "field"), "result_url");
        ASSERT_IS_CLIP(HTTP(job_path(id, "/result")), "refused");
        ASSERT_STATUS(HTTP(text_of(job_json(id), "share")), 200);
        ASSERT_STATUS(HTTP(job_path(id, "/frames/5.png")), 200);
        ck_assert_int_eq(stored_files(), 2); /* the result and its index */
        phosphord_stop(SIGKILL);
        start("");
    }
    ck_assert_int_eq(remote_count(remote, "/out/denied"), 1);
    job_discard(id);
    WAIT_UNTIL(stored_files() == 0 && has_metric("state_used_bytes 0"));
}
END_TEST

START_TEST(a_webhook_outlives_a_crash_and_its_job)
{
    start("");
    REMOTE_PLAN(remote, "/out/hook", .manner = REMOTE_SILENT, .times = 1);
    REMOTE_PLAN(remote, "/out/hook", .status = 500, .times = 1);
    REMOTE_PLAN(remote, "/out/hook", .status = 204);
    const char *id =
        POST_JOB(SMALL_JOB, .form = {SONG, field("webhook_url", "/out/hook"), "metadata=order 7"});
    struct remote_request first = remote_await(remote, "/out/hook", 0);
    json_t *news = assert_signed(first, SECRET);
    ck_assert_str_eq(text_of(news, "type"), "job.done");
    ck_assert_str_eq(text_of(news, "timestamp"), text_of(job_json(id), "ended"));
    ck_assert(json_equal(json_object_get(news, "data"), job_json(id)));
    job_discard(id);

    phosphord_stop(SIGKILL);
    start("");
    WAIT_UNTIL(phosphord_has_logged("waits 5 s"));
    phosphord_stop(SIGTERM);
    sqlite3_close(store_connect("UPDATE webhooks SET due_ms = due_ms - 4900 WHERE tries = 1"));
    start("");
    struct remote_request last = remote_await(remote, "/out/hook", 2);
    ck_assert(json_equal(assert_signed(last, SECRET), news));
    ck_assert_str_eq(remote_header(last, "webhook-id"), remote_header(first, "webhook-id"));
    WAIT_UNTIL(has_metric("webhooks_pending 0"));
    phosphord_stop(SIGKILL);
    start("");
    ck_assert(has_metric("webhooks_pending 0"));
}
END_TEST

START_TEST(a_webhook_ends_with_410_or_its_last_try)
{
    start("");
    REMOTE_PLAN(remote, "/out/gone", .status = 410);
    POST_JOB(SMALL_JOB,
             .form = {field("audio_url", "/in/missing"), field("webhook_url", "/out/gone")});
    ck_assert_str_eq(text_of(assert_signed(remote_await(remote, "/out/gone", 0), SECRET), "type"),
                     "job.failed");
    WAIT_UNTIL(has_metric("webhooks_pending 0") &&
               has_metric("webhooks_total{outcome=\"given_up\"} 1"));

    POST_JOB(SMALL_JOB, .form = {SONG, field("webhook_url", "/out/missing")});
    WAIT_UNTIL(phosphord_has_logged("waits 5 s"));
    phosphord_stop(SIGTERM);
    sqlite3_close(store_connect("UPDATE webhooks SET due_ms = 0, tries = 10"));
    start("");
    WAIT_UNTIL(has_metric("webhooks_pending 0") &&
               has_metric("webhooks_total{outcome=\"given_up\"} 1"));
    ck_assert(!phosphord_has_logged("hush"));
}
END_TEST

START_TEST(a_tenant_has_its_own_secret_and_its_downloads_keep_to_its_share)
{
    start(lasting_text("--max-state 40M --tenants-file %s",
                       write_beside("tenants", "ann a whsec_YWJjZA\nbob b")));
    REMOTE_PLAN(remote, "/in/endless", .manner = REMOTE_ENDLESS);
    REMOTE_PLAN(remote, "/out/hook", .status = 200);
    POST_JOB(SMALL_JOB, .headers = {"Authorization: Bearer a"},
             .form = {field("audio_url", "/in/endless"), field("webhook_url", "/out/hook")});
    struct remote_request anns = remote_await(remote, "/out/hook", 0);
    assert_signed(anns, "abcd");
    ASSERT_HOLDS(anns.body.data, "--tenant-share");
    POST_JOB(SMALL_JOB, .headers = {"Authorization: Bearer b"},
             .form = {SONG, field("webhook_url", "/out/hook")});
    ck_assert_str_eq(text_of(assert_signed(remote_await(remote, "/out/hook", 1), SECRET), "type"),
                     "job.done");
}
END_TEST

START_TEST(a_url_in_place_of_a_file_is_pointed_to_its_field)
{
    static const char *const NAMES[] = {"audio", "image", "stem", "captions"};
    start("");
    EACH (name, NAMES) {
        struct answer *answer = HTTP(SMALL, .form = {field(*name, "/in/song.wav")});
        ASSERT_HOLDS(answer->body.data, lasting_text("send that as %s_url", *name));
        ck_assert(!strstr(answer->body.data, "hush"));
    }
}
END_TEST

START_TEST(webhooks_that_hang_leave_descriptors_for_other_work)
{
    start("");
    proc_limit(phosphord_pid(), RLIMIT_NOFILE, 160);
    static atomic_bool are_answered;
    REMOTE_PLAN(remote, "/out/hook", .status = 200, .until = &are_answered);
    for (int i = 0; i < 24; i++)
        job_await(POST_JOB(SMALL_JOB, .form = {SONG, field("webhook_url", "/out/hook")}), "done");
    remote_await(remote, "/out/hook", 19);
    assert_carries_on();
    /* On a slow machine, a try that has timed out makes room for another. */
    int begun = remote_count(remote, "/out/hook");
    ck_assert_int_le(begun, 20 + times_logged(" s: "));
    are_answered = true;
    WAIT_UNTIL(times_logged("delivered") == 24);
}
END_TEST

SUITE(urls)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, no_url_is_taken_until_it_is_allowed);
    tcase_add_test(tests, no_spelling_or_redirect_leads_outside_the_list);
    tcase_add_test(tests, a_url_may_stand_in_the_query_a_form_or_json);
    tcase_add_loop_test(tests, a_job_is_accepted_before_its_audio_comes_and_outlives_a_crash, 0, 2);
    tcase_add_test(tests, files_are_fetched_once_and_draw_as_if_they_were_sent);
    tcase_add_test(tests, a_bad_server_costs_only_its_own_job);
    tcase_add_test(tests, a_file_that_is_served_compressed_is_refused_as_such);
    tcase_add_test(tests, an_endless_server_is_stopped_by_the_room_that_there_is);
    tcase_add_loop_test(
        tests, a_result_is_sent_again_after_a_crash_and_drawn_again_only_if_it_is_lost, 0, 2);
    tcase_add_test(tests, a_result_waits_for_a_store_that_is_away_and_says_why);
    tcase_add_test(tests, a_result_that_is_refused_stays_with_its_failed_job);
    tcase_add_test(tests, a_webhook_outlives_a_crash_and_its_job);
    tcase_add_test(tests, a_webhook_ends_with_410_or_its_last_try);
    tcase_add_test(tests, a_tenant_has_its_own_secret_and_its_downloads_keep_to_its_share);
    tcase_add_test(tests, a_url_in_place_of_a_file_is_pointed_to_its_field);
    tcase_add_test(tests, webhooks_that_hang_leave_descriptors_for_other_work);
}
