/* A piece as it travels from a node to the front: its packets one after the other, each behind a
 * byte of flags and its size in 32 bits, big-endian. A result that can only be made whole travels
 * as the file that it is. Loop thread only, except for the tally. */
#ifndef DAEMON_FARM_PACKING_H
#define DAEMON_FARM_PACKING_H

#include "daemon/input/upload.h"
#include "daemon/output/piecework.h"

enum {
    PACKET_HEAD_SIZE = 5
};

/* The bytes of a piece. Takes over the packets, even when memory has run out and it returns NULL.
 */
struct stream *packing_open(struct stream *packets);

/* Counts the frames in a piece's bytes as they pass. All zero at first. */
struct tally {
    int64_t frames;
    uint8_t head[PACKET_HEAD_SIZE];
    size_t head_size; /* so far */
    size_t body_left;
};

/* Takes any bytes at all. */
void tally_add(struct tally *tally, const uint8_t *bytes, size_t size);

/* Whether they have ended where a packet does, with just so many frames. */
bool tally_is_whole(const struct tally *tally, int64_t frames);

/* The packets of a piece whose tally was whole; or unless it `is_packed`, its bytes as they are.
 * Takes over the upload, even when memory has run out and it returns NULL. */
struct stream *unpacking_open(uv_loop_t *loop, struct upload *piece, bool is_packed,
                              void (*on_news)(void *context), void *context);

#endif
