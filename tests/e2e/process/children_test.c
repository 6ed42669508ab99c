/* The life of ffmpeg children, and a server without them. Where a child has to misbehave, a shell
 * script stands in for it. */
#include "daemon/ffmpeg/sandbox.h"
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#define VIDEO ENDLESS "&format=mp4"

/* A WebM is one child's output as it comes, or the file that it writes. */
#define WEBM_ENCODERS "libvpx-vp9 libopus"
#define UNKNOWN_AUDIO bytes_of("no WAV\n")

/* The flag for an ffmpeg that lists `encoders`, and for anything else runs `command`. */
static const char *stand_in(const char *encoders, const char *command)
{
    const char *script = lasting_text("#!/bin/sh\ncase $* in\n"
                                      "*-encoders*) printf ' V..... %%s\\n' '' %s ;;\n"
                                      "*) %s ;;\nesac\n",
                                      encoders, command);
    return lasting_text("--ffmpeg %s", media_path(bytes_of(script)));
}

#define STUCK stand_in("pcm_f32be libx264 aac", "exec sleep 1000")

static pid_t await_child(const char *first_argument)
{
    pid_t child;
    WAIT_UNTIL((child = proc_child(phosphord_pid(), first_argument)));
    return child;
}

static bool is_reaped(pid_t pid)
{
    return kill(pid, 0) != 0;
}

