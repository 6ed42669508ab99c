#include "tests/support/phosphord.h"

#include "tests/support/bytes.h"
#include "tests/support/proc.h"
#include "tests/support/wait.h"

#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
    WORDS_MAX = 64
};

static const char LISTENING[] = "listening on http://";

static char *suite_folder;
static const char *program = "phosphord";
static pid_t running;
static int port;
static int passed_socket = -1;

/* Each test is a process of its own, whose id keeps its files apart. */
const char *test_path(const char *name)
{
    return lasting_text("%s/%d.%s", suite_folder, getpid(), name);
}

const char *phosphord_state_dir(void)
{
    return test_path("state");
}

const char *phosphord_log(void)
{
    return bytes_of_file(test_path("log")).data;
}

bool phosphord_has_logged(const char *text)
{
    return strstr(phosphord_log(), text);
}

void phosphord_show_log(void)
{
    fprintf(stderr, "The daemon's log:\n%s", phosphord_log());
}

int phosphord_port(void)
{
    return port;
}

pid_t phosphord_pid(void)
{
    return running;
}

pid_t phosphord_worker(void)
{
    return proc_child(running, "worker");
}

void phosphord_use_faulty(void)
{
    program = "phosphord-faulty";
}

char *phosphord_neighbour(const char *name)
{
    char self[PATH_MAX];
    ck_assert_ptr_nonnull(realpath("/proc/self/exe", self));
    return lasting_text("%s/%s", dirname(self), name);
}

static void forget_inherited_options(void)
{
    for (char **entry = environ; *entry;)
        if (strncmp(*entry, "PHOSPHORD_", strlen("PHOSPHORD_")) == 0)
            unsetenv(lasting_text("%.*s", (int)strcspn(*entry, "="), *entry));
        else
            entry++;
}

void phosphord_pass_socket(int listener)
{
    passed_socket = listener;
}

static bool obeys_modes;

void phosphord_obey_modes(void)
{
    obeys_modes = true;
}

static void inherit_socket(void)
{
    dup2(passed_socket, SD_LISTEN_FDS_START);
    fcntl(SD_LISTEN_FDS_START, F_SETFD, 0);
    setenv("LISTEN_FDS", "1", true);
    setenv("LISTEN_PID", lasting_text("%d", getpid()), true);
}

pid_t phosphord_spawn(const char *words, const char *log_path)
{
    const char *argv[WORDS_MAX + 1] = {phosphord_neighbour(program), "--listen", "127.0.0.1:0",
                                       "--state-dir", phosphord_state_dir()};
    int log = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    pid_t pid = fork();
    if (pid != 0) {
        ck_assert(log >= 0 && pid > 0);
        close(log);
        return pid;
    }

    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a test that fails ends on the spot */
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    forget_inherited_options();
    if (obeys_modes)
        prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE); /* which only root has, and may drop */
    const char *ffmpeg = getenv("TEST_FFMPEG");
    if (ffmpeg)
        setenv("PHOSPHORD_FFMPEG", ffmpeg, true);
    if (passed_socket >= 0)
        inherit_socket();
    int count = 5;
    for (char *word = strtok(bytes_of(words).data, " "); word && count < WORDS_MAX;
         word = strtok(NULL, " "))
        if (word[0] != '-' && strchr(word, '='))
            putenv(word);
        else
            argv[count++] = word;
    execv(argv[0], (char *const *)argv);
    perror(argv[0]);
    _exit(127);
}

int phosphord_await_end(pid_t pid, const char *log_path)
{
    int status;
    WAIT_UNTIL(waitpid(pid, &status, WNOHANG) == pid);
    const char *log = bytes_of_file(log_path).data;
    if (strstr(log, "Sanitizer") || strstr(log, "runtime error:")) {
        fputs(log, stderr);
        ck_abort_msg("a sanitizer reported in phosphord");
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct phosphord_exit phosphord_run(const char *words)
{
    const char *output = test_path("output");
    int status = phosphord_await_end(phosphord_spawn(words, output), output);
    return (struct phosphord_exit){status, bytes_of_file(output).data};
}

void phosphord_start(const char *words)
{
    ck_assert_msg(suite_folder, "the suite must call phosphord_look_after()");
    ck_assert_msg(!running, "a daemon is running already");
    running = phosphord_spawn(words, test_path("log"));
    WAIT_UNTIL(phosphord_has_logged(LISTENING) || proc_has_ended(running));
    const char *line = strstr(phosphord_log(), LISTENING);
    ck_assert_msg(line, "phosphord did not start: %.2000s", phosphord_log());
    port = strtol(strchr(line + strlen(LISTENING), ':') + 1, NULL, 10);
}

void phosphord_stop(int signal_number)
{
    ck_assert_msg(running, "no daemon is running");
    pid_t worker = phosphord_worker();
    kill(running, signal_number);
    WAIT_UNTIL(!worker || proc_has_ended(worker)); /* it has its say in the log too */
    int status = phosphord_await_end(running, test_path("log"));
    running = 0;
    if (status != (signal_number == SIGKILL ? 128 + SIGKILL : 0)) {
        phosphord_show_log();
        ck_abort_msg("phosphord ended with %d", status);
    }
}

static void stop_if_running(void)
{
    if (running)
        phosphord_stop(SIGTERM);
}

static void make_suite_folder(void)
{
    const char *parent = getenv("TMPDIR");
    suite_folder = mkdtemp(lasting_text("%s/phosphord-test-XXXXXX", parent ? parent : "/tmp"));
    ck_assert_ptr_nonnull(suite_folder);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_suite_folder(void)
{
    nftw(suite_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    suite_folder = NULL;
}

void phosphord_look_after(TCase *tests)
{
    tcase_add_unchecked_fixture(tests, make_suite_folder, remove_suite_folder);
    tcase_add_checked_fixture(tests, NULL, stop_if_running);
}
