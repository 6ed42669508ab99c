/* The chunks around the zlib stream of a fast PNG. */
#ifndef GPU_CODEC_PNG_CHUNKS_H
#define GPU_CODEC_PNG_CHUNKS_H

#include "gpu/backend/backend.h"

enum {
    PNG_HEAD_MAX = 1152,
    PNG_TAIL_SIZE = 16,
};

/* The bytes before the stream, which are as many in every frame of a pass. */
uint32_t png_head_size(const struct pass *pass);

/* The pass's output holds each frame's stream, with room for the head before it and the tail after
 * it, and `packets` has the streams' sizes. Completes the files, and their packets. */
void png_wrap_streams(const struct pass *pass, int threads, struct packets packets);

/* PNG's number for pixels of that many bytes. */
int png_color_type_of(int pixel_bytes);

#endif
