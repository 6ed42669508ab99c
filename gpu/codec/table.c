#include "gpu/codec/codec.h"

const struct codec *codec_of(const struct drawing *drawing)
{
#define CHOOSE(name, takes)                                                                        \
    if (takes)                                                                                     \
        return &name##_CODEC;
    CODEC_ROWS(CHOOSE)
    return NULL;
}
