/* The farm, with a real broker. tests/stress/farm_test.c has the long trials. */
#include "tests/support/farm.h"

#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"
#include "tests/support/remote.h"

/* Tiny frames, and enough of them for three pieces. */
#define TINY "/v1/jobs?width=48&height=32"
#define LONG_JOB TINY "&fps=120"

enum {
    NODES = 2
};

static struct test_broker *broker;
static struct test_node *nodes[NODES];

/* Its sound has a cut for either encoder. */
static struct bytes long_wav(void)
{
    return sound_wav(sound_loop(8000, 2, 17), 1);
}

static const char *with_broker(const char *words)
{
    broker = broker ? broker : broker_plan();
    return lasting_text("%s %s", broker_flag(broker), words);
}

/* Two nodes, and a front that draws nothing. */
static void start_farm(const char *front_words, const char *a_words, const char *b_words)
{
    broker = broker_plan();
    broker_run(broker);
    nodes[0] = node_start("a", with_broker(lasting_text("--farm-slots 1 %s", a_words)));
    nodes[1] = node_start("b", with_broker(lasting_text("--farm-slots 1 %s", b_words)));
    front_start(with_broker(lasting_text("--farm-slots 0 %s", front_words)));
    farm_await_nodes(2);
}

/* A node whose worker is stopped keeps its piece, and so leaves the next one to the other. */
static void signal_worker(const struct test_node *node, int signal_number)
{
    pid_t worker = proc_child(node->pid, "worker");
    ck_assert_int_gt(worker, 0);
    kill(worker, signal_number);
}

static const char *post_to_both_nodes(struct http_request request)
{
    EACH (node, nodes)
        signal_worker(*node, SIGSTOP);
    const char *id = accepted_id(http_whole(http_begin(request)));
    WAIT_UNTIL(farm_metric("farm_pieces{state=\"taken\"}") == NODES);
    EACH (node, nodes)
        signal_worker(*node, SIGCONT);
    return id;
}

static void assert_nothing_is_left(void)
{
    WAIT_UNTIL(stored_files() == 0 && farm_metric("state_used_bytes") == 0);
    for (int i = 0; i < NODES; i++) {
        node_stop(nodes[i], SIGTERM);
        ck_assert_int_eq(node_files(nodes[i]), 0);
    }
}

static void assert_same_frames(struct bytes got, struct bytes due)
{
    ck_assert_int_eq(film_from_tar(got).count, film_from_tar(due).count);
    ck_assert_int_le(film_difference(film_from_tar(got), film_from_tar(due)), RESUMED_CODES);
}

/* Without an afterglow nothing depends on where a piece began. Only the front asks the URLs. */
START_TEST(a_builtin_mp4_from_two_nodes_has_the_very_bytes_of_one_machines)
{
    const char *path = LONG_JOB "&format=mp4&encoder=builtin&tau_ms=0&start=0.28";
    struct bytes due = made_alone(path, long_wav());
    struct remote *remote = remote_start();
    REMOTE_PLAN(remote, "/song.wav", .body = long_wav());
    REMOTE_PLAN(remote, "/song.mp4");
    start_farm(lasting_text("--allow-url %s", remote_url(remote, "/")), "", "");
    const char *id = post_to_both_nodes((struct http_request){
        .path = path,
        .form = {lasting_text("audio_url=%s", remote_url(remote, "/song.wav")),
                 lasting_text("result_url=%s", remote_url(remote, "/song.mp4"))}});
    job_await(id, "done");
    struct bytes got = remote_await(remote, "/song.mp4", 0).body;
    ck_assert_int_eq(remote_count(remote, "/song.wav"), 1);
    ck_assert(got.size == due.size && memcmp(got.data, due.data, due.size) == 0);
    ck_assert_str_eq(job_nodes(id), "a b");
    ck_assert_int_ge(PIECES_ENDED("delivered"), 3);
    ck_assert_int_eq(farm_metric("frames_total"), 0);
    job_discard(id);
    assert_nothing_is_left();
}
END_TEST

