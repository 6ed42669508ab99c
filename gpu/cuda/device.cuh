/* What the CUDA back end holds between batches. */
#ifndef GPU_CUDA_DEVICE_CUH
#define GPU_CUDA_DEVICE_CUH

#include "gpu/cuda/encoder.cuh"

constexpr size_t STAGING_BYTES = 8 << 20;
constexpr int BRANCHES = 7;

/* Device memory. A part of it is kept for good, since allocating is slow and freeing waits for
 * every kernel. A batch that needs more gets a larger block in its place. */
struct device_buffer {
    uint8_t *bytes; /* one of the two */
    uint8_t *kept, *larger;
    size_t kept_size, larger_size;
};

/* What a batch holds from its beginning to its finish. */
struct device_slot {
    device_buffer memory;
    device_frames frames; /* as its encoder was given them */
    cudaEvent_t uploaded, drawn;
};

/* All drawing runs on one stream, so the batches can share their scratch. The same goes for an
 * encoder's late work. Copies run on a third, beside the other slot's kernels. */
struct cuda_device {
    cudaStream_t drawing, late, copying;
    cudaStream_t branches[BRANCHES]; /* of `drawing`, for the layers of one batch */
    cudaEvent_t branched;
    buffer unpacked, sheets; /* on the host, on their way up */
    device_buffer scratch, late_scratch;
    device_slot slots[ENGINE_DEPTH];
    uint8_t *staging[2]; /* STAGING_BYTES of pinned host memory each */
    int threads;
    int large_canvases; /* open ones that have needed the larger blocks */
    bool has_pool;      /* Maxwell and some virtual GPUs have no cudaMallocAsync() */
    bool is_lost;
};

/* Sets `bytes` to a block of that size or more. */
cudaError_t device_buffer_reserve(device_buffer &buffer, size_t size);

/* Uploads a pass and queues all its kernels. */
cudaError_t batch_queue(cuda_device &device, device_slot &slot, const pass &pass);

/* Waits for them, and copies what they made to the pass's output. */
cudaError_t batch_collect(cuda_device &device, device_slot &slot, const pass &pass,
                          packets packets);

#endif
