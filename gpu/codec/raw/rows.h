/* Uncompressed frames: RGB, and the YUV forms that video encoders take without converting. Their
 * sizes, and how the host makes them from rows of pixels. */
#ifndef GPU_CODEC_RAW_ROWS_H
#define GPU_CODEC_RAW_ROWS_H

#include "gpu/model/tone.h"
#include "proto/settings/formats.h"

/* 3, or 4 on a transparent background. */
MODEL_FN int raw_rgb_bytes(const struct look *look)
{
    return look->background.transparent ? 4 : 3;
}

MODEL_FN size_t raw_chroma_420_size(const struct look *look)
{
    return (size_t)((look->width + 1) / 2) * ((look->height + 1) / 2);
}

MODEL_FN size_t raw_frame_bytes(enum frame_encoding encoding, const struct look *look)
{
    size_t pixels = (size_t)look->width * look->height;
    if (encoding == FRAME_YUV420)
        return pixels * (look->background.transparent ? 2 : 1) + 2 * raw_chroma_420_size(look);
    return pixels * raw_rgb_bytes(look) * (encoding == FRAME_YUV444_10 ? 2 : 1);
}

void raw_rgb_row(const struct look *look, const struct palette *palette, const uint8_t *pixels,
                 uint8_t *row);

struct strip;

/* Paints a strip of the CPU back end, whose top is even, into its place in `frame`. */
void raw_encode_strip(enum frame_encoding encoding, const struct strip *strip, uint8_t *frame);

#endif
