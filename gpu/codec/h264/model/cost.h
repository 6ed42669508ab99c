/* How choices are compared: by an error, plus bits at a price that follows the QP. */
#ifndef GPU_CODEC_H264_MODEL_COST_H
#define GPU_CODEC_H264_MODEL_COST_H

#include "gpu/codec/h264/model/batch.h"
#include "gpu/codec/h264/model/tuning.h"
#include "gpu/codec/h264/model/warp.h"

enum {
    COST_NONE = 1 << 24 /* of a choice that is not open */
};

/* The quantiser's step, in sixteenths of a code. It doubles with every 6 of QP. */
WARP_FN int qp_step(int qp)
{
    return (int)(0x12100e0d0b0aull >> qp % 6 * 8 & 255) << qp / 6;
}

/* What `bits` are worth in SATD. */
WARP_FN int satd_of_bits(int bits, int qp)
{
    return bits * qp_step(qp) * SATD_PRICE >> 8;
}

/* What `bits` are worth in squared error. */
WARP_FN int error_of_bits(int bits, int qp)
{
    int64_t step = qp_step(qp);
    return (int)(bits * step * step * ERROR_PRICE >> 16);
}

/* About what CABAC spends on a motion vector's difference from its prediction. */
WARP_FN int motion_bits(int x, int y)
{
    return 2 * top_bit(2 * abs(x) + 1) + 2 * top_bit(2 * abs(y) + 1) + 2;
}

WARP_FN void hadamard_4(int *v, int stride)
{
    int a = v[0] + v[stride], b = v[0] - v[stride];
    int c = v[2 * stride] + v[3 * stride], d = v[2 * stride] - v[3 * stride];
    v[0] = a + c;
    v[stride] = a - c;
    v[2 * stride] = b - d;
    v[3 * stride] = b + d;
}

/* SATD is the sum of the magnitudes of a residual's Hadamard transform, halved. It follows the
 * cost of coding that residual. This overwrites its 4 x 4 differences. */
WARP_FN int satd_4x4(int *differences)
{
    UNROLL
    for (int i = 0; i < 4; i++)
        hadamard_4(differences + 4 * i, 1);
    int sum = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        int *column = differences + i;
        hadamard_4(column, 4);
        sum += abs(column[0]) + abs(column[4]) + abs(column[8]) + abs(column[12]);
    }
    return sum >> 1;
}

WARP_FN void load_4x4(const struct mb_pixels *pixels, int block, int *values)
{
    UNROLL
    for (int y = 0; y < 4; y++) {
        uint32_t row = load_word(pixels->bytes + block_offset(block) + y * block_pitch(block));
        UNROLL
        for (int x = 0; x < 4; x++)
            values[4 * y + x] = word_byte(row, x);
    }
}

WARP_FN int luma_satd(const struct mb_pixels *source, const struct mb_pixels *prediction)
{
    int sum = 0;
    FOR_LANES (block, 16) {
        int differences[16], predicted[16];
        load_4x4(source, block, differences);
        load_4x4(prediction, block, predicted);
        UNROLL
        for (int i = 0; i < 16; i++)
            differences[i] -= predicted[i];
        sum += satd_4x4(differences);
    }
    return warp_sum(sum);
}

WARP_FN int word_error(uint32_t a, uint32_t b)
{
    return dot_4(a, a) + dot_4(b, b) - 2 * dot_4(a, b);
}

/* Of luma and chroma together. */
WARP_FN int squared_error(const struct mb_pixels *a, const struct mb_pixels *b)
{
    int sum = 0;
    FOR_LANES (i, TILE_CHUNKS) {
        any_chunk from = load_chunk(a, i, true), to = load_chunk(b, i, true);
        sum += word_error(from.x, to.x) + word_error(from.y, to.y) + word_error(from.z, to.z) +
               word_error(from.w, to.w);
    }
    return warp_sum(sum);
}

#endif
