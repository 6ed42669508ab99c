/* The first step, for all macroblocks of all frames at once: whatever can be learnt from the source
 * frames, which is the QP, the motion, and the cost of each intra mode. */
#ifndef GPU_CODEC_H264_MODEL_ANALYSE_H
#define GPU_CODEC_H264_MODEL_ANALYSE_H

#include "gpu/codec/h264/model/inter.h"
#include "gpu/codec/h264/model/intra.h"

enum {
    SEARCH_SIDE = 16, /* whole pixels, from -8 to 7 */
    SEARCH_PLACES = SEARCH_SIDE * SEARCH_SIDE,
    SEARCH_ROWS = SEARCH_SIDE + MB_SIDE - 1,
};

/* The sums, over some pixels, of the products of the gradient (x, y) and the error e. */
enum {
    SUM_XX,
    SUM_XY,
    SUM_YY,
    SUM_XE,
    SUM_YE,
    SUMS,
};

struct analysis_scratch {
    struct mb_pixels source;
    struct mb_analysis result;
    struct motion_vector trial[2][4]; /* for one part, and for four */
    union {
        struct {
            struct borders borders;
            struct intra_taps taps[4];
            uint16_t costs[4 * INTRA_8_MODES][4];
        } intra;
        struct {
            uint32_t window[SEARCH_ROWS][9];
            uint16_t sad[4][SEARCH_PLACES];
        } search;
        struct {
            struct mb_pixels prediction;
            struct inter_scratch inter;
            int row_sums[LANES][SUMS], sums[4][SUMS];
        } refine;
    };
};

/* What a first look at a macroblock tells. */
struct glance {
    /* Twice the logarithm of the luma's variance, plus 16: about 12 for the glow, and 36 for the
     * trace. */
    int activity;
    bool is_unchanged;
};

/* Loads the source meanwhile. */
WARP_FN struct glance glance_at(const struct mb_pixels *source, const struct mb_pixels *before,
                                bool is_key, struct analysis_scratch *work)
{
    int sum = 0, squares = 0;
    uint32_t changes = is_key;
    FOR_LANES (i, TILE_CHUNKS) {
        any_chunk own = load_chunk(source, i, true), old = load_chunk(before, i, true);
        store_chunk(&work->source, i, own);
        changes |= (own.x ^ old.x) | (own.y ^ old.y) | (own.z ^ old.z) | (own.w ^ old.w);
        uint32_t words[4] = {own.x, own.y, own.z, own.w};
        UNROLL
        for (int k = 0; k < 4 && i < MB_SIDE; k++) {
            sum += dot_4(words[k], 0x01010101);
            squares += dot_4(words[k], words[k]);
        }
    }
    uint32_t total = warp_sum(sum);
    uint32_t energy = warp_sum(squares) - total * total / LUMA_BYTES + 2;
    int octaves = top_bit(energy);
    struct glance glance = {2 * octaves + (int)(energy >> (octaves - 1) & 1), !warp_or(changes)};
    return glance;
}

/* Fills in the cost of every mode of every quadrant, and returns the sum of the best. */
WARP_FN int cost_intra_8(const struct h264_batch *batch, struct mb_place at,
                         struct analysis_scratch *work)
{
    struct sides sides = mb_sides(&batch->shape, at);
    struct reference own = reference_before(batch, batch->source, at);
    own.frame += frame_macroblocks(&batch->shape);
    FOR_LANES (i, BORDER_SIZE) {
        int x = max_int(i - BORDER_CORNER, 0) - 1, y = max_int(BORDER_CORNER - i, 0) - 1;
        work->intra.borders.line[0][i] = word_byte(reference_word(&own, x & ~3, y), x & 3);
    }
    intra_8_prepare(&work->intra.borders, &work->source, sides, 0, 4, work->intra.taps);

