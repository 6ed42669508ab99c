/* png=small and png=truecolor, through libpng. */
#include "gpu/codec/host/host.h"
#include "gpu/codec/png/chunks.h"
#include "gpu/codec/png/stream.h"
#include "gpu/codec/raw/rows.h"

#include <png.h>
#include <stdlib.h>
#include <zlib.h>

struct sink {
    uint8_t *at, *end;
};

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    struct sink *sink = png_get_io_ptr(png);
    if (size > (size_t)(sink->end - sink->at))
        png_error(png, "no room");
    sink->at = mempcpy(sink->at, bytes, size);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static void set_palette(png_structp png, png_infop info, struct host_picture picture)
{
    png_color colors[PALETTE_MAX];
    png_byte alphas[PALETTE_MAX];
    for (int i = 0; i < picture.palette->size; i++) {
        struct rgba entry = picture.palette->entry[i];
        colors[i] = (png_color){entry.r, entry.g, entry.b};
        alphas[i] = entry.a;
    }
    png_set_PLTE(png, info, colors, picture.palette->size);
    if (picture.look->background.transparent)
        png_set_tRNS(png, info, alphas, picture.palette->size, NULL);
}

/* `expanded` has room for one row without a palette. */
static void write_picture(png_structp png, png_infop info, struct host_picture picture,
                          enum png_choice kind, uint8_t *expanded)
{
    const struct look *look = picture.look;
    int pixel_bytes = kind == PNG_TRUECOLOR ? raw_rgb_bytes(look) : look->pixel_bytes;
    png_set_IHDR(png, info, look->width, look->height, 8, png_color_type_of(pixel_bytes),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    if (pixel_bytes == 1)
        set_palette(png, info, picture);
    if (kind == PNG_SMALL) {
        /* The indices rise with the light, so they filter as well as grey levels do. */
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_ALL_FILTERS);
        png_set_compression_level(png, Z_BEST_COMPRESSION);
        png_set_compression_mem_level(png, MAX_MEM_LEVEL);
    }
    png_write_info(png, info);

    for (int y = 0; y < look->height; y++) {
        const uint8_t *row = picture.pixels + (size_t)y * look_row_bytes(look);
        if (pixel_bytes > 1)
            raw_rgb_row(look, picture.palette, row, expanded);
        png_write_row(png, pixel_bytes > 1 ? expanded : row);
    }
    png_write_end(png, NULL);
}

static bool write_guarded(png_structp png, png_infop info, struct host_picture picture,
                          enum png_choice kind, uint8_t *expanded)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_picture(png, info, picture, kind, expanded);
    return true;
}

static uint32_t write_file(const struct host_picture *picture, uint8_t *file, size_t room)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    uint8_t *expanded = malloc((size_t)picture->look->width * raw_rgb_bytes(picture->look));
    struct sink sink;
    sink.at = file;
    sink.end = file + room;
    png_set_write_fn(png, &sink, write_bytes, flush_nothing);

    bool written =
        info && expanded && write_guarded(png, info, *picture, picture->settings->png, expanded);
    free(expanded);
    png_destroy_write_struct(&png, &info);
    return written ? sink.at - file : 0;
}

static size_t frame_bytes(const struct drawing *drawing, const struct look *look)
{
    bool expands = drawing->settings.png == PNG_TRUECOLOR;
    return png_file_bound(look, expands ? raw_rgb_bytes(look) : look->pixel_bytes);
}

static struct codec_needs needs(const struct drawing *drawing, const struct look *look,
                                const struct engine_info *engine)
{
    return host_needs(drawing, look, engine, 0);
}

const struct codec LIBRARY_PNG_CODEC = {frame_bytes, needs, &HOST_ON_CPU, write_file};
