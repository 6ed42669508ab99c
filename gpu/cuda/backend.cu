/* The CUDA back end's table: opening the device, its canvases, and what its errors mean. */
#include "gpu/cuda/device.cuh"

#include <stdio.h>
#include <stdlib.h>

/* Freed phosphors stay in CUDA's pool up to this size, so that a preview allocates nothing. */
constexpr uint64_t POOL_KEPT_BYTES = 256 << 20;

/* Only a failed allocation leaves the context usable. */
static bool succeeded(cuda_device &device, cudaError_t error, problem *problem)
{
    if (error == cudaSuccess)
        return true;
    cudaGetLastError();
    if (error == cudaErrorMemoryAllocation)
        return problem_set(problem, PROBLEM_NO_MEMORY, nullptr,
                           "the GPU's memory is full; try again later, or with a smaller picture");
    device.is_lost = true;
    return problem_set(problem, PROBLEM_TRANSIENT, nullptr, "the GPU failed: %s (CUDA error %d)",
                       cudaGetErrorString(error), error);
}

/* cudaFree() waits for the kernels that still use the memory. */
static cudaError_t shrink(device_buffer &buffer)
{
    cudaError_t error = buffer.larger ? cudaFree(buffer.larger) : cudaSuccess;
    buffer.larger = nullptr;
    buffer.larger_size = 0;
    return error;
}

static cudaError_t keep(device_buffer &buffer, size_t size)
{
    buffer.kept_size = size;
    return cudaMalloc(&buffer.kept, size);
}

static bool is_outgrown(const device_buffer &buffer)
{
    return buffer.bytes != buffer.kept;
}

static void release(device_buffer &buffer)
{
    shrink(buffer);
    cudaFree(buffer.kept);
}

cudaError_t device_buffer_reserve(device_buffer &buffer, size_t size)
{
    if (size > buffer.kept_size && size > buffer.larger_size) {
        RETURN_IF_FAILED(shrink(buffer));
        RETURN_IF_FAILED(cudaMalloc(&buffer.larger, size));
        buffer.larger_size = size;
    }
    buffer.bytes = size > buffer.kept_size ? buffer.larger : buffer.kept;
    return cudaSuccess;
}

static __global__ void do_nothing()
{
}

static cudaError_t choose_device(int index, engine_info *info)
{
    /* Otherwise the first request waits for the kernels to load. */
    setenv("CUDA_MODULE_LOADING", "EAGER", false);
    cudaDeviceProp properties;
    RETURN_IF_FAILED(cudaSetDevice(index));
    RETURN_IF_FAILED(cudaGetDeviceProperties(&properties, index));
    snprintf(info->device, sizeof info->device, "%.*s", DEVICE_NAME_SIZE - 1, properties.name);
    info->device_memory = properties.totalGlobalMem;

    /* Fails on a GPU that this build has no code for. */
    do_nothing<<<1, 1>>>();
    RETURN_IF_FAILED(cudaGetLastError());
    return cudaDeviceSynchronize();
}

