/* What a live scope draws: the frames of a render, whatever happens between its chunks. */
#include "tests/e2e/scopes/scope.h"

#include <stdlib.h>
#include <sys/param.h>

/* Swells and fades, so that the gain has something to follow. */
static struct bytes swelling_pcm(int rate, int channels, double seconds, const char *encoding)
{
    struct sound sound = sound_loop(rate, channels, seconds);
    for (size_t i = 0; i < sound.count * channels; i++)
        sound.values[i] *= 0.1 + 0.9 * (double)(i / channels % (rate * 3 / 4)) / rate;
    return sound_raw(sound, encoding);
}

/* From no bytes to `most`, with the short ones that cut samples up as likely as the long. */
static size_t random_size(size_t most, size_t left)
{
    size_t size = lrand48() % (lrand48() % 2 ? most : 12);
    return MIN(size, left);
}

static struct film draw_in_chunks(const char *query, struct bytes pcm, size_t most,
                                  void (*between)(void))
{
    const char *scope = scope_make(query);
    struct film film = {0};
    for (size_t at = 0, size; at < pcm.size; at += size) {
        size = random_size(most, pcm.size - at);
        film_add(&film, scope_draw(scope, "", bytes_part(pcm, at, size)));
        if (between)
            between();
    }
    film_add(&film, scope_draw(scope, "?end=true", bytes_of("")));
    ASSERT_STATUS(HTTP(scope, .method = "DELETE"), 204);
    return film;
}

static const struct {
    int rate, channels;
    double seconds;
    const char *encoding, *settings;
} TAKES[] = {
    {48000, 2, 0.41, "s16le", "tau_ms=40"},
    {44100, 2, 0.41, "s24be", "fps=29.97&scatter=3&upsample=1"},
    {4000, 2, 3, "f64le", "fps=10&auto_gain=true&delay_ms=7"},
    {8000, 1, 2.2, "u8", "fps=15&sweep_ms=35&auto_gain=true"},
    {22050, 3, 0.41, "f32le", "map=xyz&z_min=-0.3"},
    {16000, 5, 0.41, "s32le", "map=xyrgb&background=transparent"},
    {30, 2, 1, "s16le", "fps=100"},
};

START_TEST(however_the_audio_is_cut_the_frames_are_a_renders_ten_times_in_a_row)
{
    phosphord_start("");
    const char *query =
        lasting_text("?width=96&height=64&encoding=%s&rate=%d&channels=%d&%s", TAKES[_i].encoding,
                     TAKES[_i].rate, TAKES[_i].channels, TAKES[_i].settings);
    struct bytes pcm =
        swelling_pcm(TAKES[_i].rate, TAKES[_i].channels, TAKES[_i].seconds, TAKES[_i].encoding);
    struct film due = render_of(query, pcm);
    ck_assert_int_gt(still_lit(due.frames[due.count / 2], 30).count, 0);
    srand48(_i);
    for (int round = 0; round < 10; round++)
        ck_assert_int_eq(film_difference(draw_in_chunks(query, pcm, pcm.size / 4, NULL), due), 0);
}
END_TEST

static const char *neighbour;

static void do_other_work(void)
{
    scope_send(neighbour, "", pcm_loop(2));
    ASSERT_IS_CLIP(HTTP(SMALL, .body = clip_wav()), "a render between chunks");
}

START_TEST(other_scopes_renders_and_jobs_between_the_chunks_change_no_pixel)
{
    phosphord_start("");
    const char *query = LIVE "&tau_ms=60&auto_gain=true";
    struct bytes pcm = swelling_pcm(48000, 2, 0.3, "s16le");
    struct film due = render_of(query, pcm);

    neighbour = scope_make("?width=200&height=120&encoding=s16le&rate=48000&color=f00&tau_ms=500");
    struct answer *job = HTTP("/v1/jobs?width=64&height=48&fps=1000&format=png&duration=all",
                              .body = day_long_wav());
    ASSERT_STATUS(job, 202);
    const char *job_path = http_header(job, "Location");
    WAIT_UNTIL(strcmp(json_string_value(scope_member(job_path, "state")), "running") == 0);

    srand48(1);
    ck_assert_int_eq(film_difference(draw_in_chunks(query, pcm, 20000, do_other_work), due), 0);
    ck_assert_str_eq(json_string_value(scope_member(job_path, "state")), "running");
}
END_TEST

