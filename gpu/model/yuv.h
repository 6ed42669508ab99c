/* From sRGB codes to YUV, with the same result on the host and the device. */
#ifndef GPU_MODEL_YUV_H
#define GPU_MODEL_YUV_H

#include "gpu/model/tone.h"

/* BT.709 of limited range, in 8-bit codes with 8 more bits behind the point. */
struct yuva {
    uint16_t y, u, v, a;
};

/* A product that is rounded before it is added to anything, as it is in ISO C. */
MODEL_FN float unfused_product(float a, float b)
{
#ifdef __CUDA_ARCH__
    return __fmul_rn(a, b);
#else
    return a * b;
#endif
}

/* Y, U and V alone, in words that suit SIMD. */
struct yuv_levels {
    int32_t y, u, v;
};

MODEL_FN struct yuv_levels yuv_levels_of(float r, float g, float b)
{
    float luma =
        unfused_product(0.2126f, r) + unfused_product(0.7152f, g) + unfused_product(0.0722f, b);
    struct yuv_levels levels = {
        (int32_t)(256 * 16.0f + unfused_product(luma, 256 * 219 / 255.0f)),
        (int32_t)(256 * 128.0f + unfused_product(b - luma, 256 * 224 / 255.0f / 1.8556f)),
        (int32_t)(256 * 128.0f + unfused_product(r - luma, 256 * 224 / 255.0f / 1.5748f)),
    };
    return levels;
}

MODEL_FN struct yuva yuva_of(struct rgba pixel)
{
    struct yuv_levels own = yuv_levels_of(pixel.r, pixel.g, pixel.b);
    struct yuva yuva = {(uint16_t)own.y, (uint16_t)own.u, (uint16_t)own.v,
                        (uint16_t)(pixel.a * 257)};
    return yuva;
}

/* A pixel of 3 or 4 bytes. On a GPU, those of 4 are aligned. */
MODEL_FN struct rgba rgba_at(const uint8_t *pixel, int pixel_bytes)
{
#ifdef __CUDA_ARCH__
    if (pixel_bytes == 4) {
        uchar4 word = *reinterpret_cast<const uchar4 *>(pixel);
        return {word.x, word.y, word.z, word.w};
    }
#endif
    struct rgba rgba = {pixel[0], pixel[1], pixel[2], (uint8_t)(pixel_bytes == 4 ? pixel[3] : 255)};
    return rgba;
}

MODEL_FN uint8_t yuv_code_8(unsigned value)
{
    return (uint8_t)((value + 128) >> 8);
}

MODEL_FN uint16_t yuv_code_10(unsigned value)
{
    return (uint16_t)((value + 32) >> 6);
}

#endif
