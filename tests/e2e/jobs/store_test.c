/* The state folder: its format, its leftovers and its room. */
#include "tests/e2e/e2e.h"
#include "tests/support/disk.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <sndfile.h>
#include <sqlite3.h>
#include <sys/stat.h>

#define DONE_ID "00000000000000000000000000000001"
#define QUEUED_ID "00000000000000000000000000000002"
#define FAILED_ID "00000000000000000000000000000003"
#define DAMAGED_ID "00000000000000000000000000000004"

/* As the first release wrote it. Every later one must read it, so this text never changes. */
static const char FORMAT_1[] =
    "CREATE TABLE jobs (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, idempotency_key TEXT,"
    " name TEXT NOT NULL, state TEXT NOT NULL, settings TEXT NOT NULL, encoding TEXT, audio TEXT,"
    " warnings TEXT NOT NULL, error TEXT, backend TEXT NOT NULL, frames INTEGER NOT NULL,"
    " frames_done INTEGER NOT NULL, bytes INTEGER NOT NULL, created_ms INTEGER NOT NULL,"
    " ended_ms INTEGER);"
    "PRAGMA user_version = 1;"
    "INSERT INTO jobs VALUES (1, '" DONE_ID "', 'key', 'old.wav', 'done', '{\"format\":\"tar\"}',"
    " NULL, '{\"rate\":8000,\"channels\":1,\"samples\":80,\"seconds\":0.01}', '[\"a warning\"]',"
    " NULL, 'cuda', 1, 1, 10, 1767225600000, unixepoch() * 1000);"
    "INSERT INTO jobs VALUES (2, '" QUEUED_ID "', NULL, '', 'queued',"
    " '{\"width\":96,\"height\":64,\"fps\":60,\"duration\":\"all\"}', 's16le',"
    " '{\"rate\":48000,\"channels\":2,\"samples\":4800,\"seconds\":0.1}', '[]', NULL, 'cpu', 6, 0,"
    " 0, 1767225601000, NULL);"
    "INSERT INTO jobs VALUES (3, '" FAILED_ID "', NULL, '', 'failed', '{}', NULL, NULL, '[]',"
    " '{\"status\":507,\"title\":\"Out of room\",\"detail\":\"no room\"}', 'cpu', 9, 2, 0,"
    " 1767225602000, unixepoch() * 1000);"
    "INSERT INTO jobs VALUES (4, '" DAMAGED_ID "', NULL, '', 'queued', '{\"wid', NULL, NULL, '[]',"
    " NULL, 'cpu', 9, 0, 0, 1767225603000, NULL);";

static const char *in_folder(const char *name)
{
    return lasting_text("%s/%s", phosphord_state_dir(), name);
}

