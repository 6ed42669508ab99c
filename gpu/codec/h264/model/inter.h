/* Inter prediction (8.4): pixels from the frame before, moved by quarters of a pixel. */
#ifndef GPU_CODEC_H264_MODEL_INTER_H
#define GPU_CODEC_H264_MODEL_INTER_H

#include "gpu/codec/h264/model/cost.h"

/* With the filter's reach of 3, this reads no more than 13 pixels into the next macroblock. Those
 * are final once that macroblock is deblocked, on which the wavefront relies. */
enum {
    MOTION_MAX = 43
};

/* A frame to predict from, and the macroblock that is predicted. */
struct reference {
    const struct mb_pixels *frame;
    int columns, rows, x, y;
};

/* For each quadrant, 13 rows of the pixels that its filters read. */
struct inter_scratch {
    alignas(16) int16_t across[4][13][8]; /* the half pixels of each row, before rounding */
    uint32_t window[4][13][4];
};

WARP_FN struct reference reference_before(const struct h264_batch *batch,
                                          const struct mb_pixels *frames, struct mb_place at)
{
    const struct h264_shape *shape = &batch->shape;
    struct reference reference = {frames + (at.frame - 1) * frame_macroblocks(shape),
                                  shape->columns, shape->rows, at.x, at.y};
    return reference;
}

WARP_FN struct motion_vector motion_of(int x, int y)
{
    struct motion_vector motion = {(int8_t)x, (int8_t)y};
    return motion;
}

WARP_FN bool motion_equal(struct motion_vector a, struct motion_vector b)
{
    return a.x == b.x && a.y == b.y;
}

/* Four pixels of luma at (x, y) from the macroblock, where x is a multiple of 4. The picture's
 * edges go on for ever. */
WARP_FN uint32_t reference_word(const struct reference *from, int x, int y)
{
    x += from->x * MB_SIDE;
    y = clip(y + from->y * MB_SIDE, 0, from->rows * MB_SIDE - 1);
    int inside = clip(x, 0, from->columns * MB_SIDE - 4);
    const struct mb_pixels *mb = from->frame + (y >> 4) * from->columns + (inside >> 4);
    uint32_t word = load_word(mb->bytes + (y & 15) * MB_SIDE + (inside & 15));
    return x == inside ? word : word_byte(word, x < 0 ? 0 : 3) * 0x01010101u;
}

/* The place of a pixel of Cb; that of Cr is CHROMA_BYTES further. */
WARP_FN const uint8_t *reference_chroma(const struct reference *from, int x, int y)
{
    x = clip(x + from->x * 8, 0, from->columns * 8 - 1);
    y = clip(y + from->y * 8, 0, from->rows * 8 - 1);
    return from->frame[(y >> 3) * from->columns + (x >> 3)].bytes + LUMA_BYTES + (y & 7) * 8 +
           (x & 7);
}

WARP_FN int six_taps(int a, int b, int c, int d, int e, int f)
{
    return a + f - 5 * (b + e) + 20 * (c + d);
}

/* Eight pixels of a window's row, from byte `first` on. */
WARP_FN void window_row(const uint32_t *row, int first, int *pixels)
{
    const uint32_t *words = row + first / 4;
    uint32_t low = word_at_offset(words[0], words[1], first % 4);
    uint32_t high = word_at_offset(words[1], words[2], first % 4);
    UNROLL
    for (int i = 0; i < 4; i++) {
        pixels[i] = word_byte(low, i);
        pixels[4 + i] = word_byte(high, i);
    }
}

WARP_FN void filter_across(const struct motion_vector *motion, struct inter_scratch *scratch)
{
    FOR_LANES (item, 4 * 13) {
        int quadrant = item / 13, y = item % 13, first = ((motion[quadrant].x >> 2) - 2) & 3;
        const uint32_t *row = scratch->window[quadrant][y];
        int p[16];
        UNROLL
        for (int i = 0; i < 16; i++)
            p[i] = word_byte(word_at_offset(row[i / 4], i < 12 ? row[i / 4 + 1] : 0, first), i % 4);
        UNROLL
        for (int x = 0; x < 8; x++)
            scratch->across[quadrant][y][x] =
                (int16_t)six_taps(p[x], p[x + 1], p[x + 2], p[x + 3], p[x + 4], p[x + 5]);
    }
}

