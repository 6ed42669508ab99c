/* What /proc tells of a process. */
#ifndef TESTS_SUPPORT_PROC_H
#define TESTS_SUPPORT_PROC_H

#include <stdbool.h>
#include <sys/types.h>

/* The child of `parent` whose first argument holds `argument`, or 0. */
pid_t proc_child(pid_t parent, const char *argument);

/* The same for any of its arguments. */
pid_t proc_child_with(pid_t parent, const char *argument);

/* Also if it has yet to be reaped. */
bool proc_has_ended(pid_t pid);

bool proc_is_stopped(pid_t pid);

/* A line of its status file that counts memory, such as VmRSS or VmHWM. */
double proc_megabytes(pid_t pid, const char *label);

/* Its resident memory, with its due share of the pages that it shares. */
double proc_own_megabytes(pid_t pid);

/* With those that have yet to be reaped. */
int proc_children(pid_t pid);

int proc_descriptors(pid_t pid);

/* What each of them is open on, for a message. */
const char *proc_descriptor_names(pid_t pid);

/* Sets a soft limit, such as RLIMIT_NOFILE; -1 stands for the hard one. Harmless if it has ended.
 */
void proc_limit(pid_t pid, int resource, long long most);

/* The processor time that it has used. */
double proc_cpu_seconds(pid_t pid);

/* Waits for a stretch in which the process uses under a twentieth of a core. */
void proc_wait_for_rest(pid_t pid);

#endif
