#include "daemon/ffmpeg/launcher.h"

#include "daemon/ffmpeg/sandbox.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPEN_FILES_MAX = 64,
};

static bool lower_limit(int resource, long long most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, most < 0 ? RLIM_INFINITY : (rlim_t)most);
    return setrlimit(resource, &limit) == 0;
}

static bool confine(long long parent, long long file_size)
{
    closefrom(LAUNCHER_DESCRIPTORS);
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and ffmpeg says why */
    /* Its own session keeps a terminal's Ctrl-C from it. The daemon may have died already. */
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && setsid() >= 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && lower_limit(RLIMIT_CORE, 0) &&
           lower_limit(RLIMIT_NOFILE, OPEN_FILES_MAX) && lower_limit(RLIMIT_FSIZE, file_size);
}

/* As execvp() would, but before the sandbox, which has to know the file. */
static const char *find_program(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return name;
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        int size = (int)strcspn(at, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", size ? size : 1, size ? at : ".", name);
        struct stat file;
        if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0)
            return path;
        at += size;
        if (!*at)
            break;
    }
    errno = ENOENT;
    return NULL;
}

int launcher_main(char *argv[])
{
    /* The daemon's environment may hold a token, so ffmpeg gets none of it. Debian's ffmpeg loads
     * BLAS, and OpenBLAS would try for ever to get memory for a thread on every CPU. */
    static char *const ENVIRONMENT[] = {"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1", NULL};
    long long parent = strtoll(argv[2], NULL, 10), memory = strtoll(argv[3], NULL, 10);
    long long file_size = strtoll(argv[4], NULL, 10);
    bool sandboxed = strcmp(argv[5], LAUNCHER_SANDBOXED) == 0;
    char **words = argv + 6, path[PATH_MAX];

    const char *program = find_program(words[0], path);
    /* Memory comes last, since a sanitizer could not allocate under that limit. */
    if (program && confine(parent, file_size) &&
        (!sandboxed || sandbox_enter(program, LAUNCHER_DESCRIPTORS - 1, file_size != 0, NULL)) &&
        lower_limit(RLIMIT_DATA, memory))
        execvpe(program, words, ENVIRONMENT);
    fprintf(stderr, "cannot run %s: %s\n", words[0], strerror(errno));
    return LAUNCHER_FAILED;
}
