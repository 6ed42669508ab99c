/* The beam is gathered, not scattered: each pixel sums the segments near it, run by run in
 * the order of the samples. No sum is shared between threads, so the result is the same on every
 * run. */
#include "gpu/cuda/kernels.cuh"

#include "gpu/model/phosphor.h"

constexpr int QUADRANT = TILE_SIDE / 2;
constexpr int PREPARE_BLOCK = 128;
constexpr int LIST_BLOCK = 256;

static __device__ box shuffled(box own, int lane_mask)
{
    return {__shfl_xor_sync(ALL_LANES, own.left, lane_mask),
            __shfl_xor_sync(ALL_LANES, own.top, lane_mask),
            __shfl_xor_sync(ALL_LANES, own.right, lane_mask),
            __shfl_xor_sync(ALL_LANES, own.bottom, lane_mask)};
}

/* A thread makes one segment. A warp is one run, and finds the box around it, by which the kernels
 * below skip 32 segments at a time. A row of blocks is one lightmap. */
static __global__ void prepare_segments(look look, device_trace trace, device_lightmaps lightmaps)
{
    int lightmap = blockIdx.y, index = blockIdx.x * PREPARE_BLOCK + threadIdx.x;
    if (index / WARP >= lightmaps.runs)
        return;

    trace_frame frame = trace.frames[lightmap / look.planes];
    if (lightmaps.looks)
        look.beam = lightmaps.looks[lightmap / look.planes].beam;
    segment own = {};
    if (index < frame.count) {
        size_t plane_start = (size_t)(lightmap % look.planes) * trace.stroke_count;
        float weight = trace.weights ? trace.weights[plane_start + frame.first + index] : 1;
        float age = phosphor_age(&look.phosphor, frame.last_age, frame.count, index);
        own = segment_make(&look, trace.strokes[frame.first + index], weight, age);
    }
    size_t run = (size_t)lightmap * lightmaps.runs + index / WARP;
    lightmaps.segments[run * WARP + index % WARP] = own;

    box around = segment_box(&look.beam, &own);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        around = box_union(around, shuffled(around, distance));
    if (index % WARP == 0)
        lightmaps.run_boxes[run] = around;
}

/* A thread takes one tile of one lightmap, and lists it if any run comes near. All lanes of a warp
 * read the same box at a time. Most tiles are dark, and no later kernel then spends a block on
 * them. The list's order varies from run to run, but no result depends on it. */
static __global__ void list_tiles(look look, device_lightmaps lightmaps)
{
    int lightmap = blockIdx.y, tile = blockIdx.x * LIST_BLOCK + threadIdx.x;
    if (tile >= look_tiles(&look))
        return;

    box square = box_of_pixels(tile % look.tile_columns * TILE_SIDE,
                               tile / look.tile_columns * TILE_SIDE, TILE_SIDE);
    const box *boxes = lightmaps.run_boxes + (size_t)lightmap * lightmaps.runs;
    bool is_near = false;
#pragma unroll 8
    for (int run = 0; run < lightmaps.runs; run++)
        is_near |= box_overlaps(boxes[run], square);

    unsigned item = lightmap * look_tiles(&look) + tile;
    lightmaps.lit[item] = is_near;
    if (is_near)
        lightmaps.worklist[atomicAdd(lightmaps.worklist_size, 1)] = item;
}

/* A lane's two pixels, side by side. */
struct pixel_pair {
    float x, y; /* the left one's centre */
    float2 emitted, stored;
};

/* Draws the segments of a run that this warp sees in one way. `seen` is how it sees this lane's. */
template <sight drawn, bool has_pen>
static __device__ void add_segments(const beam &beam, const segment *run, sight seen,
                                    pixel_pair &pair)
{
    for (unsigned left = __ballot_sync(ALL_LANES, seen == drawn); left; left &= left - 1) {
        const segment own = run[__ffs((int)left) - 1];
        float2 density = {segment_density(&beam, &own, pair.x, pair.y, drawn, has_pen),
                          segment_density(&beam, &own, pair.x + 1, pair.y, drawn, has_pen)};
        pair.emitted.x += density.x * own.emitted;
        pair.emitted.y += density.y * own.emitted;
        pair.stored.x += density.x * own.stored;
        pair.stored.y += density.y * own.stored;
    }
}

