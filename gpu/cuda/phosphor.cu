/* The one step that runs through a batch's frames in order. */
#include "gpu/cuda/kernels.cuh"

#include "gpu/model/phosphor.h"

constexpr int BLOCK = 4 * WARP;
constexpr int OWN_PIXELS = TILE_PIXELS / WARP;

struct __align__(16) own_pixels
{
    float value[OWN_PIXELS];
};

/* A lane's pixels of tile number `tile`, counted through all lightmaps. */
static __device__ own_pixels &own_part(float *tiles, size_t tile)
{
    return reinterpret_cast<own_pixels *>(tiles)[tile * WARP + threadIdx.x % WARP];
}

static __device__ bool tile_exceeds(const own_pixels &pixels, float limit)
{
    bool exceeds = false;
    for (float value : pixels.value)
        exceeds |= value > limit;
    return __any_sync(ALL_LANES, exceeds);
}

/* A warp takes one tile of one plane through all frames, and a thread keeps eight of its pixels in
 * registers, so the phosphor is read and written once a batch. Blocks only group warps. A tile
 * that has faded is set to 0 and costs one flag a frame from then on.
 *
 * An exposure is summed in the order of the frames, however they were batched. If `develop_frames`
 * is above 0, the exposure's mean becomes the drive of the batch's first frame. */
template <bool exposes, bool has_tail>
static __global__ __launch_bounds__(BLOCK) void run_phosphor(look look, device_canvas canvas,
                                                             device_lightmaps lightmaps,
                                                             int64_t develop_frames)
{
    size_t frame_tiles = (size_t)look_tiles(&look) * look.planes;
    size_t tile = (blockIdx.x * BLOCK + threadIdx.x) / WARP;
    if (tile >= frame_tiles)
        return;
    int lane = threadIdx.x % WARP;
    double *exposure = exposes ? canvas.exposure + tile * TILE_PIXELS + lane * OWN_PIXELS : nullptr;

    own_pixels stored = own_part(canvas.stored, tile);
    own_pixels tail = has_tail ? own_part(canvas.stored, frame_tiles + tile) : own_pixels{};
    bool charged = tile_exceeds(stored, 0) || (has_tail && tile_exceeds(tail, 0));
    for (int frame = 0; frame < lightmaps.frames; frame++) {
        size_t at = frame * frame_tiles + tile;
        bool touched = __any_sync(ALL_LANES, lightmaps.lit[at]);
        if (!touched && !charged)
            continue;

        float gain = lightmaps.looks ? lightmaps.looks[frame].gain : look.gain;
        own_pixels light = {}, fresh = {};
        if (touched) {
            light = own_part(lightmaps.light, at);
            fresh = own_part(lightmaps.fresh, at);
        }
        for (int i = 0; i < OWN_PIXELS; i++) {
            float emitted = light.value[i], kept = fresh.value[i];
            float sum = phosphor_step(&look.phosphor, &stored.value[i], emitted, kept);
            if (has_tail)
                sum += phosphor_tail_step(&look.phosphor, &tail.value[i], emitted + kept);
            light.value[i] = gain * sum;
            if (exposes)
                exposure[i] += light.value[i];
        }
        own_part(lightmaps.light, at) = light;
        if (lane == 0)
            lightmaps.lit[at] = true;

        charged = tile_exceeds(stored, touched ? 0 : look.phosphor.negligible) ||
                  (has_tail && tile_exceeds(tail, touched ? 0 : look.phosphor.tail_negligible));
        if (!charged)
            stored = tail = {};
    }
    own_part(canvas.stored, tile) = stored;
    if (has_tail)
        own_part(canvas.stored, frame_tiles + tile) = tail;

    if (exposes && develop_frames > 0) {
        for (int i = 0; i < OWN_PIXELS; i++)
            own_part(lightmaps.light, tile).value[i] =
                (float)(exposure[i] / (double)develop_frames);
        if (lane == 0)
            lightmaps.lit[tile] = true;
    }
}

void launch_phosphor(const pass &pass, const look &look, const device_canvas &canvas,
                     const device_lightmaps &lightmaps, cudaStream_t stream)
{
    bool exposes = pass.action == BATCH_EXPOSE || pass.action == BATCH_DEVELOP;
    auto *kernel = exposes ? run_phosphor<true, false> : run_phosphor<false, false>;
    if (look_stores(&look) > look.planes)
        kernel = exposes ? run_phosphor<true, true> : run_phosphor<false, true>;
    kernel<<<blocks_for((size_t)look_tiles(&look) * look.planes * WARP, BLOCK), BLOCK, 0, stream>>>(
        look, canvas, lightmaps, pass.action == BATCH_DEVELOP ? pass.exposed_frames : 0);
}
