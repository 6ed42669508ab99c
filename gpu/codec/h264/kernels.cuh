/* The H.264 encoder on a GPU. */
#ifndef GPU_CODEC_H264_KERNELS_CUH
#define GPU_CODEC_H264_KERNELS_CUH

#include "gpu/cuda/kernels.cuh"

extern "C" {
#include "gpu/codec/h264/encoder.h"
#include "gpu/codec/h264/packet.h"
}

/* A batch's slices in device memory, each of its packed_size(). */
struct packed_slices {
    slice_size *sizes;
    uint8_t *bytes;
};

static inline void take_packed_slices(layout &layout, const h264_batch &batch,
                                      packed_slices &packed)
{
    size_t slices = (size_t)batch.frames * batch.shape.slices;
    take(layout, packed.sizes, slices);
    take(layout, packed.bytes, slices * slice_bytes_max(&batch.shape));
}

/* These two queue what h264_encode() does, and then the packing of the slices. The first touches
 * only the `early` arrays and its own half of the state, so it may run beside the second of the
 * batch before. */
void h264_launch_analysis(const h264_batch &batch, mb_pixels *state, cudaStream_t stream);
void h264_launch_coding(const h264_batch &batch, mb_pixels *state, packed_slices packed,
                        cudaStream_t stream);

#endif
