/* The CPU's inner loops. The files of simd/ are plain C that the compiler vectorises. They are
 * compiled once for each level of SIMD, and the best that the processor has is chosen at start. */
#ifndef GPU_CPU_KERNELS_H
#define GPU_CPU_KERNELS_H

#include "gpu/backend/backend.h"
#include "gpu/model/glow.h"

enum {
    RUN_LENGTH = 32,                 /* segments that share a bounding box */
    ROW_MARGIN = 4 * TILE_SIDE + 16, /* spare floats on both sides of a scratch row */
};

/* One plane of one frame. */
struct lightmap {
    const struct look *look; /* as it is in this frame */
    int count;               /* of segments */
    struct segment *segments;
    struct box *run_boxes;
    float *drive; /* in tiles, of which only the lit ones are written */
    uint8_t *lit;
    float *near_source;             /* the capped drive on the near halo's grid */
    float *wide_source, *wide_glow; /* the same on the wide one's, and that blurred */
};

/* One plane of a canvas. */
struct plane {
    float *stored; /* in tiles; 0 in those that are not charged */
    float *tail;   /* the same, or NULL */
    uint8_t *charged;
    double *exposure; /* or NULL */
};

/* One row of the glow's grid, stretched to the picture's width. */
struct glow_row {
    float *values;
    int left, right; /* outside these pixels it is too faint to be seen */
};

/* What a thread works in. Rows have a picture's width, and ROW_MARGIN on both sides. */
struct workbench {
    float *fresh; /* a row of tiles: the energy that this frame stores */
    float *rows[3];
    float *drive[PLANES_MAX];
    uint16_t *cells[PLANES_MAX];
    struct glow_row glow[PLANES_MAX][2];
    int glow_cell_row; /* the upper of the two that `glow` holds */
};

struct formula_pass;

/* A band is one row of tiles. */
#define CPU_KERNELS(KERNEL)                                                                        \
    /* Makes a frame's segments, and the boxes of their runs. */                                   \
    KERNEL(prepare, const struct look *look, const struct trace *trace, int frame, int plane,      \
           struct lightmap *lightmap)                                                              \
    /* Takes a band of phosphor through a frame, and leaves its drive in the lightmap. */          \
    KERNEL(draw_band, const struct look *look, int band, const struct plane *plane,                \
           const struct lightmap *lightmap, struct workbench *bench)                               \
    /* Fills a band of the near halo's source. */                                                  \
    KERNEL(shrink_band, const struct look *look, int band, const struct lightmap *lightmap)        \
    KERNEL(blur_wide, const struct look *look, const struct lightmap *lightmap,                    \
           struct workbench *bench)                                                                \
    /* Both halos along one row of the near grid. */                                               \
    KERNEL(glow_row, const struct look *look, const struct lightmap *lightmap, int cell_row,       \
           struct workbench *bench, struct glow_row *row)                                          \
    /* One row's pixels. A thread sets glow_cell_row to INT_MIN before each run of rows. */        \
    KERNEL(shade_row, const struct scope_pass *scope, const struct lightmap *lightmaps, int y,     \
           struct workbench *bench, uint8_t *pixels)                                               \
    /* One row of one of a pass's frames, premultiplied, with r in the lowest byte. `row` is NULL  \
     * for a frame that is not shown. The caller has subnormal numbers flushed. */                 \
    KERNEL(formula_row, const struct formula_pass *pass, int frame, int y, uint32_t *row)          \
    /* These lay `count` pixels, times `tint`, over as many of `row`: pixels as in blend.h, */     \
    KERNEL(blend_pixels, const uint32_t *pixels, uint32_t tint, int count, uint32_t *row)          \
    /* indices into a palette of those, */                                                         \
    KERNEL(blend_indices, const uint8_t *indices, const struct palette *palette, uint32_t tint,    \
           int count, uint32_t *row)                                                               \
    /* and RGB on black. */                                                                        \
    KERNEL(blend_light, const uint8_t *rgb, uint32_t tint, int count, uint32_t *row)               \
    KERNEL(fill_row, uint32_t pixel, int count, uint32_t *row)                                     \
    /* Fades a blended row, and writes it as the frame's look has it. */                           \
    KERNEL(finish_row, const struct look *look, int fade, uint32_t *row, uint8_t *pixels)          \
    /* Two rows of 4-byte pixels, as their rows of Y and one each of U and V. */                   \
    KERNEL(to_yuv420, const uint8_t *const pixels[2], int width, uint8_t *const luma[2],           \
           uint8_t *u, uint8_t *v)                                                                 \
    /* Byte by byte, for an encoder that filters rows. */                                          \
    KERNEL(subtract_row, const uint8_t *row, const uint8_t *other, int size, uint8_t *difference)

struct kernels {
    const char *name;
#define MEMBER(name, ...) void (*(name))(__VA_ARGS__);
    CPU_KERNELS(MEMBER)
#undef MEMBER
};

/* The best for this processor. PHOSPHORD_SIMD, set to a level's name, asks for no more than that.
 */
const struct kernels *kernels_choose(void);

#endif
