/* The host's memory is not pinned: traces come and go, and the output is shared with the daemon and
 * mostly untouched. The driver would stage such copies too, but on one thread. Here the threads
 * work on one part while the bus carries another. */
#include "gpu/cuda/transfer.cuh"

/* Those of one scope, which go one by one. */
constexpr int FEW_PIECES = 8;

static cudaError_t copy(const cuda_device &device, void *to, const void *from, size_t size)
{
    return cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, device.copying);
}

static size_t part_at(size_t at, size_t size)
{
    return size - at < STAGING_BYTES ? size - at : STAGING_BYTES;
}

static uint8_t *staging_for(const cuda_device &device, size_t at)
{
    return device.staging[at / STAGING_BYTES % 2];
}

static int threads_for(const cuda_device &device, size_t size)
{
    return size > THREADS_PAY_BYTES ? device.threads : 1;
}

static cudaError_t upload_together(const cuda_device &device, const upload_list &list)
{
    size_t size = 0;
    for (const buffer_piece *piece = list.pieces; piece < list.pieces + list.count; piece++)
        size = piece->offset + piece->size > size ? piece->offset + piece->size : size;

    RETURN_IF_FAILED(cudaStreamSynchronize(device.copying));
    for (size_t at = 0; at < size; at += STAGING_BYTES) {
        size_t part = part_at(at, size);
        buffer_gather(staging_for(device, at), at, part, list.pieces, list.count,
                      threads_for(device, part));
        RETURN_IF_FAILED(cudaStreamSynchronize(device.copying));
        RETURN_IF_FAILED(copy(device, list.block + at, staging_for(device, at), part));
    }
    return cudaSuccess;
}

cudaError_t device_upload(const cuda_device &device, const upload_list &list)
{
    if (list.count > FEW_PIECES)
        return upload_together(device, list);
    for (const buffer_piece *piece = list.pieces; piece < list.pieces + list.count; piece++)
        RETURN_IF_FAILED(copy(device, list.block + piece->offset, piece->bytes, piece->size));
    return cudaSuccess;
}

cudaError_t device_download(const cuda_device &device, void *to, const void *from, size_t size)
{
    auto fetch = [&](size_t at) {
        return copy(device, staging_for(device, at), static_cast<const uint8_t *>(from) + at,
                    part_at(at, size));
    };
    RETURN_IF_FAILED(fetch(0));
    for (size_t at = 0; at < size; at += STAGING_BYTES) {
        RETURN_IF_FAILED(cudaStreamSynchronize(device.copying));
        if (at + STAGING_BYTES < size)
            RETURN_IF_FAILED(fetch(at + STAGING_BYTES));
        size_t part = part_at(at, size);
        buffer_copy(static_cast<uint8_t *>(to) + at, staging_for(device, at), part,
                    threads_for(device, part));
    }
    return cudaSuccess;
}
