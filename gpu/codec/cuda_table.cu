#include "gpu/cuda/encoder.cuh"

extern "C" {
#include "gpu/codec/codec.h"

#define DECLARE(name, takes) extern const cuda_encoder name##_ON_CUDA;
CODEC_ROWS(DECLARE)
}

const cuda_encoder *codec_on_cuda(const drawing *drawing)
{
#define CHOOSE(name, takes)                                                                        \
    if (takes)                                                                                     \
        return &name##_ON_CUDA;
    CODEC_ROWS(CHOOSE)
    return nullptr;
}
