/* The second step: chooses how to code a macroblock, and makes its levels and its pixels. It waits
 * for its neighbours above and to the left, and for the deblocked frame before. */
#ifndef GPU_CODEC_H264_MODEL_CODE_H
#define GPU_CODEC_H264_MODEL_CODE_H

#include "gpu/codec/h264/model/neighbours.h"
#include "gpu/codec/h264/model/residual.h"

struct coding_scratch {
    struct mb_pixels source;
    struct mb_pixels skipped; /* what a skip would show */
    struct mb_pixels moved;   /* the luma of the best motion */
    struct mb_pixels pixels;  /* the prediction, and then the result */
    struct neighbours near;
    struct mb_analysis analysis;
    struct motion_vector skip_motion[4];
    struct borders borders;
    struct whole_predictor whole;
    struct intra_taps taps;
    union {
        struct inter_scratch inter;
        struct residual_scratch residual;
    };
};

/* The macroblock's circumstances, which every lane holds. */
struct coding {
    struct reference from;
    struct sides sides;
    bool is_key, ends_row;
    int qp, qp_before; /* the second is what a macroblock without levels inherits */
    int bins_allowed;
};

struct choice {
    enum mb_type type;
    int cost;     /* SATD with bits */
    int bits;     /* of all but its levels, about */
    int mode;     /* for MB_INTRA_16 */
    bool as_skip; /* for MB_INTER_16: the motion is that of a skip */
};

WARP_FN struct macroblock *own_mb(struct coding_scratch *work)
{
    return &work->near.mb[NEAR_OWN];
}

WARP_FN void predict_skip(const struct coding *job, struct coding_scratch *work)
{
    struct motion_vector motion = skip_motion(&work->near);
    FOR_LANES (i, 4)
        work->skip_motion[i] = motion;
    if (!motion_equal(motion, motion_of(0, 0))) { /* else it is loaded already */
        predict_luma(job->from, work->skip_motion, &work->inter, &work->skipped);
        predict_chroma(job->from, work->skip_motion, &work->skipped);
    }
}

/* Trades a part's error against the bits of its vector. On a line of the trace the vector can often
 * slide a long way toward its prediction for nothing. */
WARP_FN struct motion_vector settle_motion(struct motion_vector best, struct curvature c,
                                           struct motion_vector predicted, int qp)
{
    int dx = predicted.x - best.x, dy = predicted.y - best.y, least = INT_MAX, chosen = 0;
    FOR_LANES (i, LANES) {
        /* Nine places round the best, nine round the prediction, and seven each where one
         * component is near its prediction and the other makes up for it. */
        int x = i % 3 - 1 + (i < 9 ? 0 : dx), y = i / 3 % 3 - 1 + (i < 9 ? 0 : dy);
        if (i >= 18) {
            bool holds_x = i < 25;
            int held = (holds_x ? dx : dy) + (i - 18) % 7 - 3;
            int slope = c.xy * 64 / max_int(holds_x ? c.yy : c.xx, 1);
            int other = clip((32 - slope * held) >> 6, -MOTION_MAX, MOTION_MAX);
            x = holds_x ? held : other;
            y = holds_x ? other : held;
        }
        x = clip(best.x + x, -MOTION_MAX, MOTION_MAX) - best.x;
        y = clip(best.y + y, -MOTION_MAX, MOTION_MAX) - best.y;
        int64_t error = (int64_t)c.xx * x * x + (int64_t)c.xy * 2 * x * y + (int64_t)c.yy * y * y;
        int cost = (int)(error < 0           ? 0
                         : error < COST_NONE ? error
                                             : (int)COST_NONE) +
                   error_of_bits(motion_bits(x - dx, y - dy) * MOTION_BITS_WEIGHT, qp);
        if (cost * LANES + i < least) {
            least = cost * LANES + i;
            chosen = (best.x + x + 128) << 8 | (best.y + y + 128);
        }
    }
    chosen = warp_min(warp_min(least) == least ? chosen : INT_MAX);
    return motion_of((chosen >> 8) - 128, (chosen & 255) - 128);
}

/* Sets the macroblock's vectors from the analysis, and returns their bits. */
WARP_FN int settle_parts(const struct coding *job, struct coding_scratch *work)
{
    const struct mb_analysis *analysis = &work->analysis;
    int parts = analysis->parts, bits = 0;
    KEEP_LOOP
    for (int part = 0; part < parts; part++) {
        struct motion_vector predicted = predict_motion(&work->near, part, parts == 1 ? 2 : 1);
        struct motion_vector motion =
            settle_motion(analysis->motion[part], analysis->curvature[part], predicted, job->qp);
        struct motion_vector difference = motion_of(motion.x - predicted.x, motion.y - predicted.y);
        bits += motion_bits(difference.x, difference.y);
        FOR_LANES (i, parts == 1 ? 4 : 1) {
            own_mb(work)->motion[part + i] = motion;
            own_mb(work)->motion_difference[part + i] = difference;
        }
    }
    return bits;
}