START_TEST(a_long_upload_goes_round_the_history_and_ends_as_a_render_does)
{
    phosphord_start("--max-body 100K --max-audio-seconds 40");
    const char *query = "?width=96&height=64&encoding=s16le&rate=500&fps=20&auto_gain=true";
    struct bytes pcm = swelling_pcm(500, 2, 39, "s16le");
    struct film due = render_of(query, pcm);

    const char *scope = scope_make(query);
    ck_assert_int_eq(scope_send(scope, "?end=true", pcm), due.count);
    ck_assert_int_eq(still_difference(scope_still(scope), due.frames[due.count - 1]), 0);

    /* The limits of a render are not a scope's. */
    ck_assert_int_eq(scope_send(scope_make(query), "?end=1", pcm_silence(100)), 3200);
}
END_TEST

START_TEST(a_frame_is_complete_eight_samples_after_its_end_or_at_once_without_upsampling)
{
    phosphord_start("");
    ck_assert_int_eq(scope_send(scope_make(LIVE "&upsample=1"), "", pcm_loop(1)), 1);
    const char *scope = scope_make(LIVE);
    ck_assert_int_eq(scope_send(scope, "", bytes_part(pcm_loop(2), 0, 808 * 4 - 1)), 0);
    ck_assert_int_eq(scope_send(scope, "", bytes_of("x")), 1);
}
END_TEST

#define LINGERING LIVE "&upsample=1&tau_ms=2000&glow=0&sigma=20&intensity=3"

/* The picture after the loop, the patch, and a frame in which the beam rests at the centre. */
static struct still afterglow(const char *query, const char *patch)
{
    const char *scope = scope_make(query);
    scope_send(scope, "", pcm_loop(6));
    ASSERT_STATUS(scope_patch(scope, patch), 200);
    return scope_draw(scope, "", pcm_silence(1)).frames[0];
}

START_TEST(a_change_of_colour_keeps_the_afterglow)
{
    phosphord_start("");
    struct still changed = afterglow(LINGERING, "{\"color\": \"ff8000\"}");
    ck_assert_int_gt(still_lit(changed, 30).count, 300);
    ck_assert_int_eq(still_difference(changed, afterglow(LINGERING "&color=ff8000", "{}")), 0);
}
END_TEST

START_TEST(a_change_of_size_keeps_the_afterglow_in_its_place)
{
    phosphord_start("");
    struct lit before = still_lit(afterglow(LINGERING, "{}"), 30);
    struct still changed = afterglow(LINGERING, "{\"width\": 192, \"height\": \"128\"}");
    ck_assert(changed.width == 192 && changed.height == 128);
    struct lit after = still_lit(changed, 30);
    ck_assert_int_gt(before.count, 300);
    ck_assert_double_eq_tol(after.count, 4 * before.count, 0.6 * before.count);
    ck_assert_int_le(abs(after.left - 2 * before.left), 2);
    ck_assert_int_le(abs(after.bottom - 2 * before.bottom - 1), 2);
}
END_TEST

static const struct {
    const char *json, *query;
} LATER[] = {
    {"{\"auto_gain\": true}", "&auto_gain=true"},
    {"{\"delay_ms\": 100}", "&delay_ms=100"},
    {"{\"mode\": \"sweep\", \"sweep_ms\": 1000, \"auto_gain\": 1}",
     "&mode=sweep&sweep_ms=1000&auto_gain=1"},
    {"{\"preset\": \"music\"}", "&preset=music"},
    {"{\"preset\": \"voice\", \"mode\": \"wave\", \"sweep_ms\": 1000, \"color\": \"pitch\", "
     "\"highpass\": 5, \"auto_gain\": 1}",
     "&preset=voice&mode=wave&sweep_ms=1000&color=pitch&highpass=5&auto_gain=1"},
};

