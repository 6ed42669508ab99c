/* An mp4's frames from x264, in an ffmpeg child, in the form that the engine's own H.264 has: a
 * part of a chunk for each frame, with flags, and in the order in which they are shown. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_X264_H
#define DAEMON_OUTPUT_VIDEO_MP4_X264_H

#include "daemon/output/muxer.h"
#include "daemon/output/video/mp4/movie.h"

/* Its key frames are this far apart, from the first frame that it is given. */
int x264_key_interval(const struct settings *settings);

/* About how many bytes its child will use. */
uint64_t x264_memory(const struct settings *settings, int cores);

/* As a muxer's open(), for a caller who holds a turn at ffmpeg. It gives the movie its parameter
 * sets before the first chunk. */
struct stream *x264_open(const struct mux_request *request, struct movie *movie,
                         struct problem *problem);

#endif
