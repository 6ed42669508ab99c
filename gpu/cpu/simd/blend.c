/* Laying a layer's row over the frame's. Most of a scope or a text is clear, so each kernel first
 * looks whether a run of pixels holds anything. */
#include "gpu/cpu/simd/level.h"

enum {
    RUN = 32 /* pixels */
};

MODEL_FN bool is_clear(const void *bytes, int size)
{
    uint8_t any = 0;
#pragma omp simd reduction(| : any)
    for (int i = 0; i < size; i++)
        any |= ((const uint8_t *)bytes)[i];
    return any == 0;
}

MODEL_FN void blend_run(const uint32_t *restrict pixels, uint32_t tint, int count,
                        uint32_t *restrict row)
{
    if (tint == BLEND_WHITE) {
#pragma omp simd
        for (int x = 0; x < count; x++)
            row[x] = blend_over(pixels[x], row[x]);
    } else {
#pragma omp simd
        for (int x = 0; x < count; x++)
            row[x] = blend_over(blend_tint(pixels[x], tint), row[x]);
    }
}

void SIMD(blend_pixels)(const uint32_t *pixels, uint32_t tint, int count, uint32_t *row)
{
    int x = 0;
    for (; x + RUN <= count; x += RUN)
        if (!is_clear(pixels + x, RUN * sizeof *pixels))
            blend_run(pixels + x, tint, RUN, row + x);
    blend_run(pixels + x, tint, count - x, row + x);
}

void SIMD(blend_indices)(const uint8_t *indices, const struct palette *palette, uint32_t tint,
                         int count, uint32_t *row)
{
    static const uint8_t unlit[RUN];
    uint32_t pixels[8 * RUN];
    for (int x = 0, end; x < count; x = end) {
        while (x + RUN <= count && memcmp(indices + x, unlit, RUN) == 0)
            x += RUN;
        /* Looking up many before blending any lets the stores finish before they are read. */
        end = min_int(x + 8 * RUN, count);
#pragma GCC unroll 8
        for (int i = x; i < end; i++)
            pixels[i - x] = blend_of_entry(palette, indices[i]);
        blend_run(pixels, tint, end - x, row + x);
    }
}

void SIMD(blend_light)(const uint8_t *rgb, uint32_t tint, int count, uint32_t *row)
{
    for (int first = 0; first < count; first += RUN, rgb += 3 * RUN) {
        uint32_t pixels[RUN];
        int some = min_int(count - first, RUN);
        if (is_clear(rgb, 3 * some))
            continue;
        for (int x = 0; x < some; x++)
            pixels[x] = blend_of_light(rgb[3 * x], rgb[3 * x + 1], rgb[3 * x + 2]);
        blend_run(pixels, tint, some, row + first);
    }
}

void SIMD(fill_row)(uint32_t pixel, int count, uint32_t *row)
{
#pragma omp simd
    for (int x = 0; x < count; x++)
        row[x] = pixel;
}

void SIMD(finish_row)(const struct look *look, int fade, uint32_t *restrict row,
                      uint8_t *restrict pixels)
{
    const uint32_t ground = blend_of_color(look->background);
    const int width = look->width;
    if (fade < 255) {
#pragma omp simd
        for (int x = 0; x < width; x++)
            row[x] = blend_fade(row[x], ground, fade);
    }
    for (int x = 0; x < width && look->background.transparent; x++)
        if (row[x] != 0 && row[x] >> 24 != 255)
            row[x] = blend_unmultiply(row[x]);

    if (look->pixel_bytes == 4) {
        memcpy(pixels, row, width * sizeof *row);
        return;
    }
    const uint8_t *bytes = (const uint8_t *)row;
    for (int x = 0; x < width; x++)
        for (int i = 0; i < 3; i++)
            pixels[3 * x + i] = bytes[4 * x + i];
}
