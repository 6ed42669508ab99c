/* The fourth step: spells a macroblock as CABAC's bins, each with its context (7.3.5, 9.3.2 and
 * 9.3.3.1). That needs no state, so a thread takes a macroblock, and all do so at once. */
#ifndef GPU_CODEC_H264_MODEL_BINARISE_H
#define GPU_CODEC_H264_MODEL_BINARISE_H

#include "gpu/codec/h264/model/cabac_tables.h"
#include "gpu/codec/h264/model/residual.h"

enum {
    MOTION_PREFIX_MAX = 9
};

struct spelling {
    const struct macroblock *own, *left, *top;
    const struct mb_levels *levels;
    bool is_key;
    uint16_t *bins; /* or null, to count them */
    int count;
};

/* All zero, which is MB_ABSENT. */
#ifdef __CUDACC__
TABLE struct macroblock ABSENT_MB = {};
#else
TABLE struct macroblock ABSENT_MB;
#endif

WARP_FN void put_bin(struct spelling *s, int context, bool value)
{
    if (s->bins)
        s->bins[s->count] = 2 * context + value;
    s->count++;
}

WARP_FN void put_exp_golomb(struct spelling *s, int value, int order)
{
    for (; value >= 1 << order; order++) {
        put_bin(s, CONTEXT_BYPASS, true);
        value -= 1 << order;
    }
    put_bin(s, CONTEXT_BYPASS, false);
    while (order-- > 0)
        put_bin(s, CONTEXT_BYPASS, value >> order & 1);
}

/* Most contexts count the neighbours, left and top, of which something holds. */
#define NEIGHBOURS(s, holds) (holds((s)->left) + holds((s)->top))
#define IS_CODED(mb) ((mb)->type > MB_SKIP)
#define IS_INTRA_16(mb) ((mb)->type == MB_INTRA_16)
#define HAS_CHROMA_MODE(mb) ((mb)->chroma_mode != 0)
#define HAS_TRANSFORM_8(mb) ((mb)->type == MB_INTRA_8 || (!IS_INTRA_16(mb) && (mb)->luma_pattern))

WARP_FN void put_intra_type(struct spelling *s)
{
    const struct macroblock *mb = s->own;
    int key = s->is_key, next = key ? CONTEXT_I_TYPE + 3 : CONTEXT_P_INTRA_TYPE + 1;
    put_bin(s, key ? CONTEXT_I_TYPE + NEIGHBOURS(s, IS_INTRA_16) : CONTEXT_P_INTRA_TYPE,
            IS_INTRA_16(mb));
    if (!IS_INTRA_16(mb))
        return;
    put_bin(s, CONTEXT_TERMINATE, false); /* not I_PCM */
    put_bin(s, next, mb->luma_pattern != 0);
    put_bin(s, next + 1, mb->chroma_pattern != 0);
    if (mb->chroma_pattern)
        put_bin(s, next + 1 + key, mb->chroma_pattern == 2);
    put_bin(s, next + 2 + key, mb->intra_16_mode >> 1);
    put_bin(s, next + 2 + 2 * key, mb->intra_16_mode & 1);
}

WARP_FN void put_intra(struct spelling *s)
{
    const struct macroblock *mb = s->own;
    put_intra_type(s);
    if (mb->type == MB_INTRA_8) {
        put_bin(s, CONTEXT_TRANSFORM_8 + NEIGHBOURS(s, HAS_TRANSFORM_8), true);
        for (int quadrant = 0; quadrant < 4; quadrant++) {
            int code = (int)mb->intra_8_code[quadrant];
            put_bin(s, CONTEXT_MODE_IS_PREDICTED, code < 0);
            for (int bit = 0; bit < 3 && code >= 0; bit++)
                put_bin(s, CONTEXT_MODE, code >> bit & 1);
        }
    }
    for (int i = 0; i <= min_int(mb->chroma_mode, 2); i++)
        put_bin(s, CONTEXT_CHROMA_MODE + (i ? 3 : NEIGHBOURS(s, HAS_CHROMA_MODE)),
                i < mb->chroma_mode);
}

