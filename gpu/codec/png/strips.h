/* A frame's zlib stream, made from strips of rows that threads deflate apart with ISA-L. */
#ifndef GPU_CODEC_PNG_STRIPS_H
#define GPU_CODEC_PNG_STRIPS_H

#include "gpu/backend/backend.h"

enum {
    STRIP_ROWS = 64 /* each pays for a code table, and for shading the row above it again */
};

struct strip {
    uint8_t *deflated; /* has room for strip_room() */
    uint32_t size, plain_size, adler;
};

int strip_count(const struct look *look);
size_t strip_room(const struct look *look);

/* The memory that strip_deflate() works in. */
size_t strip_work_bytes(void);

void strip_deflate(struct strip *strip, uint8_t *filtered, size_t size, bool is_last, void *work);

/* Returns the stream's size. */
uint32_t strips_join(const struct strip *strips, int count, uint8_t *stream);

#endif
