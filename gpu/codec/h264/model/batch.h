/* The encoder's memory during a batch of frames: what each step leaves for the next. Numbers of
 * clauses, here and in the files beside this one, are those of ITU-T H.264. */
#ifndef GPU_CODEC_H264_MODEL_BATCH_H
#define GPU_CODEC_H264_MODEL_BATCH_H

#include "gpu/model/maths.h"
#include "proto/drawing/drawing.h"

#include <stdalign.h>

enum {
    MB_SIDE = 16,
    LUMA_BYTES = 256,
    CHROMA_BYTES = 64,
    TILE_BYTES = LUMA_BYTES + 2 * CHROMA_BYTES,
    TILE_CHUNKS = TILE_BYTES / 16,
    QP_MAX = 51,
    INTRA_8_MODES = 9,
};

/* The pixels of a macroblock: 16 x 16 of luma, then 8 x 8 each of Cb and Cr. */
struct mb_pixels {
    alignas(16) uint8_t bytes[TILE_BYTES];
};

/* In quarter pixels. */
struct motion_vector {
    alignas(2) int8_t x;
    int8_t y;
};

/* How the squared error grows as a motion vector leaves its best place by (x, y) quarter pixels:
 * xx * x * x + 2 * xy * x * y + yy * y * y. Along a straight line of the trace it does not grow. */
struct curvature {
    int32_t xx, xy, yy;
};

/* What the source frames alone say of a macroblock. A quadrant is 8 x 8, in the order of a Z. */
struct mb_analysis {
    alignas(16) uint8_t qp;
    bool is_unchanged; /* since the frame before */
    bool has_detail;   /* only then is the rest filled in */
    bool may_move;     /* whether motion can compete with intra prediction */
    uint8_t parts;     /* 1 or 4, each with its motion */
    struct motion_vector motion[4];
    struct curvature curvature[4];
    uint16_t intra_cost[4][INTRA_8_MODES];
};

enum mb_type {
    MB_ABSENT, /* outside the slice or the picture */
    MB_SKIP,
    MB_INTER_16,
    MB_INTER_8,
    MB_INTRA_8,
    MB_INTRA_16,
};

/* The bits of macroblock.coded. Bits 0 to 15 are the 4 x 4 blocks of luma, and a coded quadrant
 * sets all four of its own. */
enum {
    CODED_CHROMA_AC = 16, /* four for each plane */
    CODED_LUMA_DC = 24,
    CODED_CHROMA_DC = 25, /* one for each plane */
};

/* A macroblock as it is coded, with all that its neighbours need to know. */
struct macroblock {
    /* Its last row and column before deblocking: 16 of luma, 8 of Cb and 8 of Cr. */
    alignas(16) uint8_t bottom[32];
    uint8_t right[32];

    struct motion_vector motion[4], motion_difference[4];
    uint8_t intra_8_mode[4];
    int8_t intra_8_code[4]; /* -1 for the predicted mode, else rem_intra8x8_pred_mode */
    uint8_t type, intra_16_mode, chroma_mode;
    uint8_t luma_pattern, chroma_pattern; /* coded_block_pattern */
    uint8_t qp;
    int8_t qp_delta;
    uint32_t coded;   /* each block's coded_block_flag */
    int32_t bins;     /* of its levels */
    int32_t row_bins; /* the sum of those in its row, up to and including it */
};

/* Where blocks begin in mb_levels. A block without its DC keeps an empty first place. */
enum {
    LEVELS_CHROMA_AC = 256,
    LEVELS_LUMA_DC = 384,
    LEVELS_CHROMA_DC = 400,
    LEVELS_COUNT = 416,
};

/* The quantised coefficients, each block in the order of its scan. */
struct mb_levels {
    alignas(16) uint32_t nonzero[16]; /* a bit for each level */
    int16_t level[LEVELS_COUNT];
};

/* What is the same for all frames of a video. */
struct h264_shape {
    int width, height;
    int columns, rows; /* of macroblocks */
    int slice_rows;    /* a power of two */
    int slices;
    int key_interval;
    int flat_qp;       /* of the glow and the dark, and of each slice's header */
    int motion_rounds; /* of refinement; 0 for no search */
};

