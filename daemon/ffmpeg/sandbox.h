/* What keeps an ffmpeg that a crafted file has taken over from the state folder, the token, the
 * network and the daemon. Both walls last across exec, and need no_new_privs. */
#ifndef DAEMON_FFMPEG_SANDBOX_H
#define DAEMON_FFMPEG_SANDBOX_H

#include <stdbool.h>

/* Whether the kernel has Landlock, without which sandbox_enter() cannot hide files. */
bool sandbox_hides_files(void);

/* From now on this process can open only `program`, libraries, the system's programs, the file
 * at the descriptor `given`, and what lies in `folders`, a list that is NULL or ends with it; and
 * it has no sockets and no signals. False with errno. */
bool sandbox_enter(const char *program, int given, bool may_write, const char *const *folders);

#endif
