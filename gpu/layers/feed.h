/* Hands each layer the samples that it reads. */
#ifndef GPU_LAYERS_FEED_H
#define GPU_LAYERS_FEED_H

#include "gpu/base/buffer.h"
#include "gpu/path/signal/window.h"

/* Makes `window` hold all of `wanted`, as if silence followed its source's end. If that takes a
 * copy, it lies in `spare`. Fails only for want of memory. */
bool feed_past_the_end(struct window *window, struct span wanted, struct buffer *spare);

#endif
