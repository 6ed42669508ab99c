/* The programs that the benchmark runs. None outlives it. */
#ifndef TESTS_BENCH_PROCESS_H
#define TESTS_BENCH_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct process {
    pid_t pid;  /* 0 once it is finished */
    int output; /* reads its standard output */
};

/* From now on, SIGINT and SIGTERM end the program through exit(), at the next of these calls. */
void process_catch_signals(void);

/* `argv` ends with NULL. Standard error goes to the file `log`, or to ours if that is NULL. */
struct process process_start(const char *const argv[], const char *log);

/* Waits up to `timeout_ms` for it to close its output, as it does when it ends. */
bool process_ends_within(const struct process *process, int timeout_ms);

/* Waits for its end, and keeps the beginning of its output. Returns whether it succeeded. */
bool process_finish(struct process *process, char *output, size_t size);

/* The rest of the first line of a file, as of /proc, after `label` and any spaces or colon that
 * follow it. Returns false if no line holds the label. */
bool read_labelled(const char *path, const char *label, char *value, size_t size);

/* Seconds on a clock that only goes forward. */
double clock_seconds(void);

#endif
