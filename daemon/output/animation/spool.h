/* For a file whose first bytes are known only at its end, on its way to a socket. The whole of it
 * is kept as an upload is, in memory while it is small and else in the state folder, and then sent.
 */
#ifndef DAEMON_OUTPUT_ANIMATION_SPOOL_H
#define DAEMON_OUTPUT_ANIMATION_SPOOL_H

#include "daemon/output/muxer.h"

enum {
    SPOOL_HEAD_SIZE = 8
};

/* Each chunk of its stream has one part. The last says so, and has a patch for the file's head. */
typedef struct stream *spool_source(const struct mux_request *request, const void *context,
                                    struct problem *problem);

/* As a muxer's open(). */
struct stream *spool_open(const struct mux_request *request, spool_source *open,
                          const void *context, struct problem *problem);

#endif
