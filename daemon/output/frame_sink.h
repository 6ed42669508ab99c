/* Sinks that pass the worker's frames on as they are. Their read() is the only copy that the daemon
 * makes of a frame. */
#ifndef DAEMON_OUTPUT_FRAME_SINK_H
#define DAEMON_OUTPUT_FRAME_SINK_H

#include "daemon/output/formats.h"

/* The frames back to back. */
struct sink *bare_sink_open(struct work *work);

/* Each frame as a member of a tar. */
struct sink *tar_sink_open(struct work *work);

#endif
