/* Intra prediction (8.3): of a quadrant in nine modes, and of whole planes in four. */
#ifndef GPU_CODEC_H264_MODEL_INTRA_H
#define GPU_CODEC_H264_MODEL_INTRA_H

#include "gpu/codec/h264/model/cost.h"

/* The pixels round a plane of a macroblock, as one line: up its left side, through the corner, and
 * along its top. That of luma goes on for 8 pixels more. */
enum {
    BORDER_CORNER = 16,
    BORDER_SIZE = 44,
};

struct borders {
    uint8_t line[3][BORDER_SIZE];
};

/* Which neighbours may be predicted from. Slices are whole rows, so the corner follows. */
struct sides {
    bool left, top, top_right;
};

WARP_FN struct sides mb_sides(const struct h264_shape *shape, struct mb_place at)
{
    bool top = has_row_above(shape, at.y);
    struct sides sides = {at.x > 0, top, top && at.x + 1 < shape->columns};
    return sides;
}

/* Quadrants. Every pixel of every mode is one of 76 values, the taps: the quadrant's smoothed
 * border, the means of two and of three neighbours along it, and the DC. */

enum {
    INTRA_8_VERTICAL = 0,
    INTRA_8_HORIZONTAL = 1,
    INTRA_8_DC = 2,

    EDGE_CORNER = 8,
    EDGE_SIZE = 25,
    TAP_1 = 0,
    TAP_2 = EDGE_SIZE,
    TAP_3 = 2 * EDGE_SIZE,
    TAP_DC = 3 * EDGE_SIZE,
};

struct intra_taps {
    uint8_t tap[TAP_DC + 1];
    uint8_t edge[EDGE_SIZE + 3];
};

/* clang-format off */
#define VERTICAL(x, y) (TAP_1 + 9 + (x))
#define HORIZONTAL(x, y) (TAP_1 + 7 - (y))
#define FLAT(x, y) TAP_DC
#define DOWN_LEFT(x, y) (TAP_3 + 10 + (x) + (y))
#define DOWN_RIGHT(x, y) (TAP_3 + 8 + (x) - (y))
#define VERTICAL_RIGHT(x, y) (2 * (x) < (y) ? TAP_3 + 9 + 2 * (x) - (y) \
                              : ((y) % 2 ? TAP_3 : TAP_2) + 8 + (x) - (y) / 2)
#define HORIZONTAL_DOWN(x, y) (2 * (y) < (x) ? TAP_3 + 7 - 2 * (y) + (x) \
                               : ((x) % 2 ? TAP_3 + 8 : TAP_2 + 7) - (y) + (x) / 2)
#define VERTICAL_LEFT(x, y) (((y) % 2 ? TAP_3 + 10 : TAP_2 + 9) + (x) + (y) / 2)
#define HORIZONTAL_UP(x, y) ((x) + 2 * (y) > 13 ? TAP_1 : ((x) % 2 ? TAP_3 : TAP_2) + 6 - (y) - (x) / 2)
#define TAP_WORD(f, x, y) (f(x, y) | f((x) + 1, y) << 8 | f((x) + 2, y) << 16 | f((x) + 3, y) << 24)
#define TAP_ROW(f, y) TAP_WORD(f, 0, y), TAP_WORD(f, 4, y)
#define TAP_MODE(f) {TAP_ROW(f, 0), TAP_ROW(f, 1), TAP_ROW(f, 2), TAP_ROW(f, 3), \
                     TAP_ROW(f, 4), TAP_ROW(f, 5), TAP_ROW(f, 6), TAP_ROW(f, 7)}

/* For each mode, the number of each pixel's tap, four to a word. */
TABLE uint32_t INTRA_8_TAPS[INTRA_8_MODES][16] = { // NOLINTBEGIN(misc-redundant-expression)
    TAP_MODE(VERTICAL), TAP_MODE(HORIZONTAL), TAP_MODE(FLAT), TAP_MODE(DOWN_LEFT),
    TAP_MODE(DOWN_RIGHT), TAP_MODE(VERTICAL_RIGHT), TAP_MODE(HORIZONTAL_DOWN),
    TAP_MODE(VERTICAL_LEFT), TAP_MODE(HORIZONTAL_UP),
}; // NOLINTEND(misc-redundant-expression)
/* clang-format on */

WARP_FN struct sides quadrant_sides(struct sides mb, int quadrant)
{
    struct sides sides = {mb.left || (quadrant & 1), mb.top || quadrant >= 2,
                          quadrant == 0   ? mb.top
                          : quadrant == 1 ? mb.top_right
                                          : quadrant == 2};
    return sides;
}

