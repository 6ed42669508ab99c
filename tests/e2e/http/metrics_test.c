/* The values of /metrics. .ci/check-metrics has promtool judge their form. */
#include "tests/e2e/scopes/scope.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <stdlib.h>

static double metric(const char *name)
{
    struct answer *answer = HTTP("/metrics");
    ASSERT_STATUS(answer, 200);
    const char *key = lasting_text("\nphosphord_%s ", name);
    const char *line = strstr(answer->body.data, key);
    ck_assert_msg(line, "there is no metric %s", name);
    return strtod(line + strlen(key), NULL);
}

START_TEST(renders_and_refusals_are_counted)
{
    phosphord_start("");
    ck_assert_double_eq(metric("frames_total"), 0);
    ck_assert_double_eq(metric("worker_busy_seconds_total"), 0);
    double began = wait_clock();
    struct answer *render = HTTP(SMALL, .body = clip_wav());
    ASSERT_STATUS(HTTP("/nowhere"), 404);
    ASSERT_STATUS(HTTP("/nowhere"), 404);

    ck_assert_double_eq(metric("frames_total"), 6);
    ck_assert_double_eq(metric("requests_total{status=\"404\"}"), 2);
    ck_assert_double_eq(metric("received_bytes_total"), clip_wav().size);
    ck_assert_double_gt(metric("sent_bytes_total"), render->size);
    ck_assert_double_eq(metric("stage_seconds_count{stage=\"check\"}"), 1);
    ck_assert_double_eq(metric(lasting_text("backend_info{backend=\"%s\"}",
                                            http_header(render, "Phosphor-Backend"))),
                        1);

    double batches = metric("stage_seconds_count{stage=\"draw\"}");
    ck_assert_double_eq(metric("stage_seconds_count{stage=\"decode\"}"), batches);
    ck_assert_double_eq(metric("stage_seconds_count{stage=\"wait\"}"), batches);
    double drawing = metric("stage_seconds_sum{stage=\"draw\"}");
    double busy = metric("worker_busy_seconds_total");
    ck_assert(0 < drawing && drawing <= busy && busy < wait_clock() - began);
}
END_TEST

START_TEST(gauges_rise_with_work_and_fall_back_after_it)
{
    phosphord_start("--max-state 1G --max-running-jobs 1");
    const char *scope = scope_make(LIVE);
    ck_assert_double_eq(metric("scopes"), 1);
    ck_assert_double_eq(metric("queue_depth"), 1);
    ck_assert_double_gt(metric("memory_reserved_bytes"), 0);
    bool on_gpu = strcmp(json_string_value(scope_member(scope, "backend")), "cuda") == 0;
    ck_assert_int_eq(metric("gpu_memory_reserved_bytes") > 0, on_gpu);

    const char *jobs[2];
    EACH (job, jobs)
        *job = http_header(HTTP("/v1/jobs?width=96&height=64&fps=1000&format=png&duration=all",
                                .body = day_long_wav()),
                           "Location");
    WAIT_UNTIL(metric("jobs{state=\"running\"}") == 1);
    ck_assert_double_eq(metric("jobs{state=\"queued\"}"), 1);
    ck_assert_double_ge(metric("state_used_bytes"), 2 * day_long_wav().size);
    ck_assert_double_eq(metric("state_limit_bytes"), 1 << 30);

    ASSERT_STATUS(HTTP(scope, .method = "DELETE"), 204);
    EACH (job, jobs)
        ASSERT_STATUS(HTTP(*job, .method = "DELETE"), 204);
    static const char *const GAUGES[] = {"scopes",
                                         "queue_depth",
                                         "jobs{state=\"running\"}",
                                         "memory_reserved_bytes",
                                         "gpu_memory_reserved_bytes",
                                         "state_used_bytes"};
    EACH (gauge, GAUGES)
        WAIT_UNTIL(metric(*gauge) == 0);
}
END_TEST

START_TEST(a_lost_worker_and_a_hang_up_are_counted)
{
    phosphord_start("");
    http_hang_up(view_open(scope_make(LIVE), ""));
    WAIT_UNTIL(metric("requests_cut_total") == 1);

    ck_assert_double_eq(metric("worker_restarts_total"), 0);
    kill(phosphord_worker(), SIGKILL);
    WAIT_UNTIL(metric("worker_restarts_total") == 1);
    WAIT_UNTIL(metric("worker_ready") == 1);
}
END_TEST

START_TEST(a_job_converts_its_audio_once_unless_it_waits_for_its_turn)
{
    if (!media_installed("the count of conversions"))
        return;
    const char *checks = "stage_seconds_count{stage=\"check\"}";
    struct bytes mp3 = media_convert(clip_wav(), "-f mp3");
    phosphord_start("--max-running-jobs 1");
    struct bytes at_once = job_result(POST_JOB(SMALL_JOB, .body = mp3))->body;
    ck_assert_double_eq(metric(checks), 1);

    const char *endless = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    job_await_frames(endless);
    double before = metric(checks);
    const char *waiting = POST_JOB(SMALL_JOB, .body = mp3);
    job_discard(endless);
    struct bytes later = job_result(waiting)->body;
    ck_assert_double_eq(metric(checks), before + 2);
    ck_assert_uint_eq(later.size, at_once.size);
    ck_assert_mem_eq(later.data, at_once.data, later.size);
}
END_TEST

SUITE(metrics)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_job_converts_its_audio_once_unless_it_waits_for_its_turn);
    tcase_add_test(tests, renders_and_refusals_are_counted);
    tcase_add_test(tests, gauges_rise_with_work_and_fall_back_after_it);
    tcase_add_test(tests, a_lost_worker_and_a_hang_up_are_counted);
}
