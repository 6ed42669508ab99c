/* Jobs through the death of the daemon or its worker. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <sqlite3.h>
#include <stdio.h>

/* 1200 frames, whose long afterglow shows if a resumed job begins dark. */
#define GLOWING "width=96&height=64&tau_ms=100"

static struct bytes long_clip(void)
{
    return sound_wav(sound_loop(8000, 2, 20), 1);
}

/* `fault` strikes halfway through long_clip(). */
static void start_faulty(const char *fault, bool once, const char *words)
{
    phosphord_use_faulty();
    phosphord_start(lasting_text("FAULT=%s FAULT_FRAME=600 %s=%s/struck %s", fault,
                                 once ? "FAULT_ONCE" : "UNUSED", phosphord_state_dir(), words));
}

static void assert_is_whole(const char *id)
{
    struct film got = film_of(job_result(id));
    struct film due = film_of(HTTP("/v1/render?" GLOWING, .body = long_clip()));
    ck_assert_int_eq(got.count, 1200);
    ck_assert_int_le(film_difference(got, due), RESUMED_CODES);
    for (int i = 0; i < got.count; i += 109) {
        struct answer *frame = HTTP(job_path(id, lasting_text("/frames/%d.png", i)));
        ck_assert_int_eq(still_difference(still_from_png(frame->body), got.frames[i]), 0);
    }
}

/* A job that stands still halfway, since its worker hangs. */
static const char *halfway_job(void)
{
    start_faulty("hang", true, "");
    const char *id = POST_JOB("/v1/jobs?" GLOWING, .body = long_clip());
    WAIT_UNTIL(proc_is_stopped(phosphord_worker()));
    WAIT_UNTIL(job_number(id, "frames_done") > 0);
    return id;
}

/* A worker that hangs does not notice the daemon's end. */
static void crash(void)
{
    pid_t worker = phosphord_worker();
    kill(phosphord_pid(), SIGKILL);
    WAIT_UNTIL(proc_has_ended(phosphord_pid()));
    if (!proc_has_ended(worker))
        kill(worker, SIGKILL);
    phosphord_stop(SIGKILL);
}

static int safe_frames(void)
{
    sqlite3 *database;
    sqlite3_stmt *query = NULL;
    sqlite3_open_v2(lasting_text("%s/jobs.db", phosphord_state_dir()), &database,
                    SQLITE_OPEN_READONLY, NULL);
    sqlite3_prepare_v2(database, "SELECT max(frames_done) FROM jobs", -1, &query, NULL);
    int frames = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : 0;
    sqlite3_finalize(query);
    sqlite3_close(database);
    return frames;
}

static void crash_when_recorded(void)
{
    WAIT_UNTIL(safe_frames() > 0);
    crash();
}

START_TEST(after_a_crash_a_job_goes_on_from_its_last_safe_frame)
{
    const char *id = halfway_job();
    crash_when_recorded();
    FILE *result = fopen(job_file_path(id, "result"), "ae");
    fputs("half a frame", result);
    fclose(result);

    phosphord_start("");
    ck_assert(phosphord_has_logged("restored with") && !phosphord_has_logged("restored with 0 "));
    assert_is_whole(id);
}
END_TEST

START_TEST(a_job_whose_frames_were_lost_starts_over_and_one_without_audio_fails)
{
    const char *id = halfway_job(), *mute = POST_JOB(SMALL_JOB, .body = clip_wav());
    crash_when_recorded();
    ck_assert_int_eq(truncate(job_file_path(id, "result"), 100), 0);
    ck_assert_int_eq(unlink(job_file_path(mute, "audio")), 0);
    phosphord_start("");
    assert_is_whole(id);
    job_await(mute, "failed");
    ASSERT_PROBLEM(HTTP(job_path(mute, "/result")), 409, NULL, "stored audio");
}
END_TEST

START_TEST(clean_stops_lose_no_frame_and_never_count_as_deaths)
{
    phosphord_start("");
    const char *id = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    const char *exposure = POST_JOB(ENDLESS_JOB "&format=png&duration=all", .body = day_long_wav());
    for (int i = 0; i < 4; i++) {
        job_await_frames(id);
        WAIT_UNTIL(job_is(exposure, "running"));
        int64_t before = job_number(id, "frames_done");
        phosphord_stop(SIGTERM);
        phosphord_start("");
        ck_assert_int_ge(job_number(id, "frames_done"), before);
    }
}
END_TEST

static void assert_costs_one_restart(void)
{
    const char *ids[] = {POST_JOB("/v1/jobs?" GLOWING, .body = long_clip()),
                         POST_JOB("/v1/jobs?" GLOWING, .body = long_clip())};
    EACH (id, ids)
        assert_is_whole(*id);
    ck_assert_int_eq(times_logged("starting another worker"), 1);
}

