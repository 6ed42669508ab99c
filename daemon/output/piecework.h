/* How a muxer's result is made in pieces, on other machines. A piece is a stream of bare packets,
 * and the packets of all pieces, one piece after the other, are joined into the result. */
#ifndef DAEMON_OUTPUT_PIECEWORK_H
#define DAEMON_OUTPUT_PIECEWORK_H

#include "daemon/output/muxer.h"

/* In a stream of packets each part of a chunk is one, and has flags. Those of enum packet_flag are
 * for frames. A packet with one of these is not a frame. */
enum {
    PACKET_SOUND = 0x10,
    PACKET_SPS = 0x20,
    PACKET_PPS = 0x40,
    PACKET_NO_FRAME = PACKET_SOUND | PACKET_SPS | PACKET_PPS,
};

/* What a piece must know beside the request for its frames. */
struct piece_place {
    int64_t frames_after; /* in the result */
    bool is_first;        /* of those that are joined in one go */
};

struct piecework {
    /* As a muxer's open(), but gives packets. */
    struct stream *(*open)(const struct mux_request *request, struct piece_place place,
                           struct problem *problem);

    /* The stream that the muxer's open() would give for a file. It takes over the packets, even
     * when it refuses, and draws nothing, so the request's source stays the caller's. */
    struct stream *(*join)(const struct mux_request *request, struct stream *packets,
                           struct problem *problem);

    /* The first frame from `frame` on at which a piece may begin, both counted from the result's
     * first. NULL if any will do. */
    int64_t (*next_start)(const struct mux_request *request, int64_t frame);
};

#endif
