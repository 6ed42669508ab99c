/* Frames, and if need be the sound of the same span, go through an ffmpeg child. */
#ifndef DAEMON_OUTPUT_VIDEO_ENCODER_H
#define DAEMON_OUTPUT_VIDEO_ENCODER_H

#include "daemon/ffmpeg/child.h"
#include "daemon/output/muxer.h"

/* As a muxer's open(). `child` says what to run, where it writes and whether it has a turn; the
 * rest is filled in. It gets the frames on feed 0 and any sound on feed 1. The stream is the
 * child's output, or if that goes to a file, chunks that only count the frames. */
struct stream *encoder_open(const struct mux_request *request, struct child_spec *child,
                            bool has_sound, struct problem *problem);

/* Judges any child that encodes. One that ends before it `has_all` of its input has failed. */
bool encoder_ended_well(const struct child_end *end, bool has_all, struct problem *problem);

/* The problem for a child that let the video down. Returns false. */
bool encoder_unfinished(struct problem *problem, const char *reason);

#endif
