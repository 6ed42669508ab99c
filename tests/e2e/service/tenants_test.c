/* Tenants: what each sees, their turns and shares, and signed paths. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#define ANN "Authorization: Bearer anns-token"
#define BOB "Authorization: Bearer bobs-token"
#define OPERATOR "Authorization: Bearer operators-token"
#define BOTH "ann anns-token\nbob bobs-token\n"
#define NEW_SCOPE "/v1/scopes?encoding=s16le&rate=48000&width=96&height=64"

static const char *write_tenants(struct bytes text)
{
    const char *path = lasting_text("%s.tenants", phosphord_state_dir());
    bytes_to_file(text, path);
    return lasting_text("PHOSPHORD_TOKEN=operators-token --tenants-file %s", path);
}

static void start(const char *words)
{
    phosphord_start(lasting_text("%s %s", write_tenants(bytes_of(BOTH)), words));
}

static void reload(const char *text)
{
    int before = times_logged("reloaded");
    write_tenants(bytes_of(text));
    kill(phosphord_pid(), SIGHUP);
    WAIT_UNTIL(times_logged("reloaded") > before);
}

static const char *post_small(const char *who)
{
    return POST_JOB(SMALL_JOB, .body = clip_wav(), .headers = {who});
}

static const char *post_endless(const char *who)
{
    return POST_JOB(ENDLESS_JOB, .body = day_long_wav(), .headers = {who});
}

static json_t *look_at(const char *id)
{
    return http_json(HTTP(job_path(id, ""), .headers = {OPERATOR}));
}

static bool is(const char *id, const char *state)
{
    return strcmp(text_of(look_at(id), "state"), state) == 0;
}

static void discard(const char *id)
{
    ASSERT_STATUS(HTTP(job_path(id, ""), .method = "DELETE", .headers = {OPERATOR}), 204);
}

/* Their ids, with nothing between them. */
static const char *listed(const char *who, const char *query)
{
    struct answer *answer = HTTP(lasting_text("/v1/jobs?%s", query), .headers = {who});
    ASSERT_STATUS(answer, 200);
    json_t *jobs = json_object_get(http_json(answer), "jobs");
    const char *ids = "";
    for (size_t i = 0; i < json_array_size(jobs); i++)
        ids = lasting_text("%s%s", ids, text_of(json_array_get(jobs, i), "id"));
    return ids;
}

static const char *const NEARBY[][2] = {{"GET", ""},        {"HEAD", ""},
                                        {"GET", "/events"}, {"GET", "/result"},
                                        {"DELETE", ""},     {"GET", "/frames/0.png"}};

START_TEST(anothers_job_is_not_there_even_after_a_restart)
{
    start("");
    const char *anns = post_small(ANN), *operators = post_small(OPERATOR);
    WAIT_UNTIL(is(anns, "done") && is(operators, "done"));
    for (int round = 0; round < 2; round++) {
        EACH (route, NEARBY) {
            const char *method = (*route)[0], *rest = (*route)[1];
            ASSERT_STATUS(HTTP(job_path(anns, rest), .method = method, .headers = {BOB}), 404);
            ASSERT_STATUS(HTTP(job_path(operators, rest), .method = method, .headers = {ANN}), 404);
            ASSERT_STATUS(HTTP(job_path(anns, rest), .method = method), 401);
        }
        ck_assert_str_eq(listed(BOB, ""), "");
        ck_assert_str_eq(listed(BOB, "tenant=ann"), "");
        ck_assert_str_eq(listed(ANN, ""), anns);
        ck_assert_str_eq(listed("Cookie: phosphord_token=anns-token", ""), anns);
        ck_assert_str_eq(listed(OPERATOR, "tenant=ann"), anns);
        ck_assert_str_eq(listed(OPERATOR, ""), lasting_text("%s%s", operators, anns));
        ASSERT_STATUS(HTTP(lasting_text("/v1/jobs?after=%s", anns), .headers = {BOB}), 400);
        ASSERT_STATUS(HTTP(job_path(anns, "/result"), .headers = {ANN}), 200);
        ck_assert_str_eq(text_of(look_at(anns), "tenant"), "ann");
        ck_assert(json_is_null(json_object_get(look_at(operators), "tenant")));

        const char *metrics = HTTP("/metrics", .headers = {BOB})->body.data;
        ASSERT_HOLDS(metrics, "tenant_state_used_bytes{tenant=\"bob\"} 0\n");
        ck_assert(!strstr(metrics, "\"ann\""));
        metrics = HTTP("/metrics", .headers = {OPERATOR})->body.data;
        ASSERT_HOLDS(
            metrics,
            lasting_text("tenant_state_used_bytes{tenant=\"ann\"} %lld\n",
                         json_integer_value(json_object_get(look_at(anns), "bytes")) + 6LL * 16));
        ck_assert(!phosphord_has_logged("s-token"));
        phosphord_stop(SIGTERM);
        start("");
    }
}
END_TEST

