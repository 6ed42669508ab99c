/* Frames as a ustar archive, whose bytes depend on the frames alone. */
#ifndef DAEMON_OUTPUT_TAR_H
#define DAEMON_OUTPUT_TAR_H

#include "daemon/output/stream.h"

/* Takes over a stream of bare PNGs, even when memory has run out and it returns NULL. The first is
 * named for `first_number`.
 *
 * Readers take a tar that stops between two members for a whole one. So `for_socket`, one that
 * waits for frames holds its last byte back, in case the server dies meanwhile, and one that fails
 * ends with the header of a member that never comes. */
struct stream *tar_open(struct stream *frames, int64_t first_number, bool for_socket);

#endif
