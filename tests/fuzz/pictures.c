/* Our side of libjpeg, libpng, libwebp and Little CMS: sizes, Exif, profiles, and the paths out of
 * an error. Random bytes would never get that far, so the mutator starts from saved pictures. */
#include "daemon/artwork/painter/decode.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/saved.h"

#include <endian.h>
#include <lcms2.h>
#include <string.h>
#include <zlib.h>

enum {
    PIXELS_MAX = 1 << 16, /* larger pictures would only make the fuzzer slow */
    FORMATS = 3,
    SEED_COUNT = FORMATS * 40,
    PNG_SIGNATURE_SIZE = 8,
    CHUNK_FRAME_SIZE = 12, /* its length, name and checksum */
};

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's names */
bool __real_decoding_allows(struct decoding *decoding, int64_t width, int64_t height, int most);

bool __wrap_decoding_allows(struct decoding *decoding, int64_t width, int64_t height, int most)
{
    return __real_decoding_allows(decoding, width, height, width * height > PIXELS_MAX ? 0 : most);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static struct bytes wide_profile(void)
{
    const cmsCIExyYTRIPLE primaries = {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}};
    cmsToneCurve *gamma = cmsBuildGamma(NULL, 2.2);
    cmsHPROFILE profile =
        cmsCreateRGBProfile(cmsD50_xyY(), &primaries, (cmsToneCurve *[]){gamma, gamma, gamma});
    cmsUInt32Number size = 0;
    cmsSaveProfileToMem(profile, NULL, &size);
    char *saved = lasting_alloc(size);
    cmsSaveProfileToMem(profile, saved, &size);
    cmsCloseProfile(profile);
    cmsFreeToneCurve(gamma);
    return (struct bytes){.data = saved, .size = size};
}

static struct bytes make_seed(int number)
{
    static struct bytes (*const SAVE[FORMATS])(struct still, struct saving) = {
        saved_as_jpeg, saved_as_png, saved_as_webp};
    static const struct saving KINDS[] = {
        {0},
        {.is_gray = true},
        {.has_alpha = true},
        {.is_progressive = true},
        {.is_cmyk = true},
        {.is_cmyk = true, .is_ycck = true},
        {.has_16_bits = true},
        {.has_palette = true},
    };
    int variant = number / FORMATS;
    struct saving saving = KINDS[variant % (sizeof KINDS / sizeof *KINDS)];
    saving.orientation = variant % 9;
    saving.is_big_endian = variant % 5 == 0;
    if (variant % 3 == 0 && !saving.is_gray)
        saving.profile = wide_profile();
    return SAVE[number % FORMATS](still_of_quarters(18, 10), saving);
}

/* libpng would stop at the first chunk that was changed. */
static void mend_checksums(uint8_t *png, size_t size)
{
    for (size_t at = PNG_SIGNATURE_SIZE; at + CHUNK_FRAME_SIZE <= size;) {
        uint32_t length;
        memcpy(&length, png + at, 4);
        length = be32toh(length);
        if (length > size - at - CHUNK_FRAME_SIZE)
            return;
        uint32_t checksum = htobe32(crc32(0, png + at + 4, 4 + length));
        at += CHUNK_FRAME_SIZE + length;
        memcpy(png + at - 4, &checksum, 4);
    }
}

size_t LLVMFuzzerMutate(uint8_t *input, size_t size, size_t room);

size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned chance)
{
    static struct bytes seeds[SEED_COUNT];
    int number = (int)(chance % (50 * SEED_COUNT));
    if (number < SEED_COUNT && !seeds[number].data)
        seeds[number] = make_seed(number);
    if (number < SEED_COUNT && seeds[number].size <= room) {
        memcpy(input, seeds[number].data, seeds[number].size);
        return seeds[number].size;
    }
    size = LLVMFuzzerMutate(input, size, room);
    if (size > 4 && memcmp(input, "\x89PNG", 4) == 0)
        mend_checksums(input, size);
    return size;
}

static const char *pixels_law_broken(const struct picture *picture)
{
    if (picture->width < 1 || picture->height < 1 || picture_pixel_count(picture) > PIXELS_MAX)
        return "a picture has pixels, and no more than were allowed";
    for (size_t i = 0; i < 4 * picture_pixel_count(picture); i++)
        if (picture->pixels[i] > picture->pixels[i | 3])
            return "no colour is above its alpha";
    return NULL;
}

static const char *picture_law_broken(const uint8_t *input, size_t size)
{
    struct problem problem = {0};
    int least = (int)(size % 24) + 1;
    struct decoding decoding = {.bytes = input,
                                .size = size,
                                .least_width = least,
                                .least_height = least,
                                .problem = &problem};
    struct picture fitted = {0};
    const char *law = NULL;
    if (decode_picture(&decoding)) {
        struct area whole = {0, 0, decoding.picture.width, decoding.picture.height};
        law = pixels_law_broken(&decoding.picture);
        if (!law && picture_make(&fitted, least, 25 - least) &&
            picture_resample(&decoding.picture, whole, (double)(size % 5), &fitted))
            law = pixels_law_broken(&fitted);
    } else if (problem.kind != PROBLEM_BAD_INPUT && problem.kind != PROBLEM_TOO_LARGE) {
        law = "a refusal blames the file";
    }
    picture_free(&decoding.picture);
    picture_free(&fitted);
    return law;
}

FUZZ(picture_law_broken)
