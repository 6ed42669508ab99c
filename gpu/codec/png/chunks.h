/* The chunks around the zlib stream of a fast PNG. */
#ifndef GPU_CODEC_PNG_CHUNKS_H
#define GPU_CODEC_PNG_CHUNKS_H

#include "gpu/model/tone.h"

enum {
    PNG_HEAD_MAX = 1152,
    PNG_TAIL_SIZE = 16,
};

/* All that comes before the stream; the same in every frame of a drawing, except the stream's size.
 */
struct png_head {
    uint32_t size;
    uint8_t bytes[PNG_HEAD_MAX];
};

void png_head_make(const struct look *look, const struct palette *palette, struct png_head *head);

/* Completes the file whose stream lies at file + head->size, and returns the file's size. */
uint32_t png_wrap(const struct png_head *head, uint8_t *file, uint32_t stream_size);

/* PNG's number for pixels of that many bytes. */
int png_color_type_of(int pixel_bytes);

#endif
