#ifndef GPU_CPU_DRAW_H
#define GPU_CPU_DRAW_H

#include "gpu/cpu/scratch.h"

/* Draws and encodes a whole pass on `threads` threads, in scratch that is arranged for it. Fails
 * only for want of memory. */
bool cpu_draw(const struct pass *pass, const struct kernels *kernels, const struct scratch *scratch,
              int threads, struct packets packets);

#endif
