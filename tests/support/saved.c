#include "tests/support/saved.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <webp/encode.h>

/* After stdio.h, which it needs. */
#include <jpeglib.h>

struct still still_of_color(int width, int height, const uint8_t rgba[4])
{
    uint8_t *pixels = lasting_alloc((size_t)width * height * 4);
    for (size_t i = 0; i < (size_t)width * height; i++)
        memcpy(pixels + 4 * i, rgba, 4);
    return (struct still){.width = width, .height = height, .channels = 4, .pixels = pixels};
}

struct still still_of_quarters(int width, int height)
{
    static const uint8_t COLORS[2][2][4] = {{{200, 40, 40, 255}, {40, 200, 40, 255}},
                                            {{40, 40, 200, 255}, {200, 200, 40, 255}}};
    struct still still = still_of_color(width, height, COLORS[0][0]);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            memcpy((uint8_t *)still.pixels + ((size_t)y * width + x) * 4,
                   COLORS[2 * y / height][2 * x / width], 4);
    return still;
}

/* The orientation is the second of two entries. */
static struct bytes exif_of(struct saving saving)
{
    static const char LITTLE[] = "II*\0\x08\0\0\0\x02\0"
                                 "\0\x01\x03\0\x01\0\0\0\x05\0\0\0"
                                 "\x12\x01\x03\0\x01\0\0\0\0\0\0\0\0\0\0\0";
    static const char BIG[] = "MM\0*\0\0\0\x08\0\x02"
                              "\x01\0\0\x03\0\0\0\x01\0\x05\0\0"
                              "\x01\x12\0\x03\0\0\0\x01\0\0\0\0\0\0\0\0";
    struct bytes exif = {0};
    bytes_add(&exif, saving.is_big_endian ? BIG : LITTLE, sizeof BIG - 1);
    exif.data[30 + saving.is_big_endian] = (char)saving.orientation;
    return exif;
}

/* Photoshop's inks are inverted, so without black they are red, green and blue. */
struct bytes saved_as_jpeg(struct still still, struct saving saving)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    uint8_t *file = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg, &file, &size);
    jpeg.image_width = still.width;
    jpeg.image_height = still.height;
    jpeg.input_components = 4;
    jpeg.in_color_space = saving.is_cmyk ? JCS_CMYK : JCS_EXT_RGBX;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 97, TRUE);
    if (saving.is_gray || saving.is_ycck)
        jpeg_set_colorspace(&jpeg, saving.is_gray ? JCS_GRAYSCALE : JCS_YCCK);
    if (saving.is_progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    if (saving.orientation) {
        struct bytes marker = {0}, exif = exif_of(saving);
        bytes_add(&marker, "Exif\0", 6);
        bytes_add(&marker, exif.data, exif.size);
        jpeg_write_marker(&jpeg, JPEG_APP0 + 1, (uint8_t *)marker.data, marker.size);
    }
    if (saving.profile.size > 0)
        jpeg_write_icc_profile(&jpeg, (uint8_t *)saving.profile.data, saving.profile.size);
    for (int y = 0; y < still.height; y++)
        jpeg_write_scanlines(
            &jpeg, &(uint8_t *){(uint8_t *)still.pixels + (size_t)y * still.width * 4}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    struct bytes bytes = {0};
    bytes_add(&bytes, file, size);
    free(file);
    return bytes;
}

struct palette {
    int count;
    png_color colors[256];
    uint8_t alphas[256];
};

static uint8_t index_in(struct palette *palette, const uint8_t *pixel)
{
    for (int i = 0; i < palette->count; i++)
        if (memcmp(&palette->colors[i], pixel, 3) == 0 && palette->alphas[i] == pixel[3])
            return (uint8_t)i;
    memcpy(&palette->colors[palette->count], pixel, 3);
    palette->alphas[palette->count] = pixel[3];
    return (uint8_t)palette->count++;
}

static uint8_t **png_rows(struct still still, struct saving saving, struct palette *palette)
{
    uint8_t **rows = (uint8_t **)lasting_alloc(still.height * sizeof *rows);
    const uint8_t *pixel = still.pixels;
    for (int y = 0; y < still.height; y++) {
        uint8_t *to = rows[y] = lasting_alloc((size_t)still.width * 8);
        for (int x = 0; x < still.width; x++, pixel += 4) {
            if (saving.has_palette)
                *to++ = index_in(palette, pixel);
            for (int i = 0; !saving.has_palette && i < 4; i++)
                if (i == 3 ? saving.has_alpha : i == 1 || !saving.is_gray)
                    for (int byte = 0; byte <= saving.has_16_bits; byte++)
                        *to++ = pixel[i];
        }
    }
    return rows;
}

static void add_png_bytes(png_structp png, uint8_t *bytes, size_t size)
{
    bytes_add(png_get_io_ptr(png), bytes, size);
}

struct bytes saved_as_png(struct still still, struct saving saving)
{
    struct bytes file = {0}, exif = exif_of(saving);
    struct palette palette = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, add_png_bytes, NULL);
    int type = saving.has_palette ? PNG_COLOR_TYPE_PALETTE
                                  : (saving.is_gray ? 0 : PNG_COLOR_MASK_COLOR) |
                                        (saving.has_alpha ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_IHDR(png, info, still.width, still.height, saving.has_16_bits ? 16 : 8, type,
                 saving.is_progressive, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_rows(png, info, png_rows(still, saving, &palette));
    if (saving.has_palette)
        png_set_PLTE(png, info, palette.colors, palette.count);
    if (saving.has_palette && saving.has_alpha)
        png_set_tRNS(png, info, palette.alphas, palette.count, NULL);
    if (saving.orientation)
        png_set_eXIf_1(png, info, exif.size, (uint8_t *)exif.data);
    if (saving.profile.size > 0)
        png_set_iCCP(png, info, "own", 0, (uint8_t *)saving.profile.data, saving.profile.size);
    png_write_png(png, info, PNG_TRANSFORM_IDENTITY, NULL);
    png_destroy_write_struct(&png, &info);
    return file;
}

static void add_chunk(struct bytes *file, const char *name, struct bytes content)
{
    bytes_add(file, name, 4);
    bytes_add(file, &(uint32_t){htole32(content.size)}, 4);
    bytes_add(file, content.data, content.size + content.size % 2);
}

/* Lossless, in the extended form. */
struct bytes saved_as_webp(struct still still, struct saving saving)
{
    enum {
        RIFF_HEADER_SIZE = 12,
        HAS_PROFILE = 0x20,
        HAS_ALPHA_AND_EXIF = 0x18,
    };
    uint8_t *plain;
    size_t size =
        WebPEncodeLosslessRGBA(still.pixels, still.width, still.height, 4 * still.width, &plain);
    struct bytes header = {0}, chunks = bytes_of("WEBP"), file = {0};
    bytes_add(&header, (uint8_t[4]){HAS_ALPHA_AND_EXIF | (saving.profile.size ? HAS_PROFILE : 0)},
              4);
    bytes_add(&header, &(uint32_t){htole32(still.width - 1)}, 3);
    bytes_add(&header, &(uint32_t){htole32(still.height - 1)}, 3);
    add_chunk(&chunks, "VP8X", header);
    if (saving.profile.size > 0)
        add_chunk(&chunks, "ICCP", saving.profile);
    bytes_add(&chunks, plain + RIFF_HEADER_SIZE, size - RIFF_HEADER_SIZE);
    WebPFree(plain);
    add_chunk(&chunks, "EXIF", exif_of(saving));
    add_chunk(&file, "RIFF", chunks);
    return file;
}
