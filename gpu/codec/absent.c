/* Stands in for the codecs' CUDA halves in a build without nvcc. */
#include "gpu/codec/codec.h"

const struct cuda_encoder *codec_on_cuda(const struct drawing *drawing)
{
    (void)drawing;
    return NULL;
}
