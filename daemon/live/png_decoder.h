/* A scope's PNG back to bare pixels. It goes row by row as the client reads, so it takes little
 * memory and never holds the loop for long. */
#ifndef DAEMON_LIVE_PNG_DECODER_H
#define DAEMON_LIVE_PNG_DECODER_H

#include "daemon/live/scopes.h"

struct png_decoder;

/* `png` must outlive it. NULL if memory has run out. */
struct png_decoder *png_decoder_open(struct iovec png, struct frame_shape *shape);

/* Gives the next row, which is good until the next call. After the last one, it is empty. */
bool png_decoder_next(struct png_decoder *decoder, struct iovec *row);

/* Closes `*owner`, unless it is NULL, and sets it to NULL. */
void png_decoder_close(struct png_decoder **owner);

#endif