    FOR_LANES (item, 16 * INTRA_8_MODES) {
        int block = item % 16, mode = item / 16, differences[16];
        load_4x4(&work->source, block, differences);
        UNROLL
        for (int y = 0; y < 4; y++) {
            uint32_t row = intra_8_word(&work->intra.taps[block / 4], mode,
                                        (block & 2) * 4 + 2 * y + (block & 1));
            UNROLL
            for (int x = 0; x < 4; x++)
                differences[4 * y + x] -= word_byte(row, x);
        }
        work->intra.costs[block / 4 * INTRA_8_MODES + mode][block % 4] = satd_4x4(differences);
    }
    FOR_LANES (item, 4 * INTRA_8_MODES) {
        int quadrant = item / INTRA_8_MODES, mode = item % INTRA_8_MODES;
        const uint16_t *costs = work->intra.costs[item];
        work->result.intra_cost[quadrant][mode] =
            intra_8_allows(quadrant_sides(sides, quadrant), mode)
                ? costs[0] + costs[1] + costs[2] + costs[3]
                : UINT16_MAX;
    }
    int sum = 0;
    FOR_LANES (quadrant, 4) {
        int least = UINT16_MAX;
        for (int mode = 0; mode < INTRA_8_MODES; mode++)
            least = min_int(least, work->result.intra_cost[quadrant][mode]);
        sum += least;
    }
    return warp_sum(sum);
}

/* The SAD of each quadrant at every place. An item keeps 8 rows of the source in registers, and
 * tries 8 places below one another, which read the same rows of the window. */
WARP_FN void search_whole_pixels(const struct reference *from, struct analysis_scratch *work)
{
    FOR_LANES (y, SEARCH_ROWS) {
        UNROLL
        for (int i = 0; i < 8; i++)
            work->search.window[y][i] =
                reference_word(from, 4 * i - SEARCH_SIDE / 2, y - SEARCH_SIDE / 2);
    }
    FOR_LANES (item, 4 * LANES) {
        int quadrant = item / LANES, x = item % SEARCH_SIDE, y = item / SEARCH_SIDE % 2 * 8;
        uint32_t source[8][2];
        int sad[8];
        UNROLL
        for (int i = 0; i < 8; i++) {
            const uint8_t *row = work->source.bytes + quadrant_offset(quadrant) + i * MB_SIDE;
            source[i][0] = load_word(row);
            source[i][1] = load_word(row + 4);
            sad[i] = 0;
        }
        UNROLL
        for (int row = 0; row < 15; row++) {
            const uint32_t *words =
                work->search.window[(quadrant >> 1) * 8 + y + row] + (quadrant & 1) * 2 + x / 4;
            uint32_t moved[2] = {word_at_offset(words[0], words[1], x % 4),
                                 word_at_offset(words[1], words[2], x % 4)};
            UNROLL
            for (int i = max_int(row - 7, 0); i <= min_int(row, 7); i++)
                sad[i] += sad_8(source[row - i], moved);
        }
        UNROLL
        for (int i = 0; i < 8; i++)
            work->search.sad[quadrant][(y + i) * SEARCH_SIDE + x] = sad[i];
    }
}

WARP_FN struct motion_vector motion_of_place(int place)
{
    return motion_of(4 * (place % SEARCH_SIDE - SEARCH_SIDE / 2),
                     4 * (place / SEARCH_SIDE % SEARCH_SIDE - SEARCH_SIDE / 2));
}

