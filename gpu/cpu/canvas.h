/* A phosphor in host memory. */
#ifndef GPU_CPU_CANVAS_H
#define GPU_CPU_CANVAS_H

#include "gpu/cpu/kernels.h"

struct cpu_canvas {
    struct plane planes[PLANES_MAX];
};

/* `stored` is NULL for a dark one. Returns NULL for want of memory. */
struct cpu_canvas *cpu_canvas_open(const struct look *look, const float *stored);
void cpu_canvas_close(struct cpu_canvas *canvas);

/* Gives the canvas an exposure, if it has none. Fails for want of memory. */
bool cpu_canvas_add_exposure(struct cpu_canvas *canvas, const struct look *look);

/* Adds a band of the lightmap's drive to the exposure. */
void cpu_canvas_expose(const struct look *look, int band, const struct plane *plane,
                       const struct lightmap *lightmap);

/* Replaces a band of the lightmap's drive with the exposure's mean. */
void cpu_canvas_develop(const struct look *look, int band, const struct plane *plane,
                        int64_t frames, const struct lightmap *lightmap);

#endif
