/* Uncompressed frames, made on the device. */
#ifndef GPU_CODEC_RAW_CONVERT_CUH
#define GPU_CODEC_RAW_CONVERT_CUH

#include "gpu/cuda/encoder.cuh"

extern "C" {
#include "gpu/codec/raw/rows.h"
}

/* Writes raw_frame_bytes() for each frame that the pass shows, back to back, to device memory. It
 * reads the palettes. */
void launch_convert(frame_encoding encoding, const pass &pass, const device_frames &frames,
                    uint8_t *output, cudaStream_t stream);

#endif
