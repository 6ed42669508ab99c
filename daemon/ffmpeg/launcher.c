#include "daemon/ffmpeg/launcher.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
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

static bool confine(long long parent, long long memory, long long file_size)
{
    closefrom(LAUNCHER_DESCRIPTORS);
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and ffmpeg says why */
    /* Its own session keeps a terminal's Ctrl-C from it. The daemon may have died already. */
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && setsid() >= 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && lower_limit(RLIMIT_CORE, 0) &&
           lower_limit(RLIMIT_NOFILE, OPEN_FILES_MAX) && lower_limit(RLIMIT_FSIZE, file_size) &&
           lower_limit(RLIMIT_DATA, memory);
}

int launcher_main(char *argv[])
{
    char *program = argv[5], **words = argv + 5;

    /* The daemon's environment finds the program, but may hold a token, so ffmpeg gets none. */
    if (confine(strtoll(argv[2], NULL, 10), strtoll(argv[3], NULL, 10), strtoll(argv[4], NULL, 10)))
        execvpe(program, words, (char *[]){NULL});
    fprintf(stderr, "cannot run %s: %s\n", program, strerror(errno));
    return EXIT_FAILURE;
}
