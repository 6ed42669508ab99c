/* A scope's PNG back to bare pixels. It goes some rows at a time, so it
 * takes little memory. Any one thread at a time. */
#ifndef DAEMON_LIVE_WATCH_PNG_DECODER_H
#define DAEMON_LIVE_WATCH_PNG_DECODER_H

#include "daemon/live/scopes.h"

struct png_decoder;

/* `png` must outlive it. NULL if memory has run out. */
struct png_decoder *png_decoder_open(struct iovec png, struct frame_shape *shape);

/* Fills `rows` with as many as fit, and leaves their size in it. */
bool png_decoder_read(struct png_decoder *decoder, struct iovec *rows);

bool png_decoder_is_done(const struct png_decoder *decoder);

/* Closes `*owner`, unless it is NULL, and sets it to NULL. */
void png_decoder_close(struct png_decoder **owner);

#endif
