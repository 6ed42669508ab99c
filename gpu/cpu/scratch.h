/* The memory in which the CPU draws a group of frames. */
#ifndef GPU_CPU_SCRATCH_H
#define GPU_CPU_SCRATCH_H

#include "gpu/codec/png/strips.h"
#include "gpu/cpu/kernels.h"

struct thread_scratch {
    struct workbench bench;
    uint8_t *pixel_rows[2];
    uint8_t *filtered; /* one strip */
    void *deflater;
};

struct scratch {
    int frames;                 /* in a group */
    struct lightmap *lightmaps; /* for each frame, each plane */
    struct strip *strips;       /* for each frame, each strip */
    struct thread_scratch *threads;
    struct buffer memory;
};

/* Lays the memory out for a pass. Fails only for want of it. */
bool scratch_arrange(struct scratch *scratch, const struct pass *pass, int threads);

#endif
