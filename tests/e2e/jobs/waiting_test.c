/* No client holds up the rest. Work that waits holds nothing, and says why. */
#include "tests/e2e/e2e.h"
#include "tests/e2e/scopes/scope.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>

static void await_waiting(const char *id, const char *words)
{
    WAIT_UNTIL(strstr(text_of(job_json(id), "waiting"), words));
}

static struct answer *stalled(const char *path)
{
    struct answer *answer = HTTP_BEGIN(path, .body = day_long_wav(), .discard = true);
    http_read(answer, 1);
    ASSERT_STATUS(answer, 200);
    return answer;
}

START_TEST(videos_that_wait_for_ffmpeg_let_other_jobs_in_and_past)
{
    if (!media_installed("jobs that wait for ffmpeg"))
        return;
    phosphord_start("--max-ffmpeg 1");
    struct answer *hog = stalled(SMALL "&fps=1&format=mov");
    const char *videos[] = {POST_JOB(SMALL_JOB "&format=mp4", .body = clip_wav()),
                            POST_JOB(SMALL_JOB "&format=webm", .body = clip_wav())};
    ASSERT_IS_CLIP(job_result(POST_JOB(SMALL_JOB, .body = clip_wav())), "a job behind two videos");
    job_await(POST_JOB(SMALL_JOB, .body = media_convert(clip_wav(), "-f mp3")), "done");
    EACH (id, videos)
        await_waiting(*id, "--max-ffmpeg");
    http_hang_up(hog);
    EACH (id, videos)
        ck_assert_ptr_null(json_object_get(job_await(*id, "done"), "waiting"));
}
END_TEST

START_TEST(a_video_that_waits_for_memory_starts_no_child_and_holds_no_turn)
{
    if (!media_installed("a video that waits for memory"))
        return;
    phosphord_start("--backend cpu --threads 2 --max-memory 220M --max-running-jobs 1");
    struct answer *hogs[] = {stalled("/v1/render?format=rgb&duration=60"),
                             stalled("/v1/render?format=rgb&duration=60")};
    const char *id = POST_JOB("/v1/jobs?format=mov&duration=0.05", .body = clip_wav());
    await_waiting(id, "--max-memory");
    ASSERT_IS_CLIP(job_result(POST_JOB(SMALL_JOB, .body = clip_wav())), "a job behind the video");
    proc_wait_for_rest(phosphord_pid());
    ck_assert_int_eq(proc_children(phosphord_pid()), 1);
    ck_assert_int_eq(times_logged(" waits: "), 1);
    http_hang_up(hogs[0]);
    http_hang_up(hogs[1]);
    job_await(id, "done");
}
END_TEST

START_TEST(a_job_behind_others_says_so)
{
    phosphord_start("--max-running-jobs 1");
    job_await_frames(POST_JOB(ENDLESS_JOB, .body = day_long_wav()));
    await_waiting(POST_JOB(SMALL_JOB, .body = clip_wav()), "--max-running-jobs");
}
END_TEST

START_TEST(only_the_job_that_the_worker_has_no_memory_for_waits)
{
    if (SANITIZED) {
        suite_skip("a cap on the worker's memory", "ASan needs all of the address space");
        return;
    }
    phosphord_start("--backend cpu");
    const char *small = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    job_await_frames(small);
    pid_t worker = phosphord_worker();
    proc_limit(worker, RLIMIT_DATA, (long long)(proc_megabytes(worker, "VmData") + 24) << 20);
    const char *large = POST_JOB("/v1/jobs?width=4096&height=4096&format=png", .body = clip_wav());
    await_waiting(large, "memory");
    job_await_frames(small);
    proc_limit(worker, RLIMIT_DATA, -1);
    job_await(large, "done");
    ck_assert(job_is(small, "running") && phosphord_worker() == worker);
}
END_TEST

START_TEST(a_job_that_kills_the_worker_fails_alone_among_busy_scopes_and_jobs)
{
    phosphord_use_faulty();
    phosphord_start("FAULT=crash FAULT_FRAME=600");
    const char *innocent = POST_JOB(ENDLESS_JOB "&start=60", .body = day_long_wav());
    const char *scopes[] = {scope_make(LIVE), scope_make(LIVE), scope_make(LIVE)};
    const char *guilty = POST_JOB(SMALL_JOB, .body = sound_wav(sound_loop(8000, 2, 20), 1));
    int fed = 0;
    for (; !job_is(guilty, "failed") && fed < 500; fed++)
        EACH (scope, scopes)
            scope_send(*scope, "", pcm_loop(1));
    ASSERT_HOLDS(text_of(json_object_get(job_await(guilty, "failed"), "error"), "detail"),
                 "3 times in a row");
    ck_assert_int_le(times_logged("starting another worker"), 4); /* one may not have been alone */
    job_await_frames(innocent);
    EACH (scope, scopes)
        ck_assert_str_eq(json_string_value(scope_member(*scope, "state")), "live");
}
END_TEST

