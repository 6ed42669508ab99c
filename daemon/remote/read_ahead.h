/* Gives the loop a part of a file without its waiting for the disk: the thread pool reads one block
 * while the one before it is taken. Loop thread only. */
#ifndef DAEMON_REMOTE_READ_AHEAD_H
#define DAEMON_REMOTE_READ_AHEAD_H

#include "daemon/system/file_part.h"

#include <uv.h>

struct read_ahead;

/* Takes over the descriptor, even when memory has run out and it returns NULL. `on_more` tells that
 * read_ahead_take() may have news. */
struct read_ahead *read_ahead_open(uv_loop_t *loop, struct file_part part,
                                   void (*on_more)(void *context), void *context);

/* Like read() on a pipe that does not block: 0 at the end, and else -1 with EAGAIN or an error. */
ssize_t read_ahead_take(struct read_ahead *reader, char *bytes, size_t size);

void read_ahead_rewind(struct read_ahead *reader);

/* `on_more` is not called afterwards. Takes NULL too. */
void read_ahead_close(struct read_ahead *reader);

#endif
