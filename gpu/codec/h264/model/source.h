/* From drawn pixels to the encoder's macroblocks, with the values of FRAME_YUV420. */
#ifndef GPU_CODEC_H264_MODEL_SOURCE_H
#define GPU_CODEC_H264_MODEL_SOURCE_H

#include "gpu/codec/h264/model/batch.h"
#include "gpu/codec/h264/model/warp.h"
#include "gpu/model/yuv.h"

/* A pair of rows of pixels. Below the picture, it is the last pair. */
struct pixel_rows {
    const uint8_t *row[2];
    int pixel_bytes;
    const struct yuva *palette; /* for pixels of one byte */
};

/* Converts 8 pixels of both rows, from (x, y) on. Past the picture's edges, each plane's last
 * sample is repeated. */
WARP_FN void convert_cell(const struct h264_shape *shape, struct pixel_rows from, int x, int y,
                          struct mb_pixels *frame)
{
    uint32_t luma[2][2] = {{0, 0}, {0, 0}}, cb = 0, cr = 0;
    UNROLL
    for (int pair = 0; pair < 4; pair++) {
        int left = min_int(x + 2 * pair, shape->width - 2);
        unsigned u = 0, v = 0, codes[2] = {0, 0};
        UNROLL
        for (int i = 0; i < 4; i++) {
            const uint8_t *pixel = from.row[i / 2] + (left + i % 2) * from.pixel_bytes;
            struct yuva yuva = from.pixel_bytes == 1 ? from.palette[*pixel]
                                                     : yuva_of(rgba_at(pixel, from.pixel_bytes));
            codes[i / 2] |= (unsigned)yuv_code_8(yuva.y) << i % 2 * 8;
            u += yuva.u;
            v += yuva.v;
        }
        UNROLL
        for (int i = 0; i < 2; i++) {
            unsigned two = y < shape->height ? codes[i] : codes[1];
            luma[i][pair / 2] |= (left == x + 2 * pair ? two : (two >> 8) * 0x101) << pair % 2 * 16;
        }
        cb |= (uint32_t)yuv_code_8(u / 4) << pair * 8;
        cr |= (uint32_t)yuv_code_8(v / 4) << pair * 8;
    }
    uint8_t *bytes = frame[y / MB_SIDE * shape->columns + x / MB_SIDE].bytes;
    x %= MB_SIDE;
    y %= MB_SIDE;
    UNROLL
    for (int i = 0; i < 4; i++)
        store_word(bytes + (y + i / 2) * MB_SIDE + x + i % 2 * 4, luma[i / 2][i % 2]);
    store_word(bytes + LUMA_BYTES + y * 4 + x / 2, cb);
    store_word(bytes + LUMA_BYTES + CHROMA_BYTES + y * 4 + x / 2, cr);
}

#endif