WARP_FN void put_motion_difference(struct spelling *s, int context, int value, int beside)
{
    int magnitude = abs(value);
    put_bin(s, context + (beside > 2) + (beside > 32), magnitude > 0);
    for (int i = 1; i <= min_int(magnitude, MOTION_PREFIX_MAX - 1); i++)
        put_bin(s, context + min_int(i + 2, 6), i < magnitude);
    if (magnitude >= MOTION_PREFIX_MAX)
        put_exp_golomb(s, magnitude - MOTION_PREFIX_MAX, 3);
    if (magnitude > 0)
        put_bin(s, CONTEXT_BYPASS, value < 0);
}

WARP_FN void put_inter(struct spelling *s)
{
    const struct macroblock *mb = s->own;
    bool is_split = mb->type == MB_INTER_8;
    put_bin(s, CONTEXT_P_TYPE + 1, false);
    put_bin(s, CONTEXT_P_TYPE + 2, is_split);
    for (int part = 0; part < 4 && is_split; part++)
        put_bin(s, CONTEXT_SUB_TYPE, true); /* it is not split again */
    for (int part = 0; part < (is_split ? 4 : 1); part++) {
        struct motion_vector own = mb->motion_difference[part];
        struct motion_vector left = (part & 1 ? mb : s->left)->motion_difference[part ^ 1];
        struct motion_vector top = (part & 2 ? mb : s->top)->motion_difference[part ^ 2];
        put_motion_difference(s, CONTEXT_MOTION_X, own.x, abs(left.x) + abs(top.x));
        put_motion_difference(s, CONTEXT_MOTION_Y, own.y, abs(left.y) + abs(top.y));
    }
}

WARP_FN bool lacks_luma(const struct macroblock *mb, int quadrant)
{
    return mb->type != MB_ABSENT && !(mb->luma_pattern >> quadrant & 1);
}

WARP_FN void put_pattern(struct spelling *s)
{
    const struct macroblock *mb = s->own;
    for (int i = 0; i < 4; i++)
        put_bin(s,
                CONTEXT_LUMA_PATTERN + lacks_luma(i & 1 ? mb : s->left, i ^ 1) +
                    2 * lacks_luma(i & 2 ? mb : s->top, i ^ 2),
                mb->luma_pattern >> i & 1);
    for (int i = 0; i <= min_int(mb->chroma_pattern, 1); i++)
        put_bin(s,
                CONTEXT_CHROMA_PATTERN + 4 * i + (s->left->chroma_pattern > i) +
                    2 * (s->top->chroma_pattern > i),
                mb->chroma_pattern > i);
}

WARP_FN void put_qp_delta(struct spelling *s, bool follows_change)
{
    int delta = (int)s->own->qp_delta, code = delta > 0 ? 2 * delta - 1 : -2 * delta;
    for (int i = 0; i <= code; i++)
        put_bin(s, CONTEXT_QP_DELTA + (i ? min_int(i + 1, 3) : follows_change), i < code);
}

/* Table 9-42's categories of block. */
enum {
    LUMA_DC,
    LUMA_AC,
    CHROMA_DC = 3,
    CHROMA_AC,
    LUMA_8,
};

WARP_FN void put_levels(struct spelling *s, int category, struct level_block block)
{
    uint64_t nonzero = block_bits(s->levels->nonzero, block.first, block.count);
    int last = top_bit_64(nonzero), offset = 0x2f2c1d0f00ull >> 8 * category & 255;
    for (int i = 0; i <= min_int(last, block.count - 2); i++) {
        bool is_8 = category == LUMA_8, is_significant = nonzero >> i & 1;
        put_bin(s,
                is_8 ? CONTEXT_SIGNIFICANT_8 + SIGNIFICANT_8[i] : CONTEXT_SIGNIFICANT + offset + i,
                is_significant);
        if (is_significant)
            put_bin(s, is_8 ? CONTEXT_LAST_8 + LAST_8[i] : CONTEXT_LAST + offset + i, i == last);
    }

    int context = category == LUMA_8 ? (int)CONTEXT_LEVEL_8
                                     : CONTEXT_LEVEL + 10 * category - (category == CHROMA_AC);
    for (int ones = 0, larger = 0; last >= 0; last = top_bit_64(nonzero & ((1ull << last) - 1))) {
        int level = s->levels->level[block.first + last], rest = abs(level) - 1;
        put_bin(s, context + (larger ? 0 : min_int(ones + 1, 4)), rest > 0);
        for (int i = 1; i <= min_int(rest, LEVEL_PREFIX_MAX - 1); i++)
            put_bin(s, context + 5 + min_int(larger, 4), i < rest);
        if (rest >= LEVEL_PREFIX_MAX)
            put_exp_golomb(s, rest - LEVEL_PREFIX_MAX, 0);
        put_bin(s, CONTEXT_BYPASS, level < 0);
        ones += rest == 0;
        larger += rest > 0;
    }
}

