/* A scope's PNG back to bare pixels. It goes row by row as the client reads, so it takes little
 * memory and never holds the loop for long. */
#ifndef DAEMON_LIVE_PNG_DECODER_H
#define DAEMON_LIVE_PNG_DECODER_H

#include "api/scope_service.h"
#include "daemon/output/piece.h"

struct unpacker;

/* `png` must outlive it. NULL if memory has run out. */
struct unpacker *unpacker_open(struct piece png, struct frame_shape *shape);

/* Gives the next row, which is good until the next call. After the last one, it is empty. */
bool unpacker_next(struct unpacker *unpacker, struct piece *row);

/* Closes `*owner`, unless it is NULL, and sets it to NULL. */
void unpacker_close(struct unpacker **owner);

#endif