START_TEST(each_has_idempotency_keys_of_its_own)
{
    start("");
    const char *ids[3], *const askers[] = {ANN, BOB, OPERATOR};
    struct answer *answers[3];
    for (int i = 0; i < 3; i++) {
        answers[i] =
            HTTP_BEGIN(SMALL_JOB, .body = clip_wav(), .headers = {askers[i], "Idempotency-Key: k"});
        http_send_all(answers[i]);
    }
    for (int i = 0; i < 3; i++)
        ids[i] = accepted_id(http_whole(answers[i]));
    ck_assert_int_eq(strlen(listed(OPERATOR, "")), 3 * strlen(ids[0]));
    phosphord_stop(SIGKILL);
    start("");
    for (int i = 0; i < 3; i++)
        ck_assert_str_eq(
            POST_JOB(SMALL_JOB, .body = clip_wav(), .headers = {askers[i], "Idempotency-Key: k"}),
            ids[i]);
}
END_TEST

START_TEST(anothers_scope_is_not_there_and_each_has_a_share_of_them)
{
    static const char *const ROUTES[][2] = {{"GET", ""},        {"PATCH", ""},
                                            {"DELETE", ""},     {"POST", "/pcm"},
                                            {"GET", "/stream"}, {"GET", "/frame.png"}};
    start("--max-scopes 4 --tenant-share 0.25");
    struct answer *made = HTTP(NEW_SCOPE, .method = "POST", .headers = {ANN});
    ASSERT_STATUS(made, 201);
    const char *path = http_header(made, "Location");
    EACH (route, ROUTES)
        ASSERT_STATUS(
            HTTP(lasting_text("%s%s", path, (*route)[1]), .method = (*route)[0], .headers = {BOB}),
            404);
    ck_assert_str_eq(text_of(http_json(HTTP(path, .headers = {OPERATOR})), "tenant"), "ann");
    ASSERT_PROBLEM(HTTP(NEW_SCOPE, .method = "POST", .headers = {ANN}), 429, NULL,
                   "--tenant-share");
    ASSERT_STATUS(HTTP(NEW_SCOPE, .method = "POST", .headers = {BOB}), 201);

    const char *share = text_of(http_json(made), "share");
    struct answer *view = HTTP_BEGIN(share);
    http_read(view, 0);
    ASSERT_STATUS(
        HTTP(lasting_text("%s/pcm", path), .body = sound_raw(clip(), "s16le"), .headers = {ANN}),
        200);
    ASSERT_STATUS(HTTP(path, .method = "DELETE", .headers = {ANN}), 204);
    http_finish(view);
    ck_assert(memmem(view->body.data, view->body.size, "\x89PNG", 4));
    ASSERT_STATUS(HTTP(share), 404);
    ASSERT_STATUS(HTTP(NEW_SCOPE, .method = "POST", .headers = {ANN}), 201);
}
END_TEST