START_TEST(a_setting_that_looks_back_finds_the_past_when_it_is_patched_in)
{
    phosphord_start("");
    const char *query = "?width=96&height=64&encoding=s16le&rate=1000&fps=10&upsample=1&tau_ms=0";
    struct bytes pcm = swelling_pcm(1000, 2, 41, "s16le");
    struct film due = render_of(lasting_text("%s%s", query, LATER[_i].query), pcm);

    const char *scope = scope_make(query);
    ck_assert_int_eq(scope_send(scope, "", bytes_part(pcm, 0, 160000)), 400);
    ASSERT_STATUS(scope_patch(scope, LATER[_i].json), 200);
    struct film film = scope_draw(scope, "", bytes_part(pcm, 160000, 4000));
    ck_assert_int_eq(film_difference(film, film_part(due, 400, 10)), 0);
}
END_TEST

START_TEST(a_refused_change_alters_nothing)
{
    static const struct {
        const char *json;
        int status;
        const char *field, *words;
    } REFUSED[] = {
        {"{\"color\": \"f00\", \"sigma\": -1}", 400, "sigma", "0 to 20"},
        {"{\"color\": \"f00\", \"fps\": 30}", 400, "fps", "cannot change"},
        {"{\"upsample\": 1}", 400, "upsample", "cannot change"},
        {"{\"rate\": 44100}", 400, "rate", "cannot change"},
        {"{\"channels\": 1}", 400, "channels", "cannot change"},
        {"{\"encoding\": \"u8\"}", 400, "encoding", "cannot change"},
        {"{\"colour\": \"f00\"}", 400, "colour", "color"},
        {"{\"map\": \"xyz\"}", 400, "map", "the audio has 2"},
        {"{\"z_min\": 1}", 400, "z_min", "must differ"},
        {"{\"scene\": \"isodynamic\"}", 400, "scene", "cannot be live"},
        {"{\"settings\": {\"sigma\": 2}}", 400, "settings", "flat"},
        {"sigma=2", 400, NULL, "not valid JSON"},
        {"{\"width\": 8192, \"height\": 8192}", 413, NULL, "memory"},
    };
    phosphord_start("--max-memory 200M --max-gpu-memory 200M");
    struct bytes pcm = pcm_loop(8);
    const char *scope = scope_make(LIVE "&tau_ms=100");
    struct film film = scope_draw(scope, "", bytes_part(pcm, 0, pcm.size / 2));
    const char *before = HTTP(scope)->body.data;
    EACH (patch, REFUSED) {
        ASSERT_PROBLEM(scope_patch(scope, patch->json), patch->status, patch->field, patch->words);
        ck_assert_str_eq(HTTP(scope)->body.data, before);
    }
    film_add(&film, scope_draw(scope, "?end=true", bytes_part(pcm, pcm.size / 2, pcm.size / 2)));
    ck_assert_int_eq(film_difference(film, render_of(LIVE "&tau_ms=100", pcm)), 0);
}
END_TEST

static void kill_worker(void)
{
    WAIT_UNTIL(HTTP("/healthz")->status == 200);
    pid_t worker = phosphord_worker();
    ck_assert(worker > 0 && kill(worker, SIGKILL) == 0);
    WAIT_UNTIL(phosphord_worker() != worker);
}

START_TEST(a_new_worker_costs_a_scope_its_afterglow)
{
    phosphord_start("");
    const char *scope = scope_make(LINGERING);
    scope_send(scope, "", pcm_loop(6));
    struct still lit = scope_still(scope);
    kill_worker();
    ck_assert_int_eq(still_difference(scope_still(scope), lit), 0);
    ck_assert_int_eq(scope_send(scope, "", pcm_silence(1)), 7);
    ck_assert_int_lt(still_lit(scope_still(scope), 30).count, still_lit(lit, 30).count / 3);
}
END_TEST

