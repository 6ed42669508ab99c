/* All that is known of an mp4 before its first frame: its tracks, their times and their key frames.
 * Frames and packets are counted from the video's first. Pure arithmetic. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_MOVIE_H
#define DAEMON_OUTPUT_VIDEO_MP4_MOVIE_H

#include "gpu/codec/h264/stream.h"

enum {
    AAC_PACKET_SAMPLES = 1024, /* packet 0 only primes the decoder, and is not heard */
    AAC_BIT_RATE = 320000,
};

struct movie {
    int width, height;
    struct fraction fps;
    struct span frames; /* in the whole audio */
    int key_interval;
    int key_phase; /* frames of the first interval that lie before the video */
    struct h264_parameter_set sps, pps;
    struct audio_format sound;
};

/* Fills an empty parameter set. Returns whether the set now holds just these bytes. */
bool movie_keep_set(struct h264_parameter_set *set, const uint8_t *unit, size_t size);

bool movie_is_key(const struct movie *movie, int64_t frame);

/* How many of the first `frames` frames are key frames. */
int64_t movie_keys(const struct movie *movie, int64_t frames);

/* The sound of the first `frames` frames, in samples, and in packets with the priming. */
int64_t movie_samples(const struct movie *movie, int64_t frames);
int64_t movie_packets(const struct movie *movie, int64_t frames);

/* How many samples of a packet count. Only the last has fewer than all. */
int movie_packet_samples(const struct movie *movie, int64_t packet);

/* The frame rate as the picture's track states it: ticks a second, over ticks a frame. */
struct fraction movie_clock(const struct movie *movie);

#endif
