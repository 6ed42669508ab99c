/* The halos, a row at a time. Loops over a cell's pixels are compiled once for each cell size, so
 * that they unroll into shuffles. */
#include "gpu/cpu/simd/level.h"

#define WITH_CONSTANT_SHIFT(shift, function, ...)                                                  \
    ((shift) == 0   ? function(0, __VA_ARGS__)                                                     \
     : (shift) == 1 ? function(1, __VA_ARGS__)                                                     \
     : (shift) == 2 ? function(2, __VA_ARGS__)                                                     \
     : (shift) == 3 ? function(3, __VA_ARGS__)                                                     \
                    : function(4, __VA_ARGS__))

/* `width` and `height` are those of the part of the tile that lies within the picture. */
MODEL_FN void shrink_tile(int shift, const float *restrict drive, float cap, int width, int height,
                          float *restrict cells, int stride)
{
    const int side = 1 << shift;
    for (int row = 0; row < TILE_SIDE >> shift; row++) {
        float sums[TILE_SIDE] = {0};
        for (int y = row * side; y < (row + 1) * side; y++) {
#pragma omp simd
            for (int x = 0; x < TILE_SIDE; x++) {
                float source = at_most(drive[y * TILE_SIDE + x], cap);
                sums[x] += ((x < width) & (y < height)) ? source : 0;
            }
        }
        for (int column = 0; column < TILE_SIDE >> shift; column++) {
            float sum = 0;
            for (int x = 0; x < side; x++)
                sum += sums[column * side + x];
            cells[row * stride + column] = sum / (float)(side * side);
        }
    }
}

void SIMD(shrink_band)(const struct look *look, int band, const struct lightmap *lightmap)
{
    const struct halo *near = &look->near;
    int tile_cells = TILE_SIDE >> near->shift;
    float *cells = lightmap->near_source + (size_t)(1 + band * tile_cells) * near->columns;

    /* The first and the last band also clear the grid's border. */
    int above = band == 0, below = band == look->tile_rows - 1;
    memset(cells - above * near->columns, 0,
           (size_t)(above + tile_cells + below) * near->columns * sizeof *cells);

    for (int column = 0; column < look->tile_columns; column++) {
        size_t tile = (size_t)band * look->tile_columns + column;
        if (lightmap->lit[tile])
            WITH_CONSTANT_SHIFT(near->shift, shrink_tile, lightmap->drive + tile * TILE_PIXELS,
                                look->glow_cap, look->width - column * TILE_SIDE,
                                look->height - band * TILE_SIDE, cells + 1 + column * tile_cells,
                                near->columns);
    }
}

static void add_scaled(float *restrict sum, const float *restrict values, float weight, int count)
{
    for (int i = 0; i < count; i++)
        sum[i] += weight * values[i];
}

/* One row of the blurred grid, times the halo's strength. */
static void blur_row(const struct halo *halo, const float *grid, int row,
                     float *restrict column_sums, float *restrict blurred)
{
    int columns = halo->columns;
    memset(column_sums - HALO_MAX_RADIUS, 0, (columns + 2 * HALO_MAX_RADIUS) * sizeof *column_sums);
    for (int y = max_int(row - halo->radius, 0); y <= min_int(row + halo->radius, halo->rows - 1);
         y++)
        add_scaled(column_sums, grid + (size_t)y * columns,
                   halo->strength * halo->taps[y < row ? row - y : y - row], columns);

    for (int x = 0; x < columns; x++)
        blurred[x] = halo->taps[0] * column_sums[x];
    for (int i = 1; i <= halo->radius; i++) {
        float tap = halo->taps[i];
        for (int x = 0; x < columns; x++)
            blurred[x] += tap * (column_sums[x - i] + column_sums[x + i]);
    }
}

