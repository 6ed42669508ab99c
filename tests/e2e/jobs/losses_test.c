/* Nothing that was accepted is lost, and `done` means whole. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <glob.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

static const char *in_folder(const char *name)
{
    return lasting_text("%s/%s", phosphord_state_dir(), name);
}

static const char *finished_job(void)
{
    const char *id = POST_JOB(SMALL_JOB, .body = clip_wav());
    job_await(id, "done");
    return id;
}

static struct bytes long_clip(void)
{
    return sound_wav(sound_loop(8000, 2, 20), 1);
}

static const char *error_of(const char *id)
{
    return text_of(json_object_get(job_await(id, "failed"), "error"), "detail");
}

START_TEST(without_a_sound_database_nothing_is_deleted_and_the_refusal_gives_advice)
{
    phosphord_start("");
    const char *id = finished_job();
    phosphord_stop(SIGTERM);
    struct bytes backup = bytes_of_file(in_folder("jobs.db"));
    struct bytes damaged = bytes_of_file(in_folder("jobs.db"));
    memset(damaged.data + 100, 'x', damaged.size - 100);
    const struct bytes ruins[] = {bytes_of(""), bytes_of("not a database"), damaged};
    unlink(in_folder("jobs.db-wal"));
    unlink(in_folder("jobs.db"));
    if (_i > 0)
        bytes_to_file(ruins[_i - 1], in_folder("jobs.db"));

    struct phosphord_exit refusal = phosphord_run("");
    ck_assert_int_eq(refusal.status, 1);
    ASSERT_HOLDS(refusal.output, "nothing was deleted. Put a backup of jobs.db in its place");
    bytes_to_file(backup, in_folder("jobs.db"));
    phosphord_start("");
    ASSERT_IS_CLIP(job_result(id), "a job whose database is back");
}
END_TEST

START_TEST(with_an_old_backup_newer_results_are_set_aside)
{
    phosphord_start("");
    pid_t worker = phosphord_worker();
    kill(worker, SIGSTOP);
    const char *known = POST_JOB(SMALL_JOB, .body = clip_wav());
    sqlite3_close(store_connect(lasting_text("VACUUM INTO '%s'", in_folder("backup"))));
    kill(worker, SIGCONT);
    const char *ids[] = {known, finished_job()};
    struct bytes tar = job_result(known)->body;
    phosphord_stop(SIGTERM);
    unlink(in_folder("jobs.db-wal"));
    ck_assert_int_eq(rename(in_folder("backup"), in_folder("jobs.db")), 0);

    phosphord_start("");
    EACH (id, ids) {
        struct bytes kept = bytes_of_file(in_folder(lasting_text("set-aside/%s.result", *id)));
        ck_assert(kept.size == tar.size && memcmp(kept.data, tar.data, tar.size) == 0);
        ck_assert(phosphord_has_logged(lasting_text("set-aside/%s.result; delete it if", *id)));
    }
}
END_TEST

START_TEST(what_a_deletion_or_an_admission_left_is_cleared_and_not_set_aside)
{
    phosphord_start("");
    const char *id = finished_job();
    job_discard(id);
    phosphord_stop(SIGKILL);
    bytes_to_file(bytes_of("x"), job_file_path(id, "result"));
    bytes_to_file(bytes_of("x"), job_file_path("0123456789abcdef0123456789abcdef", "incoming"));
    phosphord_start("");
    ck_assert_int_eq(stored_files(), 0);
    ck_assert_int_ne(access(in_folder("set-aside"), F_OK), 0);
}
END_TEST

START_TEST(a_reader_of_the_store_harms_nothing)
{
    phosphord_start("");
    const char *deleted = finished_job();
    sqlite3 *reader = store_connect("BEGIN; SELECT * FROM jobs");
    job_discard(deleted);
    const char *kept = finished_job();
    phosphord_stop(SIGKILL);
    phosphord_start("");
    ASSERT_STATUS(HTTP(job_path(deleted, "")), 404);
    ck_assert(job_is(kept, "done"));
    sqlite3_close(reader);
}
END_TEST

START_TEST(a_deletion_that_cannot_be_recorded_changes_nothing)
{
    phosphord_start("");
    const char *ids[] = {finished_job(), POST_JOB(ENDLESS_JOB, .body = day_long_wav())};
    sqlite3_close(store_connect(
        "CREATE TRIGGER veto BEFORE INSERT ON deleted BEGIN SELECT RAISE(ABORT, 'vetoed'); END"));
    EACH (id, ids)
        ASSERT_PROBLEM(HTTP(job_path(*id, ""), .method = "DELETE"), 500, NULL, "vetoed");
    job_await_frames(ids[1]);
    phosphord_stop(SIGTERM);
    phosphord_start("");
    ASSERT_IS_CLIP(job_result(ids[0]), "a job that could not be deleted");
    job_await_frames(ids[1]);
}
END_TEST

START_TEST(an_upload_that_cannot_fit_is_refused_from_its_headers)
{
    phosphord_start("--max-state 200MiB");
    int socket = wire_open("PUT /v1/render HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
                           "Content-Length: 1073741824\r\n\r\n");
    ASSERT_HOLDS(wire_read(socket, "}"), "HTTP/1.1 507");
}
END_TEST

START_TEST(scratch_gives_way_before_an_accepted_job)
{
    phosphord_start("--max-state 40M");
    struct bytes wav = sound_wav(sound_loop(48000, 2, 1), 160); /* 30 MB */
    struct answer *render = HTTP_BEGIN(SMALL "&format=rgb", .body = wav, .discard = true);
    http_read(render, 1);
    const char *id = POST_JOB(SMALL_JOB "&format=rgb", .body = long_clip()); /* 22 MB */
    ck_assert_uint_eq(job_result(id)->size, 1200 * 96 * 64 * 3);
    http_finish(render);
    ck_assert(render->broken && phosphord_has_logged("had to give way to a job"));
}
END_TEST

