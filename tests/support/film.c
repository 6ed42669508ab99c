#include "tests/support/film.h"

#include <check.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    BLOCK = 512,
    SIZE_AT = 124,
    CHECKSUM_AT = 148,
    CHECKSUM_SIZE = 8,
    MAGIC_AT = 257,
};

struct still still_from_png(struct bytes png)
{
    static const char END[12] = "\0\0\0\0IEND\xAE\x42\x60\x82";
    ck_assert(png.size > sizeof END && !memcmp(png.data + png.size - sizeof END, END, sizeof END));

    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert_msg(png_image_begin_read_from_memory(&image, png.data, png.size), "%s",
                  image.message);
    bool has_palette = image.format & PNG_FORMAT_FLAG_COLORMAP;
    image.format = image.format & PNG_FORMAT_FLAG_ALPHA ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB;
    uint8_t *pixels = lasting_alloc(PNG_IMAGE_SIZE(image));
    png_image_finish_read(&image, NULL, pixels, 0, NULL);
    ck_assert_msg(!image.warning_or_error, "libpng says: %s", image.message);
    return (struct still){image.width, image.height, PNG_IMAGE_SAMPLE_CHANNELS(image.format),
                          has_palette, pixels};
}

static size_t member_size(const char *header)
{
    unsigned long sum = 0;
    for (int i = 0; i < BLOCK; i++)
        sum += i >= CHECKSUM_AT && i < CHECKSUM_AT + CHECKSUM_SIZE ? ' ' : (uint8_t)header[i];
    ck_assert_uint_eq(strtoul(header + CHECKSUM_AT, NULL, 8), sum);
    ck_assert_mem_eq(header + MAGIC_AT, "ustar", strlen("ustar"));
    return strtoul(header + SIZE_AT, NULL, 8);
}

/* Walks the members whose headers are whole, and returns where the last one ends. */
static size_t count_members(struct bytes tar, int *count)
{
    size_t at = 0;
    for (*count = 0; at + BLOCK <= tar.size && tar.data[at]; ++*count)
        at += BLOCK + roundup(member_size(tar.data + at), BLOCK);
    return at;
}

bool film_is_cut(struct bytes tar)
{
    int count;
    size_t end = count_members(tar, &count);
    return end > tar.size || (end < tar.size && tar.data[end]);
}

struct film film_from_tar(struct bytes tar)
{
    static const char END[2 * BLOCK];
    struct film film;
    size_t end = count_members(tar, &film.count);
    ck_assert_msg(end + sizeof END <= tar.size && !memcmp(tar.data + end, END, sizeof END),
                  "the tar has no proper end");

    film.frames = lasting_alloc(film.count * sizeof *film.frames);
    char *header = tar.data;
    for (int i = 0; i < film.count; i++) {
        ck_assert_str_eq(header, lasting_text("frame-%06d.png", i));
        size_t size = member_size(header);
        film.frames[i] = still_from_png((struct bytes){.data = header + BLOCK, .size = size});
        header += BLOCK + roundup(size, BLOCK);
    }
    return film;
}

struct film film_from_rgb(struct bytes rgb, int width, int height, int channels)
{
    size_t size = (size_t)width * height * channels;
    ck_assert_uint_eq(rgb.size % size, 0);
    struct film film = {rgb.size / size, lasting_alloc(rgb.size / size * sizeof *film.frames)};
    for (int i = 0; i < film.count; i++)
        film.frames[i] =
            (struct still){width, height, channels, false, (uint8_t *)rgb.data + i * size};
    return film;
}

struct film film_part(struct film film, int first, int count)
{
    ck_assert_int_le(first + count, film.count);
    return (struct film){count, film.frames + first};
}

int still_difference(struct still a, struct still b)
{
    ck_assert(a.width == b.width && a.height == b.height && a.channels == b.channels);
    int worst = 0;
    for (size_t i = 0; i < (size_t)a.width * a.height * a.channels; i++)
        worst = MAX(worst, abs(a.pixels[i] - b.pixels[i]));
    return worst;
}

int film_difference(struct film a, struct film b)
{
    ck_assert_int_eq(a.count, b.count);
    ck_assert_int_gt(a.count, 0);
    int worst = 0;
    for (int i = 0; i < a.count; i++) {
        int difference = still_difference(a.frames[i], b.frames[i]);
        worst = MAX(worst, difference);
    }
    return worst;
}

struct lit still_lit(struct still still, int level)
{
    struct lit lit = {0, still.width, -1, still.height, -1};
    const uint8_t *pixel = still.pixels;
    for (int y = 0; y < still.height; y++)
        for (int x = 0; x < still.width; x++, pixel += still.channels)
            if (pixel[0] > level || pixel[1] > level || pixel[2] > level)
                lit = (struct lit){lit.count + 1, MIN(lit.left, x), MAX(lit.right, x),
                                   MIN(lit.top, y), y};
    return lit;
}
