/* The halos. In every kernel here a thread makes one cell of a grid, a warp makes 32 cells of a
 * row, so that its reads coalesce, and a block makes eight such rows, which share their reads in
 * the L1 cache. The grids are so small that nothing cleverer pays. */
#include "gpu/cuda/kernels.cuh"

constexpr int BLOCK_ROWS = 8;

struct cell {
    int column, row;
    size_t grid; /* where the lightmap's grid begins */
    size_t index;
};

static __device__ bool find_cell(const halo &halo, cell &own)
{
    own.column = blockIdx.x * WARP + threadIdx.x;
    own.row = blockIdx.y * BLOCK_ROWS + threadIdx.y;
    own.grid = blockIdx.z * halo_cells(&halo);
    own.index = own.grid + own.row * halo.columns + own.column;
    return own.column < halo.columns && own.row < halo.rows;
}

static __global__ void shrink_near(look look, device_lightmaps lightmaps)
{
    cell own;
    if (!find_cell(look.near, own))
        return;
    int side = 1 << look.near.shift, left = (own.column - 1) * side, top = (own.row - 1) * side;
    int width = min(side, look.width - left), height = min(side, look.height - top);

    float sum = 0;
    if (left >= 0 && top >= 0 && width > 0 && height > 0 &&
        lightmaps.lit[blockIdx.z * look_tiles(&look) + look_tile_at(&look, left, top)]) {
        const float *drive =
            lightmaps.light + blockIdx.z * look_plane_size(&look) + look_index_at(&look, left, top);
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                sum += at_most(drive[y * TILE_SIDE + x], look.glow_cap);
    }
    lightmaps.near[0][own.index] = sum / (float)(side * side);
}

static __global__ void shrink_wide(look look, device_lightmaps lightmaps)
{
    cell own;
    if (find_cell(look.wide, own))
        lightmaps.wide[0][own.index] = halo_shrink(
            &look, lightmaps.near[0] + blockIdx.z * halo_cells(&look.near), own.column, own.row);
}

/* The blur at `centre`, which is number `position` of `size` cells that lie `step` apart. */
static __device__ float blur(const halo &halo, const float *centre, int step, int position,
                             int size)
{
    float sum = halo.taps[0] * *centre;
    for (int i = 1; i <= halo.radius; i++)
        sum += halo.taps[i] * ((position >= i ? centre[-i * step] : 0) +
                               (position + i < size ? centre[i * step] : 0));
    return sum;
}

static __global__ void blur_across(halo halo, const float *source, float *blurred)
{
    cell own;
    if (find_cell(halo, own))
        blurred[own.index] = blur(halo, source + own.index, 1, own.column, halo.columns);
}

static __device__ float blur_down(const halo &halo, float strength, const float *source,
                                  const cell &own)
{
    return strength * blur(halo, source + own.index, halo.columns, own.row, halo.rows);
}

static __global__ void finish_wide(look look, device_lightmaps lightmaps)
{
    cell own;
    if (!find_cell(look.wide, own))
        return;
    float strength = lightmaps.looks ? lightmaps.looks[blockIdx.z / look.planes].wide.strength
                                     : look.wide.strength;
    lightmaps.wide[0][own.index] = blur_down(look.wide, strength, lightmaps.wide[1], own);
}

static __global__ void finish_near(look look, device_lightmaps lightmaps)
{
    cell own;
    if (!find_cell(look.near, own))
        return;
    float wide = halo_sample(&look.wide, lightmaps.wide[0] + blockIdx.z * halo_cells(&look.wide),
                             look.wide.shift - look.near.shift, own.column - 1, own.row - 1);
    float strength = lightmaps.looks ? lightmaps.looks[blockIdx.z / look.planes].near.strength
                                     : look.near.strength;
    lightmaps.near[0][own.index] = blur_down(look.near, strength, lightmaps.near[1], own) + wide;
}

static dim3 grid_of(const halo &halo, int lightmap_count)
{
    return dim3(blocks_for(halo.columns, WARP), blocks_for(halo.rows, BLOCK_ROWS), lightmap_count);
}

void launch_glow(const look &look, const device_lightmaps &lightmaps, int frames,
                 cudaStream_t stream)
{
    const dim3 block(WARP, BLOCK_ROWS);
    dim3 near = grid_of(look.near, frames * look.planes);
    dim3 wide = grid_of(look.wide, frames * look.planes);
    shrink_near<<<near, block, 0, stream>>>(look, lightmaps);
    shrink_wide<<<wide, block, 0, stream>>>(look, lightmaps);
    blur_across<<<wide, block, 0, stream>>>(look.wide, lightmaps.wide[0], lightmaps.wide[1]);
    finish_wide<<<wide, block, 0, stream>>>(look, lightmaps);
    blur_across<<<near, block, 0, stream>>>(look.near, lightmaps.near[0], lightmaps.near[1]);
    finish_near<<<near, block, 0, stream>>>(look, lightmaps);
}
