/* Copies to the device, on the copying stream. encoder.cuh has the way back. */
#ifndef GPU_CUDA_TRANSFER_CUH
#define GPU_CUDA_TRANSFER_CUH

#include "gpu/cuda/device.cuh"

/* Arrays on the host, and their places in one block of device memory. */
struct upload_list {
    static constexpr int MOST_OF_A_LAYER = 6;

    uint8_t *block;
    int count = 0;
    buffer_piece pieces[MOST_OF_A_LAYER * (PASS_LAYERS_MAX + 1)];

    explicit upload_list(uint8_t *to) : block(to)
    {
    }

    template <typename Item> void add(Item *to, const Item *from, size_t items)
    {
        pieces[count++] = {(size_t)(reinterpret_cast<uint8_t *>(to) - block), items * sizeof(Item),
                           from};
    }
};

/* It may overwrite what lies before and between the pieces. They have been read when it returns. */
cudaError_t device_upload(const cuda_device &device, const upload_list &list);

#endif
