/* The H.264 encoder, apart from the engine: frames of YUV in, slices out. docs/h264.md describes
 * it. The maths is in model/, and encoder.c and kernels.cu only run that in the right order. */
#ifndef GPU_CODEC_H264_ENCODER_H
#define GPU_CODEC_H264_ENCODER_H

#include "gpu/base/buffer.h"
#include "gpu/codec/h264/model/batch.h"

struct h264_shape h264_shape_of(const struct drawing *drawing);

/* What lasts from batch to batch: the last frame's source, and then its picture. */
static inline size_t h264_state_bytes(const struct h264_shape *shape)
{
    return 2 * sizeof(struct mb_pixels) * frame_macroblocks(shape);
}

/* A batch without memory. `earlier` is how many frames its stream has had. */
struct h264_batch h264_batch_of(struct h264_shape shape, int64_t first_frame, int64_t earlier,
                                int frames);

/* Places a batch's arrays: the source and its analysis in `early`, and the rest in `late`, which
 * may be the same. */
void h264_lay_out(struct h264_batch *batch, struct layout *early, struct layout *late);

/* From batch->source to its pictures and slices, on the CPU. */
void h264_encode(const struct h264_batch *batch, struct mb_pixels *state, int threads);

#endif
