#include "daemon/artwork/painter/decode.h"

#include <png.h>
#include <string.h>

struct reader {
    struct decoding *decoding;
    size_t offset;
};

static void on_error(png_structp png, const char *reason)
{
    decoding_refuse(png_get_error_ptr(png), "PNG", reason);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *reason)
{
    (void)png, (void)reason;
}

static void read_bytes(png_structp png, uint8_t *bytes, size_t size)
{
    struct reader *reader = png_get_io_ptr(png);
    if (size > reader->decoding->size - reader->offset)
        png_error(png, "it is cut short");
    memcpy(bytes, reader->decoding->bytes + reader->offset, size);
    reader->offset += size;
}

static void read_chunks(png_structp png, png_infop info, struct decoding *decoding)
{
    uint8_t *bytes;
    uint32_t size;
    char *name;
    int compression;
    if (png_get_iCCP(png, info, &name, &compression, &bytes, &size))
        decoding_keep_profile(decoding, bytes, size);
    decoding->is_gray = !(png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR);
    decoding->has_alpha = (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) ||
                          png_get_valid(png, info, PNG_INFO_tRNS);
}

/* It may follow the pixels. */
static void read_exif(png_structp png, png_infop info, struct decoding *decoding)
{
    uint8_t *bytes;
    uint32_t size;
    png_read_end(png, info);
    if (png_get_eXIf_1(png, info, &size, &bytes))
        decoding_read_exif(decoding, bytes, size);
}

/* libpng's simple interface would take 16 bits for linear light, which hardly any file means. */
static bool read_pixels(png_structp png, png_infop info, struct decoding *decoding)
{
    png_read_info(png, info);
    int width = (int)png_get_image_width(png, info), height = (int)png_get_image_height(png, info);
    if (!decoding_allows(decoding, width, height, MEGAPIXELS_MAX))
        return false;
    read_chunks(png, info, decoding);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!picture_make(&decoding->picture, width, height))
        return problem_no_memory(decoding->problem);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < height; y++)
            png_read_row(png, decoding->picture.pixels + (size_t)y * width * 4, NULL);
    read_exif(png, info, decoding);
    return true;
}

static bool read_guarded(png_structp png, png_infop info, struct decoding *decoding)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_pixels(png, info, decoding);
}

bool decode_png(struct decoding *decoding)
{
    struct reader reader = {.decoding = decoding};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, decoding, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &reader, read_bytes);
    bool decoded = info ? read_guarded(png, info, decoding) : problem_no_memory(decoding->problem);
    png_destroy_read_struct(&png, &info, NULL);
    return decoded;
}
