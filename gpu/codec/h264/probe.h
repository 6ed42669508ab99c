/* A way into the encoder's kernels for tests alone, which need frames that no drawing gives. */
#ifndef GPU_CODEC_H264_PROBE_H
#define GPU_CODEC_H264_PROBE_H

#include "gpu/codec/h264/encoder.h"

/* Does what h264_encode() does to a batch in host memory, but on the open CUDA engine's device. */
bool h264_probe_on_device(const struct h264_batch *batch, struct mb_pixels *state);

#endif
