/* What the standard derives from the macroblocks round the one being coded: predicted motion,
 * predicted intra modes, and the pixels that intra prediction starts from. */
#ifndef GPU_CODEC_H264_MODEL_NEIGHBOURS_H
#define GPU_CODEC_H264_MODEL_NEIGHBOURS_H

#include "gpu/codec/h264/model/inter.h"
#include "gpu/codec/h264/model/intra.h"

enum {
    NEAR_TOP_LEFT,
    NEAR_TOP,
    NEAR_TOP_RIGHT,
    NEAR_LEFT,
    NEAR_OWN,
    NEAR_COUNT,
};

/* One that may not be used is all zero, which is MB_ABSENT. So is its own at first. */
struct neighbours {
    struct macroblock mb[NEAR_COUNT];
};

enum {
    MB_CHUNKS = CHUNKS(struct macroblock)
};

static_assert(NEAR_OWN * MB_CHUNKS <= LANES, "a lane loads one chunk of the neighbours");

/* A chunk of the four neighbours, as they lie in `struct neighbours`. */
WARP_FN any_chunk neighbours_chunk(const struct macroblock *own, int columns, struct sides sides,
                                   int chunk)
{
    int near = chunk / MB_CHUNKS;
    int there = (sides.top && sides.left) << NEAR_TOP_LEFT | sides.top << NEAR_TOP |
                sides.top_right << NEAR_TOP_RIGHT | sides.left << NEAR_LEFT;
    int first = near == NEAR_LEFT ? -1 - NEAR_LEFT : -1 - columns;
    return load_chunk(own, first * MB_CHUNKS + chunk, there >> near & 1);
}

/* Quadrants are counted from the macroblock's first: x from -1 to 2, and y from -1 to 1. */
WARP_FN const struct macroblock *mb_holding(const struct neighbours *near, int x, int y)
{
    return &near->mb[y < 0 ? NEAR_TOP + (x >> 1) : NEAR_OWN + (x >> 1)];
}

WARP_FN int quadrant_at(int x, int y)
{
    return (y & 1) * 2 + (x & 1);
}

WARP_FN int median(int a, int b, int c)
{
    return max_int(min_int(a, b), min_int(max_int(a, b), c));
}

/* 8.4.1.3, with one reference frame, for a part that begins at `quadrant` and is `width` quadrants
 * wide. An intra or absent macroblock holds no motion. */
WARP_FN struct motion_vector predict_motion(const struct neighbours *near, int quadrant, int width)
{
    int x = quadrant & 1, y = quadrant >> 1;
    bool has_top_right =
        quadrant < 3 && (y > 0 || mb_holding(near, x + width, -1)->type != MB_ABSENT);
    int xs[3] = {x - 1, x, has_top_right ? x + width : x - 1}, ys[3] = {y, y - 1, y - 1};

    struct motion_vector m[3];
    int moving = 0;
    UNROLL
    for (int i = 0; i < 3; i++) {
        const struct macroblock *mb = mb_holding(near, xs[i], ys[i]);
        m[i] = mb->motion[quadrant_at(xs[i], ys[i])];
        moving += mb == &near->mb[NEAR_OWN] || (mb->type != MB_ABSENT && !is_intra(mb));
    }
    if (moving == 1)
        return motion_of(m[0].x + m[1].x + m[2].x, m[0].y + m[1].y + m[2].y);
    return motion_of(median(m[0].x, m[1].x, m[2].x), median(m[0].y, m[1].y, m[2].y));
}

WARP_FN bool holds_skip_still(const struct macroblock *mb, int quadrant)
{
    return !is_intra(mb) && motion_equal(mb->motion[quadrant], motion_of(0, 0));
}

/* 8.4.1.1. */
WARP_FN struct motion_vector skip_motion(const struct neighbours *near)
{
    if (holds_skip_still(&near->mb[NEAR_LEFT], 1) || holds_skip_still(&near->mb[NEAR_TOP], 2))
        return motion_of(0, 0);
    return predict_motion(near, 0, 2);
}

/* 8.3.2.1. */
WARP_FN int predict_intra_8_mode(const struct neighbours *near, int quadrant)
{
    int least = INTRA_8_MODES;
    UNROLL
    for (int i = 0; i < 2; i++) {
        int x = (quadrant & 1) - i, y = (quadrant >> 1) - 1 + i;
        const struct macroblock *mb = mb_holding(near, x, y);
        bool has_modes = mb == &near->mb[NEAR_OWN] || mb->type == MB_INTRA_8;
        if (!has_modes && mb->type == MB_ABSENT)
            return INTRA_8_DC;
        least = min_int(least, has_modes ? mb->intra_8_mode[quadrant_at(x, y)] : (int)INTRA_8_DC);
    }
    return least;
}

/* Where a plane's pixels begin in macroblock.bottom and macroblock.right. */
WARP_FN int side_offset(int plane)
{
    return plane ? 8 + 8 * plane : 0;
}

WARP_FN void borders_load(const struct neighbours *near, struct borders *borders)
{
    FOR_LANES (i, 32) {
        int plane = i < 16 ? 0 : i / 8 - 1, along = i - side_offset(plane);
        uint8_t *corner = borders->line[plane] + BORDER_CORNER;
        corner[-1 - along] = near->mb[NEAR_LEFT].right[i];
        corner[1 + along] = near->mb[NEAR_TOP].bottom[i];
        if (i < 8)
            corner[1 + MB_SIDE + i] = near->mb[NEAR_TOP_RIGHT].bottom[i];
        if (i + 1 == side_offset(plane + 1))
            corner[0] = near->mb[NEAR_TOP_LEFT].bottom[i];
    }
}

/* Keeps the pixels that later macroblocks predict from, which deblocking will overwrite. */
WARP_FN void sides_store(const struct mb_pixels *pixels, struct macroblock *mb)
{
    FOR_LANES (i, 32) {
        int plane = i < 16 ? 0 : i / 8 - 1, along = i - side_offset(plane), side = plane ? 8 : 16;
        const uint8_t *first =
            pixels->bytes + (plane ? LUMA_BYTES + (plane - 1) * CHROMA_BYTES : 0);
        mb->bottom[i] = first[(side - 1) * side + along];
        mb->right[i] = first[along * side + side - 1];
    }
}

#endif
