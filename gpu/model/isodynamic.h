/* The isodynamic scene. For a point M, a triangle ABC goes to the second isodynamic points of MBC,
 * MCA and MAB. A pixel is blue where three rounds of that bring the triangle home.
 *
 * This file includes itself once for each precision, so that both come from one source. */
#ifdef ISO_REAL

struct ISO_NAME(point) {
    ISO_REAL x, y;
};

MODEL_FN ISO_REAL ISO_NAME(squared)(struct ISO_NAME(point) p, struct ISO_NAME(point) q)
{
    return (p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y);
}

/* X(16), from its barycentric coordinates. A degenerate triangle gives NaN. */
MODEL_FN struct ISO_NAME(point)
    ISO_NAME(centre)(struct ISO_NAME(point) a, struct ISO_NAME(point) b, struct ISO_NAME(point) c)
{
    const ISO_REAL root3 = (ISO_REAL)1.7320508075688772;
    ISO_REAL aa = ISO_NAME(squared)(b, c), bb = ISO_NAME(squared)(c, a);
    ISO_REAL cc = ISO_NAME(squared)(a, b), sum = aa + bb + cc;
    ISO_REAL area4 = ISO_SQRT(sum * sum - 2 * (aa * aa + bb * bb + cc * cc)); /* Heron */
    ISO_REAL u = aa * (area4 + root3 * (2 * aa - sum));
    ISO_REAL v = bb * (area4 + root3 * (2 * bb - sum));
    ISO_REAL w = cc * (area4 + root3 * (2 * cc - sum));
    struct ISO_NAME(point) centre = {(u * a.x + v * b.x + w * c.x) / (u + v + w),
                                     (u * a.y + v * b.y + w * c.y) / (u + v + w)};
    return centre;
}

MODEL_FN bool ISO_NAME(returns)(const struct settings *settings, int x, int y)
{
    int side = min_int(settings->width, settings->height);
    int right = x - settings->width / 2, up = settings->height - 1 - y - settings->height / 2;
    struct ISO_NAME(point)
        m = {(ISO_REAL)(settings->span * right / side), (ISO_REAL)(settings->span * up / side)};
    struct ISO_NAME(point) home[3];
    for (int i = 0; i < 3; i++) {
        home[i].x = (ISO_REAL)settings->triangle.corners[i][0];
        home[i].y = (ISO_REAL)settings->triangle.corners[i][1];
    }

    struct ISO_NAME(point) a = home[0], b = home[1], c = home[2];
    for (int turn = 0; turn < 3; turn++) {
        struct ISO_NAME(point) next_a = ISO_NAME(centre)(m, b, c);
        struct ISO_NAME(point) next_b = ISO_NAME(centre)(m, c, a);
        c = ISO_NAME(centre)(m, a, b);
        a = next_a;
        b = next_b;
    }
    /* NaN is never less. */
    return ISO_NAME(squared)(a, home[0]) + ISO_NAME(squared)(b, home[1]) +
               ISO_NAME(squared)(c, home[2]) <
           settings->tolerance;
}

#undef ISO_REAL
#undef ISO_SQRT
#undef ISO_NAME

#elif !defined GPU_MODEL_ISODYNAMIC_H
#define GPU_MODEL_ISODYNAMIC_H

#include "gpu/model/tone.h"

#define ISO_REAL float
#define ISO_SQRT sqrtf
#define ISO_NAME(name) isodynamic_##name##_f32
#include "gpu/model/isodynamic.h"

#define ISO_REAL double
#define ISO_SQRT sqrt
#define ISO_NAME(name) isodynamic_##name##_f64
#include "gpu/model/isodynamic.h"

MODEL_FN uint8_t isodynamic_pixel(const struct settings *settings, int x, int y)
{
    return settings->precision == PRECISION_FLOAT ? isodynamic_returns_f32(settings, x, y)
                                                  : isodynamic_returns_f64(settings, x, y);
}

MODEL_FN void isodynamic_palette(struct palette *palette)
{
    const struct rgba grey = {230, 230, 230, 255}, blue = {0, 0, 255, 255};
    palette->entry[0] = grey;
    palette->entry[1] = blue;
    palette->size = 2;
}

#endif
