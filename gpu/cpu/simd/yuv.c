/* The build leaves products unfused in this file, so that its codes are those of a GPU. */
#include "gpu/model/yuv.h"
#include "gpu/cpu/simd/level.h"

enum {
    RUN = 256 /* pixels; even */
};

/* Adds U and V to the sums of their columns. */
MODEL_FN void convert_run(const uint8_t *restrict pixels, int count, uint8_t *restrict luma,
                          uint32_t *restrict u_sums, uint32_t *restrict v_sums)
{
    for (int x = 0; x < count; x++) {
        uint32_t word;
        memcpy(&word, pixels + 4 * x, sizeof word);
        struct yuv_levels own =
            yuv_levels_of((float)(int)(word & 0xff), (float)(int)(word >> 8 & 0xff),
                          (float)(int)(word >> 16 & 0xff));
        luma[x] = yuv_code_8(own.y);
        u_sums[x] += own.u;
        v_sums[x] += own.v;
    }
}

void SIMD(to_yuv420)(const uint8_t *const pixels[2], int width, uint8_t *const luma[2],
                     uint8_t *restrict u, uint8_t *restrict v)
{
    for (int first = 0; first < width; first += RUN) {
        int count = min_int(width - first, RUN);
        uint32_t u_sums[RUN] = {0}, v_sums[RUN] = {0};
        for (int i = 0; i < 2; i++)
            convert_run(pixels[i] + 4 * first, count, luma[i] + first, u_sums, v_sums);
        if (count % 2) {
            u_sums[count] = u_sums[count - 1];
            v_sums[count] = v_sums[count - 1];
        }
        for (int x = 0; x < (count + 1) / 2; x++) {
            u[first / 2 + x] = yuv_code_8((u_sums[2 * x] + u_sums[2 * x + 1]) / 4);
            v[first / 2 + x] = yuv_code_8((v_sums[2 * x] + v_sums[2 * x + 1]) / 4);
        }
    }
}
