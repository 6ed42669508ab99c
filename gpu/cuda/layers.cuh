/* Each layer's share of a batch on the device: its memory, its upload and its kernels. */
#ifndef GPU_CUDA_LAYERS_CUH
#define GPU_CUDA_LAYERS_CUH

#include "gpu/cuda/transfer.cuh"

struct layer_memory {
    device_trace trace;
    device_lightmaps lightmaps;
    palette *palettes;
    device_target target; /* where a scope's or a painter's pixels go */
    uint8_t *input;       /* a painter's; or the sprites that the layer's store does not hold */
    uint8_t *scratch;     /* a painter's */
};

/* Comes first. It fills each empty store with the first sprite that is seen. */
cudaError_t layers_store_sprites(cuda_device &device, const pass &pass);

/* What is uploaded lies in the slot's memory, and the rest in scratch, as `frames` do. */
void layer_lay_out_input(const pass &pass, const layer_pass &layer, layer_memory &memory,
                         layout &layout);
void layer_lay_out_scratch(const pass &pass, const layer_pass &layer, device_pixels frames,
                           layer_memory &memory, layout &layout);

/* All but sprites. `sheets` has room for each layer of each frame that is blended. */
cudaError_t layers_list_input(cuda_device &device, const pass &pass, const layer_memory *memory,
                              sheet *sheets, upload_list &list);

/* On the copying stream, after that list. */
cudaError_t layers_upload_sprites(cuda_device &device, const pass &pass,
                                  const layer_memory *memory);

/* What follows on the drawing stream finds the frames complete. */
cudaError_t layers_launch(const cuda_device &device, const pass &pass, const layer_memory *memory,
                          const sheet *sheets, device_pixels frames);

#endif