START_TEST(the_operator_deletes_the_scope_of_a_tenant_that_is_gone)
{
    const char *put = "/v1/scopes/main?encoding=s16le&rate=48000&width=96&height=64";
    start("");
    ASSERT_STATUS(HTTP(put, .method = "PUT", .headers = {ANN}), 201);
    ASSERT_STATUS(HTTP(put, .method = "PUT", .headers = {BOB}), 201);
    ASSERT_STATUS(HTTP("/v1/scopes/main?tenant=ann", .method = "DELETE", .headers = {BOB}), 404);
    reload("bob bobs-token\n");
    ASSERT_PROBLEM(HTTP("/v1/scopes/main", .method = "DELETE", .headers = {OPERATOR}), 404, NULL,
                   "?tenant=NAME");
    ASSERT_STATUS(HTTP("/v1/scopes/main?tenant=ann", .method = "DELETE", .headers = {OPERATOR}),
                  204);
    json_t *left = http_json(HTTP("/v1/scopes/main", .headers = {OPERATOR}));
    ck_assert_str_eq(text_of(left, "tenant"), "bob");
}
END_TEST

START_TEST(a_share_reads_one_result_until_that_is_gone)
{
    start("");
    const char *id = post_small(ANN), *other = post_small(ANN);
    WAIT_UNTIL(is(id, "done"));
    const char *share = text_of(look_at(id), "share"), *signature = strrchr(share, '/');
    phosphord_stop(SIGKILL);
    start("");
    ck_assert_int_eq(film_of(HTTP(share)).count, 6);
    ASSERT_STATUS(HTTP(share, .headers = {"Range: bytes=0-9", BOB}), 206);
    ASSERT_STATUS(HTTP(share, .method = "DELETE"), 405);
    ASSERT_STATUS(HTTP(lasting_text("%s?utm_source=mail", share)), 200);
    static const char *const ADDED[] = {"/", "/video.mp4", ")."};
    EACH (added, ADDED)
        ASSERT_PROBLEM(HTTP(lasting_text("%s%s", share, *added)), 401, NULL, "shared link");
    const char *forged = lasting_text("/v1/shared/jobs/%s%s", other, signature);
    ASSERT_STATUS(HTTP(forged), 401);
    ASSERT_STATUS(HTTP(forged, .headers = {BOB}), 404);
    ASSERT_STATUS(HTTP(job_path(id, signature)), 401);
    discard(id);
    ASSERT_STATUS(HTTP(share), 404);
    ck_assert(!phosphord_has_logged(lasting_text("GET %s", share)));
}
END_TEST

START_TEST(the_list_filters_by_named_and_never_by_name)
{
    start("");
    const char *id = POST_JOB(SMALL_JOB "&name=a%20b", .body = clip_wav(), .headers = {ANN});
    const char *other = post_small(ANN);
    ck_assert_str_eq(listed(ANN, "named=a%20b"), id);
    ck_assert_str_eq(listed(ANN, "named=a"), "");
    ck_assert_str_eq(listed(ANN, "name=a%20b"), lasting_text("%s%s", other, id));
}
END_TEST

START_TEST(tenants_take_turns_at_a_single_slot)
{
    start("--max-running-jobs 1");
    const char *anns[] = {post_endless(ANN), post_endless(ANN)};
    const char *bobs[] = {post_endless(BOB), post_endless(BOB)};
    WAIT_UNTIL(is(anns[0], "running"));
    ck_assert(json_is_string(json_object_get(look_at(anns[0]), "started")));
    ck_assert(json_is_null(json_object_get(look_at(anns[0]), "ended")));
    ck_assert(json_is_null(json_object_get(look_at(bobs[0]), "started")));
    discard(anns[0]);
    WAIT_UNTIL(is(bobs[0], "running"));
    ck_assert(is(anns[1], "queued"));
    discard(bobs[0]);
    WAIT_UNTIL(is(anns[1], "running"));
}
END_TEST

