/* On the CUDA back end, the frames of these codecs leave the device as pixels. */
#include "gpu/cuda/encoder.cuh"

extern "C" {
#include "gpu/codec/host/host.h"
}

#include <stdlib.h>

static size_t pixel_bytes(const pass &pass)
{
    return (size_t)pass.shown * pass.look->height * look_row_bytes(pass.look);
}

static encoder_memory memory(const pass &pass)
{
    return {0, pixel_bytes(pass)};
}

static void keep_pixels(const pass &pass, const device_frames &frames, cudaStream_t stream)
{
    size_t row = look_row_bytes(pass.look);
    cudaMemcpy2DAsync(frames.output, row, frames.pixels.bytes, frames.pixels.pitch, row,
                      (size_t)pass.shown * pass.look->height, cudaMemcpyDeviceToDevice, stream);
}

static cudaError_t collect(const cuda_device &device, const pass &pass, const device_frames &frames,
                           packets packets)
{
    auto *pixels = static_cast<uint8_t *>(malloc(pixel_bytes(pass)));
    cudaError_t error = pixels ? device_download(device, pixels, frames.output, pixel_bytes(pass))
                               : cudaErrorMemoryAllocation;
    if (error == cudaSuccess && !host_encode(&pass, pixels, device_host_threads(device), packets))
        error = cudaErrorMemoryAllocation;
    free(pixels);
    return error;
}

extern "C" const cuda_encoder LIBRARY_PNG_ON_CUDA = {false, memory, keep_pixels, collect};
extern "C" const cuda_encoder JPEG_ON_CUDA = {false, memory, keep_pixels, collect};
