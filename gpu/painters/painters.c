#include "gpu/painters/painters.h"

#include "gpu/painters/formula/painter.h"
#include "proto/composition/composition.h"

static const struct painter *const PAINTERS[] = {
    [LAYER_FORMULA] = &FORMULA_PAINTER,
};

const struct painter *painter_of(const struct layer *layer)
{
    return PAINTERS[layer->type];
}
