#include "gpu/codec/png/library.h"

#include "gpu/codec/codec.h"
#include "gpu/codec/png/chunks.h"
#include "gpu/codec/png/stream.h"
#include "gpu/codec/raw/rows.h"
#include "gpu/cpu/encoder.h"

#include <png.h>
#include <stdlib.h>
#include <zlib.h>

/* The pixels of a batch, which the host holds all at once, are at most this many bytes. */
#define BATCH_PIXEL_BYTES ((size_t)64 << 20)

struct picture {
    const struct look *look;
    const struct palette *palette;
    const uint8_t *pixels;
};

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

static void set_palette(png_structp png, png_infop info, struct picture picture)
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
static void write_picture(png_structp png, png_infop info, struct picture picture,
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

static bool write_guarded(png_structp png, png_infop info, struct picture picture,
                          enum png_choice kind, uint8_t *expanded)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_picture(png, info, picture, kind, expanded);
    return true;
}

/* Returns the file's size, or 0 if memory or `room` ran out. */
static uint32_t write_file(struct picture picture, enum png_choice kind, uint8_t *file, size_t room)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    uint8_t *expanded = malloc((size_t)picture.look->width * raw_rgb_bytes(picture.look));
    struct sink sink;
    sink.at = file;
    sink.end = file + room;
    png_set_write_fn(png, &sink, write_bytes, flush_nothing);

    bool written = info && expanded && write_guarded(png, info, picture, kind, expanded);
    free(expanded);
    png_destroy_write_struct(&png, &info);
    return written ? sink.at - file : 0;
}

static size_t frame_bytes(const struct drawing *drawing, const struct look *look)
{
    bool expands = drawing->settings.png == PNG_TRUECOLOR;
    return png_file_bound(look, expands ? raw_rgb_bytes(look) : look->pixel_bytes);
}

static size_t picture_bytes(const struct look *look)
{
    return (size_t)look->height * look_row_bytes(look);
}

bool png_library_encode(const struct pass *pass, const uint8_t *pixels, int threads,
                        struct packets packets)
{
    size_t room = frame_bytes(pass->drawing, pass->look);
    uint8_t *output = pass->output;
    bool done = true;
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads)
    for (int i = 0; i < pass->shown; i++) {
        struct picture picture = {pass->look, pass_palette(pass, i),
                                  pixels + i * picture_bytes(pass->look)};
        uint8_t *file = malloc(room);
        uint32_t size = file ? write_file(picture, pass->drawing->settings.png, file, room) : 0;
        packets.sizes[i] = size;
        packets.flags[i] = PACKET_KEY;
#pragma omp ordered
        {
            if (size > 0)
                output = mempcpy(output, file, size);
            else
                done = false;
        }
        free(file);
    }
    return done;
}

/* A group may hold fewer frames than there are threads, so the whole pass is painted first. */
static size_t scratch_bytes(const struct pass *pass, int frames, int threads)
{
    (void)frames;
    (void)threads;
    return pass->shown * picture_bytes(pass->look);
}

static bool encode(const struct cpu_frames *frames, struct packets packets)
{
    const struct pass *pass = frames->pass;
    cpu_paint_frames(frames, frames->scratch + frames->first * picture_bytes(pass->look));
    return frames->first + frames->count < pass->shown ||
           png_library_encode(pass, frames->scratch, frames->threads, packets);
}

static struct codec_needs needs(const struct drawing *drawing, const struct look *look,
                                const struct engine_info *engine)
{
    size_t pixels = look_plane_size(look) * look->pixel_bytes;
    int at_once = (int)clamp_f64((double)BATCH_PIXEL_BYTES / (double)pixels, 1,
                                 min_int(engine->threads, BATCH_MAX_FRAMES));
    /* Small frames may come in several rounds. Only the pages of a file that it fills count. */
    int most = (int)clamp_f64(2.5e6 * at_once / (double)pixels, at_once, BATCH_MAX_FRAMES);
    return (struct codec_needs){
        .host_bytes = most * pixels + frame_bytes(drawing, look),
        .frames_at_once = at_once,
        .most_frames = most,
    };
}

static const struct cpu_encoder ON_CPU = {scratch_bytes, encode};

const struct codec LIBRARY_PNG_CODEC = {frame_bytes, needs, &ON_CPU};