/* Has a job wait behind another, and returns the one that holds it up. */
static const char *hold_the_line(void)
{
    const char *first = POST_JOB(ENDLESS_JOB "&format=png&duration=all", .body = day_long_wav());
    WAIT_UNTIL(job_is(first, "running"));
    return first;
}

static void await_waiting(const char *id, const char *words)
{
    WAIT_UNTIL(strstr(text_of(job_json(id), "waiting"), words));
}

START_TEST(a_job_outlasts_a_folder_that_cannot_be_written)
{
    phosphord_obey_modes();
    phosphord_start("--max-running-jobs 1");
    const char *first = hold_the_line(), *id = POST_JOB(SMALL_JOB, .body = clip_wav());
    ck_assert_int_eq(chmod(in_folder("jobs"), 0500), 0);
    int deletion = wire_open(
        lasting_text("DELETE %s HTTP/1.1\r\nHost: localhost\r\n\r\n", job_path(first, "")));
    await_waiting(id, "Permission denied");
    ASSERT_PROBLEM(HTTP("/healthz"), 503, NULL, "Permission denied");
    ck_assert_int_eq(chmod(in_folder("jobs"), 0700), 0);
    ASSERT_HOLDS(wire_read(deletion, "\r\n\r\n"), "HTTP/1.1 204");
    ASSERT_IS_CLIP(job_result(id), "a job that waited for its folder");
    ck_assert_int_eq(stored_files(), 2);
}
END_TEST

static off_t scratch_size(void)
{
    glob_t found = {0};
    struct stat status = {.st_size = -1};
    if (glob(in_folder("phosphord-scratch-*"), 0, NULL, &found) == 0)
        stat(found.gl_pathv[0], &status);
    globfree(&found);
    return status.st_size;
}

