/* An mp4 in pieces, each of which begins at a key frame and brings sound as well as frames.
 *
 * aac.c cuts the sound at packets of its own choice. A piece brings the stretches between those
 * cuts that begin within its frames, each of them whole, so its sound runs ahead into the next
 * piece. Thus no packet is encoded twice, and each has the very bytes that one machine would make.
 * A frame comes after its sound, and the first after the parameter sets. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_PIECES_H
#define DAEMON_OUTPUT_VIDEO_MP4_PIECES_H

#include "daemon/output/piecework.h"
#include "daemon/output/video/mp4/movie.h"

/* As a piecework's open(). */
struct stream *mp4_open_piece(const struct mux_request *request, struct piece_place place,
                              struct problem *problem);

/* Makes two streams of the pieces' packets, like those of x264_open() and aac_open(). The sound
 * never has to be waited for once its frame has come. They take over `packets`, unless memory has
 * run out and it returns false, and are closed together. */
bool mp4_part_tracks(struct stream *packets, struct movie *movie, struct stream **pictures,
                     struct stream **sound);

#endif