START_TEST(a_crashed_worker_costs_one_restart_and_no_job)
{
    start_faulty("crash", true, "");
    assert_costs_one_restart();
}
END_TEST

START_TEST(a_hung_worker_costs_one_restart_and_no_job)
{
    start_faulty("hang", true, "--worker-timeout 3");
    assert_costs_one_restart();
    ck_assert(phosphord_has_logged("made no progress"));
}
END_TEST

START_TEST(a_real_cuda_fault_costs_one_worker_restart_and_no_job)
{
    start_faulty("device", true, "");
    json_t *info = http_json(HTTP("/v1/info"));
    if (strcmp(text_of(info, "backend"), "cuda") != 0) {
        suite_skip("a real CUDA fault", text_of(info, "fallback_reason"));
        return;
    }
    assert_costs_one_restart();
    ck_assert(phosphord_has_logged("the worker lost its device"));
}
END_TEST

START_TEST(a_job_that_keeps_killing_the_worker_fails_alone_and_says_why)
{
    start_faulty("crash", false, "");
    const char *innocent = POST_JOB(ENDLESS_JOB "&start=60", .body = day_long_wav());
    job_await_frames(innocent);
    const char *guilty = POST_JOB(SMALL_JOB "&start=10", .body = long_clip());
    const char *detail = text_of(json_object_get(job_await(guilty, "failed"), "error"), "detail");
    ASSERT_HOLDS(detail, "3 times in a row");
    ASSERT_HOLDS(detail, "signal 9");
    ck_assert_int_ge(times_logged("starting another worker"), 3);
    ck_assert_int_le(times_logged("starting another worker"), 4); /* one may not have been alone */
    ck_assert_int_ne(access(job_file_path(guilty, "audio"), F_OK), 0);
    WAIT_UNTIL(HTTP("/healthz")->status == 200);
    job_await_frames(innocent);
    assert_carries_on();
}
END_TEST

START_TEST(deaths_that_are_nobodys_fault_fail_no_job_and_put_none_aside)
{
    phosphord_start("");
    const char *ids[] = {POST_JOB(ENDLESS_JOB, .body = day_long_wav()),
                         POST_JOB(ENDLESS_JOB, .body = day_long_wav())};
    for (int round = 1; round <= 5; round++) {
        EACH (id, ids) {
            int64_t before = job_number(*id, "frames_done");
            WAIT_UNTIL(job_is(*id, "running") && job_number(*id, "frames_done") > before + 8);
        }
        kill(phosphord_worker(), SIGKILL);
        WAIT_UNTIL(times_logged("queued: the worker stopped") == 2 * round);
    }
    EACH (id, ids) {
        WAIT_UNTIL(times_logged(lasting_text("job %s running", *id)) == 6);
        job_await_frames(*id);
    }
    ck_assert_int_eq(times_logged("queued: "), 10);
}
END_TEST

START_TEST(a_video_outlasts_two_crashes_and_has_its_index_first)
{
    if (!media_installed("video jobs"))
        return;
    start_faulty("hang", true, "--max-ffmpeg 1");
    const char *id = POST_JOB(SMALL_JOB "&format=mp4&quality=draft", .body = long_clip());
    WAIT_UNTIL(proc_is_stopped(phosphord_worker()) && job_number(id, "frames_done") > 0);
    const char *waiting = POST_JOB(SMALL_JOB "&format=mov", .body = clip_wav());
    ck_assert(job_is(waiting, "queued"));
    crash();

    ck_assert_int_eq(unlink(lasting_text("%s/struck", phosphord_state_dir())), 0);
    start_faulty("crash", true, "--max-ffmpeg 1");
    struct bytes mp4 = job_result(id)->body;
    job_await(waiting, "done");
    ck_assert_int_eq(times_logged("starting another worker"), 1);
    const char *index = memmem(mp4.data, mp4.size, "moov", 4);
    ck_assert(index && index < (char *)memmem(mp4.data, mp4.size, "mdat", 4));
    ck_assert_double_eq(media_number(mp4, "v", "stream=nb_frames"), 1200);
    ck_assert_int_eq(stored_files(), 2);
}
END_TEST

/* At crf=0 x264 is lossless, so that its pixels do not depend on where it began. */
static const char *mp4_from(int frame, const char *encoder)
{
    return lasting_text("/v1/jobs?" GLOWING "&format=mp4&crf=0&start=%g&encoder=%s", frame / 60.0,
                        encoder);
}

enum {
    LATE_FRAME = 12 /* no key frame of the whole audio */
};