/* Sets the macroblock's modes from the analysis. */
WARP_FN struct choice choose_intra_8(const struct coding *job, struct coding_scratch *work)
{
    struct choice choice = {MB_INTRA_8, 0, INTRA_8_BITS, 0, false};
    KEEP_LOOP
    for (int quadrant = 0; quadrant < 4; quadrant++) {
        int predicted = predict_intra_8_mode(&work->near, quadrant), best = INT_MAX;
        FOR_LANES (mode, INTRA_8_MODES) {
            int cost = work->analysis.intra_cost[quadrant][mode];
            if (cost < UINT16_MAX)
                best = min_int(
                    best,
                    (cost + satd_of_bits(mode == predicted ? 0 : (int)OTHER_MODE_BITS, job->qp)) *
                            16 +
                        mode);
        }
        best = warp_min(best);
        int mode = best % 16;
        choice.cost += work->analysis.intra_cost[quadrant][mode];
        choice.bits += mode == predicted ? 1 : 4;
        FOR_LANES (once, 1) {
            own_mb(work)->intra_8_mode[quadrant] = mode;
            own_mb(work)->intra_8_code[quadrant] =
                (int8_t)(mode == predicted ? -1 : mode - (mode > predicted));
        }
    }
    choice.cost = choice.cost * SOURCE_EDGE_BIAS / 16 + satd_of_bits(choice.bits, job->qp);
    return choice;
}

WARP_FN struct choice cheaper(struct choice a, struct choice b)
{
    return b.cost < a.cost ? b : a;
}

WARP_FN struct choice choose_inter(const struct coding *job, struct coding_scratch *work)
{
    struct choice best = {MB_INTER_16, 0, INTER_BITS, 0, true};
    best.cost = luma_satd(&work->source, &work->skipped) + satd_of_bits(best.bits, job->qp);
    if (!work->analysis.may_move)
        return best;

    bool is_split = work->analysis.parts > 1;
    struct choice moved = {is_split ? MB_INTER_8 : MB_INTER_16, 0, 0, 0, false};
    moved.bits = settle_parts(job, work) + (is_split ? (int)SPLIT_BITS : 1);
    if (!is_split && motion_equal(own_mb(work)->motion[0], work->skip_motion[0]))
        return best;
    predict_luma(job->from, own_mb(work)->motion, &work->inter, &work->moved);
    moved.cost = luma_satd(&work->source, &work->moved) + satd_of_bits(moved.bits, job->qp);
    return cheaper(best, moved);
}

WARP_FN struct choice choose(const struct coding *job, struct coding_scratch *work)
{
    struct choice best = {MB_INTRA_16, COST_NONE, 0, 0, false};
    if (!job->is_key)
        best = choose_inter(job, work);
    if (work->analysis.has_detail)
        best = cheaper(best, choose_intra_8(job, work));

    /* A whole plane cannot follow the trace. */
    bool tries_whole =
        !work->analysis.has_detail || best.cost < satd_of_bits(WHOLE_GIVES_UP, job->qp);
    if (tries_whole || best.type == MB_INTRA_8) {
        borders_load(&work->near, &work->borders);
        whole_prepare(&work->borders, job->sides, &work->whole);
    }
    if (!tries_whole)
        return best;
    struct mode_cost whole =
        whole_choose(&work->borders, &work->whole, job->sides, &work->source, 0, 16, job->qp);
    struct choice intra = {MB_INTRA_16, whole.cost, INTRA_16_BITS, whole.mode, false};
    intra.cost += satd_of_bits(intra.bits, job->qp);
    return cheaper(best, intra);
}

/* Records a choice, and leaves in `moved` all of its prediction that does not wait for levels. */
WARP_FN void adopt(const struct coding *job, struct coding_scratch *work, struct choice choice)
{
    struct macroblock *mb = own_mb(work);
    int chroma_mode = WHOLE_DC;
    if (choice.type >= MB_INTRA_8) {
        chroma_mode =
            whole_choose(&work->borders, &work->whole, job->sides, &work->source, 16, 8, job->qp)
                .mode;
        whole_store(&work->borders, &work->whole, job->sides, choice.mode, chroma_mode,
                    &work->moved);
        FOR_LANES (i, 4)
            mb->motion[i] = mb->motion_difference[i] = motion_of(0, 0);
    } else if (choice.as_skip) {
        struct motion_vector motion = work->skip_motion[0],
                             predicted = predict_motion(&work->near, 0, 2);
        warp_copy(&work->moved, &work->skipped, TILE_CHUNKS);
        FOR_LANES (i, 4) {
            mb->motion[i] = motion;
            mb->motion_difference[i] = motion_of(motion.x - predicted.x, motion.y - predicted.y);
        }
    } else {
        predict_chroma(job->from, mb->motion, &work->moved);
    }
    FOR_LANES (once, 1) {
        mb->type = choice.type;
        mb->intra_16_mode = choice.mode;
        mb->chroma_mode = chroma_mode == WHOLE_PLANE ? chroma_mode : WHOLE_DC - chroma_mode;
    }
}