/* The coded_block_flag of the block to the left of block `bit`, or above it. */
WARP_FN bool coded_beside(const struct spelling *s, int bit, bool is_top)
{
    const struct macroblock *mb = is_top ? s->top : s->left;
    if (bit < CODED_LUMA_DC) {
        /* The bits of a block's number alternate between x and y. */
        int axis = (bit < CODED_CHROMA_AC ? 5 : 1) << is_top, along = bit & axis;
        mb = along ? s->own : mb;
        bit = (bit & ~axis) | ((along - 1) & axis);
    }
    return mb->type == MB_ABSENT ? is_intra(s->own) : mb->coded >> bit & 1;
}

/* The blocks that the macroblock's pattern announces, as bits in the order in which they are coded:
 * luma's DC, 16 of luma, 2 of chroma's DC, and 8 of chroma's AC. */
WARP_FN uint32_t announced_blocks(const struct macroblock *mb)
{
    uint32_t luma = mb->luma_pattern ? 0xffff : 0;
    if (!IS_INTRA_16(mb))
        luma = mb->coded & 0x1111;
    return IS_INTRA_16(mb) | luma << 1 | (mb->chroma_pattern > 0 ? 3u << 17 : 0) |
           (mb->chroma_pattern > 1 ? 255u << 19 : 0);
}

WARP_FN void put_residual(struct spelling *s)
{
    const struct macroblock *mb = s->own;
    for (uint32_t rest = announced_blocks(mb); rest; rest &= rest - 1) {
        int turn = top_bit(rest & -rest);
        int bit = turn == 0   ? CODED_LUMA_DC
                  : turn < 17 ? turn - 1
                  : turn < 19 ? turn + 8
                              : turn - 3;
        int category = turn == 0         ? LUMA_DC
                       : turn >= 19      ? CHROMA_AC
                       : turn >= 17      ? CHROMA_DC
                       : IS_INTRA_16(mb) ? LUMA_AC
                                         : LUMA_8;
        if (category != LUMA_8)
            put_bin(s,
                    CONTEXT_CODED + 4 * category + coded_beside(s, bit, false) +
                        2 * coded_beside(s, bit, true),
                    mb->coded >> bit & 1);
        if (s->bins && mb->coded >> bit & 1)
            put_levels(s, category, level_block_of(bit, category == LUMA_8));
    }
    if (!s->bins)
        s->count += mb->bins;
}

/* Writes the bins, unless `bins` is null, and returns their number. */
WARP_FN int binarise_macroblock(const struct h264_batch *batch, struct mb_place at, uint16_t *bins)
{
    const struct h264_shape *shape = &batch->shape;
    const struct macroblock *mb = batch->macroblocks + mb_index(batch, at);
    bool has_top = has_row_above(shape, at.y);
    struct spelling s = {mb,
                         at.x > 0 ? mb - 1 : &ABSENT_MB,
                         has_top ? mb - shape->columns : &ABSENT_MB,
                         batch->levels + mb_index(batch, at),
                         is_key_frame(batch, at.frame),
                         NULL,
                         0};
    s.bins = bins;
    if (!s.is_key)
        put_bin(&s, CONTEXT_SKIP + NEIGHBOURS(&s, IS_CODED), !IS_CODED(mb));
    if (IS_CODED(mb)) {
        if (!s.is_key)
            put_bin(&s, CONTEXT_P_TYPE, is_intra(mb));
        is_intra(mb) ? put_intra(&s) : put_inter(&s);
        if (!IS_INTRA_16(mb))
            put_pattern(&s);
        if (!is_intra(mb) && mb->luma_pattern)
            put_bin(&s, CONTEXT_TRANSFORM_8 + NEIGHBOURS(&s, HAS_TRANSFORM_8), true);
        if (announced_blocks(mb)) {
            put_qp_delta(&s, (at.x > 0 || has_top) && mb[-1].qp_delta != 0);
            put_residual(&s);
        }
    }
    bool ends_slice = at.y + 1 == shape->rows || !has_row_above(shape, at.y + 1);
    put_bin(&s, CONTEXT_TERMINATE, ends_slice && at.x + 1 == shape->columns);
    return s.count;
}

#endif
