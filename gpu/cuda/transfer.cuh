/* Copies to the device, on the copying stream. encoder.cuh has the way back. */
#ifndef GPU_CUDA_TRANSFER_CUH
#define GPU_CUDA_TRANSFER_CUH

#include "gpu/cuda/device.cuh"

constexpr int PIECES_OF_A_LAYER = 6; /* at most */

/* Arrays on the host, and their places in one block of device memory. */
struct upload_list {
    uint8_t *block;
    int count;
    buffer_piece *pieces;
};

template <typename Item>
static void upload_add(upload_list &list, Item *to, const Item *from, size_t count)
{
    buffer_piece &piece = list.pieces[list.count++];
    piece.offset = reinterpret_cast<uint8_t *>(to) - list.block;
    piece.size = count * sizeof(Item);
    piece.bytes = from;
}

/* It may overwrite what lies before and between the pieces. They have been read when it returns. */
cudaError_t device_upload(const cuda_device &device, const upload_list &list);

#endif
