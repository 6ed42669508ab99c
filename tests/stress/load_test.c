/* Many clients, of whom few behave. Under a sanitizer, the daemon's clean stop after each test
 * shows that no memory has leaked; without one, its resident size does. */
#include "daemon/system/machine.h"
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STALLED = 20,
    STREAMS = 1000,
    REQUESTS = 10000,
};

/* Pages that the two share count twice. */
static double megabytes(const char *label)
{
    return proc_megabytes(phosphord_pid(), label) + proc_megabytes(phosphord_worker(), label);
}

START_TEST(a_preview_gets_through_a_long_job_and_twenty_stalled_clients)
{
    phosphord_start("--max-memory 8G --client-timeout 1000");
    struct bytes wav = sound_wav(clip(), 3000);
    struct bytes due = HTTP(SMALL "&format=png", .body = clip_wav())->body;
    const char *id = POST_JOB("/v1/jobs?fps=50", .body = day_long_wav());
    for (int i = 0; i < STALLED; i++) {
        /* Bare frames pile up the furthest. */
        const char *path = i % 4 ? "/v1/render?format=rgb" : "/v1/render";
        struct answer *stalled = HTTP_BEGIN(path, .body = wav, .discard = true);
        http_read(stalled, 1);
        ASSERT_STATUS(stalled, 200);
    }

    /* Until every client's frames have piled up as far as they may, and memory stops growing. */
    double peak = 0;
    for (int calm = 0; calm < 40; calm++) {
        struct answer *preview = HTTP(SMALL "&format=png", .body = clip_wav());
        ASSERT_STATUS(preview, 200);
        ck_assert_int_eq(still_difference(still_from_png(preview->body), still_from_png(due)), 0);
        job_await_frames(id);
        if (megabytes("VmHWM") > peak + 2) {
            peak = megabytes("VmHWM");
            calm = 0;
        }
    }
    double own = proc_own_megabytes(phosphord_pid()) + proc_own_megabytes(phosphord_worker());
    printf("%.0f MB with %d stalled clients (peak %.0f, with shared pages counted twice)\n", own,
           STALLED, peak);
    fflush(stdout);
    ck_assert_double_lt(own, 1500);
}
END_TEST

/* Sends a request, and hangs up without reading. */
static void abandon(const char *method, const char *path, struct bytes body, size_t sent)
{
    int wire =
        wire_open(lasting_text("%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n",
                               method, path, body.size));
    wire_send(wire, (struct bytes){body.data, sent, 0});
    for (long moments = lrand48() % 3; moments > 0; moments--)
        wait_a_moment();
    close(wire);
}

static void send_good(const char *done, struct bytes wav)
{
    switch (lrand48() % 6) {
    case 0:
        ASSERT_STATUS(HTTP(SMALL, .body = wav, .discard = true), 200);
        break;
    case 1:
        job_discard(POST_JOB(SMALL_JOB, .body = wav));
        break;
    case 2:
        ASSERT_STATUS(HTTP(job_path(done, "/result"), .headers = {"Range: bytes=9-99"}), 206);
        break;
    case 3:
        ASSERT_STATUS(HTTP(job_path(done, "/frames/0.png")), 200);
        break;
    case 4:
        ASSERT_STATUS(HTTP(job_path(done, "/events")), 200);
        break;
    default:
        ASSERT_STATUS(HTTP("/v1/jobs?limit=3"), 200);
    }
}

static void send_bad(const char *done, struct bytes wav)
{
    switch (lrand48() % 6) {
    case 0:
        ASSERT_STATUS(HTTP(SMALL_JOB "&sigma=much", .body = wav), 400);
        break;
    case 1:
        ASSERT_STATUS(HTTP(SMALL_JOB "&start=99", .body = wav, .form = {"audio=@a.wav"}), 400);
        break;
    case 2:
        ASSERT_STATUS(HTTP(SMALL_JOB, .body = bytes_of("{\"audio\": ["), .type = JSON), 400);
        break;
    case 3:
        ASSERT_STATUS(HTTP(job_path(done, "/result"), .headers = {"Range: bytes=999999-"}), 416);
        break;
    case 4:
        ASSERT_STATUS(HTTP(job_path("none", ""), .method = "DELETE"), 404);
        break;
    default: /* ffmpeg has a try at it, which is slow */
        if (lrand48() % 8 == 0)
            ASSERT_STATUS(HTTP(SMALL_JOB, .body = bytes_of("This is no sound at all.")), 415);
        else
            ASSERT_STATUS(HTTP(job_path(done, ""), .method = "PATCH"), 405);
    }
}

