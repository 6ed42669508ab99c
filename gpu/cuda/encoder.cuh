/* A codec's half for the CUDA back end. Its kernels follow the drawing's on the same stream, so the
 * batches of all canvases reach it one at a time and in order. */
#ifndef GPU_CUDA_ENCODER_CUH
#define GPU_CUDA_ENCODER_CUH

#include "gpu/cuda/kernels.cuh"

struct cuda_device;

/* The device memory that an encoder needs for a pass, in bytes. */
struct encoder_memory {
    size_t scratch, output;
    size_t late_scratch = 0;
};

/* The frames that a pass shows. All of it is device memory, and may be passed to a kernel. */
struct device_frames {
    device_pixels pixels;
    palette *palettes;     /* if the encoder reads them */
    int palette_step;      /* 0 if the frames share one */
    uint8_t *scratch;      /* like the pixels, it is the next batch's once these kernels have run */
    uint8_t *late_scratch; /* for launch_late() alone, and then the next batch's */
    uint8_t *output;       /* lasts until it is collected */
};

static __device__ inline const palette &palette_of(const device_frames &frames, int frame)
{
    return frames.palettes[frame * frames.palette_step];
}

struct cuda_encoder {
    bool reads_palettes;
    encoder_memory (*memory)(const pass &pass);

    /* Only queues work; its errors surface in cudaGetLastError(). */
    void (*launch)(const pass &pass, const device_frames &frames, cudaStream_t stream);

    /* That work is done, and the next batch's may be running. Fills the pass's output and `packets`
     * from frames.output. For want of host memory it returns cudaErrorMemoryAllocation. */
    cudaError_t (*collect)(const cuda_device &device, const pass &pass, const device_frames &frames,
                           packets packets);

    /* If there is one, it queues the rest of the work on a second stream, where it runs beside the
     * next batch's drawing. By then the pixels and `scratch` are gone. */
    void (*launch_late)(const pass &pass, const device_frames &frames,
                        cudaStream_t stream) = nullptr;
};

/* Copies to any host memory, and waits for the copy. */
cudaError_t device_download(const cuda_device &device, void *to, const void *from, size_t size);

/* How many threads collect() may use. */
int device_host_threads(const cuda_device &device);

#endif
