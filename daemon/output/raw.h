/* The worker's frames as they are, straight from shared memory. Every other muxer builds on this.
 */
#ifndef DAEMON_OUTPUT_RAW_H
#define DAEMON_OUTPUT_RAW_H

#include "daemon/output/muxer.h"

/* As a muxer's open(). A chunk is a batch, with one part for each frame. It ends well only if
 * every frame that was asked for has come. */
struct stream *raw_open(const struct mux_request *request, struct problem *problem);

#endif
