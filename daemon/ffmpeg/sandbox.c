#include "daemon/ffmpeg/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    READ = LANDLOCK_ACCESS_FS_READ_FILE,
    RUN = READ | LANDLOCK_ACCESS_FS_EXECUTE,
    WRITE = LANDLOCK_ACCESS_FS_WRITE_FILE,
    /* Linux 5.15's header lacks the rights of Landlock's second and third versions. */
    FIRST_RIGHTS = (1 << 13) - 1,
    REFER = 1 << 13,
    TRUNCATE = 1 << 14,
};

/* The programs are for an ffmpeg that is a shell script. */
static const struct {
    const char *path;
    uint64_t rights;
} SYSTEM[] = {
    {"/bin", RUN},           {"/lib", RUN},
    {"/lib64", RUN},         {"/usr/bin", RUN},
    {"/usr/lib", RUN},       {"/usr/lib64", RUN},
    {"/usr/local/bin", RUN}, {"/usr/local/lib", RUN},
    {"/nix/store", RUN},     {"/etc/ld.so.cache", READ},
    {"/proc/cpuinfo", READ}, {"/sys/devices/system/cpu", READ},
    {"/dev/urandom", READ},  {"/dev/null", READ | WRITE},
};

/* What reaches past Landlock: sockets, other processes, and a file's mode, owner and times. */
static const char *const FORBIDDEN[] = {
    "socket",
    "io_uring_setup",
    "ptrace",
    "process_vm_readv",
    "process_vm_writev",
    "pidfd_open",
    "tkill",
    "truncate",
    "chmod",
    "fchmod",
    "fchmodat",
    "fchmodat2",
    "chown",
    "fchown",
    "lchown",
    "fchownat",
    "utime",
    "utimes",
    "utimensat",
    "futimesat",
    "setxattr",
    "lsetxattr",
    "fsetxattr",
    "removexattr",
    "lremovexattr",
    "fremovexattr",
    "keyctl",
    "unshare",
    "pidfd_send_signal",
};

/* Their first argument is a process. */
static const char *const ON_ITSELF_ONLY[] = {"kill", "tgkill", "rt_sigqueueinfo",
                                             "rt_tgsigqueueinfo"};

/* An ffmpeg that catches one of these stops halfway, and may then blame its input. So its handlers
 * are not installed, and it dies of the signal, which the daemon knows for a passing fault. */
static const int NOT_CAUGHT[] = {SIGTERM, SIGINT, SIGQUIT, SIGXCPU};

static long landlock_version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool sandbox_hides_files(void)
{
    return landlock_version() > 0;
}

/* A rule that cannot be added only leaves more hidden. */
static void allow(int rules, int descriptor, uint64_t rights)
{
    struct landlock_path_beneath_attr rule = {.allowed_access = rights, .parent_fd = descriptor};
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static void allow_path(int rules, const char *path, uint64_t rights)
{
    int descriptor = open(path, O_PATH | O_CLOEXEC);
    if (descriptor < 0)
        return;
    allow(rules, descriptor, rights);
    close(descriptor);
}

/* PREFIX/bin/ffmpeg has its libraries in PREFIX/lib, as under conda. */
static void allow_program(int rules, const char *program)
{
    allow_path(rules, program, RUN);
    char real[PATH_MAX], libraries[PATH_MAX + sizeof "/../lib"];
    if (!realpath(program, real))
        return;
    snprintf(libraries, sizeof libraries, "%s/../lib", dirname(real));
    allow_path(rules, libraries, RUN);
}

static bool hide_files(const char *program, int given, bool may_write, const char *const *folders)
{
    long version = landlock_version();
    if (version <= 0)
        return true;
    uint64_t known = FIRST_RIGHTS | (version >= 2 ? REFER : 0) | (version >= 3 ? TRUNCATE : 0);
    int rules = (int)syscall(SYS_landlock_create_ruleset, &known, sizeof known, 0);
    if (rules < 0)
        return false;
    for (size_t i = 0; i < COUNT(SYSTEM); i++)
        allow_path(rules, SYSTEM[i].path, SYSTEM[i].rights);
    allow_program(rules, program);
    for (; folders && *folders; folders++)
        allow_path(rules, *folders, READ);
    allow(rules, given, (may_write ? READ | WRITE | TRUNCATE : READ) & known);
    return syscall(SYS_landlock_restrict_self, rules, 0) == 0 && close(rules) == 0;
}

static bool forbid_calls(void)
{
    const uint32_t refusal = SCMP_ACT_ERRNO(EPERM);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        return false;
    int error =
        seccomp_rule_add(filter, refusal, SCMP_SYS(prlimit64), 1, SCMP_A0(SCMP_CMP_NE, 0, 0));
    for (size_t i = 0; !error && i < COUNT(FORBIDDEN); i++) {
        int call = seccomp_syscall_resolve_name(FORBIDDEN[i]);
        if (call != __NR_SCMP_ERROR) /* which is newer than the library */
            error = seccomp_rule_add(filter, refusal, call, 0);
    }
    for (size_t i = 0; !error && i < COUNT(ON_ITSELF_ONLY); i++)
        error = seccomp_rule_add(filter, refusal, seccomp_syscall_resolve_name(ON_ITSELF_ONLY[i]),
                                 1, SCMP_A0(SCMP_CMP_NE, getpid(), 0));
    for (size_t i = 0; !error && i < COUNT(NOT_CAUGHT); i++)
        error =
            seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(rt_sigaction), 2,
                             SCMP_A0(SCMP_CMP_EQ, NOT_CAUGHT[i], 0), SCMP_A1(SCMP_CMP_NE, 0, 0));
    if (!error)
        error = seccomp_load(filter);
    seccomp_release(filter);
    errno = -error;
    return !error;
}

bool sandbox_enter(const char *program, int given, bool may_write, const char *const *folders)
{
    return hide_files(program, given, may_write, folders) && forbid_calls();
}
