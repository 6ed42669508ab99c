/* The daemon under test: the phosphord beside this program, on a free port of loopback, with a
 * state folder of the test's own and the default back end. A test runs one at a time.
 *
 *     START_TEST(a_promise)
 *     {
 *         phosphord_start("--max-body 1M");
 *         ...
 *     }
 *     END_TEST
 *
 *     SUITE(name)
 *     {
 *         phosphord_look_after(tests);
 *         tcase_add_test(tests, a_promise);
 *     }
 *
 * `words` are flags and their values between spaces; a word such as NAME=value is put into the
 * daemon's environment. */
#ifndef TESTS_SUPPORT_PHOSPHORD_H
#define TESTS_SUPPORT_PHOSPHORD_H

#include <check.h>
#include <stdbool.h>
#include <sys/types.h>

/* Calls phosphord_stop(SIGTERM) after each test of the suite, and clears the folders away. */
void phosphord_look_after(TCase *tests);

/* The path of a file beside this program. */
char *phosphord_neighbour(const char *name);

/* Each later daemon of this test is phosphord-faulty; tests/tools/faults.c says how to steer it. */
void phosphord_use_faulty(void);

/* Each later daemon of this test is held to the modes of files, even if the test runs as root. */
void phosphord_obey_modes(void);

/* Returns when it takes requests. A second start in a test finds the same state folder. */
void phosphord_start(const char *words);

/* Each later daemon of this test inherits the socket, as from a socket unit of systemd. */
void phosphord_pass_socket(int listener);

/* Waits for its end. Fails the test if a sanitizer has reported in the daemon or a worker, or if it
 * exits with anything but 0 on a signal other than SIGKILL. */
void phosphord_stop(int signal_number);

struct phosphord_exit {
    int status;
    const char *output; /* standard output and error */
};

/* Runs one that is meant to end by itself, also beside the one that was started. */
struct phosphord_exit phosphord_run(const char *words);

/* For further daemons, whose words must name a --state-dir of their own. The second gives the exit
 * status as a shell does, and fails the test if a sanitizer has reported. */
pid_t phosphord_spawn(const char *words, const char *log_path);
int phosphord_await_end(pid_t pid, const char *log_path);

/* A path for a file or folder of this test's own. */
const char *test_path(const char *name);

int phosphord_port(void);
pid_t phosphord_pid(void);
pid_t phosphord_worker(void); /* 0 while there is none */
const char *phosphord_state_dir(void);

/* All that it has written since its start. */
const char *phosphord_log(void);
bool phosphord_has_logged(const char *text);

/* Writes the log to standard error, for a failure that it may explain. */
void phosphord_show_log(void);

#endif