/* A bin is a binary decision, as CABAC codes it: its context times two, plus its value. Each row
 * of macroblocks has a fixed room for them, and is quantised more coarsely as that runs out. This
 * bounds all memory and output, at about 300 Mbit/s for 1080p60. */
enum {
    HEADER_BINS_MAX = 256,            /* of a macroblock without its levels */
    LEVEL_BINS_MAX = 40 * TILE_BYTES, /* of its levels, whatever they are */
    LEVEL_BINS_USUAL = 3000,          /* which keeps it near the 3200 bits of A.3.1 */
    LEVEL_BINS_AT_START = 256,        /* a row's allowance for each of its columns, at once */
    LEVEL_BINS_EARNED = 512,          /* and for each as it comes to it */
};

MODEL_FN int row_allowance(const struct h264_shape *shape, int x)
{
    return LEVEL_BINS_USUAL + shape->columns * LEVEL_BINS_AT_START + (x + 1) * LEVEL_BINS_EARNED;
}

/* A row's last macroblock cannot change its QP, so it has room for the worst. */
MODEL_FN int row_bins_max(const struct h264_shape *shape)
{
    return row_allowance(shape, shape->columns) + LEVEL_BINS_MAX + shape->columns * HEADER_BINS_MAX;
}

/* No run of bins costs more than 3/2 bits each, beyond SLICE_SLACK_BYTES for the state in which
 * its contexts began. A test derives both from CABAC's tables. */
enum {
    SLICE_SLACK_BYTES = 4096
};

MODEL_FN size_t slice_bytes_max(const struct h264_shape *shape)
{
    return ((size_t)shape->slice_rows * row_bins_max(shape) + 255) / 256 * 48 + SLICE_SLACK_BYTES;
}

struct slice_size {
    uint32_t bytes, bins;
};

/* Each array holds one part for each frame. `source` and `picture` also hold frame -1. */
struct h264_batch {
    struct h264_shape shape;
    int frames;
    int64_t first_frame;                 /* its number in the whole audio */
    uint8_t since_key[BATCH_MAX_FRAMES]; /* how far each frame is from the last key frame */

    struct mb_pixels *source, *picture; /* `picture` is what a decoder will show */
    struct mb_analysis *analyses;
    struct macroblock *macroblocks;
    struct mb_levels *levels;
    uint16_t *bins;       /* row_bins_max() for each row */
    int *row_bins;        /* how many of those are used */
    uint8_t *slice_bytes; /* slice_bytes_max() for each slice */
    struct slice_size *slice_sizes;
};

/* A macroblock's place in a batch. */
struct mb_place {
    int frame, x, y;
};

MODEL_FN int frame_macroblocks(const struct h264_shape *shape)
{
    return shape->columns * shape->rows;
}

MODEL_FN int mb_index(const struct h264_batch *batch, struct mb_place at)
{
    return (at.frame * batch->shape.rows + at.y) * batch->shape.columns + at.x;
}

MODEL_FN bool is_key_frame(const struct h264_batch *batch, int frame)
{
    return batch->since_key[frame] == 0;
}

MODEL_FN bool has_row_above(const struct h264_shape *shape, int y)
{
    return (y & (shape->slice_rows - 1)) != 0;
}

MODEL_FN bool is_intra(const struct macroblock *mb)
{
    return mb->type >= MB_INTRA_8;
}

/* Where a quadrant's first pixel lies in mb_pixels. */
MODEL_FN int quadrant_offset(int quadrant)
{
    return (quadrant >> 1) * 8 * MB_SIDE + (quadrant & 1) * 8;
}

/* The 4 x 4 blocks are numbered as in 6.4.3: 16 of luma in nested Zs, then 4 of each chroma. */
MODEL_FN int block_offset(int block)
{
    if (block < 16)
        return quadrant_offset(block >> 2) + (block >> 1 & 1) * 4 * MB_SIDE + (block & 1) * 4;
    return LUMA_BYTES + (block - 16) / 2 * 32 + (block & 1) * 4;
}

MODEL_FN int block_pitch(int block)
{
    return block < 16 ? MB_SIDE : 8;
}

#endif
