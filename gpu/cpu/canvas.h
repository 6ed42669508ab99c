/* A phosphor in host memory. */
#ifndef GPU_CPU_CANVAS_H
#define GPU_CPU_CANVAS_H

#include "gpu/cpu/kernels.h"

struct host_screen {
    struct plane planes[PLANES_MAX];
};

/* `stored` is NULL for a dark one. Returns NULL for want of memory. */
struct host_screen *host_screen_open(const struct look *look, const float *stored);
void host_screen_close(struct host_screen *screen);

/* Gives the screen an exposure, if it has none. Fails for want of memory. */
bool host_screen_load_film(struct host_screen *screen, const struct look *look);

/* Adds a band of the layer's drive to the exposure. */
void host_screen_expose(const struct look *look, int band, const struct plane *plane,
                        const struct layer *layer);

/* Replaces a band of the layer's drive with the exposure's mean. */
void host_screen_develop(const struct look *look, int band, const struct plane *plane,
                         int64_t frames, const struct layer *layer);

#endif
