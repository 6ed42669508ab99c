/* The raw codec on the CUDA back end. In each kernel a block takes 64 columns and 32 rows of
 * one frame's samples, and shares that frame's palette. These stores are far quicker than the bus
 * that then carries the frames, so they are kept plain. */
#include "gpu/codec/raw/convert.cuh"

#include "gpu/model/yuv.h"

constexpr int BLOCK_COLUMNS = 64, BLOCK_ROWS = 4, ROWS_A_THREAD = 8;
static_assert(BLOCK_COLUMNS * BLOCK_ROWS == PALETTE_MAX, "a thread loads one entry");

static __device__ const uint8_t *pixel_at(const look &look, device_pixels pixels, int x, int y)
{
    return pixels.bytes + ((size_t)blockIdx.z * look.height + y) * pixels.pitch +
           x * look.pixel_bytes;
}

static __device__ int own_column()
{
    return blockIdx.x * BLOCK_COLUMNS + threadIdx.x;
}

static __device__ int first_own_row()
{
    return (blockIdx.y * BLOCK_ROWS + threadIdx.y) * ROWS_A_THREAD;
}

/* All threads of the block call this. */
static __device__ void load_palette(const look &look, const device_frames &frames, yuva *table)
{
    int entry = threadIdx.y * BLOCK_COLUMNS + threadIdx.x;
    if (look.pixel_bytes == 1 && entry < palette_of(frames, blockIdx.z).size)
        table[entry] = yuva_of(palette_of(frames, blockIdx.z).entry[entry]);
    __syncthreads();
}

static __device__ yuva yuva_at(const look &look, device_pixels pixels, const yuva *table, int x,
                               int y)
{
    const uint8_t *pixel = pixel_at(look, pixels, x, y);
    return look.pixel_bytes == 1 ? table[*pixel] : yuva_of(rgba_at(pixel, look.pixel_bytes));
}

/* A thread takes a column of pixels. */
static __global__ void to_rgb(look look, device_frames frames, uint8_t *output)
{
    int x = own_column(), size = raw_rgb_bytes(&look);
    int end = x < look.width ? min(first_own_row() + ROWS_A_THREAD, look.height) : 0;
    for (int y = first_own_row(); y < end; y++) {
        const uint8_t *pixel = pixel_at(look, frames.pixels, x, y);
        rgba color = look.pixel_bytes == 1 ? palette_of(frames, blockIdx.z).entry[*pixel]
                                           : rgba_at(pixel, look.pixel_bytes);
        uint8_t *to = output + (((size_t)blockIdx.z * look.height + y) * look.width + x) * size;
        to[0] = color.r;
        to[1] = color.g;
        to[2] = color.b;
        if (size == 4)
            to[3] = color.a;
    }
}

/* A thread takes a column of chroma samples, each with its four pixels. Past an odd size's edge it
 * takes the last pixel again. */
static __global__ void to_yuv420(look look, device_frames frames, uint8_t *output)
{
    __shared__ yuva table[PALETTE_MAX];
    load_palette(look, frames, table);
    int column = own_column(), columns = (look.width + 1) / 2;
    int end = column < columns ? min(first_own_row() + ROWS_A_THREAD, (look.height + 1) / 2) : 0;
    uint8_t *luma = output + blockIdx.z * raw_frame_bytes(FRAME_YUV420, &look);
    uint8_t *u = luma + (size_t)look.width * look.height, *v = u + raw_chroma_420_size(&look);
    uint8_t *alpha = v + raw_chroma_420_size(&look);

    for (int row = first_own_row(); row < end; row++) {
        unsigned u_sum = 0, v_sum = 0;
        for (int i = 0; i < 4; i++) {
            int x = min(2 * column + i % 2, look.width - 1);
            int y = min(2 * row + i / 2, look.height - 1);
            yuva pixel = yuva_at(look, frames.pixels, table, x, y);
            luma[y * look.width + x] = yuv_code_8(pixel.y);
            if (look.background.transparent)
                alpha[y * look.width + x] = pixel.a >> 8;
            u_sum += pixel.u;
            v_sum += pixel.v;
        }
        u[row * columns + column] = yuv_code_8(u_sum / 4);
        v[row * columns + column] = yuv_code_8(v_sum / 4);
    }
}

/* A thread takes a column of pixels. */
static __global__ void to_yuv444_10(look look, device_frames frames, uint8_t *output)
{
    __shared__ yuva table[PALETTE_MAX];
    load_palette(look, frames, table);
    int x = own_column();
    int end = x < look.width ? min(first_own_row() + ROWS_A_THREAD, look.height) : 0;
    size_t plane = (size_t)look.width * look.height;
    auto *codes =
        reinterpret_cast<uint16_t *>(output + blockIdx.z * raw_frame_bytes(FRAME_YUV444_10, &look));
    for (int y = first_own_row(); y < end; y++) {
        yuva pixel = yuva_at(look, frames.pixels, table, x, y);
        uint16_t *to = codes + y * look.width + x;
        to[0] = yuv_code_10(pixel.y);
        to[plane] = yuv_code_10(pixel.u);
        to[2 * plane] = yuv_code_10(pixel.v);
        if (look.background.transparent)
            to[3 * plane] = pixel.a >> 6;
    }
}

void launch_convert(frame_encoding encoding, const pass &pass, const device_frames &frames,
                    uint8_t *output, cudaStream_t stream)
{
    const look &look = *pass.look;
    int step = encoding == FRAME_YUV420 ? 2 : 1;
    dim3 grid(blocks_for(look.width, step * BLOCK_COLUMNS),
              blocks_for(look.height, step * BLOCK_ROWS * ROWS_A_THREAD), pass.shown);
    auto *kernel = encoding == FRAME_RGB      ? to_rgb
                   : encoding == FRAME_YUV420 ? to_yuv420
                                              : to_yuv444_10;
    kernel<<<grid, dim3(BLOCK_COLUMNS, BLOCK_ROWS), 0, stream>>>(look, frames, output);
}

static encoder_memory memory(const pass &pass)
{
    return {0, pass.shown * raw_frame_bytes(pass.drawing->encoding, pass.look)};
}

static void launch(const pass &pass, const device_frames &frames, cudaStream_t stream)
{
    launch_convert(pass.drawing->encoding, pass, frames, frames.output, stream);
}

static cudaError_t collect(const cuda_device &device, const pass &pass, const device_frames &frames,
                           packets packets)
{
    for (int i = 0; i < pass.shown; i++) {
        packets.sizes[i] = raw_frame_bytes(pass.drawing->encoding, pass.look);
        packets.flags[i] = PACKET_KEY;
    }
    return device_download(device, pass.output, frames.output, memory(pass).output);
}

extern "C" const cuda_encoder RAW_ON_CUDA = {true, memory, launch, collect};