static cudaError_t equip(cuda_device &device, int index, const engine_info &info)
{
    device.threads = info.threads;
    RETURN_IF_FAILED(cudaStreamCreateWithFlags(&device.drawing, cudaStreamNonBlocking));
    RETURN_IF_FAILED(cudaStreamCreateWithFlags(&device.copying, cudaStreamNonBlocking));
    for (cudaStream_t &branch : device.branches)
        RETURN_IF_FAILED(cudaStreamCreateWithFlags(&branch, cudaStreamNonBlocking));
    RETURN_IF_FAILED(cudaEventCreateWithFlags(&device.branched, cudaEventDisableTiming));
    /* Late work is many short kernels in a row, each of which would wait for a long one. */
    int lowest, highest;
    RETURN_IF_FAILED(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    RETURN_IF_FAILED(cudaStreamCreateWithPriority(&device.late, cudaStreamNonBlocking, highest));
    size_t scratch = device_scratch_bytes(info.device_memory);
    RETURN_IF_FAILED(keep(device.scratch, scratch));
    RETURN_IF_FAILED(keep(device.late_scratch, scratch / 16));
    for (device_slot &slot : device.slots) {
        RETURN_IF_FAILED(cudaEventCreateWithFlags(&slot.uploaded, cudaEventDisableTiming));
        RETURN_IF_FAILED(
            cudaEventCreateWithFlags(&slot.drawn, cudaEventDisableTiming | cudaEventBlockingSync));
        RETURN_IF_FAILED(keep(slot.memory, scratch / 6));
    }
    for (uint8_t *&staging : device.staging)
        RETURN_IF_FAILED(cudaMallocHost(&staging, STAGING_BYTES));

    int has_pool;
    RETURN_IF_FAILED(cudaDeviceGetAttribute(&has_pool, cudaDevAttrMemoryPoolsSupported, index));
    device.has_pool = has_pool;
    if (!has_pool)
        return cudaSuccess;
    cudaMemPool_t pool;
    uint64_t kept = POOL_KEPT_BYTES;
    RETURN_IF_FAILED(cudaDeviceGetDefaultMemPool(&pool, index));
    return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
}

static void close_device(backend_device *opened)
{
    auto *device = static_cast<cuda_device *>(opened);
    release(device->scratch);
    release(device->late_scratch);
    for (uint8_t *staging : device->staging)
        cudaFreeHost(staging);
    for (device_slot &slot : device->slots) {
        release(slot.memory);
        if (slot.uploaded)
            cudaEventDestroy(slot.uploaded);
        if (slot.drawn)
            cudaEventDestroy(slot.drawn);
    }
    buffer_trim(&device->unpacked, 0);
    buffer_trim(&device->sheets, 0);
    if (device->branched)
        cudaEventDestroy(device->branched);
    for (cudaStream_t branch : device->branches)
        if (branch)
            cudaStreamDestroy(branch);
    if (device->drawing)
        cudaStreamDestroy(device->drawing);
    if (device->late)
        cudaStreamDestroy(device->late);
    if (device->copying)
        cudaStreamDestroy(device->copying);
    free(device);
}

static backend_device *open_device(const engine_options *options, engine_info *info,
                                   problem *problem)
{
    auto *device = static_cast<cuda_device *>(calloc(1, sizeof(cuda_device)));
    cudaError_t error = device ? choose_device(options->device, info) : cudaErrorMemoryAllocation;
    if (error == cudaSuccess)
        error = equip(*device, options->device, *info);
    if (error == cudaSuccess)
        return device;

    if (device)
        close_device(device);
    int driver = 0;
    cudaDriverGetVersion(&driver);
    problem_set(problem, PROBLEM_TRANSIENT, nullptr, "GPU %d cannot be used: %s%s (CUDA error %d)",
                options->device, driver == 0 ? "no NVIDIA driver was found: " : "",
                cudaGetErrorString(error), error);
    return nullptr;
}

static bool is_lost(const backend_device *device)
{
    return static_cast<const cuda_device *>(device)->is_lost;
}

template <typename Value>
static cudaError_t allocate_zeroed(const cuda_device &device, size_t size, Value *&memory)
{
    RETURN_IF_FAILED(device.has_pool ? cudaMallocAsync(&memory, size, device.drawing)
                                     : cudaMalloc(&memory, size));
    return cudaMemsetAsync(memory, 0, size, device.drawing);
}

static void *allocate(backend_device *opened, size_t size, problem *problem)
{
    auto &device = *static_cast<cuda_device *>(opened);
    void *memory = nullptr;
    return succeeded(device, allocate_zeroed(device, size, memory), problem) ? memory : nullptr;
}

static void release_memory(backend_device *opened, void *memory)
{
    const auto &device = *static_cast<cuda_device *>(opened);
    if (memory && device.has_pool)
        cudaFreeAsync(memory, device.drawing);
    else if (memory)
        cudaFree(memory);
}

template <typename Value>
static cudaError_t allocate_planes(const cuda_device &device, const look &look, int count,
                                   Value *&planes)
{
    return allocate_zeroed(device, look_plane_size(&look) * count * sizeof(Value), planes);
}

static cudaError_t copy_planes(const cuda_device &device, const look &look, float *to,
                               const float *from)
{
    size_t size = look_plane_size(&look) * look_stores(&look) * sizeof(float);
    RETURN_IF_FAILED(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, device.drawing));
    return cudaStreamSynchronize(device.drawing);
}

