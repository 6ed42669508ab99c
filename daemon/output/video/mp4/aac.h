/* An mp4's sound. One AAC encoder is slower than a GPU's pictures, so the sound is cut into pieces
 * that ffmpeg children encode side by side. Each also encodes a little of its neighbours, which is
 * dropped, so that no seam can be heard. The cuts lie at fixed packets, and so the
 * packets depend neither on how many children ran nor on where a job went on. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_AAC_H
#define DAEMON_OUTPUT_VIDEO_MP4_AAC_H

#include "daemon/output/muxer.h"
#include "daemon/output/video/mp4/movie.h"

/* The rate and channels that it stores for a drawing. */
struct audio_format aac_format(const struct drawing *drawing);

/* About how many bytes it uses with its first child. */
uint64_t aac_memory(const struct settings *settings, int cores);

/* The first packet from `packet` on at which the sound is cut. */
int64_t aac_next_cut(const struct settings *settings, int64_t packet);

/* Gives a chunk for each of these packets of the movie; its bytes last only until the loop next
 * turns. The caller holds a turn at ffmpeg, which is good for one child at a time; more run only
 * while threads and memory are spare. The request's source stays the caller's, and the movie must
 * outlive the stream. */
struct stream *aac_open(const struct mux_request *request, const struct movie *movie,
                        struct span packets, struct problem *problem);

#endif
