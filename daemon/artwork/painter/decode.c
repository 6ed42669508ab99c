#include "daemon/artwork/painter/decode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIF_ORIENTATION = 0x112,
    EXIF_ENTRY_SIZE = 12,
};

#define MARK(offset, text) offset, text, sizeof(text) - 1

/* Files are known by their first bytes, since their names often lie. */
static const struct kind {
    size_t offset;
    const char *mark;
    size_t mark_size;
    const char *name;
    bool (*decode)(struct decoding *decoding);
} KINDS[] = {
    {MARK(0, "\xff\xd8\xff"), "a JPEG", decode_jpeg},
    {MARK(0, "\x89PNG"), "a PNG", decode_png},
    {MARK(8, "WEBP"), "a WebP", decode_webp},
    {MARK(4, "ftypavi"), "an AVIF", NULL},
    {MARK(4, "ftyphe"), "a HEIC, as iPhones save", NULL},
    {MARK(4, "ftypmif1"), "a HEIF or AVIF", NULL},
    {MARK(4, "ftyp"), "a video, or a camera's raw file", NULL},
    {MARK(0, "GIF8"), "a GIF", NULL},
    {MARK(0, "BM"), "a BMP", NULL},
    {MARK(0, "II*\0"), "a TIFF, or a camera's raw file", NULL},
    {MARK(0, "MM\0*"), "a TIFF, or a camera's raw file", NULL},
    {MARK(0, "\xff\x0a"), "a JPEG XL", NULL},
    {MARK(4, "JXL "), "a JPEG XL", NULL},
    {MARK(4, "jP  "), "a JPEG 2000", NULL},
    {MARK(0, "8BPS"), "a Photoshop document", NULL},
    {MARK(0, "%PDF"), "a PDF", NULL},
    {MARK(0, "<svg"), "an SVG", NULL},
    {MARK(0, "<?xml"), "an SVG, or other XML", NULL},
    {MARK(0, "<"), "a web page", NULL},
    {MARK(0, ""), "of no known kind", NULL},
};

static const struct kind *kind_of(const uint8_t *bytes, size_t size)
{
    const struct kind *kind = KINDS;
    while (size < kind->offset + kind->mark_size ||
           memcmp(bytes + kind->offset, kind->mark, kind->mark_size) != 0)
        kind++;
    return kind;
}

bool decoding_allows(struct decoding *decoding, int64_t width, int64_t height, int megapixels_max)
{
    return width * height <= (int64_t)megapixels_max << 20 ||
           problem_set(decoding->problem, PROBLEM_TOO_LARGE, NULL,
                       "has %" PRId64 "x%" PRId64
                       " pixels, which is past the limit of %d megapixels; save it smaller",
                       width, height, megapixels_max);
}

bool decoding_refuse(struct decoding *decoding, const char *format, const char *reason)
{
    return problem_set(decoding->problem, PROBLEM_BAD_INPUT, NULL,
                       "is a %s that cannot be read (%s); save or send it again", format, reason);
}

void decoding_keep_profile(struct decoding *decoding, const uint8_t *profile, size_t size)
{
    decoding->profile = malloc(size);
    decoding->profile_size = size;
    if (decoding->profile)
        memcpy(decoding->profile, profile, size);
}

/* Exif is a TIFF, whose first byte tells its byte order. Past the end lie zeros. */
static size_t exif_number(const uint8_t *tiff, size_t size, size_t offset, size_t length)
{
    size_t number = 0;
    for (size_t i = 0; offset + length <= size && i < length; i++)
        number = number << 8 | tiff[offset + (tiff[0] == 'M' ? i : length - 1 - i)];
    return number;
}

void decoding_read_exif(struct decoding *decoding, const uint8_t *exif, size_t size)
{
    if (size >= 6 && memcmp(exif, "Exif\0", 5) == 0) {
        exif += 6;
        size -= 6;
    }
    if (exif_number(exif, size, 2, 2) != 42)
        return;
    size_t directory = exif_number(exif, size, 4, 4), count = exif_number(exif, size, directory, 2);
    for (size_t i = 0; i < count; i++) {
        size_t entry = directory + 2 + i * EXIF_ENTRY_SIZE;
        size_t value = exif_number(exif, size, entry + 8, 2);
        if (exif_number(exif, size, entry, 2) == EXIF_ORIENTATION && value <= 8)
            decoding->orientation = (int)value;
    }
}

static bool turn_upright(struct picture *picture, int orientation)
{
    enum {
        TILE = 32 /* keeps a column's rows in the cache */
    };
    if (orientation <= 1)
        return true;
    bool swaps = orientation_swaps_sides(orientation);
    bool reads_leftward = orientation == 2 || orientation == 3 || orientation >= 7;
    bool reads_upward =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    struct picture turned;
    if (!picture_make(&turned, swaps ? picture->height : picture->width,
                      swaps ? picture->width : picture->height))
        return false;
    for (int left = 0; left < picture->width; left += TILE)
        for (int y = 0; y < picture->height; y++)
            for (int x = left; x < left + TILE && x < picture->width; x++) {
                size_t u = reads_leftward ? picture->width - 1 - x : x;
                size_t v = reads_upward ? picture->height - 1 - y : y;
                memcpy(turned.pixels + 4 * (swaps ? u * turned.width + v : v * turned.width + u),
                       picture->pixels + 4 * ((size_t)y * picture->width + x), 4);
            }
    picture_free(picture);
    *picture = turned;
    return true;
}

static void multiply_by_alpha(struct picture *picture)
{
    uint8_t *end = picture->pixels + 4 * picture_pixel_count(picture);
    for (uint8_t *pixel = picture->pixels; pixel < end; pixel += 4)
        for (int i = 0; pixel[3] < 255 && i < 3; i++)
            pixel[i] = (uint8_t)((pixel[i] * pixel[3] + 127) / 255);
}

bool decode_picture(struct decoding *decoding)
{
    const struct kind *kind = kind_of(decoding->bytes, decoding->size);
    if (!kind->decode)
        return problem_set(decoding->problem, PROBLEM_BAD_INPUT, NULL,
                           "is %s; send a JPEG, PNG or WebP",
                           decoding->size ? kind->name : "empty");
    bool decoded = kind->decode(decoding);
    if (decoded)
        decoding_apply_profile(decoding);
    free(decoding->profile);
    if (decoded && decoding->has_alpha)
        multiply_by_alpha(&decoding->picture);
    return decoded && (turn_upright(&decoding->picture, decoding->orientation) ||
                       problem_no_memory(decoding->problem));
}
