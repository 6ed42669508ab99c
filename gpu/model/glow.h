/* The two halos. Each is blurred on a grid so coarse that its sigma is under 3.2 cells. The wide
 * one is then added to the near one's grid, and the pixels are read from that. */
#ifndef GPU_MODEL_GLOW_H
#define GPU_MODEL_GLOW_H

#include "gpu/model/look.h"

MODEL_FN size_t halo_cells(const struct halo *halo)
{
    return (size_t)halo->columns * halo->rows;
}

/* A place between two cells of a grid's row or column. */
struct between {
    int cell;
    float share; /* of the next cell */
};

/* Where the centre of fine cell `position` lies in a grid that is 2^shift times coarser and has
 * `size` cells. Position 0 is the picture's edge, and cell 0 is the grid's border. */
MODEL_FN struct between halo_locate(int position, int shift, int size)
{
    int halves = 2 * position + 1 + (1 << shift);
    struct between between;
    between.cell = min_int(halves >> (shift + 1), size - 2);
    between.share = (float)(halves - (between.cell << (shift + 1))) * (0.5f / (float)(1 << shift));
    return between;
}

/* The grid's value at fine cell (x, y). */
MODEL_FN float halo_sample(const struct halo *halo, const float *grid, int shift, int x, int y)
{
    struct between column = halo_locate(x, shift, halo->columns);
    struct between row = halo_locate(y, shift, halo->rows);
    const float *above = grid + row.cell * halo->columns + column.cell;
    const float *below = above + halo->columns;
    return lerp(lerp(above[0], above[1], column.share), lerp(below[0], below[1], column.share),
                row.share);
}

/* A wide cell takes from the `factor` near cells that it covers and from half as many on each side;
 * this is the share of number `i`, counted from the first that it covers. A plain mean would move a
 * thin line's halo to the middle of the cell. */
MODEL_FN float halo_share(int i, int factor)
{
    float mean = 1 / (float)factor;
    return mean * (1 - mean / 2 * fabsf((float)(2 * i + 1 - factor)));
}

/* One cell of the wide halo's source. */
MODEL_FN float halo_shrink(const struct look *look, const float *near, int column, int row)
{
    int factor = 1 << (look->wide.shift - look->near.shift), spill = factor / 2;
    int left = (column - 1) * factor + 1, top = (row - 1) * factor + 1;
    int right = min_int(left + factor + spill, look->near.columns);
    int bottom = min_int(top + factor + spill, look->near.rows);
    float sum = 0;
    for (int y = max_int(top - spill, 0); y < bottom; y++)
        for (int x = max_int(left - spill, 0); x < right; x++)
            sum += near[y * look->near.columns + x] * halo_share(x - left, factor) *
                   halo_share(y - top, factor);
    return sum;
}

#endif