static bool has_running(const char *who, size_t count, const char *like)
{
    return strlen(listed(who, "state=running")) == count * strlen(like);
}

START_TEST(a_tenant_with_every_slot_gives_way_until_they_are_even)
{
    start("--max-running-jobs 4");
    const char *anns[5], *bobs[3];
    EACH (id, anns)
        *id = post_endless(ANN);
    WAIT_UNTIL(has_running(ANN, 4, *anns));
    EACH (id, bobs)
        *id = post_endless(BOB);
    WAIT_UNTIL(has_running(BOB, 2, *anns));
    discard(bobs[0]);
    WAIT_UNTIL(is(bobs[2], "running"));
    ck_assert(has_running(ANN, 2, *anns));
    ck_assert_int_eq(times_logged("another tenant's turn"), 2);
    discard(bobs[1]);
    discard(bobs[2]);
    WAIT_UNTIL(has_running(ANN, 4, *anns));
}
END_TEST

/* A mov starts over, so the newer one has less to lose. */
START_TEST(a_tenant_with_every_ffmpeg_gives_up_the_job_with_least_to_lose)
{
    const char *path = "/v1/jobs?width=96&height=64&format=mov";
    start("--max-running-jobs 3 --max-ffmpeg 2");
    const char *older = POST_JOB(path, .body = day_long_wav(), .headers = {ANN});
    WAIT_UNTIL(json_integer_value(json_object_get(look_at(older), "frames_done")) > 1000);
    const char *newer = POST_JOB(path, .body = day_long_wav(), .headers = {ANN});
    WAIT_UNTIL(is(newer, "running"));
    const char *bobs = POST_JOB(path, .body = clip_wav(), .headers = {BOB});
    WAIT_UNTIL(is(bobs, "done") && is(newer, "running"));
    ck_assert_int_eq(times_logged("another tenant's turn"), 1);
    ASSERT_HOLDS(phosphord_log(), lasting_text("%s queued: it is another", newer));
}
END_TEST

START_TEST(one_tenant_cannot_fill_the_queue)
{
    start("--max-running-jobs 1 --max-waiting-jobs 4");
    const char *first = post_endless(ANN);
    WAIT_UNTIL(is(first, "running"));
    post_small(ANN);
    post_small(ANN);
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .body = clip_wav(), .headers = {ANN}), 429, NULL,
                   "--tenant-share");
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .body = clip_wav(), .headers = {ANN, "Idempotency-Key: k"}), 429,
                   NULL, "--tenant-share");
    post_small(BOB);
}
END_TEST

START_TEST(one_tenant_cannot_fill_the_state_folder)
{
    start("--max-state 40M --tenant-share 0.25");
    const char *bobs = post_endless(BOB);
    for (int chunked = 0; chunked < 2; chunked++) {
        ASSERT_PROBLEM(HTTP(SMALL_JOB, .body = large_wav(), .headers = {ANN}, .chunked = chunked),
                       507, NULL, "--tenant-share");
        ASSERT_PROBLEM(HTTP(SMALL, .body = large_wav(), .headers = {ANN}, .chunked = chunked), 507,
                       NULL, "--tenant-share");
    }
    discard(bobs);
    bobs = post_small(BOB);
    const char *greedy =
        POST_JOB(ENDLESS_JOB "&format=rgb", .body = day_long_wav(), .headers = {ANN});
    WAIT_UNTIL(is(greedy, "failed") && is(bobs, "done"));
    ASSERT_HOLDS(text_of(json_object_get(look_at(greedy), "error"), "detail"), "--tenant-share");
    ASSERT_HOLDS(HTTP("/metrics", .headers = {ANN})->body.data,
                 "tenant_state_used_bytes{tenant=\"ann\"} 0\n");
    const char *later = post_small(ANN);
    WAIT_UNTIL(is(later, "done"));
}
END_TEST