/* Makes the levels and the pixels of the adopted choice. */
WARP_FN struct residual_tally code_levels(const struct coding *job, struct coding_scratch *work,
                                          struct quantiser quantiser)
{
    struct macroblock *mb = own_mb(work);
    struct residual_scratch *residual = &work->residual;
    struct residual_tally tally = {0, true};
    warp_copy(&work->pixels, &work->moved, TILE_CHUNKS);
    warp_clear(residual->levels.nonzero, CHUNKS(residual->levels.nonzero));

    /* An intra quadrant is predicted from those before it, so they go one by one. */
    int together = mb->type == MB_INTRA_8 ? 1 : 4;
    KEEP_LOOP
    for (int quadrant = 0; quadrant < 4 && mb->type != MB_INTRA_16; quadrant += together) {
        if (mb->type == MB_INTRA_8) {
            intra_8_prepare(&work->borders, &work->pixels, job->sides, quadrant, 1, &work->taps);
            FOR_LANES (i, 16)
                store_word(work->pixels.bytes + block_pixel(8, quadrant, i % 2 * 4, i / 2),
                           intra_8_word(&work->taps, mb->intra_8_mode[quadrant], i));
        }
        code_quadrants(residual, &work->source, &work->pixels, quadrant, together, quantiser,
                       &tally);
    }
    KEEP_LOOP
    for (int is_luma = mb->type == MB_INTRA_16; is_luma >= 0; is_luma--) {
        if (!is_luma)
            quantiser.qp = CHROMA_QP[quantiser.qp];
        code_with_dc(residual, &work->source, &work->pixels, is_luma, quantiser, &tally);
    }

    uint32_t coded = survey_levels(&residual->levels, mb->type != MB_INTRA_16, &tally);
    FOR_LANES (once, 1) {
        mb->coded = coded;
        mb->bins = tally.bins;
    }
    return tally;
}

/* The same, as finely as the row's allowance lets it. Returns the QP. */
WARP_FN int code_levels_to_fit(const struct coding *job, struct coding_scratch *work)
{
    struct quantiser quantiser = {job->qp, is_intra(own_mb(work)), false};
    for (;;) {
        struct residual_tally tally = code_levels(job, work, quantiser);
        if (tally.is_safe && tally.bins <= job->bins_allowed)
            return quantiser.qp;
        if (job->ends_row || quantiser.qp == QP_MAX)
            quantiser.drops_all = true;
        else
            quantiser.qp = min_int(quantiser.qp + 2 + 2 * tally.bins / job->bins_allowed, QP_MAX);
    }
}

/* A macroblock without levels has no QP of its own, and is deblocked with that of the last one that
 * had. So that no row need wait for the end of the row above, each ends on the slice's QP: if need
 * be its last macroblock claims to have chroma, which lets it carry a QP. */
WARP_FN bool must_carry_qp(const struct coding *job)
{
    return job->ends_row && job->qp_before != job->qp;
}

WARP_FN void complete_coded(const struct coding *job, struct macroblock *mb, int qp)
{
    uint32_t coded = mb->coded;
    int luma = 0;
    UNROLL
    for (int i = 0; i < 4; i++)
        luma |= (coded >> 4 * i & 15) != 0 ? 1 << i : 0;
    int chroma = coded >> CODED_CHROMA_AC & 255 ? 2 : coded >> CODED_CHROMA_DC != 0;
    bool carries_qp = mb->type == MB_INTRA_16 || luma || chroma;
    if (!carries_qp && must_carry_qp(job)) {
        carries_qp = true;
        chroma = 1;
    }
    FOR_LANES (once, 1) {
        mb->luma_pattern = mb->type == MB_INTRA_16 && luma ? 15 : luma;
        mb->chroma_pattern = chroma;
        mb->qp = carries_qp ? qp : job->qp_before;
        mb->qp_delta = (int8_t)((mb->qp - job->qp_before + 78) % 52 - 26);
    }
}

