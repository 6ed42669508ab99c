/* The device's memory during a batch, and the launchers of its steps, in the order in which they
 * run. A lightmap is one plane of one frame: frame * planes + plane. A launcher only queues work;
 * its errors surface in cudaGetLastError(). */
#ifndef GPU_CUDA_KERNELS_CUH
#define GPU_CUDA_KERNELS_CUH

#include <cuda_runtime.h>
#include <math.h>

extern "C" {
#include "gpu/backend/backend.h"
#include "gpu/model/glow.h"
}

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

/* For kernels that stride over work whose amount only the device knows. */
constexpr int STRIDING_BLOCKS = 4096;

static __host__ __device__ inline unsigned blocks_for(size_t items, unsigned block)
{
    return (items + block - 1) / block;
}

#define RETURN_IF_FAILED(call)                                                                     \
    do {                                                                                           \
        cudaError_t call_error = (call);                                                           \
        if (call_error != cudaSuccess)                                                             \
            return call_error;                                                                     \
    } while (0)

/* Gives `array` its place in a block of device memory. */
template <typename Item> static void take(layout &layout, Item *&array, size_t count)
{
    array = static_cast<Item *>(layout_take(&layout, count * sizeof(Item)));
}

/* A trace and its tone table, as uploaded. */
struct device_trace {
    trace_frame *frames;
    stroke *strokes;
    float *weights; /* or null */
    int stroke_count;
    tone_table *tone;
};

struct device_canvas {
    float *stored;    /* each of look_stores() in tiles */
    double *exposure; /* each plane in tiles, or null */
    bool is_large;    /* it has needed more memory than the device keeps */
};

/* Each array holds one part for each lightmap. */
struct device_lightmaps {
    int frames;
    look *looks; /* one for each frame, or null if no setting moves */
    int runs;    /* of WARP segments, in a lightmap */
    segment *segments;
    box *run_boxes;
    uint8_t *lit; /* for each tile: first whether a run comes near, then whether it has drive */
    unsigned *worklist; /* lightmap * tiles + tile, for the tiles that a run comes near */
    unsigned *worklist_size;
    float *light;             /* in tiles: first what the frame's strokes emit, then the drive */
    float *fresh;             /* in tiles: what those strokes store */
    float *near[2], *wide[2]; /* the halos' grids; near[0] ends up with the whole glow */
};

struct device_pixels {
    uint8_t *bytes;
    int pitch; /* from row to row, through all frames; a row is padded to whole tiles */
};

static inline int padded_pitch(const look &look)
{
    return look.tile_columns * TILE_SIDE * look.pixel_bytes;
}

/* Where one layer's pixels go: to memory of its own, or to its box in the frames. */
struct device_target {
    uint8_t *bytes;
    size_t frame_step;
    int pitch;
    int row_bytes; /* that may be written */
};

/* One layer in one frame, ready to be blended. */
struct __align__(16) sheet
{
    const uint8_t *bytes;
    const uint32_t *palette; /* for pixels of one byte */
    rect box;
    int pitch, pixel_bytes;
    uint32_t tint; /* 0 if it is not seen */
};

void launch_beam(const look &look, const device_trace &trace, const device_lightmaps &lightmaps,
                 cudaStream_t stream);

void launch_phosphor(const pass &pass, const look &look, const device_canvas &canvas,
                     const device_lightmaps &lightmaps, cudaStream_t stream);

void launch_glow(const look &look, const device_lightmaps &lightmaps, int frames,
                 cudaStream_t stream);

void launch_shade(const look &look, const tone_table *tone, const device_lightmaps &lightmaps,
                  int frames, device_target pixels, cudaStream_t stream);

/* `sheets` holds each layer of the first frame shown, and so on. */
void launch_compose(const pass &pass, const sheet *sheets, device_pixels pixels,
                    cudaStream_t stream);

/* Takes the place of the steps above for a scene without audio. */
void launch_still(const settings &settings, device_pixels pixels, cudaStream_t stream);

#endif