START_TEST(a_tar_has_one_machines_frames_and_its_job_remembers_its_nodes)
{
    const char *path = LONG_JOB "&tau_ms=20&encoding=s16le&rate=8000&channels=2";
    struct bytes pcm = sound_raw(sound_loop(8000, 2, 17), "s16le"), due = made_alone(path, pcm);
    start_farm("", "", "");
    const char *id = post_to_both_nodes((struct http_request){.path = path, .body = pcm});
    struct bytes got = job_result(id)->body;
    assert_same_frames(got, due);
    struct still frame = still_from_png(HTTP(job_path(id, "/frames/1999.png"))->body);
    ck_assert_int_eq(still_difference(frame, film_from_tar(got).frames[1999]), 0);
    phosphord_stop(SIGTERM);
    phosphord_start("");
    ck_assert_str_eq(job_nodes(id), "a b");
    ASSERT_PROBLEM(HTTP("/v1/farm"), 404, NULL, "--farm");
}
END_TEST

static const char *share_out(struct http_request request)
{
    start_farm("", "", "");
    const char *id = accepted_id(http_whole(http_begin(request)));
    job_await(id, "done");
    return id;
}

/* Every cut falls within a fade, a curve and a caption. */
START_TEST(an_x264_mp4_of_stems_artwork_curves_and_fades_has_no_seam)
{
    struct bytes cover =
        media_convert(long_wav(), "-filter_complex showspectrumpic=s=64x64:legend=0 "
                                  "-f image2pipe -c:v png");
    struct http_request request = {
        .path = "/v1/jobs?size=64x48&fps=120000/1001&tau_ms=20&format=mp4&crf=0&start=0.5",
        .files =
            FILES({"stem", "lead.wav", long_wav()},
                  {"stem", "bass.wav", sound_wav(sound_loop(11025, 1, 12), 1)},
                  {"image", "cover.png", cover},
                  {"captions", "words.srt", bytes_of("1\n00:00:02,000 --> 00:00:15,000\nHello\n")}),
        .form = {"title=Farm", "color=gold@0,blue@17", "fade_in=8", "fade_out=8"}};
    struct bytes due = made_alone_from(request);
    assert_same_video(job_result(share_out(request))->body, due);
    ck_assert_int_ge(PIECES_ENDED("delivered"), 3);
}
END_TEST

START_TEST(layers_are_split_unless_a_formula_reads_the_last_frame)
{
    static const char *const FORMULAS[] = {"r = level; b = frame / 2000",
                                           "r = last_r(px, py) + 1 / 2000"};
    struct http_request request = {
        .path = LONG_JOB "&tau_ms=20",
        .files = FILES({"audio", "a.wav", long_wav()},
                       {"voice", "b.wav", sound_wav(sound_loop(6000, 2, 11), 1)}),
        .form = {lasting_text(
            "layers=[{\"type\": \"formula\", \"formula\": \"%s\", \"until\": 16},"
            "{\"type\": \"scope\", \"source\": \"voice\", \"rotate\": \"0@0,720@17\", \"from\": 3},"
            "{\"type\": \"scope\", \"box\": [0.5, 0, 0.5, 1], \"opacity\": \"(level)\"}]",
            FORMULAS[_i])}};
    struct bytes due = made_alone_from(request);
    assert_same_frames(job_result(share_out(request))->body, due);
    ck_assert_int_eq(PIECES_ENDED("delivered") == 1, _i == 1);
}
END_TEST

