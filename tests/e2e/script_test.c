/* phosphor-render, the script for the command line. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define SCRIPT(...) begin_script((const char *[]){"phosphor-render", __VA_ARGS__, NULL})

/* The test goes on in the state folder, where the audio is saved as `name`. */
static bool prepare(const char *name, struct bytes audio)
{
    if (access(phosphord_neighbour("phosphor-render"), X_OK) != 0) {
        suite_skip("a test of phosphor-render", "it is not beside this program");
        return false;
    }
    phosphord_start("");
    ck_assert_int_eq(chdir(phosphord_state_dir()), 0);
    setenv("PHOSPHORD_URL", lasting_text("http://127.0.0.1:%d/", phosphord_port()), true);
    setenv("no_proxy", "*", true);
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
    assert_ends(SCRIPT("in.wav", "out.rgb"), 1, "connect");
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

SUITE(script)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, it_saves_the_result_under_any_name_and_deletes_the_job);
    tcase_add_test(tests, it_gives_the_reason_for_a_failure_and_keeps_the_old_file);
    tcase_add_test(tests, it_follows_a_job_through_a_restart_and_ctrl_c_cancels_it);
}
