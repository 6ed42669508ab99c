/* A drawing's settings, turned into the constants that the kernels use. gpu/look/look.c makes one.
 *
 * Planes of light are stored in square tiles, tile after tile and row by row within each, so that
 * a dark tile is one block of memory that nobody touches. */
#ifndef GPU_MODEL_LOOK_H
#define GPU_MODEL_LOOK_H

#include "gpu/model/maths.h"
#include "proto/settings/settings.h"

#include <stddef.h>

enum {
    TILE_SIDE = 16,
    TILE_PIXELS = TILE_SIDE * TILE_SIDE,
    PLANES_MAX = 3,
    HALO_MAX_RADIUS = 15,
};

struct beam {
    float sigma;      /* of the spot, in pixels */
    float reach;      /* in pixels; no light further from a segment can be seen */
    float pen_radius; /* in pixels; 0 for none */
    float energy;     /* of one sample, as light during one frame */
};

struct phosphor {
    bool persists;    /* false with tau_ms=0 */
    float sample_age; /* the time from one sample to the next, in taus */
    float released;   /* the share of stored energy that leaves during a frame */
    float negligible; /* stored energy that can never be seen */

    /* A second store, which is faint and slow. */
    float tail_share;    /* of each frame's energy, which it gets besides; 0 for no tail */
    float tail_released; /* as `released` */
    float tail_negligible;
    float tail_kept; /* the share of a frame's own energy that is left at its end */
};

/* One blur, done on a grid of square cells that has one more cell all round the picture. */
struct halo {
    int shift; /* a cell is 2^shift pixels wide */
    int columns, rows;
    int radius;
    float taps[HALO_MAX_RADIUS + 1]; /* from the centre outward */
    float strength;
};

struct graticule {
    bool shown;
    bool is_dark;                  /* it takes light away, and adds none */
    float strength;                /* of the light that it adds */
    float division;                /* pixels from line to line */
    float half_width, half_height; /* of the whole grid */
    float half_line;
};

struct look {
    int width, height;
    int tile_columns, tile_rows;
    int planes;      /* of phosphor: 1, 3 for red, green and blue, or 0 for none */
    int pixel_bytes; /* 1 for a palette index, 3 for RGB, 4 for RGBA */
    enum look_choice style;
    float gain;     /* drive for one unit of light */
    float color[3]; /* each channel's share, as the style's tone takes it */
    struct color background;
    struct beam beam;
    struct phosphor phosphor;
    bool glows;
    float glow_cap; /* the most drive that feeds the halos, so that silence stays a dot */
    struct halo near, wide;
    struct graticule graticule;
};

MODEL_FN int look_tiles(const struct look *look)
{
    return look->tile_columns * look->tile_rows;
}

/* The values in one plane, whose last tiles may reach past the picture. */
MODEL_FN size_t look_plane_size(const struct look *look)
{
    return (size_t)look_tiles(look) * TILE_PIXELS;
}

/* The planes of stored energy: those of the phosphor, and after them those of its tail. */
MODEL_FN int look_stores(const struct look *look)
{
    return look->phosphor.tail_share > 0 ? 2 * look->planes : look->planes;
}

MODEL_FN int look_tile_at(const struct look *look, unsigned x, unsigned y)
{
    return (int)(y / TILE_SIDE * look->tile_columns + x / TILE_SIDE);
}

MODEL_FN int look_index_at(const struct look *look, unsigned x, unsigned y)
{
    return look_tile_at(look, x, y) * TILE_PIXELS + y % TILE_SIDE * TILE_SIDE + x % TILE_SIDE;
}

MODEL_FN int look_row_bytes(const struct look *look)
{
    return look->width * look->pixel_bytes;
}

#endif
