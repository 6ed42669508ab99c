#include "tests/bench/process.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t interrupted;

static void note_signal(int number)
{
    interrupted = number;
}

void process_catch_signals(void)
{
    /* Without SA_RESTART, so that a wait ends at once. */
    struct sigaction action = {.sa_handler = note_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void exit_if_interrupted(void)
{
    if (interrupted)
        errx(128 + interrupted, "interrupted");
}

struct process process_start(const char *const argv[], const char *log)
{
    exit_if_interrupted();
    int ends[2];
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        err(EXIT_FAILURE, "cannot start %s", argv[0]);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[1], STDOUT_FILENO);
        if (log)
            dup2(open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
        execvp(argv[0], (char *const *)argv);
        warn("cannot run %s", argv[0]);
        _exit(127);
    }
    close(ends[1]);
    return (struct process){pid, ends[0]};
}

bool process_ends_within(const struct process *process, int timeout_ms)
{
    int ready = poll(&(struct pollfd){.fd = process->output}, 1, timeout_ms);
    exit_if_interrupted();
    return ready > 0;
}

bool process_finish(struct process *process, char *output, size_t size)
{
    size_t used = 0;
    char block[4096];
    for (ssize_t got; (got = read(process->output, block, sizeof block)) > 0;)
        for (ssize_t i = 0; i < got && used + 1 < size; i++)
            output[used++] = block[i];
    if (size > 0)
        output[used] = '\0';
    close(process->output);
    exit_if_interrupted();

    int status = -1;
    waitpid(process->pid, &status, 0);
    process->pid = 0;
    return status == 0;
}

bool read_labelled(const char *path, const char *label, char *value, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[1024];
    const char *rest = NULL;
    while (!rest && fgets(line, sizeof line, file))
        rest = strstr(line, label);
    fclose(file);
    if (rest) {
        rest += strlen(label);
        rest += strspn(rest, " \t:");
        snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return rest;
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
