/* Colour profiles. Phones save Display P3, which looks dull when it is taken for sRGB, and covers
 * that were made for print are CMYK. */
#include "daemon/artwork/painter/decode.h"

#include <lcms2.h>
#include <stdlib.h>

/* Of four bytes, as all pictures are here. */
#define TYPE_GRAY_IN_RGBA (COLORSPACE_SH(PT_GRAY) | CHANNELS_SH(1) | EXTRA_SH(3) | BYTES_SH(1))

static cmsUInt32Number pixel_type(const struct decoding *decoding, cmsHPROFILE profile)
{
    if (decoding->is_gray && cmsGetColorSpace(profile) == cmsSigGrayData)
        return TYPE_GRAY_IN_RGBA;
    return decoding->is_cmyk ? TYPE_CMYK_8_REV : TYPE_RGBA_8;
}

static cmsHTRANSFORM make_transform(const struct decoding *decoding)
{
    cmsHPROFILE own =
        decoding->profile ? cmsOpenProfileFromMem(decoding->profile, decoding->profile_size) : NULL;
    if (!own)
        return NULL;
    cmsHPROFILE srgb = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform =
        cmsCreateTransform(own, pixel_type(decoding, own), srgb, TYPE_RGBA_8, INTENT_PERCEPTUAL,
                           cmsFLAGS_BLACKPOINTCOMPENSATION);
    cmsCloseProfile(own);
    cmsCloseProfile(srgb);
    return transform;
}

/* Most profiles are sRGB under some name, and applying one would only take time. */
static bool changes_colors(cmsHTRANSFORM transform)
{
    static const uint8_t PROBES[] = {200, 60, 60, 0, 60, 200, 60, 0, 60,  60,  200, 0,
                                     20,  20, 20, 0, 90, 90,  90, 0, 230, 230, 230, 0};
    uint8_t results[sizeof PROBES] = {0};
    cmsDoTransform(transform, PROBES, results, sizeof PROBES / 4);
    for (size_t i = 0; i < sizeof PROBES; i++)
        if (abs(results[i] - PROBES[i]) > 1)
            return true;
    return false;
}

void decoding_apply_profile(struct decoding *decoding)
{
    uint8_t *pixels = decoding->picture.pixels;
    size_t count = picture_pixel_count(&decoding->picture);
    cmsHTRANSFORM transform = make_transform(decoding);
    if (transform && (decoding->is_cmyk || changes_colors(transform)))
        cmsDoTransform(transform, pixels, pixels, count); /* which leaves the fourth byte */
    for (uint8_t *pixel = pixels; decoding->is_cmyk && pixel < pixels + 4 * count; pixel += 4) {
        for (int i = 0; !transform && i < 3; i++)
            pixel[i] = (uint8_t)((pixel[i] * pixel[3] + 127) / 255);
        pixel[3] = 255;
    }
    if (transform)
        cmsDeleteTransform(transform);
}
