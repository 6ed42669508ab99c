/* The boxes of an mp4 that describe its packets. Any thread. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_HEADER_H
#define DAEMON_OUTPUT_VIDEO_MP4_HEADER_H

#include "daemon/output/video/mp4/boxes.h"
#include "daemon/output/video/mp4/movie.h"

enum track {
    PICTURE_TRACK,
    SOUND_TRACK,
    TRACKS
};

enum {
    SLICE_MAX_FRAMES = 30,
    SLICE_MAX_PACKETS = 50, /* of either track */
};

/* A second of the video at most. In the file its frames come first, and then their sound. */
struct slice {
    struct span packets[TRACKS];
    uint32_t sizes[TRACKS][SLICE_MAX_PACKETS];
};

/* Where a file's header has gaps for its index. All numbers there are big-endian. */
struct index_places {
    int64_t sizes[TRACKS];   /* 32 bits for each packet */
    int64_t offsets[TRACKS]; /* 64 bits for each packet */
    int64_t keys;            /* 32 bits for each key frame: its number, counted from 1 */
};

enum {
    MDAT_HEAD_SIZE = 16 /* it ends with the box's size, in 64 bits */
};

/* All that comes before the packets of an unfragmented file, except the size of their box. */
struct index_places header_for_file(const struct movie *movie, struct boxes *boxes);

/* What comes before a stream's first fragment. */
void header_for_stream(const struct movie *movie, struct boxes *boxes);

/* What comes before the packets of a fragment. They are numbered from 1. */
void header_for_fragment(const struct movie *movie, const struct slice *slice, uint32_t number,
                         struct boxes *boxes);

#endif