/* It is kept whole before it is sent, and noise soon makes it too large for memory. */
START_TEST(a_webp_on_its_way_out_counts_against_the_share)
{
    start("--max-state 1G --tenant-share 0.001");
    const char *noise = "formula=r = fract(sin(px * 12.9 + py * 78.2 + frame) * 4375);"
                        "g = fract(r * 317); b = fract(g * 511)";
    ASSERT_PROBLEM(HTTP("/v1/render?scene=formula&format=webp&quality=best&size=512x512&duration=2",
                        .form = {noise}, .headers = {ANN}),
                   507, NULL, "--tenant-share");
}
END_TEST

START_TEST(renders_that_nobody_reads_leave_room_for_other_tenants)
{
    start("--max-memory 1G --max-ffmpeg 2");
    const char *path =
        _i ? "/v1/render?width=96&height=64&format=mov" : "/v1/render?format=rgb&fps=30";
    struct answer *answer;
    do {
        answer = HTTP_BEGIN(path, .body = day_long_wav(), .headers = {ANN});
        http_read(answer, 0);
    } while (answer->status == 200);
    ASSERT_PROBLEM(http_whole(answer), 429, NULL,
                   _i ? "its part of --max-ffmpeg" : "its part of --max-memory");
    ASSERT_STATUS(HTTP(path, .body = clip_wav(), .headers = {BOB}), 200);
}
END_TEST

START_TEST(streams_that_stay_open_leave_ffmpeg_for_other_tenants)
{
    if (!media_installed("a tenant's share of ts streams"))
        return;
    start("--max-ffmpeg 2");
    static const char *const SCOPES[] = {"/v1/scopes/one", "/v1/scopes/two"};
    EACH (scope, SCOPES)
        ASSERT_STATUS(HTTP(lasting_text("%s?encoding=u8&rate=8000&size=64x36&paced=true", *scope),
                           .method = "PUT", .headers = {ANN}),
                      201);
    struct answer *first = HTTP_BEGIN("/v1/scopes/one/stream?format=ts", .headers = {ANN});
    http_read(first, 0);
    ck_assert_int_eq(first->status, 200);
    ASSERT_PROBLEM(HTTP("/v1/scopes/two/stream?format=ts", .headers = {ANN}), 429, NULL,
                   "its part of --max-ffmpeg");
    const char *video = "/v1/render?width=96&height=64&format=mov";
    ASSERT_STATUS(HTTP(video, .body = clip_wav(), .headers = {BOB}), 200);

    ASSERT_STATUS(HTTP(SCOPES[0], .method = "DELETE", .headers = {ANN}), 204);
    WAIT_UNTIL(HTTP(video, .body = clip_wav(), .headers = {ANN})->status == 200);
}
END_TEST

START_TEST(sighup_reads_the_file_again_unless_it_is_wrong)
{
    start("");
    const char *id = post_small(ANN);
    reload("bob bobs-token\nbob again\n");
    ASSERT_HOLDS(phosphord_log(), "not reloaded");
    ck_assert_str_eq(listed(ANN, ""), id);
    reload("bob bobs-token\n");
    ASSERT_STATUS(HTTP("/v1/jobs", .headers = {ANN}), 401);
    WAIT_UNTIL(is(id, "done"));
    reload("ann bobs-token\ncy anns-token\n");
    ck_assert_str_eq(listed(BOB, ""), id);
    ck_assert_str_eq(listed(ANN, ""), "");
}
END_TEST

