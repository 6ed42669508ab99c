/* What the mp4 muxer shares with pieces.c and the farm. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_MP4_H
#define DAEMON_OUTPUT_VIDEO_MP4_MP4_H

#include "daemon/output/muxer.h"
#include "daemon/output/video/mp4/movie.h"

/* What `encoder` comes to on that back end. Any thread. */
enum encoder_choice mp4_choose_encoder(const struct settings *settings,
                                       enum backend_choice backend);

/* The movie that ends with the request's frames. */
struct movie mp4_plan(const struct mux_request *request);

/* The frames from the request's encoder, as x264_open() gives them. */
struct stream *mp4_open_pictures(const struct mux_request *request, struct movie *movie,
                                 struct problem *problem);

#endif
