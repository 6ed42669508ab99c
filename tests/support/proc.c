#include "tests/support/proc.h"

#include "tests/support/bytes.h"
#include "tests/support/wait.h"

#include <check.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* What follows the label, or "" if the process is gone. */
static const char *status_of(pid_t pid, const char *label)
{
    const char *key = lasting_text("\n%s:\t", label);
    const char *line = strstr(bytes_of_file(lasting_text("/proc/%d/status", pid)).data, key);
    return line ? line + strlen(key) : "";
}

static bool has_first_argument(pid_t pid, const char *argument)
{
    struct bytes words = bytes_of_file(lasting_text("/proc/%d/cmdline", pid));
    size_t first = strlen(words.data) + 1;
    return first < words.size && strstr(words.data + first, argument);
}

static bool has_any_argument(pid_t pid, const char *argument)
{
    struct bytes words = bytes_of_file(lasting_text("/proc/%d/cmdline", pid));
    return memmem(words.data, words.size, argument, strlen(argument));
}

static pid_t pid_of(const char *folder)
{
    return strtol(folder + strlen("/proc/"), NULL, 10);
}

static pid_t parent_of(pid_t pid)
{
    return strtol(status_of(pid, "PPid"), NULL, 10);
}

static pid_t find_child(pid_t parent, const char *argument, bool (*has)(pid_t, const char *))
{
    glob_t found;
    ck_assert_int_eq(glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &found), 0);
    pid_t child = 0;
    for (size_t i = 0; i < found.gl_pathc && !child; i++) {
        pid_t pid = pid_of(found.gl_pathv[i]);
        if (parent_of(pid) == parent && has(pid, argument))
            child = pid;
    }
    globfree(&found);
    return child;
}

pid_t proc_child(pid_t parent, const char *argument)
{
    return find_child(parent, argument, has_first_argument);
}

pid_t proc_child_with(pid_t parent, const char *argument)
{
    return find_child(parent, argument, has_any_argument);
}

bool proc_has_ended(pid_t pid)
{
    /* The first thread is a zombie while the others still hold the files open. */
    char state = *status_of(pid, "State");
    return !state || (state == 'Z' && strtol(status_of(pid, "Threads"), NULL, 10) <= 1);
}

bool proc_is_stopped(pid_t pid)
{
    return *status_of(pid, "State") == 'T';
}

double proc_megabytes(pid_t pid, const char *label)
{
    const char *kibibytes = status_of(pid, label);
    ck_assert_msg(*kibibytes, "process %d has no %s", pid, label);
    return strtod(kibibytes, NULL) * 1024 / 1e6;
}

double proc_own_megabytes(pid_t pid)
{
    const char *line =
        strstr(bytes_of_file(lasting_text("/proc/%d/smaps_rollup", pid)).data, "Pss:");
    ck_assert_msg(line, "process %d has no Pss", pid);
    return strtod(line + strlen("Pss:"), NULL) * 1024 / 1e6;
}

int proc_children(pid_t pid)
{
    glob_t found;
    ck_assert_int_eq(glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &found), 0);
    int count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += parent_of(pid_of(found.gl_pathv[i])) == pid;
    globfree(&found);
    return count;
}

int proc_descriptors(pid_t pid)
{
    glob_t found;
    ck_assert_int_eq(glob(lasting_text("/proc/%d/fd/*", pid), GLOB_NOSORT, NULL, &found), 0);
    int count = found.gl_pathc;
    globfree(&found);
    return count;
}

const char *proc_descriptor_names(pid_t pid)
{
    glob_t found;
    ck_assert_int_eq(glob(lasting_text("/proc/%d/fd/*", pid), 0, NULL, &found), 0);
    const char *names = "";
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char name[128] = "";
        if (readlink(found.gl_pathv[i], name, sizeof name - 1) > 0)
            names = lasting_text("%s %s", names, name);
    }
    globfree(&found);
    return names;
}

double proc_cpu_seconds(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    ck_assert(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0);
    return used.tv_sec + used.tv_nsec / 1e9;
}

void proc_wait_for_rest(pid_t pid)
{
    double since = wait_clock(), used = proc_cpu_seconds(pid);
    for (double deadline = since + WAIT_LIMIT_S; wait_clock() < since + 0.4; wait_a_moment()) {
        ck_assert_msg(wait_clock() < deadline, "process %d never comes to rest", pid);
        if (proc_cpu_seconds(pid) > used + 0.02) {
            since = wait_clock();
            used = proc_cpu_seconds(pid);
        }
    }
}

void proc_limit(pid_t pid, int resource, long long most)
{
    struct rlimit limit;
    if (pid <= 0 || prlimit(pid, resource, NULL, &limit) != 0)
        return;
    limit.rlim_cur = most < 0 ? limit.rlim_max : (rlim_t)most;
    prlimit(pid, resource, &limit, NULL);
}
