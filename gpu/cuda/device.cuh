/* What the CUDA back end holds between batches. */
#ifndef GPU_CUDA_DEVICE_CUH
#define GPU_CUDA_DEVICE_CUH

#include "gpu/cuda/encoder.cuh"

constexpr size_t STAGING_BYTES = 8 << 20;

/* Device memory that never shrinks below `kept`, since allocating stalls the device. */
struct device_buffer {
    uint8_t *bytes;
    size_t size, kept;
};

/* What a batch holds from its beginning to its finish. */
struct device_slot {
    device_buffer memory;
    device_frames frames; /* as its encoder was given them */
    cudaEvent_t uploaded, drawn;
    bool is_busy;
};

/* All drawing runs on one stream, so the batches can share their scratch. The same goes for an
 * encoder's late work. Copies run on a third, beside the other slot's kernels. */
struct cuda_device {
    cudaStream_t drawing, late, copying;
    device_buffer scratch, late_scratch;
    device_slot slots[ENGINE_DEPTH];
    uint8_t *staging[2]; /* STAGING_BYTES of pinned host memory each */
    int threads;
    bool has_pool; /* Maxwell and some virtual GPUs have no cudaMallocAsync() */
    bool is_lost;
};

/* The contents are lost if it grows. */
cudaError_t device_buffer_reserve(device_buffer &buffer, size_t size);

/* Uploads a pass and queues all its kernels. */
cudaError_t batch_queue(cuda_device &device, device_slot &slot, const pass &pass);

/* Waits for them, and copies what they made to the pass's output. */
cudaError_t batch_collect(cuda_device &device, device_slot &slot, const pass &pass,
                          packets packets);

#endif
