/* phosphor-render, the script for the command line. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/remote.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define SCRIPT(...) begin_script((const char *[]){"phosphor-render", __VA_ARGS__, NULL})

/* The test goes on in the state folder of a daemon with these flags. */
static bool prepare_with(const char *words)
{
    if (access(phosphord_neighbour("phosphor-render"), X_OK) != 0) {
        suite_skip("a test of phosphor-render", "it is not beside this program");
        return false;
    }
    phosphord_start(words);
    ck_assert_int_eq(chdir(phosphord_state_dir()), 0);
    setenv("PHOSPHORD_URL", lasting_text("http://127.0.0.1:%d/", phosphord_port()), true);
    setenv("no_proxy", "*", true);
    return true;
}

/* The audio is saved there as `name`. */
static bool prepare(const char *name, struct bytes audio)
{
    if (!prepare_with(""))
        return false;
    bytes_to_file(audio, name);
    return true;
}

static pid_t begin_script(const char *argv[])
{
    const char *path = phosphord_neighbour(argv[0]);
    int output = open("said", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    pid_t pid = fork();
    if (pid != 0) {
        close(output);
        return pid;
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGINT, SIG_DFL); /* a shell cannot trap what it was started ignoring */
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execv(path, (char *const *)argv);
    _exit(127);
}

static const char *said(void)
{
    return bytes_of_file("said").data;
}

static void assert_ends(pid_t script, int due, const char *words)
{
    int status;
    WAIT_UNTIL(waitpid(script, &status, WNOHANG) == script);
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) == due, "it ended with %#x: %s", status,
                  said());
    ASSERT_HOLDS(said(), words);
}

static void assert_saved(const char *name, const struct answer *due)
{
    ASSERT_STATUS(due, 200);
    struct bytes saved = bytes_of_file(name);
    ck_assert_msg(saved.size == due->size && memcmp(saved.data, due->body.data, saved.size) == 0,
                  "%s is not what a render gives", name);
}

START_TEST(it_saves_the_result_under_any_name_and_deletes_the_job)
{
    const char *name = "-a [1-2] {b,c} é#?&%20 \"$x\".wav", *out = "-o [x] #1.TAR";
    if (!prepare(name, clip_wav()))
        return;
    assert_ends(SCRIPT(name, out, "width=96", "height=64", "color=#ffb000", "sweep_ms=5"), 0,
                "100%  6 of 6 frames, 0:00 left");
    ASSERT_HOLDS(said(), "warning: sweep_ms");
    struct film due = film_of(HTTP(SMALL "&color=ffb000", .body = clip_wav()));
    ck_assert_int_eq(film_difference(film_from_tar(bytes_of_file(out)), due), 0);
    ck_assert(phosphord_has_logged(lasting_text("queued: %s\n", name)));
    ck_assert_int_eq(stored_files(), 0);
}
END_TEST

START_TEST(the_ending_chooses_the_format)
{
    static const char *const KINDS[][2] = {
        {"a=b.GIF", "gif"}, {"o.webp", "webp"}, {"o.jpg", "jpg"}, {"o.JPEG", "jpg"}};
    if (!prepare("in.wav", clip_wav()))
        return;
    EACH (kind, KINDS) {
        assert_ends(SCRIPT("in.wav", (*kind)[0], "width=96", "height=64"), 0, "100%");
        assert_saved((*kind)[0],
                     HTTP(lasting_text(SMALL "&format=%s", (*kind)[1]), .body = clip_wav()));
    }
}
END_TEST

START_TEST(it_sends_files_of_any_name_but_takes_a_title_as_text)
{
    const char *audio = "a,b;type=c \"d\\\".wav", *cover = "-é [1],x;filename=\"y\" <z.png";
    if (!prepare(audio, clip_wav()))
        return;
    struct bytes png = HTTP(SMALL "&format=png&background=369", .body = clip_wav())->body;
    bytes_to_file(png, cover);
    setenv("HOME", phosphord_state_dir(), true);
    assert_ends(SCRIPT(audio, "out.rgb", "size=96x64", lasting_text("image=@~/%s", cover),
                       "title=@me", "Subtitle=@you; <too>"),
                0, "100%");
    assert_saved("out.rgb",
                 HTTP(SMALL "&format=rgb&title=@me&subtitle=@you;%20%3Ctoo%3E",
                      .files = FILES({"audio", "a.wav", clip_wav()}, {"image", "c.png", png})));

    ck_assert_ptr_null(strstr(said(), "warning"));
    bytes_to_file(bytes_of("WEBVTT\n"), "talk.vtt");
    assert_ends(SCRIPT(audio, "out.png", "size=96x64", "subtitle=@talk.vtt"), 0,
                "write captions=@talk.vtt");
    assert_ends(SCRIPT(audio, "out.rgb", "title=Night", "Drive"), 2, "title='Two words'");
    assert_ends(SCRIPT(audio, "out.rgb", "image=@none.png"), 2, "cannot read none.png");
    assert_ends(SCRIPT(audio, "out.rgb", "image=@"), 2, "name is missing");
    assert_ends(SCRIPT(audio, cover, lasting_text("image=@./%s", cover)), 2, "is the input");
    assert_ends(SCRIPT(audio, "out.rgb", lasting_text("image=%s", cover)), 1, "@");
}
END_TEST

START_TEST(stems_repeat_in_their_order_and_need_no_other_audio)
{
    struct bytes lead = clip_wav(), bass = sound_wav(sound_loop(8000, 1, 0.1), 1);
    if (!prepare("lead, \"1\".wav", lead))
        return;
    bytes_to_file(bass, "bass.wav");
    assert_ends(SCRIPT("out.rgb", "stem=@lead, \"1\".wav", "size=320x180", "stem=@bass.wav"), 0,
                "100%");
    assert_saved("out.rgb", HTTP("/v1/render?format=rgb&size=320x180",
                                 .files = FILES({"stem", "lead, \"1\".wav", lead},
                                                {"stem", "bass.wav", bass})));
}
END_TEST

