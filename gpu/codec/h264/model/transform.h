/* The integer transforms (8.5.10 to 8.5.13) and their forward partners. A decoder's inverse takes
 * rows first and then columns, and its rounding depends on that order. */
#ifndef GPU_CODEC_H264_MODEL_TRANSFORM_H
#define GPU_CODEC_H264_MODEL_TRANSFORM_H

#include "gpu/codec/h264/model/cost.h"

/* The blocks are spaced so that the lanes of a warp meet different banks of shared memory. */
enum {
    SPACING_8 = 72,
    SPACING_4 = 20,
    COEFFICIENTS_DC = 24 * SPACING_4, /* 16 of luma in raster order, then 4 of each chroma */

    /* Decoders may keep the inverse's sums in 16 bits, so a result must stay well inside them. */
    INVERSE_MAX = 24576,
};

struct coefficients {
    alignas(16) int value[COEFFICIENTS_DC + 32];
};

WARP_FN void forward_4(int *v)
{
    int a = v[0] + v[3], b = v[1] + v[2], c = v[1] - v[2], d = v[0] - v[3];
    v[0] = a + b;
    v[1] = 2 * d + c;
    v[2] = a - b;
    v[3] = d - 2 * c;
}

WARP_FN void inverse_4(int *v)
{
    int a = v[0] + v[2], b = v[0] - v[2], c = (v[1] >> 1) - v[3], d = v[1] + (v[3] >> 1);
    v[0] = a + d;
    v[1] = b + c;
    v[2] = b - c;
    v[3] = a - d;
}

/* The odd half of the transform of 8 is a symmetric matrix, so it serves both ways. */
WARP_FN void odd_half(int a, int b, int c, int d, int *odd)
{
    int p = b + c + a + (a >> 1), q = a - d - c - (c >> 1);
    int r = a + d - b - (b >> 1), s = b - c + d + (d >> 1);
    odd[0] = p + (s >> 2);
    odd[1] = q + (r >> 2);
    odd[2] = r - (q >> 2);
    odd[3] = (p >> 2) - s;
}

WARP_FN void forward_8(int *v)
{
    int a = v[0] + v[7], b = v[1] + v[6], c = v[2] + v[5], d = v[3] + v[4], odd[4];
    odd_half(v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4], odd);
    v[0] = a + d + b + c;
    v[2] = a - d + ((b - c) >> 1);
    v[4] = a + d - b - c;
    v[6] = ((a - d) >> 1) - (b - c);
    UNROLL
    for (int i = 0; i < 4; i++)
        v[2 * i + 1] = odd[i];
}

WARP_FN void inverse_8(int *v)
{
    int even[4] = {v[0], v[2], v[4], v[6]};
    inverse_4(even);
    int e1 = v[5] - v[3] - v[7] - (v[7] >> 1), e3 = v[1] + v[7] - v[3] - (v[3] >> 1);
    int e5 = v[7] - v[1] + v[5] + (v[5] >> 1), e7 = v[3] + v[5] + v[1] + (v[1] >> 1);
    int odd[4] = {e7 - (e1 >> 2), (e3 >> 2) - e5, e3 + (e5 >> 2), e1 + (e7 >> 2)};
    UNROLL
    for (int i = 0; i < 4; i++) {
        v[i] = even[i] + odd[i];
        v[7 - i] = even[i] - odd[i];
    }
}

/* Some blocks of one size: quadrants for a side of 8, and for 4 as block_offset() numbers them. */
struct blocks {
    int side, first, count;
};

WARP_FN struct blocks blocks_of(int side, int first, int count)
{
    struct blocks blocks = {side, first, count};
    return blocks;
}

WARP_FN int *block_coefficients(struct coefficients *all, int side, int block)
{
    return all->value + block * (side == 8 ? SPACING_8 : SPACING_4);
}

WARP_FN int block_pixel(int side, int block, int x, int y)
{
    return side == 8 ? quadrant_offset(block) + y * MB_SIDE + x
                     : block_offset(block) + y * block_pitch(block) + x;
}

WARP_FN void transform_line(int *line, int side, bool is_forward)
{
    if (side == 8)
        is_forward ? forward_8(line) : inverse_8(line);
    else
        is_forward ? forward_4(line) : inverse_4(line);
}

WARP_FN void transform_rows(struct coefficients *all, struct blocks blocks, bool is_forward)
{
    int side = blocks.side;
    FOR_LANES (item, blocks.count * side) {
        int *row = block_coefficients(all, side, blocks.first + item / side) + item % side * side;
        int line[8];
        UNROLL
        for (int x = 0; x < side; x++)
            line[x] = row[x];
        transform_line(line, side, is_forward);
        UNROLL
        for (int x = 0; x < side; x++)
            row[x] = line[x];
    }
}

/* Transforms the source less the prediction. */
WARP_FN void transform_forward(const struct mb_pixels *source, const struct mb_pixels *prediction,
                               struct blocks blocks, struct coefficients *all)
{
    int side = blocks.side;
    FOR_LANES (item, blocks.count * side) {
        int block = blocks.first + item / side, x = item % side, line[8];
        UNROLL
        for (int y = 0; y < side; y++) {
            int pixel = block_pixel(side, block, x, y);
            line[y] = source->bytes[pixel] - prediction->bytes[pixel];
        }
        transform_line(line, side, true);
        UNROLL
        for (int y = 0; y < side; y++)
            block_coefficients(all, side, block)[y * side + x] = line[y];
    }
    transform_rows(all, blocks, true);
}

/* Adds the inverse to `pixels`, and returns whether every decoder will do the same. */
WARP_FN bool transform_inverse(struct coefficients *all, struct blocks blocks,
                               struct mb_pixels *pixels)
{
    int side = blocks.side;
    uint32_t overflows = 0;
    transform_rows(all, blocks, false);
    FOR_LANES (item, blocks.count * side) {
        int block = blocks.first + item / side, x = item % side, line[8];
        UNROLL
        for (int y = 0; y < side; y++)
            line[y] = block_coefficients(all, side, block)[y * side + x];
        transform_line(line, side, false);
        UNROLL
        for (int y = 0; y < side; y++) {
            uint8_t *pixel = pixels->bytes + block_pixel(side, block, x, y);
            *pixel = clip_pixel(*pixel + ((line[y] + 32) >> 6));
            overflows |= abs(line[y]) > INVERSE_MAX;
        }
    }
    return !warp_or(overflows);
}

/* The 4 x 4 block of luma at `raster`, which counts along rows. */
WARP_FN int block_at_raster(int raster)
{
    return (raster & 9) | (raster & 2) << 1 | (raster & 4) >> 1;
}

/* The second transform, of the 16 DCs of luma. It is its own inverse. */
WARP_FN void transform_luma_dc(int *dc)
{
    FOR_LANES (i, 4)
        hadamard_4(dc + 4 * i, 1);
    FOR_LANES (i, 4)
        hadamard_4(dc + i, 4);
}

/* Value `index` of the same for the 4 DCs of a chroma plane, which lie `stride` apart. */
WARP_FN int transform_chroma_dc(const int *dc, int stride, int index)
{
    int across = index & 1 ? -1 : 1, down = index & 2 ? -1 : 1;
    return dc[0] + across * dc[stride] + down * (dc[2 * stride] + across * dc[3 * stride]);
}

#endif