static void send_abandoned(const char *done, struct bytes wav)
{
    static const char *const RESTS[] = {"/result", "/events", "/frames/1.png"};
    long choice = lrand48() % 100;
    if (choice < 30)
        abandon("GET", job_path(done, RESTS[choice % 3]), bytes_of(""), 0);
    else if (choice < 60)
        abandon("PUT", choice % 2 ? SMALL_JOB : SMALL, wav, lrand48() % wav.size);
    else if (choice < 98)
        abandon("PUT", choice % 2 ? SMALL_JOB : SMALL, wav, wav.size);
    else
        abandon("PUT", choice % 2 ? SMALL_JOB "&format=mp4" : SMALL "&format=mp4", wav, wav.size);
}

static void send_mixed(const char *done, int count)
{
    static void (*const KINDS[])(const char *, struct bytes) = {send_good, send_bad,
                                                                send_abandoned};
    struct bytes wav = clip_wav();
    for (int i = 0; i < count; i++)
        KINDS[lrand48() % 3](done, wav);
}

/* Returns whether there was none. */
static bool discard_all_jobs(void)
{
    json_t *jobs = json_object_get(http_json(HTTP("/v1/jobs")), "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++)
        job_discard(text_of(json_array_get(jobs, i), "id"));
    return json_array_size(jobs) == 0;
}

/* Half of the requests, the first of them with all the streams open on a job that runs.
 * Everything is gone afterwards. */
static void crowd(void)
{
    const char *done = POST_JOB(SMALL_JOB, .body = clip_wav());
    job_await(done, "done");
    const char *watched = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    static int streams[STREAMS];
    EACH (stream, streams) {
        *stream = wire_open(lasting_text("GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n",
                                         job_path(watched, "/events")));
        wire_read(*stream, "event: progress");
    }
    send_mixed(done, REQUESTS / 20);
    for (int i = 0; i < STREAMS; i += 2)
        close(streams[i]);
    job_discard(watched);
    for (int i = 1; i < STREAMS; i += 2) {
        wire_read(streams[i], "event: cancelled");
        close(streams[i]);
    }
    send_mixed(done, REQUESTS / 2 - REQUESTS / 20);
    WAIT_UNTIL(discard_all_jobs() && stored_files() == 0);
}

START_TEST(a_thousand_streams_and_ten_thousand_requests_leave_nothing_behind)
{
    srand48(2);
    machine_allow_descriptors();
    phosphord_start("--client-timeout 1000");
    pid_t daemon = phosphord_pid(), worker = phosphord_worker();
    int descriptors = proc_descriptors(daemon), worker_descriptors = proc_descriptors(worker);

    /* The first half fills the allocator and the pool, and the second must add nothing to that. */
    double resident[2];
    EACH (megabytes_then, resident) {
        crowd();
        WAIT_UNTIL(proc_descriptors(daemon) == descriptors);
        *megabytes_then = megabytes("RssAnon");
    }
    printf("%.1f MB of private memory after half of the requests, and %.1f after all\n",
           resident[0], resident[1]);
    fflush(stdout);
    if (!SANITIZED)
        ck_assert_double_lt(resident[1], resident[0] + 5);
    ck_assert_int_eq(proc_descriptors(worker), worker_descriptors);
    WAIT_UNTIL(proc_children(daemon) == 1);
    ck_assert_int_eq(phosphord_worker(), worker);
    ck_assert_int_eq(stored_files(), 0);
    assert_carries_on();
}
END_TEST

SUITE(load)
{
    tcase_set_timeout(tests, 1200);
    phosphord_look_after(tests);
    if (SANITIZED)
        suite_skip("memory with stalled clients", "this build has sanitizers");
    else
        tcase_add_test(tests, a_preview_gets_through_a_long_job_and_twenty_stalled_clients);
    tcase_add_test(tests, a_thousand_streams_and_ten_thousand_requests_leave_nothing_behind);
}
