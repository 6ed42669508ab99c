/* From drive and glow to pixels. */
#include "gpu/cuda/kernels.cuh"

#include "gpu/model/graticule.h"
#include "gpu/model/stills.h"

constexpr int QUAD = 4; /* pixels */
constexpr int BLOCK_ROWS = 8;

struct __align__(16) quad
{
    float drive[QUAD];
};

/* Where cells are four pixels wide or more, a quad lies between three columns of them at most. */
static __device__ void add_coarse_glow(const halo &near, const float *grid, int x, int y, quad &own)
{
    between row = halo_locate(y, near.shift, near.rows);
    int first = halo_locate(x, near.shift, near.columns).cell;
    const float *above = grid + row.cell * near.columns, *below = above + near.columns;
    float cells[3];
    for (int i = 0; i < 3; i++) {
        int column = min(first + i, near.columns - 1);
        cells[i] = lerp(above[column], below[column], row.share);
    }
    for (int i = 0; i < QUAD; i++) {
        between column = halo_locate(x + i, near.shift, near.columns);
        own.drive[i] += column.cell == first ? lerp(cells[0], cells[1], column.share)
                                             : lerp(cells[1], cells[2], column.share);
    }
}

/* Where they are two wide, it lies between four. */
static __device__ void add_fine_glow(const halo &near, const float *grid, int x, int y, quad &own)
{
    between row = halo_locate(y, 1, near.rows);
    const float *above = grid + row.cell * near.columns + x / 2, *below = above + near.columns;
    float cells[4];
    for (int i = 0; i < 4; i++)
        cells[i] = lerp(above[i], below[i], row.share);
    for (int i = 0; i < QUAD; i++)
        own.drive[i] += lerp(cells[(i + 1) / 2], cells[(i + 1) / 2 + 1], i % 2 ? 0.25f : 0.75f);
}

static __device__ quad gather_drive(const look &look, const device_lightmaps &lightmaps, int plane,
                                    int x, int y)
{
    size_t lightmap = blockIdx.z * look.planes + plane;
    quad own = {};
    if (lightmaps.lit[lightmap * look_tiles(&look) + look_tile_at(&look, x, y)])
        own = *reinterpret_cast<const quad *>(lightmaps.light + lightmap * look_plane_size(&look) +
                                              look_index_at(&look, x, y));

    const quad beam = own;
    const float *grid = lightmaps.near[0] + lightmap * halo_cells(&look.near);
    if (look.glows && 1 << look.near.shift >= QUAD)
        add_coarse_glow(look.near, grid, x, y, own);
    else if (look.glows && look.near.shift == 1)
        add_fine_glow(look.near, grid, x, y, own);
    else if (look.glows)
        for (int i = 0; i < QUAD; i++)
            own.drive[i] += halo_sample(&look.near, grid, look.near.shift, x + i, y);

    if (!look.graticule.shown)
        return own;
    float weight = lightmaps.looks ? graticule_weight(&lightmaps.looks[blockIdx.z], plane)
                                   : graticule_weight(&look, plane);
    if (look.graticule.is_dark)
        for (int i = 0; i < QUAD; i++)
            own.drive[i] =
                graticule_shade(&look, x + i, y, beam.drive[i], own.drive[i] - beam.drive[i]);
    else
        for (int i = 0; i < QUAD; i++)
            own.drive[i] += weight * graticule_drive(&look, x + i, y);
    return own;
}

/* `room` is the bytes that are left in the row. */
static __device__ void store_indices(const tone_table *tone, const quad &own, int room,
                                     uint8_t *bytes)
{
    uchar4 indices = {tone->code[tone_cell(own.drive[0])], tone->code[tone_cell(own.drive[1])],
                      tone->code[tone_cell(own.drive[2])], tone->code[tone_cell(own.drive[3])]};
    if (room >= QUAD && reinterpret_cast<uintptr_t>(bytes) % sizeof indices == 0) {
        *reinterpret_cast<uchar4 *>(bytes) = indices;
        return;
    }
    const uint8_t each[QUAD] = {indices.x, indices.y, indices.z, indices.w};
    for (int i = 0; i < QUAD; i++)
        if (i < room)
            bytes[i] = each[i];
}

/* A thread makes four pixels of a row, which is one load of drive and one store of indices. A warp
 * makes 128 pixels of a row, and a block eight such rows, which read the same cells of glow. */
template <int planes>
static __global__ __launch_bounds__(WARP *BLOCK_ROWS) void shade(look look, const tone_table *tone,
                                                                 device_lightmaps lightmaps,
                                                                 device_target pixels)
{
    int x = (blockIdx.x * WARP + threadIdx.x) * QUAD, y = blockIdx.y * BLOCK_ROWS + threadIdx.y;
    if (x >= look.width || y >= look.height)
        return;
    uint8_t *bytes = pixels.bytes + blockIdx.z * pixels.frame_step + (size_t)y * pixels.pitch +
                     x * look.pixel_bytes;

    /* A padded row is filled to the end of its last word, which deflate reads whole. */
    int room = pixels.row_bytes - x * look.pixel_bytes;

    quad own[planes];
#pragma unroll
    for (int plane = 0; plane < planes; plane++)
        own[plane] = gather_drive(look, lightmaps, plane, x, y);

    if constexpr (planes == 1) {
        store_indices(tone, own[0], room, bytes);
    } else {
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            float r = own[0].drive[i], g = own[1].drive[i], b = own[2].drive[i];
            float largest = at_least(r, at_least(g, b));
            if (i * look.pixel_bytes < room)
                tone_store_rgb(&look, tone, tone_cell(tone_plane(look.style, r, largest)),
                               tone_cell(tone_plane(look.style, g, largest)),
                               tone_cell(tone_plane(look.style, b, largest)),
                               bytes + i * look.pixel_bytes);
        }
    }
}

/* A thread makes one pixel, and shares nothing with its warp or block. */
static __global__ void draw_still(settings settings, device_pixels pixels)
{
    int x = blockIdx.x * WARP + threadIdx.x, y = blockIdx.y * BLOCK_ROWS + threadIdx.y;
    if (x < pixels.pitch && y < settings.height)
        pixels.bytes[(size_t)y * pixels.pitch + x] = still_pixel(&settings, x, y);
}

void launch_shade(const look &look, const tone_table *tone, const device_lightmaps &lightmaps,
                  int frames, device_target pixels, cudaStream_t stream)
{
    dim3 grid(blocks_for(look.width, WARP * QUAD), blocks_for(look.height, BLOCK_ROWS), frames);
    auto *kernel = look.planes == 1 ? shade<1> : shade<PLANES_MAX>;
    kernel<<<grid, dim3(WARP, BLOCK_ROWS), 0, stream>>>(look, tone, lightmaps, pixels);
}

void launch_still(const settings &settings, device_pixels pixels, cudaStream_t stream)
{
    dim3 grid(blocks_for(settings.width, WARP), blocks_for(settings.height, BLOCK_ROWS));
    draw_still<<<grid, dim3(WARP, BLOCK_ROWS), 0, stream>>>(settings, pixels);
}
