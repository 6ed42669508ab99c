/* Each thread runs one group of pixels. A formula names its registers by number, which a thread's
 * own cannot be, so they lie in shared memory, where a warp reads one without a conflict. */
#include "gpu/cuda/kernels.cuh"

extern "C" {
#include "gpu/painters/formula/painter.h"
}

constexpr int MOST_THREADS = 128;
constexpr int SHARED_BYTES = 48 << 10; /* what every GPU gives a block */

template <typename Number>
static __global__ void __launch_bounds__(MOST_THREADS)
    run_formula(const formula_pass pass, int first, uint32_t *pixels)
{
    extern __shared__ float4 registers[];
    static_assert(sizeof *registers == FORMULA_GROUP_ALIGNMENT, "one for each thread's group");
    constexpr int lanes = FORMULA_LANES(Number);
    const int row_groups = blocks_for(pass.width, lanes);
    const int group = blockIdx.x * blockDim.x + threadIdx.x;
    const int x = group % row_groups * lanes, y = group / row_groups, frame = first + blockIdx.y;
    if (y >= pass.height)
        return;

    formula_block block = formula_block_of(&pass, frame);
    block.registers = &registers[threadIdx.x];
    block.register_step = blockDim.x * lanes;
    block.groups = 1;
    uint32_t *row = pixels ? pixels + ((size_t)blockIdx.y * pass.height + y) * pass.width : nullptr;
    formula_run_block(&pass, &block, sizeof(Number) == sizeof(double), frame, x, y, row);
}

template <typename Number>
static void launch(const formula_pass &pass, int first, int count, uint32_t *pixels,
                   cudaStream_t stream)
{
    const int thread_bytes = pass.registers * FORMULA_GROUP_ALIGNMENT;
    int threads = min_int(SHARED_BYTES / thread_bytes, MOST_THREADS);
    threads -= threads > WARP ? threads % WARP : 0;
    size_t groups = (size_t)blocks_for(pass.width, FORMULA_LANES(Number)) * pass.height;
    run_formula<Number>
        <<<dim3(blocks_for(groups, threads), count), threads, threads * thread_bytes, stream>>>(
            pass, first, pixels);
}

void formula_paint_on_cuda(const paint_job *job)
{
    const formula_pass pass = formula_pass_of(job);
    const size_t frame_pixels = (size_t)pass.width * pass.height;
    const int at_once = pass.kept ? 1 : job->count;
    for (int done = 0; done < job->count; done += at_once)
        (pass.values.is_double
             ? launch<double>
             : launch<float>)(pass, job->first + done, at_once,
                              job->pixels ? job->pixels + done * frame_pixels : nullptr,
                              static_cast<cudaStream_t>(job->stream));
}
