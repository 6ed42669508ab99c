#include "gpu/painters/painters.h"

#include "proto/composition/composition.h"

static const struct painter *const PAINTERS[] = {
    [LAYER_FORMULA] = NULL,
};

const struct painter *painter_of(const struct layer *layer)
{
    return PAINTERS[layer->type];
}
