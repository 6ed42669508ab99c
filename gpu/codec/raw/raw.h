/* Uncompressed frames: RGB, and the YUV forms that video encoders take without converting. */
#ifndef GPU_CODEC_RAW_RAW_H
#define GPU_CODEC_RAW_RAW_H

#include "gpu/codec/encode.h"

/* 3, or 4 on a transparent background. */
int raw_rgb_bytes(const struct look *look);

size_t raw_frame_bytes(enum frame_encoding encoding, const struct look *look);

void raw_rgb_row(struct picture picture, int y, uint8_t *row);

/* Writes the rows from `top`, which is even, up to `bottom` into their places in `frame`. */
void raw_encode(enum frame_encoding encoding, struct picture picture, int top, int bottom,
                uint8_t *frame);

#endif
