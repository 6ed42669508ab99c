/* Resident memory, which means nothing under a sanitizer. */
#include "tests/e2e/e2e.h"

#include <sys/resource.h>

/* Of a fresh daemon and its worker together, so memory that they share counts twice. The client
 * stalls once, so that the frames pile up as far as they may, however fast each side is. */
static double peak_megabytes(const char *words, const char *path, struct bytes wav)
{
    phosphord_start(words);
    struct answer *answer = HTTP_BEGIN(path, .body = wav, .discard = true);
    http_read(answer, 1);
    proc_wait_for_rest(phosphord_worker());
    ASSERT_STATUS(http_whole(answer), 200);
    double peak =
        proc_megabytes(phosphord_pid(), "VmHWM") + proc_megabytes(phosphord_worker(), "VmHWM");
    phosphord_stop(SIGTERM);
    return peak;
}

START_TEST(ten_minutes_of_audio_take_no_more_memory_than_one)
{
    /* Many bytes in and out. Two frames are more than a batch aims at, so each has one, whatever
     * the load on the machine. */
    const char *path = "/v1/render?width=1408&height=1024&fps=1&format=rgb&upsample=1&glow=0";
    struct sound second = sound_loop(2000, 48, 1);
    double one = peak_megabytes("", path, sound_wav(second, 60));
    double ten = peak_megabytes("", path, sound_wav(second, 600));
    ck_assert_double_le(ten, 1.1 * one);
}
END_TEST

START_TEST(a_1080p_render_on_the_cpu_stays_under_300_mb)
{
    ck_assert_double_lt(peak_megabytes("--backend cpu", "/v1/render", sound_wav(clip(), 30)), 300);
}
END_TEST

START_TEST(thousands_of_idle_connections_are_cheap_and_in_nobodys_way)
{
    enum {
        SILENT = 1000,
        SERVED = 1000
    };
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    phosphord_start("");
    double before = proc_megabytes(phosphord_pid(), "VmRSS");
    for (int i = 0; i < SERVED; i++)
        wire_read(wire_open("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"), "ready");
    for (int i = 0; i < SILENT; i++)
        wire_open("");
    ASSERT_STATUS(HTTP("/healthz"), 200);
    ck_assert_int_gt(proc_descriptors(phosphord_pid()), SILENT + 24);
    ck_assert_double_lt(proc_megabytes(phosphord_pid(), "VmRSS") - before, 50);
    assert_carries_on();
}
END_TEST

static struct bytes json_of(const char *sample, size_t size)
{
    struct bytes json = bytes_of("{\"audio\": {\"rate\": 48000, \"samples\": [");
    while (json.size < size)
        bytes_print(&json, "%s,", sample);
    bytes_print(&json, "%s]}}", sample);
    return json;
}

START_TEST(many_json_bodies_at_once_stay_within_the_limit_and_give_their_memory_back)
{
    enum {
        CLIENTS = 12
    };
    phosphord_start("--max-memory 128M");
    assert_carries_on();
    double before = proc_megabytes(phosphord_pid(), "VmRSS");
    struct bytes json = json_of("[0.25,-0.5]", 2 << 20);
    struct answer *answers[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        http_send_all(answers[i] = HTTP_BEGIN(SMALL "&format=png", .body = json, .type = JSON));
    for (int i = 0; i < CLIENTS; i++)
        ASSERT_STATUS(http_whole(answers[i]), 200);
    ASSERT_PROBLEM(HTTP(SMALL, .body = json_of("{}", 2 << 20), .type = JSON), 413, NULL,
                   "--max-memory");
    ck_assert_double_lt(proc_megabytes(phosphord_pid(), "VmHWM") - before, 128);
    WAIT_UNTIL(proc_megabytes(phosphord_pid(), "VmRSS") - before < 32);
}
END_TEST

struct stalled_uploads {
    struct bytes part;
    int wires[200], count;
};

static void stall_another(struct stalled_uploads *stalled)
{
    if (stalled->count == sizeof stalled->wires / sizeof *stalled->wires)
        return;
    int wire = stalled->wires[stalled->count++] =
        wire_open("POST /v1/render HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999\r\n\r\n");
    wire_send(wire, stalled->part);
}

/* A render that gets in takes the room of uploads that are still arriving, so they are made up. */
static bool keep_out(struct stalled_uploads *stalled, const char *path)
{
    if (HTTP(path, .body = clip_wav())->status == 429)
        return true;
    stall_another(stalled);
    return false;
}

START_TEST(uploads_and_work_share_the_limit)
{
    phosphord_start("--max-memory 32M");
    struct stalled_uploads stalled = {.part = {lasting_alloc(1 << 20), 1 << 20, 0}};
    while (stalled.count < 48)
        stall_another(&stalled);
    const char *large = "/v1/render?width=640&height=480";
    WAIT_UNTIL(keep_out(&stalled, large));
    ASSERT_PROBLEM(HTTP(SMALL, .body = large_wav()), 429, NULL, "--max-memory");
    for (int i = 0; i < stalled.count; i++)
        close(stalled.wires[i]);
    WAIT_UNTIL(HTTP(large, .body = clip_wav())->status == 200);
}
END_TEST

SUITE(memory)
{
    if (SANITIZED) {
        suite_skip("the tests of resident memory", "this build has sanitizers");
        return;
    }
    phosphord_look_after(tests);
    tcase_add_test(tests, ten_minutes_of_audio_take_no_more_memory_than_one);
    tcase_add_test(tests, a_1080p_render_on_the_cpu_stays_under_300_mb);
    tcase_add_test(tests, thousands_of_idle_connections_are_cheap_and_in_nobodys_way);
    tcase_add_test(tests,
                   many_json_bodies_at_once_stay_within_the_limit_and_give_their_memory_back);
    tcase_add_test(tests, uploads_and_work_share_the_limit);
}