/* Chooses both trials, and returns the lesser of their SADs with bits. */
WARP_FN int choose_whole_pixels(struct analysis_scratch *work, int qp)
{
    const uint16_t(*sad)[SEARCH_PLACES] = work->search.sad;
    int whole = INT_MAX, price = satd_of_bits(16, qp);
    FOR_LANES (place, SEARCH_PLACES) {
        struct motion_vector motion = motion_of_place(place);
        int cost = sad[0][place] + sad[1][place] + sad[2][place] + sad[3][place] +
                   (price * motion_bits(motion.x, motion.y) >> 4);
        whole = min_int(whole, cost * SEARCH_PLACES + place);
    }
    whole = warp_min(whole);
    struct motion_vector centre = motion_of_place(whole);

    int best[4] = {INT_MAX, INT_MAX, INT_MAX, INT_MAX}, split = 0;
    FOR_LANES (place, SEARCH_PLACES) {
        struct motion_vector motion = motion_of_place(place);
        int bits = price * motion_bits(motion.x - centre.x, motion.y - centre.y) >> 4;
        UNROLL
        for (int i = 0; i < 4; i++)
            best[i] = min_int(best[i], (sad[i][place] + bits) * SEARCH_PLACES + place);
    }
    UNROLL
    for (int i = 0; i < 4; i++) {
        best[i] = warp_min(best[i]);
        split += best[i] / SEARCH_PLACES;
    }
    FOR_LANES (once, 1) {
        UNROLL
        for (int i = 0; i < 4; i++) {
            work->trial[0][i] = centre;
            work->trial[1][i] = motion_of_place(best[i]);
        }
    }
    return min_int(whole / SEARCH_PLACES, split);
}

/* Twice the slope at pixel `i` of a line of 16, which lie `stride` apart. */
WARP_FN int gradient(const uint8_t *pixel, int i, int stride)
{
    int slope = pixel[i < 15 ? stride : 0] - pixel[i > 0 ? -stride : 0];
    return i > 0 && i < 15 ? slope : 2 * slope;
}

WARP_FN void sum_gradients(struct analysis_scratch *work, int parts)
{
    FOR_LANES (item, LANES) {
        int quadrant = item / 8, y = (quadrant >> 1) * 8 + item % 8, sums[SUMS] = {0, 0, 0, 0, 0};
        UNROLL
        for (int i = 0; i < 8; i++) {
            int x = (quadrant & 1) * 8 + i;
            const uint8_t *pixel = work->source.bytes + y * MB_SIDE + x;
            int gx = gradient(pixel, x, 1), gy = gradient(pixel, y, MB_SIDE);
            int error = *pixel - work->refine.prediction.bytes[y * MB_SIDE + x];
            sums[SUM_XX] += gx * gx;
            sums[SUM_XY] += gx * gy;
            sums[SUM_YY] += gy * gy;
            sums[SUM_XE] += gx * error;
            sums[SUM_YE] += gy * error;
        }
        UNROLL
        for (int i = 0; i < SUMS; i++)
            work->refine.row_sums[item][i] = sums[i];
    }
    FOR_LANES (item, 4 * SUMS) {
        int sum = 0;
        UNROLL
        for (int row = 0; row < 8; row++)
            sum += work->refine.row_sums[item / SUMS * 8 + row][item % SUMS];
        work->refine.sums[item / SUMS][item % SUMS] = sum;
    }
    FOR_LANES (i, parts == 1 ? SUMS : 0)
        for (int quadrant = 1; quadrant < 4; quadrant++)
            work->refine.sums[0][i] += work->refine.sums[quadrant][i];
}

WARP_FN struct curvature curvature_of(const int *sums)
{
    struct curvature curvature = {sums[SUM_XX] / CURVATURE_DIVISOR,
                                  sums[SUM_XY] / CURVATURE_DIVISOR,
                                  sums[SUM_YY] / CURVATURE_DIVISOR};
    return curvature;
}

/* One Gauss-Newton step of up to half a pixel each way. The gradient foretells the error at 25
 * places for less than it costs to interpolate one. */
WARP_FN struct motion_vector step_motion(const int *sums, struct motion_vector from,
                                         struct motion_vector anchor, int qp)
{
    struct curvature c = curvature_of(sums);
    int best = INT_MAX;
    FOR_LANES (place, 25) {
        int x = place % 5 - 2, y = place / 5 - 2;
        int error = c.xx * x * x + 2 * c.xy * x * y + c.yy * y * y -
                    (sums[SUM_XE] * x + sums[SUM_YE] * y) / 4;
        int bits = motion_bits(from.x + x - anchor.x, from.y + y - anchor.y);
        int cost =
            clip(error + error_of_bits(bits * MOTION_BITS_WEIGHT, qp), -COST_NONE, COST_NONE);
        best = min_int(best, (cost + COST_NONE) * 32 + place);
    }
    best = warp_min(best) % 32;
    return motion_of(from.x + best % 5 - 2, from.y + best / 5 - 2);
}