START_TEST(scratch_in_a_folder_that_cannot_be_written_is_emptied_and_goes_later)
{
    phosphord_obey_modes();
    phosphord_start("");
    int wire = wire_open("PUT /v1/render?encoding=s16le&rate=48000 HTTP/1.1\r\nHost: localhost\r\n"
                         "Content-Length: 100000000\r\n\r\n");
    static char silence[1 << 20];
    for (int i = 0; i < 16; i++)
        ck_assert_int_eq(write(wire, silence, sizeof silence), sizeof silence);
    WAIT_UNTIL(scratch_size() > 0);
    ck_assert_int_eq(chmod(phosphord_state_dir(), 0500), 0);
    close(wire);
    WAIT_UNTIL(scratch_size() == 0);
    ck_assert_int_eq(chmod(phosphord_state_dir(), 0700), 0);
    WAIT_UNTIL(stored_files() == 0);
}
END_TEST

START_TEST(a_job_outlasts_a_lack_of_descriptors)
{
    if (!media_installed("a job without descriptors"))
        return;
    phosphord_start("--max-running-jobs 1");
    const char *first = hold_the_line();
    const char *id = POST_JOB(SMALL_JOB "&format=mp4", .body = media_convert(clip_wav(), "-f mp3"));
    int socket = wire_open("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
    wire_read(socket, "}");
    proc_limit(phosphord_pid(), RLIMIT_NOFILE, 3);
    dprintf(socket, "DELETE %s HTTP/1.1\r\nHost: localhost\r\n\r\n", job_path(first, ""));
    WAIT_UNTIL(phosphord_has_logged("Too many open files"));
    /* Each step on the way meets the limit in its turn. */
    for (int most = 4; !phosphord_has_logged(lasting_text("job %s done", id)) && most < 100;
         most++) {
        proc_limit(phosphord_pid(), RLIMIT_NOFILE, most);
        double until = wait_clock() + 0.03;
        WAIT_UNTIL(wait_clock() > until);
    }
    ck_assert_double_eq(media_number(job_result(id)->body, "v", "stream=nb_frames"),
                        job_number(id, "frames"));
}
END_TEST

START_TEST(a_job_outlasts_its_killed_encoder)
{
    if (!media_installed("a job whose encoder is killed"))
        return;
    phosphord_start("");
    kill(phosphord_worker(), SIGSTOP);
    const char *id = POST_JOB(SMALL_JOB "&format=webm&quality=draft", .body = clip_wav());
    pid_t child;
    WAIT_UNTIL((child = proc_child(phosphord_pid(), "-nostdin")));
    kill(child, _i ? SIGTERM : SIGKILL);
    kill(phosphord_worker(), SIGCONT);
    ck_assert_uint_eq(media_pixels(job_result(id)->body, "rgb24").size, 6 * 96 * 64 * 3);
}
END_TEST

START_TEST(a_daemon_that_stood_still_blames_no_child_for_it)
{
    if (!media_installed("a conversion beside a stopped daemon"))
        return;
    const char *waiting = media_path(bytes_of(
        "#!/bin/sh\ncase $* in *-encoders*) ;; *) kill -STOP $$ ;; esac\nexec ffmpeg \"$@\"\n"));
    phosphord_start(lasting_text("--ffmpeg-timeout 3 --ffmpeg %s", waiting));
    /* More than a pipe holds, so that the child is still there when the daemon wakes. */
    struct bytes au = media_convert(sound_wav(sound_loop(8000, 2, 1), 60), "-f au");
    struct answer *answer = HTTP_BEGIN(SMALL "&format=png", .body = au);
    http_send_all(answer);
    pid_t child;
    WAIT_UNTIL((child = proc_child_with(phosphord_pid(), "-nostdin")) && proc_is_stopped(child));
    kill(phosphord_pid(), SIGSTOP);
    kill(child, SIGCONT);
    double until = wait_clock() + 3.5;
    WAIT_UNTIL(wait_clock() > until);
    kill(phosphord_pid(), SIGCONT);
    ASSERT_STATUS(http_whole(answer), 200);
}
END_TEST

START_TEST(a_job_whose_audio_was_cut_is_never_done)
{
    static const char *const FORMATS[] = {"tar", "png&duration=all", "mp4"};
    if (_i == 2 && !media_installed("a video whose audio is cut"))
        return;
    phosphord_start("--max-running-jobs 1");
    const char *first = hold_the_line();
    const char *id =
        POST_JOB(lasting_text(SMALL_JOB "&format=%s", FORMATS[_i]), .body = clip_wav());
    ck_assert_int_eq(truncate(job_file_path(id, "audio"), clip_wav().size / 2), 0);
    job_discard(first);
    ASSERT_HOLDS(error_of(id), "stored audio is shorter");
}
END_TEST

START_TEST(a_result_that_is_cut_or_removed_while_it_grows_is_made_again)
{
    static const char *const FORMATS[] = {"rgb", "rgb", "mov", "mp4"};
    if (_i >= 2 && !media_installed("a video that is cut"))
        return;
    phosphord_use_faulty();
    phosphord_start(lasting_text("FAULT=hang FAULT_FRAME=1000 FAULT_ONCE=%s", in_folder("struck")));
    const char *query = lasting_text(SMALL_JOB "&format=%s", FORMATS[_i]);
    const char *id = POST_JOB(query, .body = long_clip());
    WAIT_UNTIL(proc_is_stopped(phosphord_worker()) && job_number(id, "bytes") > 20000);
    const char *path = job_file_path(id, "result");
    ck_assert_int_eq(_i == 1 ? unlink(path) : truncate(path, 10000), 0);
    kill(phosphord_worker(), SIGCONT);

    struct bytes got = job_result(id)->body,
                 due = job_result(POST_JOB(query, .body = long_clip()))->body;
    ck_assert(phosphord_has_logged("has cut or removed the result"));
    ck_assert(got.size == due.size && memcmp(got.data, due.data, due.size) == 0);
}
END_TEST

START_TEST(a_key_that_comes_again_with_other_settings_gets_a_warning)
{
    phosphord_start("");
    const char *key = "Idempotency-Key: again", *red = SMALL_JOB "&color=f00";
    const char *id = POST_JOB(red, .body = clip_wav(), .headers = {key});
    struct answer *same[] = {
        HTTP(red, .body = clip_wav(), .headers = {key}),
        HTTP(SMALL_JOB, .body = clip_wav(), .form = {"audio=@a.wav", "color=f00"},
             .headers = {key}),
        HTTP(red, .body = bytes_of("{not JSON"), .type = JSON, .headers = {key}),
    };
    struct answer *others[] = {
        HTTP(SMALL_JOB, .body = clip_wav(), .headers = {key}),
        HTTP(SMALL_JOB, .body = clip_wav(), .form = {"audio=@a.wav", "color=00f"},
             .headers = {key}),
    };
    for (int i = 0; i < 3; i++) {
        const struct answer *answer = same[i];
        ck_assert_str_eq(accepted_id(answer), id);
        ck_assert_str_eq(http_header(answer, "Phosphor-Warning"), "");
    }
    for (int i = 0; i < 2; i++) {
        const struct answer *answer = others[i];
        ck_assert_str_eq(accepted_id(answer), id);
        ASSERT_HOLDS(http_header(answer, "Phosphor-Warning"), "color differs");
        ASSERT_HOLDS(answer->body.data, "color differs");
    }
    ck_assert_uint_eq(json_array_size(json_object_get(job_json(id), "warnings")), 0);
}
END_TEST

START_TEST(health_tells_of_a_state_folder_that_has_vanished)
{
    phosphord_start("");
    const char *path = _i ? in_folder("jobs") : phosphord_state_dir();
    const char *elsewhere = lasting_text("%s.moved", phosphord_state_dir());
    ck_assert_int_eq(rename(path, elsewhere), 0);
    ASSERT_PROBLEM(HTTP("/healthz"), 503, NULL, "moved or removed");
    ck_assert_int_eq(rename(elsewhere, path), 0);
    assert_carries_on();
}
END_TEST

START_TEST(a_job_that_was_killed_after_its_last_frame_was_recorded_is_not_doubled)
{
    phosphord_start("");
    const char *id = finished_job();
    phosphord_stop(SIGTERM);
    sqlite3_close(store_connect("UPDATE jobs SET state = 'queued'"));
    bytes_to_file(clip_wav(), job_file_path(id, "audio"));
    phosphord_start("");
    ASSERT_IS_CLIP(job_result(id), "a job that had all its frames");
}
END_TEST

START_TEST(a_job_outlasts_an_ffmpeg_that_is_away_for_an_upgrade)
{
    if (!media_installed("a job whose ffmpeg is away"))
        return;
    const char *link = lasting_text("%s.ffmpeg", phosphord_state_dir());
    const char *script = media_path(bytes_of("#!/bin/sh\nexec ffmpeg \"$@\"\n"));
    ck_assert_int_eq(symlink(script, link), 0);
    phosphord_start(lasting_text("--max-running-jobs 1 --ffmpeg %s", link));
    const char *first = hold_the_line();
    const char *id = POST_JOB(SMALL_JOB, .body = media_convert(clip_wav(), "-f mp3"));
    ck_assert_int_eq(unlink(link), 0);
    job_discard(first);
    await_waiting(id, "cannot run");
    ck_assert_int_eq(symlink(script, link), 0);
    job_await(id, "done");
}
END_TEST

START_TEST(conversions_that_fit_only_alone_take_turns_and_one_that_never_fits_fails)
{
    if (!media_installed("conversions that lack room"))
        return;
    struct bytes au = media_convert(sound_wav(sound_loop(48000, 2, 1), 60), "-f au -c:a pcm_mulaw");
    phosphord_start("--max-state 48M --max-running-jobs 1"); /* each is 6 MB, and 23 converted */
    const char *first = hold_the_line();
    const char *ids[] = {POST_JOB(SMALL_JOB "&fps=1", .body = au),
                         POST_JOB(SMALL_JOB "&fps=1", .body = au)};
    phosphord_stop(SIGTERM);
    sqlite3_close(store_connect(lasting_text("DELETE FROM jobs WHERE id = '%s'", first)));
    phosphord_start("--max-state 48M");
    EACH (id, ids)
        job_await(*id, "done");

    kill(phosphord_worker(), SIGSTOP);
    const char *id = POST_JOB(SMALL_JOB "&fps=1", .body = au);
    phosphord_stop(SIGKILL);
    phosphord_start("--max-state 16M");
    ASSERT_HOLDS(error_of(id), "--max-state");
}
END_TEST

SUITE(losses)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, conversions_that_fit_only_alone_take_turns_and_one_that_never_fits_fails);
    tcase_add_test(tests, a_job_outlasts_an_ffmpeg_that_is_away_for_an_upgrade);
    tcase_add_test(tests, a_job_that_was_killed_after_its_last_frame_was_recorded_is_not_doubled);
    tcase_add_loop_test(
        tests, without_a_sound_database_nothing_is_deleted_and_the_refusal_gives_advice, 0, 4);
    tcase_add_test(tests, with_an_old_backup_newer_results_are_set_aside);
    tcase_add_test(tests, what_a_deletion_or_an_admission_left_is_cleared_and_not_set_aside);
    tcase_add_test(tests, a_reader_of_the_store_harms_nothing);
    tcase_add_test(tests, a_deletion_that_cannot_be_recorded_changes_nothing);
    tcase_add_test(tests, an_upload_that_cannot_fit_is_refused_from_its_headers);
    tcase_add_test(tests, scratch_gives_way_before_an_accepted_job);
    tcase_add_test(tests, a_job_outlasts_a_folder_that_cannot_be_written);
    tcase_add_test(tests, scratch_in_a_folder_that_cannot_be_written_is_emptied_and_goes_later);
    tcase_add_test(tests, a_job_outlasts_a_lack_of_descriptors);
    tcase_add_loop_test(tests, a_job_outlasts_its_killed_encoder, 0, 2);
    tcase_add_test(tests, a_daemon_that_stood_still_blames_no_child_for_it);
    tcase_add_loop_test(tests, a_job_whose_audio_was_cut_is_never_done, 0, 3);
    tcase_add_loop_test(tests, a_result_that_is_cut_or_removed_while_it_grows_is_made_again, 0, 4);
    tcase_add_test(tests, a_key_that_comes_again_with_other_settings_gets_a_warning);
    tcase_add_loop_test(tests, health_tells_of_a_state_folder_that_has_vanished, 0, 2);
}
