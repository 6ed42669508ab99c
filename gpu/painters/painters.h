/* The kinds of layer that work out their own pixels. Each is a folder here and a row. */
#ifndef GPU_PAINTERS_PAINTERS_H
#define GPU_PAINTERS_PAINTERS_H

#include "gpu/backend/painter.h"

/* NULL for a scope, or a layer of artwork. */
const struct painter *painter_of(const struct layer *layer);

#endif
