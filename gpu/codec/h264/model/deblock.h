/* The third step: the deblocking filter (8.7), on a macroblock's left, top and inner edges. It
 * waits for the filter of its neighbours to the left, above, and above to the right. */
#ifndef GPU_CODEC_H264_MODEL_DEBLOCK_H
#define GPU_CODEC_H264_MODEL_DEBLOCK_H

#include "gpu/codec/h264/model/tables.h"
#include "gpu/codec/h264/model/tuning.h"

/* Each plane with four more pixels to its left and above it. */
enum {
    AREA_PITCH = 20,
    AREA_ROWS = 20 + 2 * 12,
};

struct deblock_scratch {
    alignas(4) uint8_t area[AREA_ROWS * AREA_PITCH];
    uint8_t strength[2][4][2]; /* of vertical and of horizontal edges, in two halves each */
    uint8_t qp[2][2][2];       /* of the same: at the outer edge and inside, for luma and chroma */
};

/* 8.7.2.1, between two quadrants, or inside one if `edge` is odd. */
WARP_FN int edge_strength(const struct macroblock *before, int before_quadrant,
                          const struct macroblock *own, int quadrant, int edge)
{
    if (edge % 2)
        return own->type == MB_INTRA_16 ? 3 : 0;
    if (is_intra(before) || is_intra(own))
        return edge == 0 ? 4 : 3;
    if ((before->luma_pattern >> before_quadrant | own->luma_pattern >> quadrant) & 1)
        return 2;
    struct motion_vector a = before->motion[before_quadrant], b = own->motion[quadrant];
    return abs(a.x - b.x) >= 4 || abs(a.y - b.y) >= 4;
}

/* Returns whether there is anything to filter. */
WARP_FN bool find_strengths(const struct h264_batch *batch, struct mb_place at,
                            struct deblock_scratch *work)
{
    const struct macroblock *own = batch->macroblocks + mb_index(batch, at);
    uint32_t any = 0;
    FOR_LANES (item, 16) {
        int is_top = item / 8, edge = item / 2 % 4, half = item % 2;
        bool is_picture_edge = edge == 0 && (is_top ? at.y : at.x) == 0;
        const struct macroblock *before =
            edge > 0 || is_picture_edge ? own : own - (is_top ? batch->shape.columns : 1);
        int quadrant = is_top ? (edge & 2) + half : 2 * half + edge / 2;
        int strength = is_picture_edge
                           ? 0
                           : edge_strength(before, quadrant ^ (1 + is_top), own, quadrant, edge);
        work->strength[is_top][edge][half] = strength;
        if (edge < 2)
            work->qp[is_top][edge][half] =
                half ? (CHROMA_QP[before->qp] + CHROMA_QP[own->qp] + 1) >> 1
                     : (before->qp + own->qp + 1) >> 1;
        any |= strength;
    }
    return warp_or(any) != 0;
}

/* One side of an edge of strength 4. `near` runs away from the edge, and `far` lies across it. */
WARP_FN void filter_strongly(uint8_t *pixel, int step, const int *near, const int *far,
                             bool is_wide)
{
    if (is_wide) {
        int inner = near[1] + near[0] + far[0];
        pixel[0] = (near[2] + 2 * inner + far[1] + 4) >> 3;
        pixel[step] = (near[2] + inner + 2) >> 2;
        pixel[2 * step] = (2 * near[3] + 3 * near[2] + inner + 4) >> 3;
    } else {
        pixel[0] = (2 * near[1] + near[0] + far[1] + 2) >> 2;
    }
}

