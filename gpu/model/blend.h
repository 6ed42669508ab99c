/* Laying pixels over each other. A pixel here is four sRGB codes that are multiplied by alpha, with
 * red in the lowest byte and alpha in the highest. All of it is in integers, so the back ends agree
 * exactly. */
#ifndef GPU_MODEL_BLEND_H
#define GPU_MODEL_BLEND_H

#include "gpu/model/tone.h"

/* As a tint, it changes nothing. */
#define BLEND_WHITE 0xffffffffu

MODEL_FN uint32_t blend_pack(uint32_t r, uint32_t g, uint32_t b, uint32_t a)
{
    return r | g << 8 | b << 16 | a << 24;
}

/* Light as it would be on black, which covers as much as its brightest channel. */
MODEL_FN uint32_t blend_of_light(int r, int g, int b)
{
    return blend_pack(r, g, b, max_int(r, max_int(g, b)));
}

MODEL_FN uint32_t blend_of_color(struct color color)
{
    return color.transparent ? 0 : blend_pack(color.rgb[0], color.rgb[1], color.rgb[2], 255);
}

/* Two products of codes, at bits 0 and 16, each divided by 255 and rounded. */
MODEL_FN uint32_t blend_divide_pair(uint32_t products)
{
    products += 0x800080;
    return (products + (products >> 8 & 0xff00ff)) >> 8 & 0xff00ff;
}

/* `share` is from 0 to 255. */
MODEL_FN uint32_t blend_scale(uint32_t pixel, uint32_t share)
{
    return blend_divide_pair((pixel & 0xff00ff) * share) |
           blend_divide_pair((pixel >> 8 & 0xff00ff) * share) << 8;
}

/* Channel by channel. */
MODEL_FN uint32_t blend_tint(uint32_t pixel, uint32_t tint)
{
    uint32_t r = (pixel & 0xff) * (tint & 0xff), g = (pixel >> 8 & 0xff) * (tint >> 8 & 0xff);
    uint32_t b = (pixel & 0xff0000) * (tint >> 16 & 0xff), a = (pixel >> 24) * (tint >> 24) << 16;
    return blend_divide_pair(r | b) | blend_divide_pair(g | a) << 8;
}

MODEL_FN uint32_t blend_over(uint32_t pixel, uint32_t behind)
{
    return pixel + blend_scale(behind, 255 - (pixel >> 24));
}

/* `fade` is from 0, the bare ground, to 255. */
MODEL_FN uint32_t blend_fade(uint32_t pixel, uint32_t ground, uint32_t fade)
{
    return blend_scale(pixel, fade) + blend_scale(ground, 255 - fade);
}

/* To straight alpha, as a result with a transparent background has it. */
MODEL_FN uint32_t blend_unmultiply(uint32_t pixel)
{
    int alpha = (int)(pixel >> 24);
    return blend_pack(tone_unmultiply((int)(pixel & 0xff), alpha),
                      tone_unmultiply((int)(pixel >> 8 & 0xff), alpha),
                      tone_unmultiply((int)(pixel >> 16 & 0xff), alpha), alpha);
}

MODEL_FN uint32_t blend_of_entry(const struct palette *palette, int index)
{
    uint32_t pixel;
    memcpy(&pixel, &palette->entry[index], sizeof pixel);
    return pixel;
}

#endif