START_TEST(the_file_may_be_as_editors_save_it)
{
    const char *words = write_tenants(bytes_of("\xEF\xBB\xBF"
                                               "ann\tanns-token \r\n\r\n# name token\r\n"
                                               "cy no#1 #paid\n  bob\xC2\xA0"
                                               "bobs-token whsec_YWJj"));
    phosphord_start(strstr(words, "--tenants-file"));
    ck_assert_str_eq(
        text_of(http_json(HTTP(SMALL_JOB, .body = clip_wav(), .headers = {ANN})), "tenant"), "ann");
    ck_assert_str_eq(listed(BOB, ""), "");
    ck_assert_str_eq(listed("Authorization: Bearer no#1", ""), "");
    ASSERT_STATUS(HTTP("/v1/info"), 401);
    ASSERT_STATUS(HTTP("/v1/info", .headers = {"Authorization: Bearer "}), 401);
    ASSERT_STATUS(HTTP("/healthz"), 200);
}
END_TEST

START_TEST(a_wrong_file_stops_the_start_with_the_line_and_none_of_its_words)
{
    static const char *const WRONG[][2] = {
        {"hush-hush", "must be a name, a token"},
        {"cy #hush-hush", "# begins a comment"},
        {"ann hush-hush", "name of an earlier line"},
        {"hush-hush anns-token", "token of an earlier line"},
        {"hush-hush operators-token", "the operator's token"},
        {"Acme Inc hush-hush", "may hold a space"},
        {"b\"b hush-hush", "has a name that"},
        {"cy hush-hush\xC3\xA9", "has a token that"},
        {"cy token whsec_hush-hush", "base64"},
        {"cy token whsec_", "base64"},
        {"cy hush-hush\rdi token\r", "carriage return"},
    };
    EACH (wrong, WRONG) {
        struct phosphord_exit end =
            phosphord_run(write_tenants(bytes_of(lasting_text(BOTH "%s\n", (*wrong)[0]))));
        ck_assert_int_eq(end.status, 2);
        ASSERT_HOLDS(end.output, "line 3 of");
        ASSERT_HOLDS(end.output, (*wrong)[1]);
        ck_assert(!strstr(end.output, "hush"));
    }
    ASSERT_HOLDS(phosphord_run(write_tenants((struct bytes){"\xFF\xFE"
                                                            "a\0 \0b\0",
                                                            8, 0}))
                     .output,
                 "UTF-16");
    ASSERT_HOLDS(phosphord_run("--tenants-file /").output, "cannot read /");
    ASSERT_HOLDS(phosphord_run("--tenant-share 50").output, "up to 1");
}
END_TEST

SUITE(tenants)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, anothers_job_is_not_there_even_after_a_restart);
    tcase_add_test(tests, each_has_idempotency_keys_of_its_own);
    tcase_add_test(tests, anothers_scope_is_not_there_and_each_has_a_share_of_them);
    tcase_add_test(tests, the_operator_deletes_the_scope_of_a_tenant_that_is_gone);
    tcase_add_test(tests, a_share_reads_one_result_until_that_is_gone);
    tcase_add_test(tests, the_list_filters_by_named_and_never_by_name);
    tcase_add_test(tests, tenants_take_turns_at_a_single_slot);
    tcase_add_test(tests, a_tenant_with_every_slot_gives_way_until_they_are_even);
    bool has_mov = media_installed("tenants' shares of ffmpeg");
    if (has_mov)
        tcase_add_test(tests, a_tenant_with_every_ffmpeg_gives_up_the_job_with_least_to_lose);
    tcase_add_test(tests, one_tenant_cannot_fill_the_queue);
    tcase_add_test(tests, one_tenant_cannot_fill_the_state_folder);
    tcase_add_test(tests, a_webp_on_its_way_out_counts_against_the_share);
    tcase_add_loop_test(tests, renders_that_nobody_reads_leave_room_for_other_tenants, 0,
                        1 + has_mov);
    tcase_add_test(tests, streams_that_stay_open_leave_ffmpeg_for_other_tenants);
    tcase_add_test(tests, sighup_reads_the_file_again_unless_it_is_wrong);
    tcase_add_test(tests, the_file_may_be_as_editors_save_it);
    tcase_add_test(tests, a_wrong_file_stops_the_start_with_the_line_and_none_of_its_words);
}