/* One line across an edge, which lies just before `pixel`. */
WARP_FN void filter_line(uint8_t *pixel, int step, int strength, int qp, bool is_luma)
{
    int index = min_int(qp + DEBLOCK_ALPHA_OFFSET, QP_MAX), alpha = DEBLOCK_ALPHA[index];
    int beta = DEBLOCK_BETA[min_int(qp + DEBLOCK_BETA_OFFSET, QP_MAX)], p[4], q[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        p[i] = pixel[-(i + 1) * step];
        q[i] = pixel[i * step];
    }
    if (abs(p[0] - q[0]) >= alpha || abs(p[1] - p[0]) >= beta || abs(q[1] - q[0]) >= beta)
        return;
    bool p_is_smooth = is_luma && abs(p[2] - p[0]) < beta;
    bool q_is_smooth = is_luma && abs(q[2] - q[0]) < beta;
    if (strength == 4) {
        bool is_small = abs(p[0] - q[0]) < (alpha >> 2) + 2;
        filter_strongly(pixel - step, -step, p, q, p_is_smooth && is_small);
        filter_strongly(pixel, step, q, p, q_is_smooth && is_small);
        return;
    }
    int limit = DEBLOCK_CLIP[strength - 1][index], mean = (p[0] + q[0] + 1) >> 1;
    int wider = limit + (is_luma ? p_is_smooth + q_is_smooth : 1);
    int change = clip((4 * (q[0] - p[0]) + p[1] - q[1] + 4) >> 3, -wider, wider);
    pixel[-step] = clip_pixel(p[0] + change);
    pixel[0] = clip_pixel(q[0] - change);
    if (p_is_smooth)
        pixel[-2 * step] = p[1] + clip((p[2] + mean - 2 * p[1]) >> 1, -limit, limit);
    if (q_is_smooth)
        pixel[step] = q[1] + clip((q[2] + mean - 2 * q[1]) >> 1, -limit, limit);
}

/* The first of a plane's own pixels in the area. */
WARP_FN uint8_t *area_plane(struct deblock_scratch *work, int plane)
{
    return work->area + (plane ? 12 + 12 * plane : 4) * AREA_PITCH + 4;
}

WARP_FN void exchange_word(uint8_t *in_area, uint8_t *in_picture, bool stores)
{
    if (stores)
        store_word(in_picture, load_word(in_area));
    else
        store_word(in_area, load_word(in_picture));
}

/* Loads or stores the area. An item takes a row of the macroblock, the word to the left of that,
 * and a word of the four rows above. */
WARP_FN void exchange_area(const struct h264_batch *batch, struct mb_place at,
                           struct deblock_scratch *work, bool stores)
{
    struct mb_pixels *own = batch->picture + mb_index(batch, at);
    FOR_LANES (item, 32) {
        int plane = item < 16 ? 0 : item / 8 - 1, side = plane ? 8 : 16, y = item & (side - 1);
        int first = plane ? LUMA_BYTES + (plane - 1) * CHROMA_BYTES : 0;
        uint8_t *row = area_plane(work, plane) + y * AREA_PITCH;
        UNROLL
        for (int x = 0; x < MB_SIDE; x += 4)
            if (x < side)
                exchange_word(row + x, own->bytes + first + y * side + x, stores);
        if (at.x > 0)
            exchange_word(row - 4, own[-1].bytes + first + y * side + side - 4, stores);
        int above = (y & 3) - 4, x = y & ~3;
        if (at.y > 0)
            exchange_word(area_plane(work, plane) + above * AREA_PITCH + x,
                          own[-batch->shape.columns].bytes + first + (side + above) * side + x,
                          stores);
    }
}

WARP_FN void deblock_macroblock(const struct h264_batch *batch, struct mb_place at,
                                struct deblock_scratch *work)
{
    if (!find_strengths(batch, at, work))
        return;
    exchange_area(batch, at, work, false);
    KEEP_LOOP
    for (int is_top = 0; is_top < 2; is_top++) {
        FOR_LANES (item, 32) {
            int plane = item < 16 ? 0 : item / 8 - 1, line = item & (plane ? 7 : 15);
            int step = is_top ? AREA_PITCH : 1;
            uint8_t *first = area_plane(work, plane) + line * (is_top ? 1 : AREA_PITCH);
            KEEP_LOOP
            for (int edge = 0; edge < 4; edge++) {
                int strength = work->strength[is_top][edge][line / (plane ? 4 : 8)];
                if (strength > 0 && (plane == 0 || edge % 2 == 0))
                    filter_line(first + edge * (plane ? 2 : 4) * step, step, strength,
                                work->qp[is_top][edge > 0][plane > 0], plane == 0);
            }
        }
    }
    exchange_area(batch, at, work, true);
}

#endif
