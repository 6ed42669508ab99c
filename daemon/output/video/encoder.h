/* A video: frames, and the sound of the same span, go through an ffmpeg child. */
#ifndef DAEMON_OUTPUT_VIDEO_ENCODER_H
#define DAEMON_OUTPUT_VIDEO_ENCODER_H

#include "daemon/output/muxer.h"

/* As a muxer's open(); it refuses as busy while --max-ffmpeg children run. A socket gets a
 * fragmented video, as fast as it takes it. A file is written by ffmpeg, and is seekable. */
struct stream *encoder_open(const struct mux_request *request, struct problem *problem);

#endif