START_TEST(a_new_worker_costs_no_frame_sample_setting_stream_or_upload)
{
    phosphord_start("");
    struct bytes pcm = pcm_loop(12);
    const char *scope = scope_make(LIVE "&tau_ms=0&auto_gain=true");
    ASSERT_STATUS(scope_patch(scope, "{\"color\": \"f0f\"}"), 200);
    struct answer *stream = view_open(scope, "");
    int pipe = pipe_open(scope, "?end=true");

    /* Each time, the worker dies with frames in hand and a sample cut in two. */
    for (size_t at = 0, size = pcm.size / 4 + 1; at < pcm.size; at += size) {
        pipe_send(pipe, bytes_part(pcm, at, size / 2));
        view_read(stream, (int)(at / STEREO_FRAME_BYTES) + 1);
        kill(phosphord_worker(), SIGSTOP);
        pipe_send(pipe, bytes_part(pcm, at + size / 2, MIN(size, pcm.size - at) - size / 2));
        kill_worker();
        ASSERT_STATUS(scope_patch(scope, "{\"glow\": 0.15}"), 200);
    }
    pipe_send(pipe, bytes_of(""));
    ASSERT_HOLDS(wire_read(pipe, "}"), "{\"frames_done\": 12}");
    struct film seen = view_read(stream, 12);
    struct film due = render_of(LIVE "&tau_ms=0&auto_gain=true&color=f0f", pcm);
    ck_assert_int_eq(film_difference(seen, due), 0);
}
END_TEST

START_TEST(a_scope_that_keeps_killing_the_worker_fails_alone_and_visibly)
{
    phosphord_use_faulty();
    phosphord_start("FAULT=crash FAULT_FRAME=20");
    const char *guilty = scope_make(LIVE "&upsample=1"), *innocent = scope_make(LIVE "&upsample=1");
    scope_send(guilty, "", pcm_loop(20));

    /* Both have a batch with the first worker that dies. */
    kill(phosphord_worker(), SIGSTOP);
    struct answer *failing = HTTP_BEGIN(AT(guilty, "/pcm"), .body = pcm_loop(1));
    http_send_all(failing);
    WAIT_UNTIL(json_is_true(scope_member(guilty, "uploading")));
    struct answer *passing = HTTP_BEGIN(AT(innocent, "/pcm"), .body = pcm_loop(1));
    http_send_all(passing);
    WAIT_UNTIL(json_is_true(scope_member(innocent, "uploading")));
    kill(phosphord_worker(), SIGCONT);

    ASSERT_PROBLEM(http_whole(failing), 503, NULL, "cannot draw frame 20");
    ck_assert_str_eq(json_string_value(scope_member(guilty, "state")), "failed");
    ASSERT_STATUS(http_whole(passing), 200);

    WAIT_UNTIL(HTTP("/healthz")->status == 200);
    struct answer *tar =
        HTTP_BEGIN(AT(scope_make(LIVE), "/pcm"), .body = pcm_loop(30), .headers = {WANTS_TAR});
    http_finish(tar);
    ck_assert(tar->status == 200 && tar->broken && film_is_cut(tar->body));
}
END_TEST

SUITE(scope_frames)
{
    phosphord_look_after(tests);
    tcase_add_loop_test(tests, however_the_audio_is_cut_the_frames_are_a_renders_ten_times_in_a_row,
                        0, sizeof TAKES / sizeof *TAKES);
    tcase_add_test(tests, other_scopes_renders_and_jobs_between_the_chunks_change_no_pixel);
    tcase_add_test(tests, a_long_upload_goes_round_the_history_and_ends_as_a_render_does);
    tcase_add_test(tests,
                   a_frame_is_complete_eight_samples_after_its_end_or_at_once_without_upsampling);
    tcase_add_test(tests, a_change_of_colour_keeps_the_afterglow);
    tcase_add_test(tests, a_change_of_size_keeps_the_afterglow_in_its_place);
    tcase_add_loop_test(tests, a_setting_that_looks_back_finds_the_past_when_it_is_patched_in, 0,
                        sizeof LATER / sizeof *LATER);
    tcase_add_test(tests, a_refused_change_alters_nothing);
    tcase_add_test(tests, a_new_worker_costs_a_scope_its_afterglow);
    tcase_add_test(tests, a_new_worker_costs_no_frame_sample_setting_stream_or_upload);
    tcase_add_test(tests, a_scope_that_keeps_killing_the_worker_fails_alone_and_visibly);
}