static const char *halfway_mp4(const char *path)
{
    start_faulty("hang", true, "");
    const char *id = POST_JOB(path, .body = long_clip());
    WAIT_UNTIL(proc_is_stopped(phosphord_worker()));
    crash_when_recorded();
    return id;
}

static struct bytes undisturbed(const char *path)
{
    return job_result(POST_JOB(path, .body = long_clip()))->body;
}

static struct film frames_in(struct bytes video)
{
    return film_from_rgb(media_pixels(video, "rgb24"), 96, 64, 3);
}

static void assert_same_sound(struct bytes video, struct bytes due)
{
    struct heard heard = media_sound(video), due_heard = media_sound(due);
    ck_assert_uint_eq(heard.count, due_heard.count);
    ck_assert_mem_eq(heard.values, due_heard.values, heard.count * heard.channels * sizeof(float));
}

/* Inverts a byte of the job's result, some way behind a box's name, and returns its offset. */
static long spoil_result(const char *id, const char *box, int distance)
{
    struct bytes held = bytes_of_file(job_file_path(id, "result"));
    long offset = (char *)memmem(held.data, held.size, box, 4) - held.data + distance;
    FILE *result = fopen(job_file_path(id, "result"), "r+e");
    fseek(result, offset, SEEK_SET);
    fputc(~held.data[offset], result);
    fclose(result);
    return offset;
}

START_TEST(an_mp4_goes_on_from_its_last_safe_key_frame)
{
    if (!media_installed("video jobs"))
        return;
    const char *encoder = _i ? "builtin" : "x264";
    const char *path = mp4_from(LATE_FRAME, encoder), *id = halfway_mp4(path);
    int kept = safe_frames(), redrawn = 1200 - LATE_FRAME - kept;

    /* The first frame would lose this mark if it were made again. */
    long mark = spoil_result(id, "mdat", 16);
    phosphord_start("--backend cpu");
    ck_assert_str_eq(text_of(job_await(id, "done"), "encoder"), encoder);
    struct bytes video = job_result(id)->body;
    video.data[mark] = (char)~video.data[mark];
    ck_assert_int_eq(video.data[mark] & 0x1f, 5); /* an IDR slice */
    struct film film = frames_in(video);
    ck_assert_int_eq(film.count, kept + redrawn);

    /* One pixel that the pre-roll rounds otherwise changes a lossy encoder's choices up to its next
     * key frame. So each part is held to the render that began where it did. */
    struct film rest = frames_in(undisturbed(mp4_from(LATE_FRAME + kept, encoder)));
    ck_assert_int_eq(film_difference(film_part(film, kept, redrawn), rest), 0);
    phosphord_stop(SIGTERM);
    phosphord_start("");
    struct bytes whole = undisturbed(path);
    ck_assert_int_eq(
        film_difference(film_part(film, 0, kept), film_part(frames_in(whole), 0, kept)), 0);
    assert_same_sound(video, whole);
}
END_TEST

START_TEST(an_mp4_whose_header_would_now_differ_starts_over)
{
    if (!media_installed("video jobs"))
        return;
    const char *path = mp4_from(LATE_FRAME, "auto"), *id = halfway_mp4(path);
    spoil_result(id, "avcC", 20);
    phosphord_start("");
    struct bytes video = job_result(id)->body, whole = undisturbed(path);
    ck_assert_int_eq(frames_in(video).count, 1200 - LATE_FRAME);
    ck_assert_int_eq(film_difference(frames_in(video), frames_in(whole)), 0);
    assert_same_sound(video, whole);
    ck_assert(phosphord_has_logged("another header"));
}
END_TEST

SUITE(job_failures)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, after_a_crash_a_job_goes_on_from_its_last_safe_frame);
    tcase_add_test(tests, a_job_whose_frames_were_lost_starts_over_and_one_without_audio_fails);
    tcase_add_test(tests, clean_stops_lose_no_frame_and_never_count_as_deaths);
    tcase_add_test(tests, a_crashed_worker_costs_one_restart_and_no_job);
    tcase_add_test(tests, a_hung_worker_costs_one_restart_and_no_job);
    tcase_add_test(tests, a_real_cuda_fault_costs_one_worker_restart_and_no_job);
    tcase_add_test(tests, a_job_that_keeps_killing_the_worker_fails_alone_and_says_why);
    tcase_add_test(tests, deaths_that_are_nobodys_fault_fail_no_job_and_put_none_aside);
    tcase_add_test(tests, a_video_outlasts_two_crashes_and_has_its_index_first);
    tcase_add_loop_test(tests, an_mp4_goes_on_from_its_last_safe_key_frame, 0, 2);
    tcase_add_test(tests, an_mp4_whose_header_would_now_differ_starts_over);
}