static void make_folder(const char *sql)
{
    mkdir(phosphord_state_dir(), 0700);
    mkdir(in_folder("jobs"), 0700);
    sqlite3 *database;
    ck_assert_int_eq(sqlite3_open(in_folder("jobs.db"), &database), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

START_TEST(a_folder_of_format_1_is_read)
{
    make_folder(FORMAT_1);
    bytes_to_file(bytes_of("0123456789"), job_file_path(DONE_ID, "result"));
    bytes_to_file((struct bytes){"\2\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0", 16, 0},
                  job_file_path(DONE_ID, "index"));
    bytes_to_file(sound_raw(clip(), "s16le"), job_file_path(QUEUED_ID, "audio"));
    phosphord_start("");

    struct answer *result = job_result(DONE_ID);
    ck_assert_str_eq(result->body.data, "0123456789");
    ck_assert_str_eq(http_header(result, "Phosphor-Backend"), "cuda");
    ck_assert_str_eq(http_header(result, "Phosphor-Warning"), "a warning");
    ck_assert_str_eq(HTTP(job_path(DONE_ID, "/frames/0.png"))->body.data, "234");
    ck_assert_str_eq(text_of(job_json(DONE_ID), "created"), "2026-01-01T00:00:00Z");
    ck_assert_str_eq(POST_JOB(SMALL_JOB, .body = clip_wav(), .headers = {"Idempotency-Key: key"}),
                     DONE_ID);
    ASSERT_IS_CLIP(job_result(QUEUED_ID), "a job of format 1");
    ck_assert_str_eq(HTTP(text_of(job_json(DONE_ID), "share"))->body.data, "0123456789");
    ck_assert_int_eq(job_number(DONE_ID, "frames"), 1);
    static const char *const UNKNOWN[] = {"tenant", "metadata", "started"};
    EACH (member, UNKNOWN)
        ck_assert(json_is_null(json_object_get(job_json(DONE_ID), *member)));
    ASSERT_PROBLEM(HTTP(job_path(FAILED_ID, "/result")), 409, NULL, "no room");
    job_await(DAMAGED_ID, "failed");
    ASSERT_IS_CLIP(job_result(POST_JOB(SMALL_JOB, .body = clip_wav())), "a new job");
}
END_TEST

START_TEST(a_stored_job_keeps_its_picture_though_its_preset_has_changed)
{
    make_folder(lasting_text(
        "%s UPDATE jobs SET settings = json_set(settings, '$.preset', 'music', '$.mode', 'auto',"
        " '$.sigma', 1.2, '$.tau_ms', 10, '$.intensity', 1) WHERE id = '" QUEUED_ID "';",
        FORMAT_1));
    bytes_to_file(sound_raw(clip(), "s16le"), job_file_path(QUEUED_ID, "audio"));
    phosphord_start("");
    ASSERT_IS_CLIP(job_result(QUEUED_ID), "a job with the first release's preset");
}
END_TEST

static void leave_leftovers(void)
{
    bytes_to_file(bytes_of("without a record"), job_file_path(QUEUED_ID, "audio"));
    bytes_to_file(bytes_of("half an upload"), in_folder("phosphord-scratch-AbCdEf"));
}

/* Changes whenever a file is made or removed in the folder, or the database is written. */
static const char *fingerprint(void)
{
    static const char *const NAMES[] = {".", "jobs", "jobs.db"};
    struct bytes text = bytes_of("");
    EACH (name, NAMES) {
        struct stat status;
        ck_assert_int_eq(stat(in_folder(*name), &status), 0);
        bytes_print(&text, "%ld.%ld ", status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    return text.data;
}

static void assert_refused_untouched(const char *words)
{
    leave_leftovers();
    const char *before = fingerprint();
    struct phosphord_exit refusal = phosphord_run("");
    ck_assert_int_eq(refusal.status, 1);
    ASSERT_HOLDS(refusal.output, words);
    ck_assert_str_eq(fingerprint(), before);
    ck_assert_int_eq(stored_files(), 2);
}

START_TEST(a_folder_of_a_newer_format_is_refused_untouched)
{
    make_folder("PRAGMA journal_mode = WAL; CREATE TABLE later (x); PRAGMA user_version = 200;");
    assert_refused_untouched("format 200, from a newer phosphord");
}
END_TEST

START_TEST(a_folder_in_use_is_refused_untouched)
{
    phosphord_start("");
    assert_refused_untouched("in use");
}
END_TEST

START_TEST(a_start_clears_leftovers_and_counts_what_stays)
{
    phosphord_start("");
    const char *id = POST_JOB(SMALL_JOB "&format=rgb&duration=10", .body = large_wav());
    job_await(id, "done"); /* 11 MB */
    phosphord_stop(SIGKILL);
    leave_leftovers();
    bytes_to_file(clip_wav(), job_file_path(id, "audio"));
    bytes_to_file(bytes_of("the user's own"), in_folder("jobs/notes.audio"));

    phosphord_start("--max-state 30M");
    ck_assert_int_eq(stored_files(), 2);
    ck_assert_int_eq(access(in_folder("jobs/notes.audio"), F_OK), 0);
    ASSERT_PROBLEM(HTTP(SMALL_JOB "&format=png", .body = large_wav()), 507, NULL, "--max-state");
    job_discard(id);
    job_await(POST_JOB(SMALL_JOB "&format=png", .body = large_wav()), "done");
}
END_TEST

/* There is room for 40 MiB. */
static void assert_only_the_largest_job_fails(const char *words)
{
    const char *kept = POST_JOB(SMALL_JOB, .body = clip_wav());
    job_await(kept, "done");
    const char *small = POST_JOB(ENDLESS_JOB "&format=png&duration=all", .body = day_long_wav());
    const char *slow = POST_JOB("/v1/jobs?width=64&height=64&format=rgb&fps=1000&duration=1",
                                .body = day_long_wav()); /* 12 MB in the end */
    const char *large = POST_JOB(ENDLESS_JOB "&format=rgb", .body = day_long_wav());
    json_t *error = json_object_get(job_await(large, "failed"), "error");
    ck_assert_int_eq(json_integer_value(json_object_get(error, "status")), 507);
    ASSERT_HOLDS(text_of(error, "detail"), words);
    ck_assert_int_ne(access(job_file_path(large, "result"), F_OK), 0);

    ck_assert_uint_eq(job_result(slow)->size, 1000 * 64 * 64 * 3);
    ck_assert(job_is(small, "running"));
    ASSERT_IS_CLIP(job_result(kept), "a job that was done");
    ASSERT_IS_CLIP(job_result(POST_JOB(SMALL_JOB, .body = clip_wav())), "a later job");
    job_discard(small);
}

START_TEST(at_the_folders_limit_only_the_job_with_the_most_output_fails)
{
    phosphord_start("--max-state 40M --max-running-jobs 3");
    assert_only_the_largest_job_fails("--max-state");
}
END_TEST

START_TEST(a_video_counts_against_the_folder_too)
{
    if (!media_installed("the room of video jobs"))
        return;
    phosphord_start("--max-state 3M");
    const char *id = POST_JOB(ENDLESS_JOB "&format=mov", .body = day_long_wav());
    job_await(id, "failed");
    ck_assert(phosphord_has_logged("--max-state"));
    ck_assert_int_eq(stored_files(), 0);
    job_await(POST_JOB(SMALL_JOB "&format=mov", .body = clip_wav()), "done");
}
END_TEST

START_TEST(a_full_disk_costs_one_job_and_the_daemon_recovers)
{
    if (!disk_mount_small()) {
        suite_skip("a disk that is really full", "this user may not mount a tmpfs");
        return;
    }
    phosphord_start("--backend cpu --max-running-jobs 3");
    assert_only_the_largest_job_fails("disk is full");
    phosphord_stop(SIGTERM);

    phosphord_start("--backend cpu --max-running-jobs 1");
    const char *first = POST_JOB(ENDLESS_JOB "&format=png&duration=all", .body = day_long_wav());
    const char *waiting = POST_JOB(SMALL_JOB, .body = clip_wav());
    disk_fill();
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .body = clip_wav()), 507, NULL, "disk is full");
    job_discard(first);
    WAIT_UNTIL(phosphord_has_logged(lasting_text("job %s waits", waiting)));
    ASSERT_IS_CLIP(HTTP(SMALL, .body = clip_wav()), "a render beside a full disk");
    ASSERT_PROBLEM(HTTP("/healthz"), 503, NULL, "disk is full");
    disk_resize("size=1064m");
    assert_carries_on();
    ASSERT_IS_CLIP(job_result(waiting), "a job that waited for room");
}
END_TEST

START_TEST(a_stored_job_keeps_the_channels_that_it_began_with)
{
    struct sound stereo = clip(), surround = sound_loop(48000, 6, 0.1);
    for (size_t k = 0; k < stereo.count; k++)
        memcpy(surround.values + 6 * k, stereo.values + 2 * k, 2 * sizeof(double));
    struct bytes flac = sound_file(surround, SF_FORMAT_FLAC | SF_FORMAT_PCM_16);
    make_folder(
        lasting_text("%s UPDATE jobs SET encoding = NULL WHERE id = '" QUEUED_ID "';", FORMAT_1));
    bytes_to_file(flac, job_file_path(QUEUED_ID, "audio"));
    phosphord_start("");
    ASSERT_IS_CLIP(job_result(QUEUED_ID), "a 5.1 job from before the downmix");

    const char *id = POST_JOB(SMALL_JOB, .body = flac);
    ck_assert_int_gt(film_difference(film_of(job_result(id)), film_of(job_result(QUEUED_ID))), 50);
    json_t *audio = json_object_get(job_json(id), "audio");
    ck_assert_int_eq(json_integer_value(json_object_get(audio, "channels")), 6);
}
END_TEST

START_TEST(a_running_job_waits_while_another_program_fills_the_disk)
{
    if (!disk_mount_small()) {
        suite_skip("a disk that another program fills", "this user may not mount a tmpfs");
        return;
    }
    phosphord_start("--backend cpu");
    const char *id = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    job_await_frames(id);
    disk_fill();
    WAIT_UNTIL(strstr(text_of(job_json(id), "waiting"), "disk is full"));
    disk_resize("size=2g");
    job_await_frames(id);
}
END_TEST

SUITE(store)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_folder_of_format_1_is_read);
    tcase_add_test(tests, a_running_job_waits_while_another_program_fills_the_disk);
    tcase_add_test(tests, a_stored_job_keeps_its_picture_though_its_preset_has_changed);
    tcase_add_test(tests, a_folder_of_a_newer_format_is_refused_untouched);
    tcase_add_test(tests, a_folder_in_use_is_refused_untouched);
    tcase_add_test(tests, a_start_clears_leftovers_and_counts_what_stays);
    tcase_add_test(tests, at_the_folders_limit_only_the_job_with_the_most_output_fails);
    tcase_add_test(tests, a_video_counts_against_the_folder_too);
    tcase_add_test(tests, a_full_disk_costs_one_job_and_the_daemon_recovers);
    tcase_add_test(tests, a_stored_job_keeps_the_channels_that_it_began_with);
}