static void close_canvas(backend_device *opened, backend_canvas *closed)
{
    auto &device = *static_cast<cuda_device *>(opened);
    auto *canvas = static_cast<device_canvas *>(closed);
    release_memory(opened, canvas->stored);
    release_memory(opened, canvas->exposure);
    buffer_trim(&device.unpacked, STAGING_BYTES);
    if (canvas->is_large && --device.large_canvases == 0) {
        shrink(device.scratch);
        shrink(device.late_scratch);
        for (device_slot &slot : device.slots)
            shrink(slot.memory);
    }
    free(canvas);
}

static backend_canvas *open_canvas(backend_device *opened, const look *look, const float *stored,
                                   problem *problem)
{
    auto &device = *static_cast<cuda_device *>(opened);
    auto *canvas = static_cast<device_canvas *>(calloc(1, sizeof(device_canvas)));
    if (!canvas) {
        problem_no_memory(problem);
        return nullptr;
    }
    cudaError_t error = look->planes > 0
                            ? allocate_planes(device, *look, look_stores(look), canvas->stored)
                            : cudaSuccess;
    if (error == cudaSuccess && stored)
        error = copy_planes(device, *look, canvas->stored, stored);
    if (succeeded(device, error, problem))
        return canvas;
    close_canvas(opened, canvas);
    return nullptr;
}

static bool read_canvas(backend_device *opened, backend_canvas *canvas, const look *look,
                        float *stored, problem *problem)
{
    auto &device = *static_cast<cuda_device *>(opened);
    const float *planes = static_cast<device_canvas *>(canvas)->stored;
    return succeeded(device, copy_planes(device, *look, stored, planes), problem);
}

static cudaError_t add_exposures(const cuda_device &device, const pass &pass)
{
    for (int i = 0; i < pass.layer_count; i++) {
        if (pass.layers[i].role != ROLE_SCOPE)
            continue;
        const scope_pass &scope = pass.layers[i].scope;
        auto &canvas = *static_cast<device_canvas *>(scope.canvas);
        if (!canvas.exposure)
            RETURN_IF_FAILED(
                allocate_planes(device, *scope.look, scope.look->planes, canvas.exposure));
    }
    return cudaSuccess;
}

static bool begin(backend_device *opened, int index, const pass *pass, problem *problem)
{
    auto &device = *static_cast<cuda_device *>(opened);
    auto &canvas = *static_cast<device_canvas *>(pass->canvas);
    cudaError_t error = pass->exposed_frames > 0 ? add_exposures(device, *pass) : cudaSuccess;
    if (error == cudaSuccess)
        error = batch_queue(device, device.slots[index], *pass);
    bool outgrew = error != cudaSuccess || is_outgrown(device.scratch) ||
                   is_outgrown(device.late_scratch) || is_outgrown(device.slots[index].memory);
    device.large_canvases += outgrew && !canvas.is_large;
    canvas.is_large |= outgrew;
    return succeeded(device, error, problem);
}

static bool finish(backend_device *opened, int index, const pass *pass, packets packets,
                   problem *problem)
{
    auto &device = *static_cast<cuda_device *>(opened);
    return succeeded(device, batch_collect(device, device.slots[index], *pass, packets), problem);
}

extern "C" const backend CUDA_BACKEND = {open_device, close_device, is_lost,  open_canvas,
                                         read_canvas, close_canvas, allocate, release_memory,
                                         begin,       finish};
