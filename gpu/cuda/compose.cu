/* Laying all layers of all frames over the background, in one launch. */
#include "gpu/cuda/kernels.cuh"

constexpr int QUAD = 4; /* pixels */
constexpr int BLOCK_ROWS = 8;
static_assert(WARP * BLOCK_ROWS == PASS_LAYERS_MAX, "a thread tests one layer");

struct frame_fades {
    uint8_t fade[BATCH_MAX_FRAMES];
};

static __device__ uint32_t pixel_of(const sheet &own, const uint8_t *row, int x)
{
    if (own.pixel_bytes == 1)
        return own.palette[row[x]];
    if (own.pixel_bytes == 3)
        return blend_of_light(row[3 * x], row[3 * x + 1], row[3 * x + 2]);
    return reinterpret_cast<const uint32_t *>(row)[x];
}

static __device__ void lay_over(const sheet &own, int x, int y, uint32_t quad[QUAD])
{
    x -= own.box.left;
    y -= own.box.top;
    if (y < 0 || y >= own.box.height)
        return;
    const uint8_t *row = own.bytes + (size_t)y * own.pitch;
#pragma unroll
    for (int i = 0; i < QUAD; i++)
        if (x + i >= 0 && x + i < own.box.width) {
            uint32_t pixel = pixel_of(own, row, x + i);
            quad[i] =
                blend_over(own.tint == BLEND_WHITE ? pixel : blend_tint(pixel, own.tint), quad[i]);
        }
}

/* A padded row has room for whole quads. */
static __device__ void store_quad(const look &look, const uint32_t quad[QUAD], uint8_t *bytes)
{
    if (look.pixel_bytes == 4) {
        *reinterpret_cast<uint4 *>(bytes) = {quad[0], quad[1], quad[2], quad[3]};
        return;
    }
    auto *words = reinterpret_cast<uint32_t *>(bytes);
    words[0] = __byte_perm(quad[0], quad[1], 0x4210);
    words[1] = __byte_perm(quad[1], quad[2], 0x5421);
    words[2] = __byte_perm(quad[2], quad[3], 0x6542);
}

/* A block makes 128 x 8 pixels of one frame, and a thread four of a row, which it keeps in
 * registers. First each thread tests one layer against the block, so a cell of a large grid costs
 * what a single layer does. */
static __global__ __launch_bounds__(PASS_LAYERS_MAX) void compose(look look, const sheet *sheets,
                                                                  int count, frame_fades fades,
                                                                  device_pixels pixels)
{
    __shared__ unsigned near[BLOCK_ROWS];
    int left = blockIdx.x * WARP * QUAD, top = blockIdx.y * BLOCK_ROWS;
    int tested = threadIdx.y * WARP + threadIdx.x;
    sheets += (size_t)blockIdx.z * count;
    bool is_near = false;
    if (tested < count && sheets[tested].tint != 0) {
        rect box = sheets[tested].box;
        is_near = box.left < left + WARP * QUAD && left < box.left + box.width &&
                  box.top < top + BLOCK_ROWS && top < box.top + box.height;
    }
    unsigned votes = __ballot_sync(ALL_LANES, is_near);
    if (threadIdx.x == 0)
        near[threadIdx.y] = votes;
    __syncthreads();

    int x = left + threadIdx.x * QUAD, y = top + threadIdx.y;
    if (x >= look.tile_columns * TILE_SIDE || y >= look.height)
        return;
    uint32_t ground = blend_of_color(look.background),
             quad[QUAD] = {ground, ground, ground, ground};
    for (int first = 0; first < count; first += WARP)
        for (unsigned rest = near[first / WARP]; rest; rest &= rest - 1) {
            const sheet own = sheets[first + __ffs((int)rest) - 1];
            lay_over(own, x, y, quad);
        }

    uint32_t fade = fades.fade[blockIdx.z];
    for (uint32_t &pixel : quad) {
        if (fade < 255)
            pixel = blend_fade(pixel, ground, fade);
        if (look.background.transparent)
            pixel = blend_unmultiply(pixel);
    }
    store_quad(look, quad,
               pixels.bytes + ((size_t)blockIdx.z * look.height + y) * pixels.pitch +
                   x * look.pixel_bytes);
}

void launch_compose(const pass &pass, const sheet *sheets, device_pixels pixels,
                    cudaStream_t stream)
{
    const look &look = *pass.look;
    frame_fades fades;
    memcpy(fades.fade, pass.fades, sizeof fades.fade);
    dim3 grid(blocks_for(look.width, WARP * QUAD), blocks_for(look.height, BLOCK_ROWS), pass.shown);
    compose<<<grid, dim3(WARP, BLOCK_ROWS), 0, stream>>>(look, sheets, pass.layer_count, fades,
                                                         pixels);
}
