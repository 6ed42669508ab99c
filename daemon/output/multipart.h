/* Frames as a multipart/x-mixed-replace body, which a browser shows as a moving picture. */
#ifndef DAEMON_OUTPUT_MULTIPART_H
#define DAEMON_OUTPUT_MULTIPART_H

#include "daemon/output/stream.h"

#define MULTIPART_BOUNDARY "phosphor-frame-6b1f0c9d4e7a"
#define MULTIPART_MEDIA_TYPE "multipart/x-mixed-replace; boundary=" MULTIPART_BOUNDARY

/* Takes over a stream of bare PNGs, even when memory has run out and it returns NULL. Each of its
 * chunks must hold one, and the last must say that it is the last. */
struct stream *multipart_open(struct stream *frames);

#endif
