/* From drive to a pixel's bytes. The curve itself is a table, indexed by a float's leading bits:
 * with one colour it gives a palette index for a drive, and with three planes a code for a
 * channel's light. gpu/look/palette.c fills it. */
#ifndef GPU_MODEL_TONE_H
#define GPU_MODEL_TONE_H

#include "gpu/model/look.h"

/* How fast overdriven light turns white. */
#define TONE_WHITENING 0.01

enum {
    /* From 2^-15, which is black, to 2^10, which is white. A cell spans half a code at most. */
    TONE_LOWEST_OCTAVE = -15,
    TONE_OCTAVES = 25,
    TONE_DROPPED_BITS = 16,
    TONE_CELLS = TONE_OCTAVES << (23 - TONE_DROPPED_BITS),
    TONE_FIRST_CELL = (127 + TONE_LOWEST_OCTAVE) << (23 - TONE_DROPPED_BITS),
    PALETTE_MAX = 256,
};

struct tone_table {
    uint8_t code[TONE_CELLS];
};

struct rgba {
    uint8_t r, g, b, a;
};

struct palette {
    int size;
    struct rgba entry[PALETTE_MAX];
};

MODEL_FN int tone_cell(float value)
{
    int cell = ((int32_t)float_bits(value) >> TONE_DROPPED_BITS) - TONE_FIRST_CELL;
    return min_int(max_int(cell, 0), TONE_CELLS - 1);
}

/* The lowest value in a cell. */
MODEL_FN float tone_cell_floor(int cell)
{
    return float_from_bits((uint32_t)(cell + TONE_FIRST_CELL) << TONE_DROPPED_BITS);
}

/* Neon: a channel's linear light, where the beam's colour has `hue` of it. */
MODEL_FN float tone_channel(float hue, float drive)
{
    return lerp(saturation((float)TONE_WHITENING * drive), saturation(drive), hue);
}

/* Tube: a channel's code from 0 to 1. Dim light is pale, and bright light nearly white. */
MODEL_FN float tone_tube(float hue, float drive)
{
    float lit = exp2_safe(0.8f * log2_safe(saturation(drive)));
    return lit * lerp(0.25f + 0.65f * lit * lit * lit, 1, hue);
}

/* Ink: how much of a channel it lays down. */
MODEL_FN float tone_ink(float hue, float drive)
{
    return hue * saturation(drive);
}

MODEL_FN float tone_of(enum look_choice style, float hue, float drive)
{
    return style == LOOK_NEON   ? tone_channel(hue, drive)
           : style == LOOK_TUBE ? tone_tube(hue, drive)
                                : tone_ink(hue, drive);
}

/* The same for one of three planes, whose drives make the colour. */
MODEL_FN float tone_plane(enum look_choice style, float own_drive, float largest_drive)
{
    return tone_of(style, own_drive / at_least(largest_drive, 1e-20f), largest_drive);
}

MODEL_FN uint8_t tone_over(int code, int alpha, int behind)
{
    return (uint8_t)(code + (behind * (255 - alpha) + 127) / 255);
}

MODEL_FN uint8_t tone_unmultiply(int code, int alpha)
{
    return (uint8_t)((code * 255 + alpha / 2) / max_int(alpha, 1));
}

/* Takes a pixel as it would be on black. */
MODEL_FN struct rgba tone_on_background(struct color background, int r, int g, int b)
{
    int alpha = max_int(r, max_int(g, b));
    if (background.transparent) {
        struct rgba clear = {tone_unmultiply(r, alpha), tone_unmultiply(g, alpha),
                             tone_unmultiply(b, alpha), (uint8_t)alpha};
        return clear;
    }
    struct rgba opaque = {tone_over(r, alpha, background.rgb[0]),
                          tone_over(g, alpha, background.rgb[1]),
                          tone_over(b, alpha, background.rgb[2]), 255};
    return opaque;
}

/* Writes the 3 or 4 bytes of a pixel from the tone cells of its channels. */
MODEL_FN void tone_store_rgb(const struct look *look, const struct tone_table *table, int r_cell,
                             int g_cell, int b_cell, uint8_t *bytes)
{
    struct rgba pixel = tone_on_background(look->background, table->code[r_cell],
                                           table->code[g_cell], table->code[b_cell]);
    bytes[0] = pixel.r;
    bytes[1] = pixel.g;
    bytes[2] = pixel.b;
    if (look->pixel_bytes == 4)
        bytes[3] = pixel.a;
}

#endif
