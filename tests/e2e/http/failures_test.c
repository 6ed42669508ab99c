/* Clients that stall or vanish, a worker that dies, and stopping in the middle of it all. */
#include "tests/e2e/e2e.h"

#define UPLOAD_BEGUN(type)                                                                         \
    "PUT /v1/render HTTP/1.1\r\nHost: localhost\r\nContent-Type: " type                            \
    "\r\nContent-Length: 60000000\r\n\r\n"

/* A render whose client has the first bytes, and reads no more. */
static struct answer *stalled_render(const char *path)
{
    struct answer *answer = HTTP_BEGIN(path, .body = day_long_wav());
    http_read(answer, 1);
    return answer;
}

/* A render that keeps the worker busy for hours before it has anything to send. */
static struct answer *silent_render(void)
{
    pid_t worker = phosphord_worker();
    double before = proc_cpu_seconds(worker);
    struct answer *answer = HTTP_BEGIN(ENDLESS "&format=png&duration=all", .body = day_long_wav());
    http_send_all(answer);
    WAIT_UNTIL(proc_cpu_seconds(worker) > before + 0.1);
    return answer;
}

START_TEST(hanging_up_before_the_answer_stops_the_work)
{
    phosphord_start("");
    http_hang_up(silent_render());
    WAIT_UNTIL(phosphord_has_logged("hung up"));
    proc_wait_for_rest(phosphord_worker());
    assert_carries_on();
}
END_TEST

START_TEST(work_past_the_memory_limit_gets_429_until_a_client_hangs_up)
{
    phosphord_start("--max-memory 150M");
    struct answer *first = stalled_render(ENDLESS), *last = first;
    ASSERT_STATUS(first, 200);
    for (int i = 0; i < 100 && last->status == 200; i++)
        last = stalled_render(ENDLESS);
    ASSERT_PROBLEM(http_whole(last), 429, NULL, "--max-memory");
    ck_assert_str_eq(http_header(last, "Retry-After"), "2");
    http_hang_up(first);
    WAIT_UNTIL(stalled_render(ENDLESS)->status == 200);
}
END_TEST

START_TEST(readers_that_have_stopped_hold_up_nobody_and_cost_no_time)
{
    phosphord_start("");
    struct answer *stalled = NULL;
    for (int i = 0; i < 3; i++)
        stalled = stalled_render(ENDLESS "&format=rgb");
    proc_wait_for_rest(phosphord_worker());
    proc_wait_for_rest(phosphord_pid());
    assert_carries_on();

    http_read(stalled, 64 << 20); /* more than was waiting for it */
    ck_assert(!stalled->ended);
}
END_TEST

START_TEST(abandoned_uploads_leave_nothing_behind)
{
    static const char *const BEGINNINGS[] = {
        UPLOAD_BEGUN("audio/wav"),
        UPLOAD_BEGUN("multipart/form-data"), /* which is refused, and thrown away as it comes */
        UPLOAD_BEGUN(JSON),
        UPLOAD_BEGUN(
            "multipart/form-data; boundary=cut") "--cut\r\nContent-Disposition: form-data; "
                                                 "name=\"audio\"\r\n\r\n",
    };
    phosphord_start("--max-state 30M --client-timeout 1000");
    int descriptors = proc_descriptors(phosphord_pid());
    struct bytes wav = large_wav();
    EACH (beginning, BEGINNINGS) {
        close(wire_open(*beginning));
        int wire = wire_open(*beginning);
        wire_send(wire, wav);
        close(wire);
        ASSERT_STATUS(HTTP("/healthz"), 200);
        WAIT_UNTIL(proc_descriptors(phosphord_pid()) == descriptors);
    }
    ASSERT_STATUS(HTTP(SMALL "&format=png", .body = wav), 200); /* it needs all the room */
}
END_TEST