/* Brings a trial to a quarter of a pixel, and returns its cost. */
WARP_FN int refine_motion(const struct reference *from, struct analysis_scratch *work, int parts,
                          int rounds, int qp)
{
    struct motion_vector *trial = work->trial[parts > 1];
    struct motion_vector anchor = parts > 1 ? work->trial[0][0] : motion_of(0, 0);
    int bits = 0;
    KEEP_LOOP
    for (int round = 0; round < rounds; round++) {
        predict_luma(*from, trial, &work->refine.inter, &work->refine.prediction);
        sum_gradients(work, parts);
        bits = 0;
        KEEP_LOOP
        for (int part = 0; part < parts; part++) {
            struct motion_vector moved =
                step_motion(work->refine.sums[part], trial[part], anchor, qp);
            bits += motion_bits(moved.x - anchor.x, moved.y - anchor.y);
            FOR_LANES (i, 4 / parts)
                trial[part + i] = moved;
        }
    }
    return luma_satd(&work->source, &work->refine.prediction) +
           satd_of_bits(parts > 1 ? bits + SPLIT_BITS : 0, qp);
}

WARP_FN void analyse_motion(const struct h264_batch *batch, struct mb_place at,
                            struct analysis_scratch *work, int intra_cost, int qp)
{
    struct reference from = reference_before(batch, batch->source, at);
    search_whole_pixels(&from, work);
    if (choose_whole_pixels(work, qp) >
        intra_cost * SEARCH_GIVES_UP / 16 + satd_of_bits(INTRA_BITS, qp))
        return;

    int least = intra_cost + satd_of_bits(INTRA_BITS, qp);
    KEEP_LOOP
    for (int parts = 1; parts <= 4; parts *= 4) {
        int cost = refine_motion(&from, work, parts, batch->shape.motion_rounds, qp);
        if (cost < least) {
            least = cost;
            FOR_LANES (i, 4) {
                work->result.motion[i] = work->trial[parts > 1][i];
                work->result.curvature[i] = curvature_of(work->refine.sums[i]);
            }
            FOR_LANES (once, 1) {
                work->result.may_move = true;
                work->result.parts = parts;
            }
        }
        if (cost < satd_of_bits(SETTLED_BITS, qp) || cost > intra_cost * SPLIT_GIVES_UP / 16)
            break;
    }
}

WARP_FN void analyse_macroblock(const struct h264_batch *batch, struct mb_place at,
                                struct analysis_scratch *work)
{
    const struct h264_shape *shape = &batch->shape;
    const struct mb_pixels *source = batch->source + mb_index(batch, at);
    bool is_key = is_key_frame(batch, at.frame);
    struct glance glance = glance_at(source, source - frame_macroblocks(shape), is_key, work);

    int rise =
        clip((glance.activity - ACTIVITY_FLAT) * 3 / 4, 0, min_int(QP_RISE_MAX, shape->flat_qp));
    int qp = min_int(shape->flat_qp + rise, QP_MAX);
    bool is_unchanged = glance.is_unchanged;
    bool has_detail = !is_unchanged && glance.activity >= ACTIVITY_DETAIL;

    warp_clear(&work->result, CHUNKS(work->result));
    FOR_LANES (once, 1) {
        work->result.qp = qp;
        work->result.is_unchanged = is_unchanged;
        work->result.has_detail = has_detail;
    }
    if (has_detail) {
        int intra_cost = cost_intra_8(batch, at, work);
        if (!is_key && shape->motion_rounds > 0)
            analyse_motion(batch, at, work, intra_cost, qp);
        FOR_LANES (once, !is_key && !work->result.may_move)
            work->result.qp = min_int(qp + min_int(rise, QP_RISE_UNPREDICTED), QP_MAX);
    }
    warp_copy(batch->analyses + mb_index(batch, at), &work->result, CHUNKS(work->result));
}

#endif
