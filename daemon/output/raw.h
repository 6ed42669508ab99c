/* The worker's frames as they are, straight from shared memory. Every other muxer builds on this.
 */
#ifndef DAEMON_OUTPUT_RAW_H
#define DAEMON_OUTPUT_RAW_H

#include "daemon/output/piecework.h"

/* As a muxer's open(). A chunk is a batch, with one part for each frame. It ends well only if
 * every frame that was asked for has come. */
struct stream *raw_open(const struct mux_request *request, struct problem *problem);

/* The same as a piecework's open(), for frames that do not depend on each other. */
struct stream *raw_open_piece(const struct mux_request *request, struct piece_place place,
                              struct problem *problem);

#endif