template <bool has_pen>
static __device__ void add_run(const beam &beam, const segment *run, box square, pixel_pair &pair)
{
    segment tested = run[threadIdx.x % WARP];
    sight seen = box_overlaps(segment_box(&beam, &tested), square)
                     ? segment_sight(&beam, &tested, square)
                     : SEES_NOTHING;
    if (!__any_sync(ALL_LANES, seen != SEES_NOTHING))
        return;
    add_segments<SEES_SPOT, has_pen>(beam, run, seen, pair);
    add_segments<SEES_MIDDLE, has_pen>(beam, run, seen, pair);
    add_segments<SEES_END, has_pen>(beam, run, seen, pair);
}

/* A block takes one listed tile at a time. Each of its four warps takes a quadrant, which is about
 * as wide as a line's light, so few pixels are worked out in vain. A thread sums two pixels in
 * registers. The lanes test 32 runs at once, and then a near run's 32 segments at once; a ballot
 * leaves those that all lanes draw together. Frames do not wait for each other here, so a beam that
 * rests on one tile still fills the chip. */
template <bool has_pen, bool moves>
static __global__ __launch_bounds__(4 * WARP) void deposit(look look, device_lightmaps lightmaps)
{
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    int corner_x = warp % 2 * QUADRANT, corner_y = warp / 2 * QUADRANT;
    int own_x = corner_x + lane % 4 * 2, own_y = corner_y + lane / 4;

    for (unsigned i = blockIdx.x; i < *lightmaps.worklist_size; i += gridDim.x) {
        unsigned item = lightmaps.worklist[i];
        unsigned lightmap = item / look_tiles(&look), tile = item % look_tiles(&look);
        int left = tile % look.tile_columns * TILE_SIDE, top = tile / look.tile_columns * TILE_SIDE;
        box square = box_of_pixels(left + corner_x, top + corner_y, QUADRANT);
        pixel_pair pair = {left + own_x + 0.5f, top + own_y + 0.5f, {0, 0}, {0, 0}};
        const beam beam = moves ? lightmaps.looks[lightmap / look.planes].beam : look.beam;

        for (int first = 0; first < lightmaps.runs; first += WARP) {
            size_t runs = (size_t)lightmap * lightmaps.runs + first;
            bool is_near = first + lane < lightmaps.runs &&
                           box_overlaps(lightmaps.run_boxes[runs + lane], square);
            for (unsigned near = __ballot_sync(ALL_LANES, is_near); near; near &= near - 1)
                add_run<has_pen>(beam, lightmaps.segments + (runs + __ffs((int)near) - 1) * WARP,
                                 square, pair);
        }
        size_t at = (size_t)item * TILE_PIXELS + own_y * TILE_SIDE + own_x;
        *reinterpret_cast<float2 *>(lightmaps.light + at) = pair.emitted;
        *reinterpret_cast<float2 *>(lightmaps.fresh + at) = pair.stored;
    }
}

void launch_beam(const look &look, const device_trace &trace, const device_lightmaps &lightmaps,
                 cudaStream_t stream)
{
    unsigned count = lightmaps.frames * look.planes;
    cudaMemsetAsync(lightmaps.worklist_size, 0, sizeof *lightmaps.worklist_size, stream);
    prepare_segments<<<dim3(blocks_for((size_t)lightmaps.runs * WARP, PREPARE_BLOCK), count),
                       PREPARE_BLOCK, 0, stream>>>(look, trace, lightmaps);
    list_tiles<<<dim3(blocks_for(look_tiles(&look), LIST_BLOCK), count), LIST_BLOCK, 0, stream>>>(
        look, lightmaps);

    /* Tiles differ widely in cost, so a block takes few, and the hardware balances them. */
    unsigned blocks =
        max_int(look_tiles(&look) * count / 8, min_int(look_tiles(&look), STRIDING_BLOCKS));
    bool has_pen = look.beam.pen_radius > 0;
    auto *kernel = has_pen ? deposit<true, false> : deposit<false, false>;
    if (lightmaps.looks)
        kernel = has_pen ? deposit<true, true> : deposit<false, true>;
    kernel<<<blocks, 4 * WARP, 0, stream>>>(look, lightmaps);
}
