#ifndef GPU_CPU_DRAW_H
#define GPU_CPU_DRAW_H

#include "gpu/cpu/scratch.h"

/* Draws a whole pass on `threads` threads, in scratch that is arranged for it. */
void cpu_draw(const struct pass *pass, const struct kernels *kernels, const struct scratch *scratch,
              int threads, uint32_t *sizes);

#endif
