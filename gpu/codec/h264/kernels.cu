/* The kernels only hand out macroblocks, rows and slices to the functions of model/. None waits for
 * another block: each step of the wavefront is a launch of its own. */
#include "gpu/codec/h264/kernels.cuh"

#include "gpu/codec/h264/model/analyse.h"
#include "gpu/codec/h264/model/binarise.h"
#include "gpu/codec/h264/model/cabac.h"
#include "gpu/codec/h264/model/code.h"
#include "gpu/codec/h264/model/deblock.h"
#include "gpu/codec/h264/model/wavefront.h"

/* Lets a kernel point into its parameter without copying it first. */
#if __CUDA_ARCH__ >= 700
#define BATCH_PARAMETER const __grid_constant__ h264_batch
#else
#define BATCH_PARAMETER const h264_batch
#endif

constexpr int BLOCK_WARPS = 4, BLOCKS_RESIDENT = 8;
constexpr int ROW_WARPS = 2, PACK_THREADS = 256;

/* A warp takes a macroblock. */
static __global__ __launch_bounds__(BLOCK_WARPS *WARP,
                                    BLOCKS_RESIDENT) void analyse(BATCH_PARAMETER batch)
{
    __shared__ analysis_scratch work[BLOCK_WARPS];
    mb_place at = {(int)blockIdx.z, (int)(blockIdx.x * BLOCK_WARPS + threadIdx.y), (int)blockIdx.y};
    if (at.x < batch.shape.columns)
        analyse_macroblock(&batch, at, &work[threadIdx.y]);
}

/* A warp takes a row of a frame, and codes or deblocks the macroblock that the step has reached. */
static __global__ __launch_bounds__(BLOCK_WARPS *WARP,
                                    BLOCKS_RESIDENT) void advance(BATCH_PARAMETER batch, int step)
{
    __shared__ union {
        coding_scratch coding;
        deblock_scratch deblocking;
    } work[BLOCK_WARPS];
    /* The middle rows hold the trace, and a step ends soonest if they start first. */
    int turn = (int)blockIdx.y, middle = (int)(gridDim.y - 1) / 2;
    int y = (middle + (turn % 2 ? (turn + 1) / 2 : -turn / 2)) * BLOCK_WARPS + (int)threadIdx.y;
    int frame = (int)blockIdx.x, deblocks = (int)blockIdx.z;
    mb_place at = {frame, wavefront_column(&batch, step, frame, y) - deblocks, y};
    bool is_inside = y < batch.shape.rows && at.x >= 0 && at.x < batch.shape.columns;
#if __CUDA_ARCH__ >= 900
    if (is_inside || blockIdx.x + blockIdx.y + blockIdx.z == 0) {
        cudaGridDependencySynchronize();
        cudaTriggerProgrammaticLaunchCompletion();
    }
#endif
    if (is_inside && deblocks)
        deblock_macroblock(&batch, at, &work[threadIdx.y].deblocking);
    else if (is_inside)
        code_macroblock(&batch, at, &work[threadIdx.y].coding);
}

/* A warp takes a row, and a thread a macroblock: it counts its bins, and then writes them. */
static __global__ __launch_bounds__(ROW_WARPS *WARP) void binarise(BATCH_PARAMETER batch)
{
    int frame = (int)blockIdx.y, y = (int)(blockIdx.x * ROW_WARPS + threadIdx.y), total = 0;
    if (y >= batch.shape.rows)
        return;
    int row = frame * batch.shape.rows + y;
    for (int first = 0; first < batch.shape.columns; first += WARP) {
        mb_place at = {frame, first + (int)threadIdx.x, y};
        bool is_inside = at.x < batch.shape.columns;
        int count = is_inside ? binarise_macroblock(&batch, at, nullptr) : 0, end = count;
        for (unsigned step = 1; step < WARP; step *= 2) {
            int earlier = __shfl_up_sync(ALL_LANES, end, step);
            end += threadIdx.x >= step ? earlier : 0;
        }
        uint16_t *bins =
            batch.bins + (size_t)row * row_bins_max(&batch.shape) + total + end - count;
        __builtin_assume(bins != nullptr);
        if (is_inside)
            binarise_macroblock(&batch, at, bins);
        total += __shfl_sync(ALL_LANES, end, WARP - 1);
    }
    if (threadIdx.x == 0)
        batch.row_bins[row] = total;
}