WARP_FN bool intra_8_allows(struct sides sides, int mode)
{
    const int need_top = 0x0f9, need_left = 0x172; /* a bit for each mode */
    return (sides.top || !(need_top >> mode & 1)) && (sides.left || !(need_left >> mode & 1));
}

WARP_FN int edge_pixel(const struct borders *borders, const struct mb_pixels *pixels, int quadrant,
                       struct sides sides, int index)
{
    int along = min_int(index - EDGE_CORNER, sides.top_right ? 16 : 8);
    int x = (quadrant & 1) * 8 + max_int(along, 0) - 1;
    int y = (quadrant >> 1) * 8 + max_int(-along, 0) - 1;
    return x < 0 || y < 0 ? borders->line[0][BORDER_CORNER + x - y]
                          : pixels->bytes[y * MB_SIDE + x];
}

/* Makes the taps of `count` quadrants from `first` on, whose neighbours are in `pixels`. */
WARP_FN void intra_8_prepare(const struct borders *borders, const struct mb_pixels *pixels,
                             struct sides mb, int first, int count, struct intra_taps *taps)
{
    FOR_LANES (item, count * LANES) {
        int quadrant = first + item / LANES, i = item % LANES;
        if (i < EDGE_SIZE)
            taps[item / LANES].edge[i] =
                edge_pixel(borders, pixels, quadrant, quadrant_sides(mb, quadrant), i);
    }
    FOR_LANES (item, count * LANES) {
        struct sides sides = quadrant_sides(mb, first + item / LANES);
        struct intra_taps *own = &taps[item / LANES];
        int i = item % LANES, low = 0, high = EDGE_SIZE - 1;
        if (!sides.left)
            low = EDGE_CORNER + 1;
        else if (!sides.top)
            high = EDGE_CORNER - 1;
        if (i < EDGE_SIZE)
            own->tap[i] = (own->edge[clip(i - 1, low, high)] + 2 * own->edge[i] +
                           own->edge[clip(i + 1, low, high)] + 2) >>
                          2;
    }
    KEEP_LOOP
    for (int k = 0; k < count; k++) {
        struct sides sides = quadrant_sides(mb, first + k);
        uint8_t *tap = taps[k].tap;
        int sum = 0;
        FOR_LANES (i, EDGE_SIZE) {
            int before = tap[max_int(i - 1, 0)], after = tap[min_int(i + 1, EDGE_SIZE - 1)];
            tap[TAP_2 + i] = (tap[i] + after + 1) >> 1;
            tap[TAP_3 + i] = (before + 2 * tap[i] + after + 2) >> 2;
            if (i < EDGE_CORNER ? sides.left : i > EDGE_CORNER && i <= 16 && sides.top)
                sum += tap[i];
        }
        sum = warp_sum(sum);
        int shift = 2 + sides.left + sides.top;
        FOR_LANES (once, 1)
            tap[TAP_DC] = shift > 2 ? (sum + (1 << (shift - 1))) >> shift : 128;
    }
}

/* Four pixels of a quadrant; `word` counts two to a row. */
WARP_FN uint32_t intra_8_word(const struct intra_taps *taps, int mode, int word)
{
    uint32_t numbers = INTRA_8_TAPS[mode][word], pixels = 0;
    UNROLL
    for (int i = 0; i < 4; i++)
        pixels |= (uint32_t)taps->tap[word_byte(numbers, i)] << 8 * i;
    return pixels;
}

/* Whole planes. These are the numbers of luma's modes; chroma's are coded in another order. */

enum {
    WHOLE_VERTICAL,
    WHOLE_HORIZONTAL,
    WHOLE_DC,
    WHOLE_PLANE,
    WHOLE_MODES,
};

struct whole_predictor {
    int slope[3][2]; /* of each plane, across and down */
    int luma_dc;
};

WARP_FN bool whole_allows(struct sides sides, int mode)
{
    return (sides.top || mode == WHOLE_HORIZONTAL || mode == WHOLE_DC) &&
           (sides.left || mode == WHOLE_VERTICAL || mode == WHOLE_DC);
}

WARP_FN void whole_prepare(const struct borders *borders, struct sides sides,
                           struct whole_predictor *predictor)
{
    FOR_LANES (item, 6) {
        int plane = item / 2, half = plane ? 4 : 8, direction = item % 2 ? -1 : 1, sum = 0;
        const uint8_t *middle = borders->line[plane] + BORDER_CORNER + direction * half;
        UNROLL
        for (int i = 1; i <= 8; i++)
            sum += i <= half ? i * (middle[i] - middle[-i]) : 0;
        predictor->slope[plane][item % 2] = ((plane ? 34 : 5) * direction * sum + 32) >> 6;
    }
    int sum = 0, shift = 3 + sides.left + sides.top;
    FOR_LANES (i, 32)
        if (i < 16 ? sides.left : sides.top)
            sum += borders->line[0][i + i / 16];
    sum = warp_sum(sum);
    FOR_LANES (once, 1)
        predictor->luma_dc = shift > 3 ? (sum + (1 << (shift - 1))) >> shift : 128;
}