START_TEST(a_client_that_neither_sends_nor_reads_is_dropped)
{
    phosphord_start("--client-timeout 1");
    struct answer *reader = stalled_render(ENDLESS "&format=rgb");
    int wires[] = {wire_open(""), wire_open("GET /hea"), wire_open(UPLOAD_BEGUN("audio/wav"))};
    EACH (wire, wires)
        ck_assert_str_eq(wire_read(*wire, NULL), "");
    WAIT_UNTIL(strstr(phosphord_log(), "POST /v1/render 200"));
    ASSERT_HOLDS(strstr(phosphord_log(), "POST /v1/render 200"), "timed out");
    http_finish(reader);
    ck_assert(reader->broken);
}
END_TEST

START_TEST(a_client_that_waits_for_the_daemon_is_not_dropped)
{
    phosphord_start("--client-timeout 1");
    pid_t worker = phosphord_worker();
    kill(worker, SIGSTOP);
    struct answer *answer = HTTP_BEGIN(SMALL, .body = clip_wav());
    http_send_all(answer);
    for (int i = 0; i < 2; i++)
        wire_read(wire_open(""), NULL); /* each lasts one timeout */
    kill(worker, SIGCONT);
    ASSERT_IS_CLIP(http_whole(answer), "after the wait");
}
END_TEST

START_TEST(a_killed_worker_breaks_off_renders_visibly_and_is_replaced)
{
    phosphord_start("");
    struct answer *silent = silent_render(), *streaming = stalled_render(ENDLESS);
    pid_t worker = phosphord_worker();
    kill(worker, SIGKILL);

    http_finish(streaming);
    ck_assert(streaming->broken);
    ck_assert(film_is_cut(streaming->body));
    ASSERT_PROBLEM(http_whole(silent), 503, NULL, "worker");
    WAIT_UNTIL(HTTP("/healthz")->status == 200);
    ck_assert_int_ne(phosphord_worker(), worker);
    assert_carries_on();
}
END_TEST

START_TEST(health_is_503_while_there_is_no_worker)
{
    phosphord_start("");
    /* Held still, the daemon finds the death and the request at the same moment. */
    pid_t worker = phosphord_worker();
    kill(phosphord_pid(), SIGSTOP);
    WAIT_UNTIL(proc_is_stopped(phosphord_pid()));
    kill(worker, SIGKILL);
    WAIT_UNTIL(proc_has_ended(worker));
    int wire = wire_open("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
    kill(phosphord_pid(), SIGCONT);

    const char *answer = wire_read(wire, "}\n");
    ASSERT_HOLDS(answer, "HTTP/1.1 503");
    ASSERT_HOLDS(answer, "Retry-After: ");
    WAIT_UNTIL(HTTP("/healthz")->status == 200);
}
END_TEST

START_TEST(a_signal_ends_the_daemon_cleanly_with_requests_in_every_state)
{
    static const int SIGNALS[] = {SIGTERM, SIGINT};
    EACH (signal_number, SIGNALS) {
        phosphord_start("");
        struct answer *silent = silent_render(), *streaming = stalled_render(ENDLESS);
        wire_open("");
        wire_open(UPLOAD_BEGUN(JSON) "{");
        wire_send(wire_open(UPLOAD_BEGUN("audio/wav")), large_wav());
        phosphord_stop(*signal_number);

        http_finish(silent);
        http_finish(streaming);
        ck_assert(silent->broken && streaming->broken);
    }
}
END_TEST

SUITE(failures)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, hanging_up_before_the_answer_stops_the_work);
    tcase_add_test(tests, work_past_the_memory_limit_gets_429_until_a_client_hangs_up);
    tcase_add_test(tests, readers_that_have_stopped_hold_up_nobody_and_cost_no_time);
    tcase_add_test(tests, abandoned_uploads_leave_nothing_behind);
    tcase_add_test(tests, a_client_that_neither_sends_nor_reads_is_dropped);
    tcase_add_test(tests, a_client_that_waits_for_the_daemon_is_not_dropped);
    tcase_add_test(tests, a_killed_worker_breaks_off_renders_visibly_and_is_replaced);
    tcase_add_test(tests, health_is_503_while_there_is_no_worker);
    tcase_add_test(tests, a_signal_ends_the_daemon_cleanly_with_requests_in_every_state);
}