START_TEST(what_cannot_be_split_goes_to_one_node_whole)
{
    static const char *const PATHS[] = {
        TINY "&format=mov&quality=draft",
        LONG_JOB "&format=png&duration=all",
        TINY "&scene=isodynamic&format=png",
        TINY "&format=gif&duration=3",
    };
    struct bytes mp3 = media_convert(long_wav(), "-f mp3"), dues[sizeof PATHS / sizeof *PATHS];
    phosphord_start("--backend cpu --threads 1");
    EACH (path, PATHS)
        dues[path - PATHS] = job_result(POST_JOB(*path, .body = mp3))->body;
    phosphord_stop(SIGTERM);
    start_farm("", "", "");
    EACH (path, PATHS) {
        const char *id = POST_JOB(*path, .body = mp3);
        struct bytes got = job_result(id)->body, due = dues[path - PATHS];
        ck_assert_msg(got.size == due.size && memcmp(got.data, due.data, due.size) == 0,
                      "%s differs", *path);
        ck_assert_int_eq(strlen(job_nodes(id)), 1);
        ck_assert_int_eq(PIECES_ENDED("delivered"), path - PATHS + 1);
    }
}
END_TEST

START_TEST(a_front_with_slots_needs_no_broker_and_keeps_short_jobs_at_home)
{
    front_start(with_broker(""));
    assert_carries_on();
    ck_assert(json_is_false(json_object_get(farm_json(), "connected")));
    const char *id = POST_JOB(LONG_JOB, .body = long_wav());
    job_await(id, "done");
    ck_assert_str_eq(job_nodes(id), "front");

    const char *endless = POST_JOB(TINY "&fps=1000", .body = day_long_wav());
    job_await_frames(endless);
    broker_run(broker);
    node_start("a", with_broker("--farm-slots 1"));
    WAIT_UNTIL(strcmp(job_nodes(endless), "a front") == 0);
    job_discard(endless);

    WAIT_UNTIL(farm_busy("front") == 0);
    int delivered = PIECES_ENDED("delivered");
    id = POST_JOB(SMALL_JOB, .body = clip_wav());
    job_await(id, "done");
    ck_assert_str_eq(job_nodes(id), "front");
    ck_assert_int_eq(PIECES_ENDED("delivered"), delivered);
}
END_TEST

START_TEST(a_front_without_slots_says_what_a_job_waits_for)
{
    front_start(with_broker("--farm-slots 0"));
    const char *id = POST_JOB(SMALL_JOB, .body = clip_wav());
    WAIT_UNTIL(strstr(text_of(job_json(id), "waiting"), "cannot connect to the broker"));
    broker_run(broker);
    WAIT_UNTIL(strstr(text_of(job_json(id), "waiting"), "no node"));
    node_start("a", with_broker(""));
    ck_assert_int_eq(film_of(job_result(id)).count, 6);
    ck_assert_str_eq(job_nodes(id), "a");
}
END_TEST

/* A mov is one piece, which would take days. */
START_TEST(cancelling_reaches_the_node)
{
    start_farm("", "", "");
    const char *id = POST_JOB(TINY "&fps=1000&format=mov&quality=draft", .body = day_long_wav());
    job_await_frames(id);
    const char *name = job_nodes(id);
    WAIT_UNTIL(farm_busy(name) == 1);
    job_discard(id);
    WAIT_UNTIL(farm_busy(name) == 0);
    WAIT_UNTIL(node_files(nodes[*name - 'a']) == 0);
    assert_nothing_is_left();
}
END_TEST

START_TEST(a_piece_fails_its_job_only_once_it_has_failed_everywhere)
{
    start_farm("", "--max-result-pixels 1000", "--max-result-pixels 4e6");
    signal_worker(nodes[1], SIGSTOP);
    const char *id = POST_JOB(LONG_JOB, .body = long_wav());
    WAIT_UNTIL(PIECES_ENDED("failed") >= 1);
    signal_worker(nodes[1], SIGCONT);
    ck_assert_int_eq(film_of(job_result(id)).count, 17 * 120);

    id = POST_JOB(SMALL_JOB "&fps=120", .body = long_wav());
    const json_t *error = json_object_get(job_await(id, "failed"), "error");
    ASSERT_HOLDS(text_of(error, "detail"), "--max-result-pixels");
    ck_assert_int_eq(json_integer_value(json_object_get(error, "status")), 413);
}
END_TEST

