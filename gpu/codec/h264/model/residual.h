/* Codes the difference between the source and a prediction: transforms and quantises it into
 * levels, and adds to the prediction what a decoder will make of them. */
#ifndef GPU_CODEC_H264_MODEL_RESIDUAL_H
#define GPU_CODEC_H264_MODEL_RESIDUAL_H

#include "gpu/codec/h264/model/tables.h"
#include "gpu/codec/h264/model/transform.h"

enum {
    STEP = 256,            /* one step of the quantiser, in the unit of a scaled coefficient */
    LEVEL_PREFIX_MAX = 14, /* bins, after which a level goes on as an Exp-Golomb code */
};

struct residual_scratch {
    struct coefficients coefficients;
    struct mb_levels levels;
    uint32_t candidates[LEVELS_COUNT / 32]; /* a bit for each level that might not be 0 */
};

struct quantiser {
    int qp;
    bool is_intra;
    bool drops_all; /* the last resort for a macroblock that does not fit */
};

/* What coding has come to so far. */
struct residual_tally {
    int bins; /* of the levels' magnitudes and signs */
    bool is_safe;
};

/* The `count` bits, 64 at most, of the block that begins at level `first`. */
WARP_FN uint64_t block_bits(const uint32_t *bits, int first, int count)
{
    if (count == 64)
        return bits[first / 32] | (uint64_t)bits[first / 32 + 1] << 32;
    return bits[first / 32] >> first % 32 & ((1u << count) - 1);
}

WARP_FN int level_bins(int magnitude)
{
    if (magnitude <= LEVEL_PREFIX_MAX)
        return magnitude ? magnitude + 1 : 0;
    return LEVEL_PREFIX_MAX + 2 * top_bit(magnitude - LEVEL_PREFIX_MAX) + 2;
}

/* The flags that say where a block's `count` levels are not 0. */
WARP_FN int significance_bins(uint64_t nonzero, int count)
{
    int last = top_bit_64(nonzero);
    return last + 1 + count_ones(nonzero) - (last == count - 1 ? 2 : 0);
}

WARP_FN int scale_coefficient(int coefficient, int factor, int shift)
{
    int magnitude = abs(coefficient) * factor >> (shift - 8);
    return coefficient < 0 ? -magnitude : magnitude;
}

/* Rounds down wherever the bits saved are worth more than the error. A level of 1 is cheap among
 * others, and dear on its own, far along the scan. `crowd` counts the candidates near it. */
WARP_FN int choose_level(int scaled, int crowd, struct quantiser quantiser)
{
    int magnitude = abs(scaled);
    int least = quantiser.is_intra ? ONE_FROM_INTRA : ONE_FROM_INTER;
    int rounding = quantiser.is_intra ? ROUNDING_INTRA : ROUNDING_INTER;
    bool is_kept = (magnitude - least) * (1 + crowd) >= ONE_ALONE && !quantiser.drops_all;
    int level = is_kept ? max_int((magnitude + rounding) / STEP, 1) : 0;
    return scaled < 0 ? -level : level;
}

WARP_FN int crowd_at(uint64_t candidates, int step, int reach)
{
    uint64_t near = ((1ull << (2 * reach + 1)) - 1) & ~(1ull << reach);
    near = step < reach ? near >> (reach - step) : near << (step - reach);
    return count_ones(candidates & near) + (step == 0 ? (int)CROWD_OF_DC : step < 3);
}

/* Leaves the levels, and in place of each coefficient what a decoder makes of its level. Blocks of
 * side 4 leave their DC alone. Returns whether any level is not 0. */
WARP_FN bool quantise(struct residual_scratch *work, struct blocks blocks,
                      struct quantiser quantiser, struct residual_tally *tally)
{
    int side = blocks.side, size = side * side, first = blocks.first * size;
    int octave = quantiser.qp / 6, note = quantiser.qp % 6, bins = 0;
    uint32_t any = 0;
    FOR_LANES (item, blocks.count * size) {
        int step = item % size, scaled = 0;
        int *block = block_coefficients(&work->coefficients, side, blocks.first + item / size);
        if (side == 8)
            scaled = block[SCAN_8[step]] = scale_coefficient(
                block[SCAN_8[step]], QUANTISER_8[note][CLASS_8[step]], 16 + octave);
        else if (step > 0)
            scaled = block[SCAN_4[step]] = scale_coefficient(
                block[SCAN_4[step]], QUANTISER_4[note][CLASS_4[step]], 15 + octave);
        bool is_candidate = abs(scaled) >= CANDIDATE_FROM;
        warp_vote(work->candidates, first + item, is_candidate);
        any |= is_candidate;
    }
    if (!warp_or(any))
        return false;

    FOR_LANES (item, blocks.count * size) {
        int step = item % size, level = 0;
        int *block = block_coefficients(&work->coefficients, side, blocks.first + item / size);
        uint64_t candidates = block_bits(work->candidates, first + item - step, size);
        if (side == 8) {
            int *value = block + SCAN_8[step];
            level = choose_level(*value, crowd_at(candidates, step, CROWD_REACH_8), quantiser);
            *value = (level * (LEVEL_SCALE_8[note][CLASS_8[step]] << octave) + 2) >> 2;
        } else if (step > 0) {
            int *value = block + SCAN_4[step];
            level = choose_level(*value, crowd_at(candidates, step, CROWD_REACH_4), quantiser);
            *value = level * (LEVEL_SCALE_4[note][CLASS_4[step]] << octave);
        }
        work->levels.level[first + item] = (int16_t)level;
        warp_vote(work->levels.nonzero, first + item, level != 0);
        bins += level_bins(abs(level));
    }
    bins = warp_sum(bins);
    tally->bins += bins;
    return bins > 0;
}