/* What halo_shrink() gives for a whole row of the wide grid. */
MODEL_FN void shrink_row(int steps, const struct look *look, const float *near, int row,
                         float *restrict sums, float *restrict cells)
{
    const int factor = 1 << steps, spill = factor / 2;
    int top = (row - 1) * factor + 1, bottom = min_int(top + factor + spill, look->near.rows);
    memset(sums - factor - spill, 0, (size_t)(look->wide.columns + 2) * factor * sizeof *sums);
    for (int y = max_int(top - spill, 0); y < bottom; y++)
        add_scaled(sums, near + (size_t)y * look->near.columns, halo_share(y - top, factor),
                   look->near.columns);
    for (int column = 0; column < look->wide.columns; column++) {
        float sum = 0;
#pragma GCC unroll 16
        for (int x = -spill; x < factor + spill; x++)
            sum += sums[(column - 1) * factor + 1 + x] * halo_share(x, factor);
        cells[column] = sum;
    }
}

void SIMD(blur_wide)(const struct look *look, const struct lightmap *lightmap,
                     struct workbench *bench)
{
    const struct halo *wide = &lightmap->look->wide;
    for (int row = 0; row < wide->rows; row++)
        WITH_CONSTANT_SHIFT(wide->shift - look->near.shift, shrink_row, look, lightmap->near_source,
                            row, bench->rows[0], lightmap->wide_source + row * wide->columns);
    for (int row = 0; row < wide->rows; row++)
        blur_row(wide, lightmap->wide_source, row, bench->rows[0],
                 lightmap->wide_glow + row * wide->columns);
}

/* Interpolates a row of a grid to `count` fine cells, rounded up to whole cells of its own. */
MODEL_FN void stretch(int shift, const float *restrict cells, int count, float *restrict fine)
{
    const int factor = 1 << shift;
    for (int cell = 0; cell < (count + factor - 1) >> shift; cell++) {
#pragma GCC unroll 16
        for (int i = 0; i < factor; i++) {
            struct between at = halo_locate(i, shift, factor + 2);
            fine[cell * factor + i] =
                lerp(cells[cell + at.cell], cells[cell + at.cell + 1], at.share);
        }
    }
}

static void add_wide(const struct look *look, const struct lightmap *lightmap, int cell_row,
                     struct workbench *bench, float *near)
{
    const struct halo *wide = &look->wide;
    int steps = wide->shift - look->near.shift;
    struct between row = halo_locate(cell_row - 1, steps, wide->rows);
    const float *above = lightmap->wide_glow + row.cell * wide->columns,
                *below = above + wide->columns;

    float *coarse = bench->rows[0], *fine = bench->rows[2];
    for (int x = 0; x < wide->columns; x++)
        coarse[x] = lerp(above[x], below[x], row.share);
    coarse[wide->columns] = coarse[wide->columns + 1] = 0;

    /* The near grid's border lies at position -1. */
    struct between border = halo_locate(-1, steps, wide->columns);
    fine[-1] = lerp(coarse[border.cell], coarse[border.cell + 1], border.share);
    WITH_CONSTANT_SHIFT(steps, stretch, coarse, look->near.columns - 1, fine);
    add_scaled(near, fine - 1, 1, look->near.columns);
}

/* Whether any of a tile's width of cells could lift a pixel above the lowest tone cell. */
MODEL_FN bool is_visible(const float *cells)
{
    int visible = 0;
#pragma omp simd reduction(| : visible)
    for (int i = 0; i < TILE_SIDE; i++)
        visible |= cells[i] > tone_cell_floor(0);
    return visible;
}

void SIMD(glow_row)(const struct look *look, const struct lightmap *lightmap, int cell_row,
                    struct workbench *bench, struct glow_row *row)
{
    const struct halo *near = &lightmap->look->near;
    float *cells = bench->rows[1];
    blur_row(near, lightmap->near_source, cell_row, bench->rows[0], cells);
    add_wide(look, lightmap, cell_row, bench, cells);
    memset(cells + near->columns, 0, TILE_SIDE * sizeof *cells);
    WITH_CONSTANT_SHIFT(near->shift, stretch, cells, look->tile_columns * TILE_SIDE, row->values);

    int first = 0, end = (near->columns + TILE_SIDE - 1) / TILE_SIDE * TILE_SIDE;
    while (first < end && !is_visible(cells + first))
        first += TILE_SIDE;
    while (end > first && !is_visible(cells + end - TILE_SIDE))
        end -= TILE_SIDE;
    row->left = first < end ? max_int(first - 2, 0) << near->shift : look->width;
    row->right = first < end ? min_int(end << near->shift, look->width) : 0;
}