/* A block on the diagonal takes both sides, and any other the side that it touches. */
WARP_FN int chroma_dc(const uint8_t *corner, struct sides sides, int x, int y)
{
    bool top = sides.top && (x >= y || !sides.left), left = sides.left && (y >= x || !sides.top);
    int sum = 0, shift = 1 + top + left;
    UNROLL
    for (int i = 1; i <= 4; i++)
        sum += top * corner[x + i] + left * corner[-y - i];
    return shift > 1 ? (sum + (1 << (shift - 1))) >> shift : 128;
}

/* A 4 x 4 block. In each mode a pixel is a term for its column plus one for its row. */
WARP_FN void whole_predict(const struct borders *borders, const struct whole_predictor *predictor,
                           struct sides sides, int mode, int block, int *pixels)
{
    int plane = block < 16 ? 0 : block / 4 - 3, side = block_pitch(block);
    int offset = block_offset(block);
    int x = offset & (side - 1), y = plane ? (block & 2) * 2 : offset / MB_SIDE;
    const uint8_t *corner = borders->line[plane] + BORDER_CORNER;

    int base = 0, across = 0, down = 0;
    if (mode == WHOLE_PLANE) {
        across = predictor->slope[plane][0];
        down = predictor->slope[plane][1];
        base = 16 * (corner[side] + corner[-side] + 1) + across * (x + 1 - side / 2) +
               down * (y + 1 - side / 2);
    } else if (mode == WHOLE_DC) {
        base = 32 * (plane ? chroma_dc(corner, sides, x, y) : predictor->luma_dc);
    }
    int columns[4], rows[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        columns[i] = mode == WHOLE_VERTICAL ? 32 * corner[1 + x + i] : base + across * i;
        rows[i] = mode == WHOLE_HORIZONTAL ? 32 * corner[-1 - y - i] : down * i;
    }
    UNROLL
    for (int i = 0; i < 16; i++)
        pixels[i] = clip_pixel((columns[i % 4] + rows[i / 4]) >> 5);
}

struct mode_cost {
    int mode, cost;
};

/* The mode of least SATD for `count` blocks from `first` on: all of luma, or all of chroma. */
WARP_FN struct mode_cost whole_choose(const struct borders *borders,
                                      const struct whole_predictor *predictor, struct sides sides,
                                      const struct mb_pixels *source, int first, int count, int qp)
{
    int costs[WHOLE_MODES] = {0, 0, 0, 0};
    FOR_LANES (item, count * WHOLE_MODES) {
        int mode = item % WHOLE_MODES, block = first + item / WHOLE_MODES, differences[16],
            predicted[16];
        load_4x4(source, block, differences);
        whole_predict(borders, predictor, sides, mode, block, predicted);
        UNROLL
        for (int i = 0; i < 16; i++)
            differences[i] -= predicted[i];
        int cost = satd_4x4(differences);
        UNROLL
        for (int m = 0; m < WHOLE_MODES; m++)
            costs[m] += m == mode ? cost : 0;
    }
    struct mode_cost best = {WHOLE_DC, COST_NONE};
    UNROLL
    for (int mode = 0; mode < WHOLE_MODES; mode++) {
        int cost =
            warp_sum(costs[mode]) + (mode == WHOLE_DC ? 0 : satd_of_bits(WHOLE_MODE_BITS, qp));
        if (whole_allows(sides, mode) && cost < best.cost) {
            best.mode = mode;
            best.cost = cost;
        }
    }
    return best;
}

WARP_FN void whole_store(const struct borders *borders, const struct whole_predictor *predictor,
                         struct sides sides, int luma_mode, int chroma_mode,
                         struct mb_pixels *prediction)
{
    FOR_LANES (block, 24) {
        int pixels[16];
        whole_predict(borders, predictor, sides, block < 16 ? luma_mode : chroma_mode, block,
                      pixels);
        UNROLL
        for (int y = 0; y < 4; y++) {
            const int *row = pixels + 4 * y;
            store_word(prediction->bytes + block_offset(block) + y * block_pitch(block),
                       row[0] | row[1] << 8 | row[2] << 16 | (uint32_t)row[3] << 24);
        }
    }
}

#endif
