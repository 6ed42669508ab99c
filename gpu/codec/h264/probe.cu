#include "gpu/codec/h264/kernels.cuh"

extern "C" {
#include "gpu/codec/h264/probe.h"
}

struct device_copy {
    h264_batch batch;
    mb_pixels *state;
    packed_slices packed;
};

static size_t lay_out(device_copy &copy, uint8_t *base)
{
    const h264_shape &shape = copy.batch.shape;
    layout all = {base, 0};
    h264_lay_out(&copy.batch, &all, &all);
    take(all, copy.state, 2 * frame_macroblocks(&shape));
    take_packed_slices(all, copy.batch, copy.packed);
    return all.size;
}

static cudaError_t move(void *to, const void *from, size_t size)
{
    return cudaMemcpy(to, from, size, cudaMemcpyDefault);
}

static cudaError_t encode(const h264_batch &batch, mb_pixels *state, const device_copy &copy)
{
    size_t frames = sizeof(mb_pixels) * batch.frames * frame_macroblocks(&batch.shape);
    int slices = batch.frames * batch.shape.slices;
    RETURN_IF_FAILED(move(copy.batch.source, batch.source, frames));
    RETURN_IF_FAILED(move(copy.state, state, h264_state_bytes(&batch.shape)));
    h264_launch_analysis(copy.batch, copy.state, nullptr);
    h264_launch_coding(copy.batch, copy.state, copy.packed, nullptr);
    RETURN_IF_FAILED(cudaGetLastError());
    RETURN_IF_FAILED(move(state, copy.state, h264_state_bytes(&batch.shape)));
    RETURN_IF_FAILED(move(batch.picture, copy.batch.picture, frames));
    RETURN_IF_FAILED(move(batch.slice_sizes, copy.packed.sizes, slices * sizeof(slice_size)));
    const uint8_t *from = copy.packed.bytes;
    for (int i = 0; i < slices; from += packed_size(batch.slice_sizes[i++]))
        RETURN_IF_FAILED(move(batch.slice_bytes + i * slice_bytes_max(&batch.shape), from,
                              batch.slice_sizes[i].bytes));
    return cudaSuccess;
}

bool h264_probe_on_device(const h264_batch *batch, mb_pixels *state)
{
    device_copy copy = {*batch, nullptr, {}};
    uint8_t *memory;
    if (cudaMalloc(&memory, lay_out(copy, nullptr)) != cudaSuccess)
        return false;
    lay_out(copy, memory);
    cudaError_t error = encode(*batch, state, copy);
    cudaFree(memory);
    return error == cudaSuccess;
}
