#include "gpu/look/frame.h"

#include "proto/composition/composition.h"

struct drawing frame_layer_drawing(const struct layer *layer)
{
    struct drawing drawing = layer->drawing;
    drawing.settings.background = (struct color){0};
    return drawing;
}

static bool meet(struct rect a, struct rect b)
{
    return a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height &&
           b.top < a.top + a.height;
}

/* Whether two layers have the same value of a setting in every frame, if their members agree. */
static bool move_alike(const struct drawing *a, const struct drawing *b, enum row_number row,
                       const char *name)
{
    if (!motion_moves(a->motion, row) && !motion_moves(b->motion, row))
        return true;
    const char *one = settings_text(&a->settings, name), *other = settings_text(&b->settings, name);
    return one && other && strcmp(one, other) == 0 && !motion_reads_sound(a->motion);
}

static bool share_a_palette(const struct layer *a, const struct layer *b)
{
    const struct settings *one = &a->drawing.settings, *other = &b->drawing.settings;
    return one->look == other->look && !one->color.follows_pitch && !other->color.follows_pitch &&
           memcmp(one->color.rgb, other->color.rgb, sizeof one->color.rgb) == 0 &&
           one->opacity == other->opacity && a->frames.first == b->frames.first &&
           a->frames.count == b->frames.count &&
           move_alike(&a->drawing, &b->drawing, ROW_color, "color") &&
           move_alike(&a->drawing, &b->drawing, ROW_opacity, "opacity");
}

bool frame_is_blended(const struct drawing *drawing)
{
    const struct composition *composition = drawing->composition;
    if (!composition)
        return false;
    const struct layer *layers = composition->layers;
    for (int i = 0; i < composition->layer_count; i++) {
        if (layers[i].type != LAYER_SCOPE || look_planes(&layers[i].drawing) != 1 ||
            (i > 0 && !share_a_palette(&layers[0], &layers[i])))
            return true;
        for (int j = 0; j < i; j++)
            if (meet(layers[i].box, layers[j].box))
                return true;
    }
    return composition->layer_count == 0;
}

struct look frame_look(const struct drawing *drawing)
{
    if (!drawing->composition)
        return look_make(drawing);

    /* On their way to YUV, pixels are quickest as whole words. */
    struct look look = look_bare(&drawing->settings);
    bool becomes_yuv = drawing->encoding == FRAME_YUV420 || drawing->encoding == FRAME_YUV444_10 ||
                       drawing->encoding == FRAME_H264;
    if (frame_is_blended(drawing))
        look.pixel_bytes = look.background.transparent || becomes_yuv ? 4 : 3;
    return look;
}
