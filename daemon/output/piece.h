/* Bytes that a stream hands out bit by bit. */
#ifndef DAEMON_OUTPUT_PIECE_H
#define DAEMON_OUTPUT_PIECE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

struct piece {
    const uint8_t *bytes;
    size_t size;
};

/* Moves up to `size` bytes off the piece's front, and returns their number. */
static inline size_t copy_piece(struct piece *piece, uint8_t *buffer, size_t size)
{
    size = MIN(size, piece->size);
    if (size > 0) {
        memcpy(buffer, piece->bytes, size);
        piece->bytes += size;
        piece->size -= size;
    }
    return size;
}

/* What is left to copy of a frame, and of what stands around it. */
struct pieces {
    struct piece header, body, padding;
};

/* Fills the buffer from the pieces, in order, and returns how far. Whenever they are used up,
 * `advance` lays out more, and returns whether there is a chance of any. */
static inline size_t pieces_read(struct pieces *pieces, bool (*advance)(void *context),
                                 void *context, uint8_t *buffer, size_t size)
{
    size_t done = 0;
    do {
        done += copy_piece(&pieces->header, buffer + done, size - done);
        done += copy_piece(&pieces->body, buffer + done, size - done);
        done += copy_piece(&pieces->padding, buffer + done, size - done);
    } while (done < size && advance(context));
    return done;
}

#endif