/* A block takes a slice, and each of its two warps one role. */
static __global__ __launch_bounds__(2 * WARP, 12) void code_slices(BATCH_PARAMETER batch)
{
    __shared__ cabac_scratch work;
    code_slice(&batch, (int)blockIdx.y, (int)blockIdx.x, threadIdx.y ? CODES_ROUNDS : MEETS_STATES,
               &work);
}

/* A block moves a slice to the end of those before it. */
static __global__ __launch_bounds__(PACK_THREADS) void pack(BATCH_PARAMETER batch,
                                                            packed_slices packed)
{
    size_t before = 0;
    for (unsigned first = 0; first < blockIdx.x; first += WARP) {
        unsigned slice = first + threadIdx.x % WARP;
        before += warp_sum(slice < blockIdx.x ? (int)packed_size(batch.slice_sizes[slice]) : 0);
    }
    slice_size size = batch.slice_sizes[blockIdx.x];
    const uint8_t *from = batch.slice_bytes + blockIdx.x * slice_bytes_max(&batch.shape);
    for (unsigned i = threadIdx.x; i < packed_size(size); i += PACK_THREADS)
        packed.bytes[before + i] = i < size.bytes ? from[i] : 0;
    if (threadIdx.x == 0)
        packed.sizes[blockIdx.x] = size;
}

static void copy_frame(const h264_shape &shape, mb_pixels *to, const mb_pixels *from,
                       cudaStream_t stream)
{
    cudaMemcpyAsync(to, from, frame_macroblocks(&shape) * sizeof *to, cudaMemcpyDefault, stream);
}

static void launch_wavefront(const h264_batch &batch, cudaStream_t stream)
{
    /* From Hopper on, a step's blocks may start, and its idle ones end, during the last step. */
    cudaFuncAttributes compiled = {};
    cudaFuncGetAttributes(&compiled, advance);
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {dim3(batch.frames, blocks_for(batch.shape.rows, BLOCK_WARPS), 2),
                                 dim3(WARP, BLOCK_WARPS),
                                 0,
                                 stream,
                                 &overlap,
                                 compiled.ptxVersion >= 90};
    for (int step = 0, steps = wavefront_steps(&batch); step < steps; step++)
        cudaLaunchKernelEx(&config, advance, batch, step);
}

void h264_launch_analysis(const h264_batch &batch, mb_pixels *state, cudaStream_t stream)
{
    const h264_shape &shape = batch.shape;
    int each = frame_macroblocks(&shape);
    copy_frame(shape, batch.source - each, state, stream);
    dim3 macroblocks(blocks_for(shape.columns, BLOCK_WARPS), shape.rows, batch.frames);
    analyse<<<macroblocks, dim3(WARP, BLOCK_WARPS), 0, stream>>>(batch);
    copy_frame(shape, state, batch.source + (batch.frames - 1) * each, stream);
}

void h264_launch_coding(const h264_batch &batch, mb_pixels *state, packed_slices packed,
                        cudaStream_t stream)
{
    const h264_shape &shape = batch.shape;
    int each = frame_macroblocks(&shape), last = (batch.frames - 1) * each;
    copy_frame(shape, batch.picture - each, state + each, stream);
    launch_wavefront(batch, stream);
    dim3 rows(blocks_for(shape.rows, ROW_WARPS), batch.frames);
    binarise<<<rows, dim3(WARP, ROW_WARPS), 0, stream>>>(batch);
    code_slices<<<dim3(shape.slices, batch.frames), dim3(WARP, 2), 0, stream>>>(batch);
    pack<<<shape.slices * batch.frames, PACK_THREADS, 0, stream>>>(batch, packed);
    copy_frame(shape, state + each, batch.picture + last, stream);
}