START_TEST(a_result_that_the_front_has_no_room_for_fails_its_job)
{
    start_farm("--max-state 4M", "", "");
    const char *id = POST_JOB(TINY "&format=rgb&fps=120&quality=draft", .body = long_wav());
    const json_t *error = json_object_get(job_await(id, "failed"), "error");
    ASSERT_HOLDS(text_of(error, "detail"), "--max-state");
    ck_assert_int_eq(json_integer_value(json_object_get(error, "status")), 507);
    assert_nothing_is_left();
}
END_TEST

START_TEST(a_piece_past_its_tenants_share_is_refused_at_once)
{
    broker = broker_plan();
    broker_run(broker);
    node_start("a", with_broker(""));
    bytes_to_file(bytes_of("ann a"), test_path("tenants"));
    front_start(with_broker(
        lasting_text("--farm-slots 0 --max-state 4M --tenants-file %s", test_path("tenants"))));
    struct answer *events =
        HTTP(TINY "&format=rgb&fps=120&quality=draft", .body = long_wav(),
             .headers = {"Authorization: Bearer a", "Accept: text/event-stream"});
    ASSERT_HOLDS(events->body.data, "event: failed");
    ASSERT_HOLDS(events->body.data, "--tenant-share");
    ck_assert(!phosphord_has_logged("the disk was full"));
}
END_TEST

START_TEST(the_piece_of_a_node_that_stops_or_dies_goes_to_another)
{
    start_farm(_i ? "--farm-timeout 2" : "--farm-timeout 1000", "", "");
    const char *id = POST_JOB(TINY "&fps=1000&format=mov&quality=draft", .body = day_long_wav());
    job_await_frames(id);
    node_stop(nodes[*job_nodes(id) - 'a'], _i ? SIGKILL : SIGTERM);
    WAIT_UNTIL(strcmp(job_nodes(id), "a b") == 0);
    ck_assert_int_ge(PIECES_ENDED("lost"), 1);
    farm_await_nodes(1);
}
END_TEST

START_TEST(nodes_need_no_token_and_others_get_nowhere_without_a_link)
{
    static const char *const PATHS[] = {"/v1/farm", "/v1/farm/pieces/1", "/v1/farm/jobs/1/files/0"};
    const char *token = "Authorization: Bearer secret";
    broker = broker_plan();
    broker_run(broker);
    node_start("a", with_broker(""));
    front_start(with_broker("--farm-slots 0 PHOSPHORD_TOKEN=secret"));
    struct answer *events =
        HTTP(SMALL_JOB, .body = clip_wav(), .headers = {token, "Accept: text/event-stream"});
    ASSERT_HOLDS(events->body.data, "event: done");
    EACH (path, PATHS)
        ASSERT_STATUS(HTTP(*path), 401);
    ASSERT_STATUS(HTTP("/v1/farm", .headers = {token}), 200);
}
END_TEST

static const char *file_of(const char *name, const char *text)
{
    bytes_to_file(bytes_of(text), test_path(name));
    return test_path(name);
}

static const char *make_certificate(const char *name, const char *address)
{
    const char *path = test_path(name);
    media_output(lasting_text("openssl req -x509 -newkey ed25519 -nodes -subj /CN=%s -addext "
                              "subjectAltName=DNS:%s -keyout %s.key -out %s",
                              address, address, path, path));
    return path;
}

static const char *reason_with(const char *words)
{
    front_start(words);
    WAIT_UNTIL(!strstr(text_of(farm_json(), "reason"), "not answered yet"));
    const char *reason = text_of(farm_json(), "reason");
    ck_assert(!phosphord_has_logged("pass:word"));
    phosphord_stop(SIGTERM);
    return reason;
}