START_TEST(other_jobs_go_on_while_one_catches_up_after_a_death)
{
    phosphord_start("");
    const char *exposure = POST_JOB(ENDLESS_JOB "&format=png&duration=all", .body = day_long_wav());
    WAIT_UNTIL(job_is(exposure, "running"));
    kill(phosphord_worker(), SIGKILL);
    WAIT_UNTIL(times_logged(lasting_text("job %s running", exposure)) == 2);
    ASSERT_IS_CLIP(job_result(POST_JOB(SMALL_JOB, .body = clip_wav())), "a job after a death");
}
END_TEST

static int stored_jobs(void)
{
    sqlite3 *database = store_connect("");
    sqlite3_stmt *query;
    ck_assert_int_eq(sqlite3_prepare_v2(database, "SELECT count(*) FROM jobs", -1, &query, NULL),
                     SQLITE_OK);
    ck_assert_int_eq(sqlite3_step(query), SQLITE_ROW);
    int count = sqlite3_column_int(query, 0);
    sqlite3_finalize(query);
    sqlite3_close(database);
    return count;
}

START_TEST(a_new_job_and_a_stop_do_not_wait_for_a_crowd_that_expires)
{
    phosphord_start("");
    phosphord_stop(SIGTERM);
    sqlite3_close(store_connect(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)"
        " INSERT INTO jobs (id, name, state, settings, warnings, backend, frames, frames_done,"
        " bytes, created_ms, ended_ms)"
        " SELECT printf('%032x', i), '', 'failed', '{}', '[]', 'cpu', 1, 0, 0, 0, 0 FROM n"));
    phosphord_start("");
    ck_assert_str_eq(HTTP("/v1/jobs")->body.data, "{\"jobs\": [], \"next\": null}\n");
    ASSERT_IS_CLIP(job_result(POST_JOB(SMALL_JOB, .body = clip_wav())), "a job among the expired");
    WAIT_UNTIL(stored_jobs() < 20000);
    phosphord_stop(SIGTERM);
    ck_assert_int_gt(stored_jobs(), 1);
}
END_TEST

START_TEST(drawing_stops_soon_after_a_client_that_left_hours_of_it_in_the_kernel)
{
    phosphord_start("");
    const char *scope = scope_make("?width=640&height=360&encoding=s16le&rate=48");
    int pipe = pipe_open(scope, "");
    wire_send(pipe, bytes_of("10000000\r\n"));
    static const char ZEROS[1 << 16];
    while (send(pipe, ZEROS, sizeof ZEROS, MSG_DONTWAIT) > 0 || scope_frames_done(scope) == 0)
        continue;
    char unread[4096]; /* or closing would send a reset by itself */
    while (recv(pipe, unread, sizeof unread, MSG_DONTWAIT) > 0)
        continue;
    close(pipe);
    WAIT_UNTIL(json_is_false(scope_member(scope, "uploading")));
    proc_wait_for_rest(phosphord_worker());
}
END_TEST

/* The first thread of a process has its id. */
static double loop_seconds(void)
{
    const char *path = lasting_text("/proc/%d/task/%d/schedstat", phosphord_pid(), phosphord_pid());
    return strtod(bytes_of_file(path).data, NULL) * 1e-9;
}

START_TEST(bare_frames_for_a_viewer_are_not_decoded_on_the_loop)
{
    phosphord_start("");
    const char *scope = scope_make("?width=2048&height=2048&encoding=s16le&rate=48000&map=xr");
    scope_send(scope, "?end=true", pcm_loop(1));
    double loop = loop_seconds(), all = proc_cpu_seconds(phosphord_pid());
    for (int i = 0; i < 20; i++)
        ck_assert_uint_eq(HTTP(AT(scope, "/stream?format=rgb"), .discard = true)->size,
                          2048 * 2048 * 3);
    ck_assert_double_gt(proc_cpu_seconds(phosphord_pid()) - all, 1.2 * (loop_seconds() - loop));
}
END_TEST

SUITE(waiting)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, drawing_stops_soon_after_a_client_that_left_hours_of_it_in_the_kernel);
    tcase_add_test(tests, bare_frames_for_a_viewer_are_not_decoded_on_the_loop);
    tcase_add_test(tests, videos_that_wait_for_ffmpeg_let_other_jobs_in_and_past);
    tcase_add_test(tests, a_video_that_waits_for_memory_starts_no_child_and_holds_no_turn);
    tcase_add_test(tests, a_job_behind_others_says_so);
    tcase_add_test(tests, only_the_job_that_the_worker_has_no_memory_for_waits);
    tcase_add_test(tests, a_job_that_kills_the_worker_fails_alone_among_busy_scopes_and_jobs);
    tcase_add_test(tests, other_jobs_go_on_while_one_catches_up_after_a_death);
    tcase_add_test(tests, a_new_job_and_a_stop_do_not_wait_for_a_crowd_that_expires);
}