START_TEST(a_formula_needs_no_audio_and_may_be_a_file_or_long)
{
    if (!prepare("f.txt", bytes_of("# one channel each\nr = 1 + 0\ng = count / 255 > 1\n")))
        return;
    struct bytes data = bytes_of("data=0");
    for (int i = 0; i < 30000; i++)
        bytes_print(&data, ",1");
    assert_ends(SCRIPT("a.png", "scene=formula", "size=16x16", "formula=@f.txt", data.data), 0,
                "100%");
    ck_assert_mem_eq(still_from_png(bytes_of_file("a.png")).pixels, "\xff\xff\0", 3);
    assert_ends(SCRIPT("b.png", "scene=formula", "size=16x16", "formula=r = 0\nb = 0 + 1"), 0,
                "100%");
    ck_assert_mem_eq(still_from_png(bytes_of_file("b.png")).pixels, "\0\0\xff", 3);
    assert_ends(SCRIPT("song.wav", "preset=music"), 2, "write IN OUT");
}
END_TEST

START_TEST(it_gives_the_reason_for_a_failure_and_keeps_the_old_file)
{
    if (!prepare("in.wav", day_long_wav()))
        return;
    bytes_to_file(bytes_of("old"), "out.rgb");
    assert_ends(SCRIPT("--help"), 0, "PHOSPHORD_URL");
    assert_ends(SCRIPT("in.wav"), 2, "Usage");
    assert_ends(SCRIPT("none.wav", "out.rgb"), 2, "cannot read none.wav");
    assert_ends(SCRIPT("in.wav", "out.avi"), 2, "must end in");
    assert_ends(SCRIPT("in.wav", "none/out.rgb"), 2, "cannot write");
    assert_ends(SCRIPT("in.wav", "out.rgb", "width", "96"), 2, "name=value");
    assert_ends(SCRIPT("in.wav", "out.rgb", "sigma=-1"), 1, "sigma is -1");

    phosphord_stop(SIGTERM);
    assert_ends(SCRIPT("in.wav", "out.rgb"), 1, "start phosphord");
    ASSERT_HOLDS(said(), "connect");
    phosphord_start("--max-state 2M");
    setenv("PHOSPHORD_URL", lasting_text("http://127.0.0.1:%d", phosphord_port()), true);
    assert_ends(SCRIPT("in.wav", "out.rgb", "width=96", "height=64"), 1, "--max-state");
    ck_assert_str_eq(bytes_of_file("out.rgb").data, "old");
}
END_TEST

START_TEST(it_follows_a_job_through_a_restart_and_ctrl_c_cancels_it)
{
    if (!prepare("in.wav", day_long_wav()))
        return;
    setenv("PHOSPHORD_TOKEN", "open-sesame", true);
    pid_t script = SCRIPT("in.wav", "out.png", "width=96", "height=64", "duration=all", "fps=1000");
    WAIT_UNTIL(strstr(said(), "0 of 1 frames"));
    phosphord_stop(SIGKILL);
    phosphord_start(lasting_text("--listen 127.0.0.1:%d", phosphord_port()));
    pid_t curl;
    WAIT_UNTIL(strstr(said(), "trying again") && (curl = proc_child(script, "--disable")));
    struct bytes words = bytes_of_file(lasting_text("/proc/%d/cmdline", curl));
    ck_assert(words.size > 0 && !memmem(words.data, words.size, "sesame", 6));

    kill(script, SIGINT);
    assert_ends(script, 130, "cancelled");
    ck_assert(phosphord_has_logged(" cancelled"));
    ck_assert_int_eq(stored_files(), 0);
    ck_assert_int_ne(access("out.png", F_OK), 0);
}
END_TEST

START_TEST(it_waits_for_a_url_and_tells_of_a_result_url_that_failed)
{
    struct remote *remote = remote_start();
    static atomic_bool is_watched;
    REMOTE_PLAN(remote, "/song.wav", .body = clip_wav(), .until = &is_watched);
    if (!prepare_with(lasting_text("--allow-url %s", remote_url(remote, "/"))))
        return;
    pid_t script =
        SCRIPT("o.rgb", "size=96x64", lasting_text("audio_url=%s", remote_url(remote, "/song.wav")),
               lasting_text("result_url=%s", remote_url(remote, "/missing")));
    WAIT_UNTIL(strstr(said(), "waiting for its files"));
    is_watched = true;
    assert_ends(script, 1, "saved o.rgb, but result_url did not take it");
    assert_saved("o.rgb", HTTP(SMALL "&format=rgb", .body = clip_wav()));
}
END_TEST

SUITE(script)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, it_saves_the_result_under_any_name_and_deletes_the_job);
    tcase_add_test(tests, the_ending_chooses_the_format);
    tcase_add_test(tests, it_sends_files_of_any_name_but_takes_a_title_as_text);
    tcase_add_test(tests, stems_repeat_in_their_order_and_need_no_other_audio);
    tcase_add_test(tests, a_formula_needs_no_audio_and_may_be_a_file_or_long);
    tcase_add_test(tests, it_gives_the_reason_for_a_failure_and_keeps_the_old_file);
    tcase_add_test(tests, it_waits_for_a_url_and_tells_of_a_result_url_that_failed);
    tcase_add_test(tests, it_follows_a_job_through_a_restart_and_ctrl_c_cancels_it);
}
