/* The memory in which the CPU draws a group of frames. */
#ifndef GPU_CPU_SCRATCH_H
#define GPU_CPU_SCRATCH_H

#include "gpu/cpu/kernels.h"

struct scratch {
    int frames;                 /* in a group */
    struct lightmap *lightmaps; /* for each frame, each plane */
    struct workbench *benches;  /* for each thread */
    uint8_t *for_encoder;
    struct buffer memory;
};

/* Lays the memory out for a pass. Fails only for want of it. */
bool scratch_arrange(struct scratch *scratch, const struct pass *pass, int threads);

#endif
