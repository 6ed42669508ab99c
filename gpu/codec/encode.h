/* The last step, on the host: from what a back end gives to a frame's final bytes. */
#ifndef GPU_CODEC_ENCODE_H
#define GPU_CODEC_ENCODE_H

#include "gpu/model/tone.h"
#include "proto/drawing/drawing.h"

/* A frame as a back end gives it without deflating: rows of look->pixel_bytes, back to back. */
struct picture {
    const struct look *look;
    const struct palette *palette;
    const uint8_t *pixels;
};

/* Whether the back end compresses the frames itself. If not, encode_pictures() finishes them. */
bool encode_deflates(const struct drawing *drawing);

size_t encode_frame_bytes(const struct drawing *drawing, const struct look *look);

/* Encodes `count` pictures, which lie back to back from `first`. Fails only for want of memory. */
bool encode_pictures(const struct drawing *drawing, struct picture first, int count, int threads,
                     uint8_t *output, uint32_t *sizes);

#endif