/* A row of a quadrant (8.4.2.2.1). Each pixel is the mean of two, or the same one twice, out of
 * the nearest whole pixel and the nearest half pixels across, down, and both ways. */
WARP_FN void interpolate_row(const struct inter_scratch *scratch, int quadrant, int y,
                             struct motion_vector motion, uint8_t *to)
{
    int fx = motion.x & 3, fy = motion.y & 3;
    int first = (((motion.x >> 2) - 2) & 3) + 2 + (fx == 3), near_y = y + 2 + (fy == 3);
    bool whole = (fx == 0 && fy != 2) || (fy == 0 && fx != 2);
    bool across = fx != 0 && fy != 2, down = fy != 0 && fx != 2;
    bool both = (fx == 2 && fy != 0) || (fy == 2 && fx != 0);

    int sum[8] = {0, 0, 0, 0, 0, 0, 0, 0};
    if (whole)
        window_row(scratch->window[quadrant][near_y], first, sum);
    if (across) {
        UNROLL
        for (int x = 0; x < 8; x++)
            sum[x] += clip_pixel((scratch->across[quadrant][near_y][x] + 16) >> 5);
    }
    if (down) {
        int p[6][8];
        UNROLL
        for (int i = 0; i < 6; i++)
            window_row(scratch->window[quadrant][y + i], first, p[i]);
        UNROLL
        for (int x = 0; x < 8; x++)
            sum[x] += clip_pixel(
                (six_taps(p[0][x], p[1][x], p[2][x], p[3][x], p[4][x], p[5][x]) + 16) >> 5);
    }
    if (both) {
        const int16_t(*p)[8] = scratch->across[quadrant] + y;
        UNROLL
        for (int x = 0; x < 8; x++)
            sum[x] += clip_pixel(
                (six_taps(p[0][x], p[1][x], p[2][x], p[3][x], p[4][x], p[5][x]) + 512) >> 10);
    }
    int halved = whole + across + down + both - 1;
    uint32_t words[2] = {0, 0};
    UNROLL
    for (int x = 0; x < 8; x++)
        words[x / 4] |= (uint32_t)((sum[x] + halved) >> halved) << x % 4 * 8;
    store_word(to, words[0]);
    store_word(to + 4, words[1]);
}

/* `motion` has a vector for each quadrant. */
WARP_FN void predict_luma(struct reference from, const struct motion_vector *motion,
                          struct inter_scratch *scratch, struct mb_pixels *prediction)
{
    FOR_LANES (item, 4 * 13) {
        int quadrant = item / 13, y = item % 13;
        int left = ((quadrant & 1) * 8 + (motion[quadrant].x >> 2) - 2) & ~3;
        int top = (quadrant >> 1) * 8 + (motion[quadrant].y >> 2) - 2;
        UNROLL
        for (int i = 0; i < 4; i++)
            scratch->window[quadrant][y][i] = reference_word(&from, left + 4 * i, top + y);
    }
    if ((motion[0].x | motion[1].x | motion[2].x | motion[3].x) & 3)
        filter_across(motion, scratch);
    FOR_LANES (item, 32) {
        int quadrant = item / 8, y = item % 8;
        interpolate_row(scratch, quadrant, y, motion[quadrant],
                        prediction->bytes + quadrant_offset(quadrant) + y * MB_SIDE);
    }
}

WARP_FN void predict_chroma(struct reference from, const struct motion_vector *motion,
                            struct mb_pixels *prediction)
{
    FOR_LANES (item, CHROMA_BYTES) {
        int x = item % 8, y = item / 8;
        struct motion_vector own = motion[y / 4 * 2 + x / 4];
        int fx = own.x & 7, fy = own.y & 7, sums[2] = {32, 32};
        UNROLL
        for (int i = 0; i < 4; i++) {
            const uint8_t *pixel =
                reference_chroma(&from, x + (own.x >> 3) + i % 2, y + (own.y >> 3) + i / 2);
            int weight = (i % 2 ? fx : 8 - fx) * (i / 2 ? fy : 8 - fy);
            sums[0] += weight * pixel[0];
            sums[1] += weight * pixel[CHROMA_BYTES];
        }
        prediction->bytes[LUMA_BYTES + item] = sums[0] >> 6;
        prediction->bytes[LUMA_BYTES + CHROMA_BYTES + item] = sums[1] >> 6;
    }
}

#endif
