/* The scenes that take no audio. Each is one header that defines two functions:
 *
 *     uint8_t NAME_pixel(const struct settings *, int x, int y)    gives a palette index
 *     void NAME_palette(struct palette *)
 *
 * To add one, include it, give it a row here, and name it in the `scene` setting. */
#ifndef GPU_MODEL_STILLS_H
#define GPU_MODEL_STILLS_H

#include "gpu/model/isodynamic.h"

#define STILLS(ROW) ROW(SCENE_ISODYNAMIC, isodynamic)

MODEL_FN uint8_t still_pixel(const struct settings *settings, int x, int y)
{
#define PIXEL(choice, name)                                                                        \
    if (settings->scene == (choice))                                                               \
        return name##_pixel(settings, x, y);
    STILLS(PIXEL)
#undef PIXEL
    return 0;
}

MODEL_FN void still_palette(const struct settings *settings, struct palette *palette)
{
#define PALETTE(choice, name)                                                                      \
    if (settings->scene == (choice))                                                               \
        name##_palette(palette);
    STILLS(PALETTE)
#undef PALETTE
}

#endif