static bool has_scratch_files(void)
{
    glob_t found;
    bool any = glob(lasting_text("%s/*scratch*", phosphord_state_dir()), 0, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static struct answer *sent(const char *path, struct bytes body)
{
    struct answer *answer = HTTP_BEGIN(path, .body = body);
    http_send_all(answer);
    return answer;
}

static const char *missing(const char *what)
{
    json_t *reasons = json_object_get(http_json(HTTP("/v1/info")), "missing");
    const char *reason = json_string_value(json_object_get(reasons, what));
    return reason ? reason : "";
}

static size_t format_count(void)
{
    return json_array_size(json_object_get(http_json(HTTP("/v1/info")), "formats"));
}

START_TEST(without_ffmpeg_all_else_works_and_the_errors_say_what_to_install)
{
    phosphord_start("--ffmpeg /nonexistent/ffmpeg");
    ck_assert_uint_eq(format_count(), 6);
    ASSERT_HOLDS(missing("webm"), "/nonexistent/ffmpeg");
    ASSERT_HOLDS(missing("compressed_audio"), "install the package ffmpeg");
    ASSERT_PROBLEM(HTTP(VIDEO, .body = clip_wav()), 400, "format", "install the package ffmpeg");
    ASSERT_PROBLEM(HTTP(SMALL, .body = UNKNOWN_AUDIO), 415, NULL, "install the package ffmpeg");
    assert_carries_on();
}
END_TEST

START_TEST(an_ffmpeg_that_lacks_an_encoder_is_reported_with_its_name)
{
    phosphord_start(
        lasting_text("%s --backend cpu", stand_in("libx264rgb aac prores_ks pcm_s24le", "exit 1")));
    ck_assert_uint_eq(format_count(), 7);
    ck_assert_str_eq(missing("mov"), "");
    ASSERT_HOLDS(missing("mp4"), "lacks the encoder libx264;");
    ASSERT_PROBLEM(HTTP(SMALL "&format=mp4", .body = clip_wav()), 400, "format", "libx264");
    ASSERT_STATUS(HTTP(SMALL_JOB "&format=mp4&encoder=builtin", .body = clip_wav()), 202);
    ASSERT_PROBLEM(HTTP(SMALL "&format=webm", .body = clip_wav()), 400, "format", "libvpx-vp9");
}
END_TEST

START_TEST(an_encoder_that_fails_before_its_first_byte_gives_its_reason)
{
    phosphord_start(stand_in("libx264 aac", "echo '[libx264 @ 0x1] too wide' >&2; exit 1"));
    ASSERT_PROBLEM(HTTP(VIDEO, .body = day_long_wav()), 500, NULL, "video: too wide");
    assert_carries_on();
}
END_TEST

START_TEST(an_encoder_that_leaves_frames_unread_has_failed_whatever_its_status)
{
    phosphord_start(stand_in("libx264 aac", "exit 0"));
    ASSERT_PROBLEM(HTTP(VIDEO, .body = day_long_wav()), 500, NULL, "did not finish");
}
END_TEST

START_TEST(an_encoder_gets_the_same_bytes_however_slowly_it_reads)
{
    const char *path = "/v1/render?width=1280&height=720&format=webm";
    struct bytes wav = sound_wav(clip(), 5);
    phosphord_start(stand_in(WEBM_ENCODERS, "cksum"));
    struct answer *quick = HTTP(path, .body = wav);
    ASSERT_HOLDS(quick->body.data, lasting_text(" %d\n", 30 * 1280 * 720 * 3 / 2));
    phosphord_stop(SIGTERM);
    phosphord_start(stand_in(WEBM_ENCODERS, "dd bs=256 status=none | cksum"));
    ck_assert_str_eq(HTTP(path, .body = wav)->body.data, quick->body.data);
}
END_TEST

START_TEST(a_child_inherits_nothing_and_is_confined)
{
    int leaked = fcntl(open("/dev/zero", O_RDONLY | O_CLOEXEC), F_DUPFD, 40);
    phosphord_start(lasting_text("%s SECRET=sesame", STUCK));
    sent(SMALL, UNKNOWN_AUDIO);
    pid_t child = await_child("1000");
    ck_assert_int_eq(access(lasting_text("/proc/%d/fd/%d", phosphord_pid(), leaked), F_OK), 0);
    WAIT_UNTIL(proc_descriptors(child) == 5); /* once its libraries are loaded */
    struct bytes environment = bytes_of_file(lasting_text("/proc/%d/environ", child));
    ck_assert_ptr_null(memmem(environment.data, environment.size, "sesame", 6));
    ASSERT_HOLDS(bytes_of_file(lasting_text("/proc/%d/status", child)).data, "NoNewPrivs:\t1");
    const char *limits = bytes_of_file(lasting_text("/proc/%d/limits", child)).data;
    ASSERT_HOLDS(limits, "Max file size             0                    0 ");
    ASSERT_HOLDS(limits, "Max data size             1073741824           1073741824 ");
}
END_TEST

START_TEST(a_child_dies_with_the_daemon)
{
    phosphord_start(STUCK);
    sent(SMALL, UNKNOWN_AUDIO);
    pid_t child = await_child("1000");
    phosphord_stop(_i ? SIGKILL : SIGTERM);
    WAIT_UNTIL(proc_has_ended(child));
}
END_TEST

START_TEST(a_conversion_that_takes_too_long_is_ended)
{
    phosphord_start(lasting_text("%s --ffmpeg-timeout 1", STUCK));
    ASSERT_PROBLEM(HTTP(SMALL, .body = UNKNOWN_AUDIO), 413, NULL, "--ffmpeg-timeout");
    ck_assert_int_eq(proc_child(phosphord_pid(), "1000"), 0);
}
END_TEST

START_TEST(an_encoder_that_hangs_is_ended)
{
    phosphord_start(lasting_text("%s --ffmpeg-timeout 1", STUCK));
    struct bytes wav = _i ? clip_wav() : day_long_wav(); /* with all its frames fed, and without */
    ASSERT_PROBLEM(HTTP(VIDEO, .body = wav), 500, NULL, "--ffmpeg-timeout");
    WAIT_UNTIL(proc_child(phosphord_pid(), "1000") == 0); /* its other children are killed too */
}
END_TEST

START_TEST(an_encoder_that_keeps_reading_may_outlast_the_timeout)
{
    const char *slow = "for i in 1 2 3 4 5 6 7 8 9 10; do head -c 4147200; sleep 0.4; done | wc -c";
    phosphord_start(lasting_text("%s --ffmpeg-timeout 3", stand_in(WEBM_ENCODERS, slow)));
    struct answer *answer =
        HTTP("/v1/render?width=1280&height=720&format=webm", .body = sound_wav(clip(), 5));
    ck_assert_str_eq(answer->body.data, "41472000\n");
}
END_TEST

START_TEST(past_the_limit_comes_429_until_a_hang_up_which_leaves_no_child_or_file)
{
    phosphord_start(lasting_text("%s --max-ffmpeg 1", STUCK));
    int descriptors = proc_descriptors(phosphord_pid());
    for (int round = 0; round < 4; round++) {
        struct answer *first = round % 2 ? sent(VIDEO, large_wav()) : sent(SMALL, UNKNOWN_AUDIO);
        pid_t child = await_child("1000");
        ck_assert(has_scratch_files());
        ASSERT_PROBLEM(HTTP(VIDEO, .body = clip_wav()), 429, NULL, "--max-ffmpeg");
        ASSERT_PROBLEM(HTTP(SMALL, .body = UNKNOWN_AUDIO), 429, NULL, "--max-ffmpeg");
        assert_carries_on();
        http_hang_up(first);
        WAIT_UNTIL(is_reaped(child) && !proc_child(phosphord_pid(), "1000") &&
                   !has_scratch_files());
    }
    WAIT_UNTIL(proc_descriptors(phosphord_pid()) <= descriptors);
}
END_TEST

START_TEST(a_videos_further_children_stay_within_the_threads_and_cause_no_429)
{
    phosphord_start(lasting_text("%s --max-ffmpeg 2 --threads 3", STUCK));
    const char *path = SMALL "&format=mp4&encoder=builtin&fps=1";
    int idle = proc_children(phosphord_pid());
    sent(path, day_long_wav());
    WAIT_UNTIL(proc_children(phosphord_pid()) == idle + 3);
    sent(path, day_long_wav());
    WAIT_UNTIL(proc_children(phosphord_pid()) == idle + 4);
    ASSERT_PROBLEM(HTTP(path, .body = clip_wav()), 429, NULL, "--max-ffmpeg");
    phosphord_stop(SIGTERM);

    phosphord_start(lasting_text("%s --threads 1", STUCK));
    sent(path, day_long_wav());
    await_child("1000");
    proc_wait_for_rest(phosphord_pid());
    ck_assert_int_eq(proc_children(phosphord_pid()), idle + 1);
}
END_TEST

START_TEST(stems_are_converted_side_by_side_on_one_turn_until_a_hang_up)
{
    phosphord_start(lasting_text("--max-ffmpeg 2 --threads 3 %s", STUCK));
    const struct http_file stem = {"stem", "a.mp3", UNKNOWN_AUDIO};
    for (int round = 0; round < 2; round++) {
        struct answer *stems = HTTP_BEGIN(SMALL, .files = FILES(stem, stem, stem, stem, stem));
        http_send_all(stems);
        WAIT_UNTIL(proc_children(phosphord_pid()) == 1 + 3); /* with the worker */
        struct answer *other = sent(SMALL, UNKNOWN_AUDIO);
        WAIT_UNTIL(proc_children(phosphord_pid()) == 1 + 4);
        ASSERT_STATUS(HTTP(SMALL, .files = FILES(stem, stem)), 429);
        http_hang_up(stems);
        http_hang_up(other);
        WAIT_UNTIL(proc_children(phosphord_pid()) == 1 && !has_scratch_files());
    }
}
END_TEST

START_TEST(an_mp4_is_never_made_of_what_is_not_h264_or_aac)
{
    static const char *const COMMANDS[] = {"cat >/dev/null; echo nonsense", "cat >/dev/null"};
    phosphord_start(stand_in("libx264 aac", COMMANDS[_i]));
    ASSERT_PROBLEM(HTTP(SMALL "&format=mp4&encoder=x264", .body = clip_wav()), 500, NULL,
                   _i ? "frames are missing" : "not H.264");
    ASSERT_PROBLEM(HTTP(SMALL "&format=mp4&encoder=builtin", .body = clip_wav()), 500, NULL,
                   "not AAC");
}
END_TEST

START_TEST(the_encoders_memory_counts_against_the_limit)
{
    phosphord_start(lasting_text("%s --max-memory 400M --threads 2", STUCK));
    ASSERT_STATUS(HTTP("/v1/render?format=rgb&duration=0.02", .body = clip_wav()), 200);
    ASSERT_PROBLEM(HTTP("/v1/render?format=mp4&quality=best", .body = clip_wav()), 413, NULL,
                   "--max-memory");
    ASSERT_PROBLEM(HTTP("/v1/jobs?format=mp4&quality=best", .body = clip_wav()), 413, NULL,
                   "--max-memory");
}
END_TEST

START_TEST(a_killed_converter_is_an_error_and_leaves_no_file)
{
    phosphord_start(STUCK);
    struct answer *answer = sent(SMALL, UNKNOWN_AUDIO);
    kill(await_child("1000"), SIGKILL);
    ASSERT_PROBLEM(http_whole(answer), 500, NULL, "signal 9");
    WAIT_UNTIL(!has_scratch_files());
}
END_TEST

START_TEST(a_full_disk_is_told_apart_even_if_ffmpeg_exits_well)
{
    phosphord_start(stand_in(
        WEBM_ENCODERS, "cat >/dev/null; echo 'Error closing file: No space left on device' >&2"));
    struct answer *events = HTTP("/v1/jobs?width=96&height=64&format=webm", .body = clip_wav(),
                                 .headers = {"Accept: text/event-stream"});
    ASSERT_HOLDS(events->body.data, "event: failed");
    ASSERT_HOLDS(events->body.data, "cannot write to its state folder: No space left");
}
END_TEST

/* An encoder that meets a full disk the first so many times. */
static const char *full_disk_for(int times)
{
    return stand_in(
        WEBM_ENCODERS,
        lasting_text("cat >/dev/null; for i in $(seq %d); do if mkdir %s/struck$i "
                     "2>/dev/null; then echo 'No space left on device' >&2; exit; fi; done",
                     times, phosphord_state_dir()));
}

START_TEST(a_video_that_meets_a_full_disk_for_a_moment_costs_no_job)
{
    phosphord_start(full_disk_for(1));
    const char *large = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    job_await_frames(large);
    job_await(POST_JOB(SMALL_JOB "&format=webm", .body = clip_wav()), "done");
    ck_assert(phosphord_has_logged("queued: the disk was full") && job_is(large, "running"));
}
END_TEST

START_TEST(a_video_that_meets_a_full_disk_starts_over_once_a_larger_job_has_failed)
{
    phosphord_start(full_disk_for(3));
    const char *large = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    job_await_frames(large);
    job_await(POST_JOB(SMALL_JOB "&format=webm", .body = clip_wav()), "done");
    ASSERT_HOLDS(text_of(json_object_get(job_await(large, "failed"), "error"), "detail"),
                 "No space left");
    ck_assert(phosphord_has_logged("queued: the disk was full"));
}
END_TEST

/* The rest take the real one. */

/* At one frame a second, the sound soon fills every buffer on the way. */
static struct answer *stalled_video(const char *format)
{
    struct answer *answer =
        HTTP_BEGIN(lasting_text(SMALL "&fps=1&format=%s", format), .body = day_long_wav());
    http_read(answer, 1);
    ASSERT_STATUS(answer, 200);
    return answer;
}

START_TEST(a_video_whose_encoder_or_worker_is_ended_is_broken_off)
{
    static const int SIGNALS[] = {SIGKILL, SIGTERM, 0};
    phosphord_start("");
    EACH (number, SIGNALS) {
        struct answer *answer = stalled_video("mp4&encoder=x264");
        pid_t child = proc_child_with(phosphord_pid(), "libx264");
        ck_assert_int_gt(child, 0);
        kill(*number ? child : phosphord_worker(), *number ? *number : SIGKILL);
        http_finish(answer);
        ck_assert(answer->broken);
        WAIT_UNTIL(is_reaped(child));
    }
    ck_assert(phosphord_has_logged("ffmpeg did not finish the video: it died of signal 9"));
    ck_assert(phosphord_has_logged("ffmpeg did not finish the video: it died of signal 15"));
}
END_TEST

START_TEST(a_reader_that_stops_stops_the_encoder_and_the_drawing)
{
    phosphord_start("");
    struct answer *answer = stalled_video("mov");
    pid_t child = await_child("-nostdin");
    proc_wait_for_rest(child);
    proc_wait_for_rest(phosphord_worker());
    proc_wait_for_rest(phosphord_pid());
    http_read(answer, 24 << 20); /* more than was waiting for it */
    ck_assert(!answer->ended);
    http_hang_up(answer);
    WAIT_UNTIL(is_reaped(child));
}
END_TEST

START_TEST(a_job_waits_for_a_free_child_to_convert_or_to_encode)
{
    phosphord_start("--max-ffmpeg 1");
    struct answer *hog = stalled_video("mov");
    pid_t encoder = await_child("-nostdin"); /* before a converter can be taken for it */
    const char *path = "/v1/jobs?width=96&height=64&format=mp4";
    struct answer *jobs[] = {
        HTTP_BEGIN(path, .body = media_convert(clip_wav(), "-f mp3"),
                   .headers = {"Accept: text/event-stream"}),
        HTTP_BEGIN(path, .body = clip_wav(), .headers = {"Accept: text/event-stream"}),
    };
    for (int i = 0; i < 2; i++)
        http_send_all(jobs[i]);
    proc_wait_for_rest(encoder);
    ck_assert_ptr_null(strstr(HTTP("/v1/jobs")->body.data, "\"done\""));
    http_hang_up(hog);
    for (int i = 0; i < 2; i++)
        ASSERT_HOLDS(http_whole(jobs[i])->body.data, "event: done");
}
END_TEST

/* A script in a file, unlike stand_in()'s, can start in the sandbox. It reports what it can do. */
START_TEST(a_child_reaches_its_own_file_and_nothing_else)
{
    const char *script = lasting_text("%s.ffmpeg", phosphord_state_dir());
    const char *state = phosphord_state_dir();
    bytes_to_file(
        bytes_of(lasting_text(
            "#!/bin/bash\ncase $* in *-encoders*) printf '\\n A..... pcm_f32be\\n'; exit ;; esac\n"
            "can() { (eval \"$2\") >/dev/null 2>&1 && did+=\" $1\"; }\n"
            "can read-input 'cat /proc/self/fd/4'\n"
            "can write-input ': >>/proc/self/fd/4'\n"
            "can read-jobs 'cat %s/jobs.db'\n"
            "can list 'ls %s'\n"
            "can create 'mkdir %s/new'\n"
            "can chmod 'chmod 600 %s/jobs.db'\n"
            "can read-daemon 'cat /proc/$PPID/environ'\n"
            "can signal 'kill -0 $PPID'\n"
            "can connect ': </dev/tcp/127.0.0.1/'$(cat /proc/self/fd/4)\n"
            "echo \"[error] did:$did; threads: $OPENBLAS_NUM_THREADS.\" >&2; exit 1\n",
            state, state, state, state)),
        script);
    chmod(script, 0700);
    phosphord_start(lasting_text("--ffmpeg %s", script));
    ASSERT_PROBLEM(HTTP(SMALL, .body = bytes_of(lasting_text("%d", phosphord_port()))), 415, NULL,
                   "did: read-input; threads: 1.");
}
END_TEST

START_TEST(an_ffmpeg_that_cannot_start_in_the_sandbox_runs_without_it_and_the_log_says_so)
{
    phosphord_start(STUCK);
    ck_assert_str_eq(missing("mp4"), "");
    ck_assert(phosphord_has_logged("ffmpeg runs without its sandbox"));
}
END_TEST

START_TEST(the_real_ffmpeg_runs_in_the_sandbox)
{
    phosphord_start("");
    stalled_video("mov");
    const char *status = lasting_text("/proc/%d/status", await_child("-nostdin"));
    ASSERT_HOLDS(bytes_of_file(status).data, "Seccomp:\t2");
    ck_assert(!phosphord_has_logged("without its sandbox"));
}
END_TEST

SUITE(children)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, without_ffmpeg_all_else_works_and_the_errors_say_what_to_install);
    tcase_add_test(tests, an_ffmpeg_that_lacks_an_encoder_is_reported_with_its_name);
    tcase_add_test(tests, an_encoder_that_fails_before_its_first_byte_gives_its_reason);
    tcase_add_test(tests, an_encoder_that_leaves_frames_unread_has_failed_whatever_its_status);
    tcase_add_test(tests, an_encoder_gets_the_same_bytes_however_slowly_it_reads);
    tcase_add_test(tests, a_child_inherits_nothing_and_is_confined);
    tcase_add_loop_test(tests, a_child_dies_with_the_daemon, 0, 2);
    tcase_add_test(tests, a_conversion_that_takes_too_long_is_ended);
    tcase_add_loop_test(tests, an_encoder_that_hangs_is_ended, 0, 2);
    tcase_add_test(tests, an_encoder_that_keeps_reading_may_outlast_the_timeout);
    tcase_add_test(tests, past_the_limit_comes_429_until_a_hang_up_which_leaves_no_child_or_file);
    tcase_add_test(tests, a_videos_further_children_stay_within_the_threads_and_cause_no_429);
    tcase_add_test(tests, stems_are_converted_side_by_side_on_one_turn_until_a_hang_up);
    tcase_add_loop_test(tests, an_mp4_is_never_made_of_what_is_not_h264_or_aac, 0, 2);
    tcase_add_test(tests, the_encoders_memory_counts_against_the_limit);
    tcase_add_test(tests, a_killed_converter_is_an_error_and_leaves_no_file);
    tcase_add_test(tests, a_full_disk_is_told_apart_even_if_ffmpeg_exits_well);
    tcase_add_test(tests, a_video_that_meets_a_full_disk_for_a_moment_costs_no_job);
    tcase_add_test(tests, a_video_that_meets_a_full_disk_starts_over_once_a_larger_job_has_failed);
    if (sandbox_hides_files()) {
        tcase_add_test(tests, a_child_reaches_its_own_file_and_nothing_else);
        tcase_add_test(
            tests, an_ffmpeg_that_cannot_start_in_the_sandbox_runs_without_it_and_the_log_says_so);
    } else {
        suite_skip("the tests of what a child can reach", "this kernel has no Landlock");
    }
    if (!media_installed("the tests of a real encoder's life"))
        return;
    tcase_add_test(tests, a_video_whose_encoder_or_worker_is_ended_is_broken_off);
    tcase_add_test(tests, a_job_waits_for_a_free_child_to_convert_or_to_encode);
    tcase_add_test(tests, a_reader_that_stops_stops_the_encoder_and_the_drawing);
    tcase_add_test(tests, the_real_ffmpeg_runs_in_the_sandbox);
}