START_TEST(a_broker_can_ask_for_tls_and_a_password)
{
    const char *certificate = make_certificate("broker.pem", "localhost");
    broker = broker_plan();
    broker->settings =
        lasting_text("tls { cert_file: \"%s\", key_file: \"%s.key\", timeout: 30 }\n"
                     "authorization { user: u, password: \"pass:word\", timeout: 30 }",
                     certificate, certificate);
    broker_run(broker);
    const char *url = lasting_text("--farm tls://localhost:%d", broker->port);
    const char *trusting = lasting_text("%s --farm-ca %s", url, certificate);
    const char *password =
        lasting_text("--farm-credentials %s", file_of("right", "\xEF\xBB\xBFu:pass:word\r\n"));

    ASSERT_HOLDS(reason_with(lasting_text("%s %s", url, password)), "self-signed");
    ASSERT_HOLDS(reason_with(lasting_text("--farm tls://127.0.0.1:%d --farm-ca %s %s", broker->port,
                                          certificate, password)),
                 "mismatch");
    ASSERT_HOLDS(reason_with(lasting_text("%s --farm-credentials %s", trusting,
                                          file_of("wrong", "u:pass:words"))),
                 "Authorization");

    node_start("a", lasting_text("%s %s", trusting, password));
    front_start(lasting_text("%s %s --farm-slots 0", trusting, password));
    ck_assert_int_eq(film_of(job_result(POST_JOB(SMALL_JOB, .body = clip_wav()))).count, 6);
}
END_TEST

START_TEST(a_wrong_flag_is_named)
{
    const char *address = lasting_text("127.0.0.1:%d", farm_free_port());
    const char *windows_creds = file_of("windows.creds", "-----BEGIN NATS USER JWT-----\r\na\r\n");
    const char *const CASES[][2] = {
        {lasting_text("--farm http://%s", address), "nats://"},
        {lasting_text("--public-url http://%s", address), "needs --farm"},
        {with_broker(lasting_text("--public-url %s", address)), "--public-url must be"},
        {with_broker("--farm-slots 0"), "no --public-url"},
        {with_broker("--node-name a/b"), "--node-name"},
        {with_broker("--farm-credentials /nowhere"), "cannot read"},
        {with_broker(lasting_text("--farm-credentials %s", file_of("two", "a\nb"))), "one line"},
        {with_broker(lasting_text("--farm-credentials %s", windows_creds)), "Windows line ends"},
        {with_broker("--farm-ca /nowhere"), "--farm-ca"},
    };
    EACH (words, CASES) {
        struct phosphord_exit end = phosphord_run((*words)[0]);
        ck_assert_int_eq(end.status, 2);
        ASSERT_HOLDS(end.output, (*words)[1]);
    }
}
END_TEST

SUITE(farm)
{
    phosphord_look_after(tests);
    if (!farm_installed("the farm"))
        return;
    tcase_add_test(tests, a_tar_has_one_machines_frames_and_its_job_remembers_its_nodes);
    tcase_add_test(tests, a_front_with_slots_needs_no_broker_and_keeps_short_jobs_at_home);
    tcase_add_test(tests, a_front_without_slots_says_what_a_job_waits_for);
    tcase_add_test(tests, a_piece_fails_its_job_only_once_it_has_failed_everywhere);
    tcase_add_test(tests, a_result_that_the_front_has_no_room_for_fails_its_job);
    tcase_add_test(tests, a_piece_past_its_tenants_share_is_refused_at_once);
    tcase_add_test(tests, nodes_need_no_token_and_others_get_nowhere_without_a_link);
    tcase_add_test(tests, a_broker_can_ask_for_tls_and_a_password);
    tcase_add_test(tests, a_wrong_flag_is_named);
    tcase_add_loop_test(tests, layers_are_split_unless_a_formula_reads_the_last_frame, 0, 2);
    if (!media_installed("the farm's videos"))
        return;
    tcase_add_test(tests, a_builtin_mp4_from_two_nodes_has_the_very_bytes_of_one_machines);
    tcase_add_test(tests, an_x264_mp4_of_stems_artwork_curves_and_fades_has_no_seam);
    tcase_add_test(tests, what_cannot_be_split_goes_to_one_node_whole);
    tcase_add_test(tests, cancelling_reaches_the_node);
    tcase_add_loop_test(tests, the_piece_of_a_node_that_stops_or_dies_goes_to_another, 0, 2);
}
