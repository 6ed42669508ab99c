/* The H.264 codec's half for the CUDA back end. */
#include "gpu/codec/h264/kernels.cuh"
#include "gpu/codec/h264/model/source.h"
#include "gpu/cuda/encoder.cuh"

#include <memory>

constexpr int CELLS = 16; /* in a macroblock */
constexpr int BLOCK_MACROBLOCKS = PALETTE_MAX / CELLS;

/* A block takes a row of macroblocks, and a thread first an entry of the palette and then cells of
 * 8 x 2 pixels. */
template <int pixel_bytes>
static __global__ __launch_bounds__(PALETTE_MAX) void convert(h264_shape shape,
                                                              device_frames frames,
                                                              mb_pixels *source)
{
    __shared__ __align__(8) yuva table[PALETTE_MAX];
    int frame = (int)blockIdx.y, entry = (int)threadIdx.x;
    if (pixel_bytes == 1 && entry < palette_of(frames, frame).size)
        table[entry] = yuva_of(palette_of(frames, frame).entry[entry]);
    __syncthreads();

    int y = (int)blockIdx.x * MB_SIDE + entry / 2 % 8 * 2;
    pixel_rows rows = {{}, pixel_bytes, table};
    for (int i = 0; i < 2; i++)
        rows.row[i] =
            frames.pixels.bytes +
            ((size_t)frame * shape.height + min(y, shape.height - 2) + i) * frames.pixels.pitch;
    for (int column = entry / CELLS; column < shape.columns; column += BLOCK_MACROBLOCKS)
        convert_cell(&shape, rows, column * MB_SIDE + entry % 2 * 8, y,
                     source + frame * frame_macroblocks(&shape));
}

struct arrangement {
    h264_batch batch;
    packed_slices packed;
    encoder_memory sizes;
};

static arrangement arrange(const pass &pass, const device_frames &frames)
{
    arrangement arranged = {
        h264_batch_of(h264_shape_of(pass.drawing), pass.first_frame, pass.shown_before, pass.shown),
        {},
        {}};
    layout own = {frames.output, 0}, late = {frames.late_scratch, 0};
    h264_lay_out(&arranged.batch, &own, &late);
    take_packed_slices(own, arranged.batch, arranged.packed);
    arranged.sizes = {0, own.size, late.size};
    return arranged;
}

static encoder_memory memory(const pass &pass)
{
    return arrange(pass, {}).sizes;
}

static void launch(const pass &pass, const device_frames &frames, cudaStream_t stream)
{
    h264_batch batch = arrange(pass, frames).batch;
    int bytes = pass.look->pixel_bytes;
    auto *kernel = bytes == 1 ? convert<1> : bytes == 3 ? convert<3> : convert<4>;
    kernel<<<dim3(batch.shape.rows, batch.frames), PALETTE_MAX, 0, stream>>>(batch.shape, frames,
                                                                             batch.source);
    h264_launch_analysis(batch, static_cast<mb_pixels *>(pass.codec_state), stream);
}

static void launch_late(const pass &pass, const device_frames &frames, cudaStream_t stream)
{
    arrangement arranged = arrange(pass, frames);
    h264_launch_coding(arranged.batch, static_cast<mb_pixels *>(pass.codec_state), arranged.packed,
                       stream);
}

template <typename Item>
static cudaError_t download(const cuda_device &device, std::unique_ptr<Item[]> &to,
                            const Item *from, size_t count)
{
    to.reset(new (std::nothrow) Item[count]);
    return to ? device_download(device, to.get(), from, count * sizeof(Item))
              : cudaErrorMemoryAllocation;
}

static cudaError_t collect(const cuda_device &device, const pass &pass, const device_frames &frames,
                           packets packets)
{
    arrangement arranged = arrange(pass, frames);
    size_t slices = (size_t)pass.shown * arranged.batch.shape.slices, total = 0;
    std::unique_ptr<slice_size[]> sizes;
    RETURN_IF_FAILED(download(device, sizes, arranged.packed.sizes, slices));
    for (size_t i = 0; i < slices; i++)
        total += packed_size(sizes[i]);
    std::unique_ptr<uint8_t[]> bytes;
    RETURN_IF_FAILED(download(device, bytes, arranged.packed.bytes, total));
    h264_write_packets(&arranged.batch, {sizes.get(), bytes.get(), 0}, pass.output, packets);
    return cudaSuccess;
}

extern "C" const cuda_encoder H264_ON_CUDA = {true, memory, launch, collect, launch_late};
