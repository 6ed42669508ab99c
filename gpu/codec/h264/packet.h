/* Makes a frame's packet from its slices, on the host for both back ends. */
#ifndef GPU_CODEC_H264_PACKET_H
#define GPU_CODEC_H264_PACKET_H

#include "gpu/backend/backend.h"
#include "gpu/codec/h264/model/batch.h"

/* A batch's slices, as they lie in host memory. */
struct h264_slices {
    const struct slice_size *sizes;
    const uint8_t *bytes;
    size_t spacing; /* from one slice to the next, or 0 if each takes its packed_size() */
};

MODEL_FN size_t packed_size(struct slice_size size)
{
    return ((size_t)size.bytes + 15) / 16 * 16;
}

size_t h264_packet_bytes_max(const struct h264_shape *shape);

/* Writes the packets back to back, and describes them in `packets`. */
void h264_write_packets(const struct h264_batch *batch, struct h264_slices slices, uint8_t *output,
                        struct packets packets);

#endif
