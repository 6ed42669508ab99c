/* The measuring grid: a line at each quarter of full scale, and ticks at fifths along the axes. */
#ifndef GPU_MODEL_GRATICULE_H
#define GPU_MODEL_GRATICULE_H

#include "gpu/model/look.h"

#define GRATICULE_LINE_DRIVE 0.014f
#define GRATICULE_AXIS_DRIVE 0.034f

/* How much of a pixel is covered by a band that reaches `half` pixels either way from a point
 * `distance` from the pixel's centre. */
MODEL_FN float graticule_cover(float distance, float half)
{
    return clamp(half + 0.5f - distance, 0, at_most(2 * half, 1));
}

/* The same for lines at every multiple of `spacing`; `position` is not negative. */
MODEL_FN float graticule_lines(const struct graticule *grid, float position, float spacing)
{
    float nearest = (float)(int)(position / spacing + 0.5f) * spacing;
    return graticule_cover(fabsf(position - nearest), grid->half_line);
}

/* The drive of all marks that stand at a fixed `u` and run along `v`. */
MODEL_FN float graticule_marks(const struct graticule *grid, float u, float v, float u_end)
{
    float frame_or_axis = graticule_cover(at_most(u, fabsf(u - u_end)), grid->half_line);
    float ticks =
        graticule_lines(grid, u, grid->division / 5) * graticule_cover(v, grid->division / 18);
    return at_least(GRATICULE_LINE_DRIVE * graticule_lines(grid, u, grid->division),
                    GRATICULE_AXIS_DRIVE * at_least(frame_or_axis, ticks));
}

MODEL_FN float graticule_drive(const struct look *look, int x, int y)
{
    const struct graticule *grid = &look->graticule;
    float u = fabsf((float)(2 * x + 1 - look->width)) / 2;
    float v = fabsf((float)(2 * y + 1 - look->height)) / 2;
    float within_u = graticule_cover(u, grid->half_width + grid->half_line);
    float within_v = graticule_cover(v, grid->half_height + grid->half_line);
    float upright = within_u > 0 ? graticule_marks(grid, u, v, grid->half_width) * within_v : 0;
    float level = within_v > 0 ? graticule_marks(grid, v, u, grid->half_height) * within_u : 0;
    return at_least(upright, level);
}

/* The share of that drive that goes to a plane, so that the grid has the look's colour. */
MODEL_FN float graticule_weight(const struct look *look, int plane)
{
    return look->graticule.strength * (look->planes == 1 ? 1 : look->color[plane]);
}

/* A pixel's drive behind a dark grid, which shows only against the light around it. */
MODEL_FN float graticule_shade(const struct look *look, int x, int y, float beam, float glow)
{
    float cover = at_most(graticule_drive(look, x, y) * (1 / GRATICULE_LINE_DRIVE), 1);
    return beam * (1 - 0.3f * cover) + glow * (1 - 0.45f * cover);
}

#endif