WARP_FN void complete_skip(const struct coding *job, struct coding_scratch *work)
{
    struct macroblock *mb = own_mb(work);
    warp_clear(mb, MB_CHUNKS);
    FOR_LANES (i, 4)
        mb->motion[i] = work->skip_motion[0];
    FOR_LANES (once, 1) {
        mb->type = MB_SKIP;
        mb->qp = job->qp_before;
    }
}

/* Returns whether the macroblock is worth coding. If so, its pixels and levels are in `work`. */
WARP_FN bool code_unless_skipped(const struct coding *job, struct coding_scratch *work)
{
    bool may_skip = !job->is_key && !must_carry_qp(job);
    int skip_error = 0;
    if (!job->is_key) {
        predict_skip(job, work);
        if (may_skip && work->analysis.is_unchanged &&
            motion_equal(work->skip_motion[0], motion_of(0, 0)))
            return false;
        skip_error = squared_error(&work->source, &work->skipped);
        if (may_skip && skip_error <= error_of_bits(SKIP_AT_ONCE_BITS, job->qp))
            return false;
    }

    struct choice choice = choose(job, work);
    adopt(job, work, choice);
    int qp = code_levels_to_fit(job, work);
    struct macroblock *mb = own_mb(work);
    int price = error_of_bits(choice.bits + CODED_BITS + mb->bins * BIN_SIXTEENTHS / 16, qp);
    if (may_skip && skip_error <= squared_error(&work->source, &work->pixels) + price)
        return false;
    complete_coded(job, mb, qp);
    return true;
}

/* All in one loop, so that the loads wait for memory together. */
WARP_FN void load_macroblock(const struct h264_batch *batch, int index, const struct coding *job,
                             struct coding_scratch *work)
{
    const struct mb_pixels *before = batch->picture + index - frame_macroblocks(&batch->shape);
    FOR_LANES (i, LANES) {
        any_chunk source = load_chunk(batch->source + index, i, i < TILE_CHUNKS);
        any_chunk still = load_chunk(before, i, i < TILE_CHUNKS && !job->is_key);
        any_chunk analysis = load_chunk(batch->analyses + index, i, i < CHUNKS(work->analysis));
        any_chunk near =
            neighbours_chunk(batch->macroblocks + index, batch->shape.columns, job->sides, i);
        if (i < TILE_CHUNKS) {
            store_chunk(&work->source, i, source);
            store_chunk(&work->skipped, i, still);
        }
        if (i < CHUNKS(work->analysis))
            store_chunk(&work->analysis, i, analysis);
        if (i < NEAR_OWN * MB_CHUNKS)
            store_chunk(&work->near, i, near);
    }
    warp_clear(own_mb(work), MB_CHUNKS);
}

WARP_FN void code_macroblock(const struct h264_batch *batch, struct mb_place at,
                             struct coding_scratch *work)
{
    const struct h264_shape *shape = &batch->shape;
    int index = mb_index(batch, at);
    struct coding job;
    job.from = reference_before(batch, batch->picture, at);
    job.sides = mb_sides(shape, at);
    job.is_key = is_key_frame(batch, at.frame);
    job.ends_row = at.x == shape->columns - 1;

    load_macroblock(batch, index, &job, work);
    const struct macroblock *left = &work->near.mb[NEAR_LEFT];
    job.qp_before = at.x > 0 ? left->qp : shape->flat_qp;
    job.qp = shape->flat_qp;
    job.bins_allowed = LEVEL_BINS_MAX;
    if (!job.ends_row) {
        int spare = row_allowance(shape, at.x) - left->row_bins;
        job.bins_allowed = min_int(spare, LEVEL_BINS_USUAL);
        job.qp = work->analysis.qp;
        if (spare < row_allowance(shape, 0))
            job.qp = max_int(job.qp,
                             QP_WITHOUT_ROOM - QP_WITHOUT_ROOM * spare / row_allowance(shape, 0));
        if (abs(job.qp - job.qp_before) <= QP_TOLERANCE)
            job.qp = job.qp_before;
    }

    struct macroblock *mb = own_mb(work);
    bool is_coded = code_unless_skipped(&job, work);
    if (!is_coded)
        complete_skip(&job, work);
    const struct mb_pixels *pixels = is_coded ? &work->pixels : &work->skipped;
    FOR_LANES (once, 1)
        mb->row_bins = left->row_bins + mb->bins;
    sides_store(pixels, mb);

    warp_copy(batch->picture + index, pixels, TILE_CHUNKS);
    warp_copy(batch->macroblocks + index, mb, MB_CHUNKS);
    if (mb->coded)
        warp_copy(batch->levels + index, &work->residual.levels, CHUNKS(struct mb_levels));
}

#endif
