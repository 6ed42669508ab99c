/* The zlib stream of a PNG, and how large it and its file can be. */
#ifndef GPU_CODEC_PNG_STREAM_H
#define GPU_CODEC_PNG_STREAM_H

#include "gpu/codec/png/chunks.h"

enum {
    PNG_ROW_FILTER_UP = 2,
    ZLIB_HEADER = 0x7801,
};

/* The most that `size` bytes can grow to in any deflate stream that we write. */
static inline size_t deflate_bound(size_t size)
{
    return size + size / 3 + 1024;
}

/* A frame's rows, each behind its filter's byte. */
static inline size_t filtered_bytes(const struct look *look, int rows)
{
    return (size_t)rows * (look_row_bytes(look) + 1);
}

static inline size_t png_file_bound(const struct look *look, int pixel_bytes)
{
    size_t height = look->height, filtered = height * (look->width * pixel_bytes + 1);
    /* A narrow picture's strips each carry a code table of their own. */
    return PNG_HEAD_MAX + deflate_bound(filtered) + 8 * height + PNG_TAIL_SIZE;
}

#endif