/* Some quadrants of luma. */
WARP_FN void code_quadrants(struct residual_scratch *work, const struct mb_pixels *source,
                            struct mb_pixels *pixels, int first, int count,
                            struct quantiser quantiser, struct residual_tally *tally)
{
    struct blocks blocks = blocks_of(8, first, count);
    transform_forward(source, pixels, blocks, &work->coefficients);
    if (quantise(work, blocks, quantiser, tally))
        tally->is_safe &= transform_inverse(&work->coefficients, blocks, pixels);
}

/* Quantises the DCs that are in COEFFICIENTS_DC, 16 of luma or 8 of chroma, and leaves their
 * levels there. Returns whether any is not 0. */
WARP_FN bool quantise_dc(struct residual_scratch *work, bool is_luma, struct quantiser quantiser,
                         struct residual_tally *tally)
{
    int first = is_luma ? 0 : 16, shift = (is_luma ? 17 : 16) + quantiser.qp / 6, bins = 0;
    uint32_t nonzero = 0;
    FOR_LANES (step, is_luma ? 16 : 8) {
        int *value =
            work->coefficients.value + COEFFICIENTS_DC + (is_luma ? SCAN_4[step] : 16 + step);
        int scaled = scale_coefficient(*value, QUANTISER_4[quantiser.qp % 6][0], shift);
        *value = choose_level(scaled, CROWD_OF_DC, quantiser);
        work->levels.level[LEVELS_LUMA_DC + first + step] = (int16_t)*value;
        nonzero |= (uint32_t)(*value != 0) << (first + step);
        bins += level_bins(abs(*value));
    }
    nonzero = warp_or(nonzero);
    FOR_LANES (once, 1)
        work->levels.nonzero[LEVELS_LUMA_DC / 32] |= nonzero;
    tally->bins += warp_sum(bins);
    return nonzero != 0;
}

/* All of luma as in Intra_16x16, or all of chroma: blocks of 4 x 4, whose DCs are transformed once
 * more. */
WARP_FN void code_with_dc(struct residual_scratch *work, const struct mb_pixels *source,
                          struct mb_pixels *pixels, bool is_luma, struct quantiser quantiser,
                          struct residual_tally *tally)
{
    struct blocks blocks = is_luma ? blocks_of(4, 0, 16) : blocks_of(4, 16, 8);
    int *value = work->coefficients.value, *dc = value + COEFFICIENTS_DC;
    transform_forward(source, pixels, blocks, &work->coefficients);
    FOR_LANES (i, blocks.count) {
        if (is_luma)
            dc[i] = value[block_at_raster(i) * SPACING_4];
        else
            dc[16 + i] =
                transform_chroma_dc(value + (16 + i / 4 * 4) * SPACING_4, SPACING_4, i % 4);
    }
    if (is_luma)
        transform_luma_dc(dc);
    bool has_dc = quantise_dc(work, is_luma, quantiser, tally);
    bool has_ac = quantise(work, blocks, quantiser, tally);
    if (!has_dc && !has_ac)
        return;
    if (!has_ac)
        warp_clear(value + blocks.first * SPACING_4, blocks.count * SPACING_4 / 4);

    int scale = LEVEL_SCALE_4[quantiser.qp % 6][0] << quantiser.qp / 6;
    if (is_luma)
        transform_luma_dc(dc);
    FOR_LANES (i, blocks.count) {
        if (is_luma)
            value[block_at_raster(i) * SPACING_4] = (dc[i] * scale + 2) >> 2;
        else
            value[(16 + i) * SPACING_4] =
                transform_chroma_dc(dc + 16 + i / 4 * 4, 1, i % 4) * scale >> 1;
    }
    tally->is_safe &= transform_inverse(&work->coefficients, blocks, pixels);
}

/* One block's levels, as CABAC sees them. */
struct level_block {
    int first, count; /* in mb_levels */
};

/* `bit` is as in macroblock.coded; a quadrant goes by the first of its four. */
WARP_FN struct level_block level_block_of(int bit, bool has_quadrants)
{
    struct level_block block = {16 * bit + 1, 15};
    if (bit >= CODED_CHROMA_DC) {
        block.first = LEVELS_CHROMA_DC + 4 * (bit - CODED_CHROMA_DC);
        block.count = 4;
    } else if (bit == CODED_LUMA_DC) {
        block.first = LEVELS_LUMA_DC;
        block.count = 16;
    } else if (bit < CODED_CHROMA_AC && has_quadrants) {
        block.first = bit / 4 * 64;
        block.count = 64;
    }
    return block;
}

/* Returns macroblock.coded, and completes the tally of bins. */
WARP_FN uint32_t survey_levels(const struct mb_levels *levels, bool has_quadrants,
                               struct residual_tally *tally)
{
    uint32_t coded = 0;
    int bins = 0;
    FOR_LANES (bit, CODED_CHROMA_DC + 2) {
        struct level_block block = level_block_of(bit, has_quadrants);
        uint64_t nonzero = block_bits(levels->nonzero, block.first, block.count);
        coded |= (uint32_t)(nonzero != 0) << bit;
        if (block.count < 64 || bit % 4 == 0)
            bins += significance_bins(nonzero, block.count);
    }
    tally->bins += warp_sum(bins);
    return warp_or(coded);
}

#endif
