/* libuv cannot run code between fork and exec, so a child begins as this program, confines itself,
 * and only then becomes ffmpeg:
 *
 *     phosphord ffmpeg PARENT MEMORY FILE_SIZE WALLS PROGRAM -nostdin -nostats ARGUMENT...
 *
 * MEMORY and FILE_SIZE are limits in bytes, with -1 for none. WALLS is LAUNCHER_SANDBOXED for
 * those of sandbox.h. */
#ifndef DAEMON_FFMPEG_LAUNCHER_H
#define DAEMON_FFMPEG_LAUNCHER_H

#define LAUNCHER_ARGUMENT "ffmpeg"
#define LAUNCHER_SANDBOXED "sandboxed"

enum {
    LAUNCHER_FAILED = 127, /* an exit status, which the loader gives too if a library is missing */
    LAUNCHER_ARGC = 9,     /* before the first ARGUMENT */
    LAUNCHER_DESCRIPTORS =
        5, /* the first so many are passed on, and the last of them may be a file */
};

/* Returns only if it fails, having said why on standard error. */
int launcher_main(char *argv[]);

#endif
