/* The memory in which the CPU draws a group of frames. */
#ifndef GPU_CPU_SCRATCH_H
#define GPU_CPU_SCRATCH_H

#include "gpu/cpu/kernels.h"

struct layer_scratch {
    struct lightmap *lightmaps; /* of a scope: for each frame, each plane */
    struct workbench *benches;  /* of a scope: for each thread */
    uint32_t *painted;          /* a painter's pixels, for each frame */
    uint8_t *for_painter;
};

struct scratch {
    int frames; /* in a group, at most */
    struct layer_scratch layers[PASS_LAYERS_MAX];
    uint8_t *for_encoder;
    struct buffer memory;
};

/* Lays the memory out for a pass. Fails only for want of it. */
bool scratch_arrange(struct scratch *scratch, const struct pass *pass, int threads);

#endif
