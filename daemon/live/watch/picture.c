#include "daemon/live/watch/picture.h"

#include "daemon/live/watch/png_decoder.h"
#include "proto/base/jpeg_writer.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    JPEG_QUALITY = 90,
    PNG_SIDES_OFFSET = 16,
};

int64_t picture_rgb_bound(const uint8_t *png)
{
    uint32_t sides[2];
    memcpy(sides, png + PNG_SIDES_OFFSET, sizeof sides);
    return (int64_t)be32toh(sides[0]) * be32toh(sides[1]) * 4;
}

static bool make_rgb(struct picture *picture, struct png_decoder *decoder)
{
    picture->size = (size_t)picture->shape.width * picture->shape.height * picture->shape.channels;
    picture->bytes = malloc(picture->size);
    return picture->bytes &&
           png_decoder_read(decoder, &(struct iovec){picture->bytes, picture->size});
}

/* With room for alpha, and for the pixel that makes a row even. */
static size_t row_room(struct frame_shape shape)
{
    return ((size_t)shape.width + 1) * 4;
}

/* The next row, as RGB over black. */
static bool read_opaque_row(struct png_decoder *decoder, struct frame_shape shape, uint8_t *row)
{
    if (!png_decoder_read(decoder, &(struct iovec){row, (size_t)shape.width * shape.channels}))
        return false;
    for (size_t x = 0; shape.channels == 4 && x < (size_t)shape.width; x++) {
        unsigned alpha = row[4 * x + 3];
        for (int i = 0; i < 3; i++)
            row[3 * x + i] = (row[4 * x + i] * alpha + 127) / 255;
    }
    return true;
}

/* JPEG */

struct png_rows {
    struct png_decoder *decoder;
    struct frame_shape shape;
};

static bool read_jpeg_row(const void *context, int y, uint8_t *row)
{
    (void)y;
    const struct png_rows *rows = context;
    return read_opaque_row(rows->decoder, rows->shape, row);
}

static bool make_jpeg(struct picture *picture, struct png_decoder *decoder)
{
    char *bytes = NULL;
    FILE *file = open_memstream(&bytes, &picture->size);
    if (!file)
        return false;
    struct jpeg_order order = {.width = picture->shape.width,
                               .height = picture->shape.height,
                               .quality = JPEG_QUALITY,
                               .read_row = read_jpeg_row,
                               .context = &(struct png_rows){decoder, picture->shape}};
    bool made = jpeg_write_picture(&order, file);
    made &= fclose(file) == 0;
    picture->bytes = (uint8_t *)bytes;
    return made && bytes;
}

/* YUV. The weights are those of BT.709 for codes from 16 to 235 or 240, times 65536. */

static void weigh_luma(const uint8_t *restrict rgb, int width, uint8_t *restrict luma)
{
    for (int x = 0; x < width; x++, rgb += 3)
        luma[x] = (11966 * rgb[0] + 40254 * rgb[1] + 4064 * rgb[2] + (33 << 15)) >> 16;
}

static void weigh_chroma(const uint8_t *top, const uint8_t *bottom, int count, uint8_t *restrict u,
                         uint8_t *restrict v)
{
    for (int x = 0; x < count; x++, top += 6, bottom += 6) {
        int red = top[0] + top[3] + bottom[0] + bottom[3];
        int green = top[1] + top[4] + bottom[1] + bottom[4];
        int blue = top[2] + top[5] + bottom[2] + bottom[5];
        u[x] = (-6596 * red - 22188 * green + 28784 * blue + (257 << 17)) >> 18;
        v[x] = (28784 * red - 26145 * green - 2639 * blue + (257 << 17)) >> 18;
    }
}

static bool make_yuv(struct picture *picture, struct png_decoder *decoder)
{
    struct frame_shape read = picture->shape;
    int width = roundup(read.width, 2), height = roundup(read.height, 2);
    size_t plane = (size_t)width * height, room = row_room(read);
    *picture = (struct picture){{width, height, 3}, malloc(plane * 3 / 2), plane * 3 / 2};
    uint8_t *pair = malloc(2 * room);
    bool made = pair && picture->bytes;
    for (int y = 0; made && y < height; y++) {
        uint8_t *row = pair + y % 2 * room, *past = row + (size_t)read.width * 3;
        if (y < read.height)
            made = read_opaque_row(decoder, read, row);
        else
            memcpy(row, pair, room);
        memcpy(past, past - 3, 3);
        weigh_luma(row, width, picture->bytes + (size_t)y * width);
        uint8_t *u = picture->bytes + plane + (size_t)(y / 2) * (width / 2);
        if (y % 2)
            weigh_chroma(pair, row, width / 2, u, u + plane / 4);
    }
    free(pair);
    return made;
}

bool picture_make(struct picture *picture, enum form form, struct iovec png)
{
    static bool (*const MAKERS[FORMS])(struct picture *, struct png_decoder *) = {
        [FORM_RGB] = make_rgb, [FORM_JPEG] = make_jpeg, [FORM_YUV] = make_yuv};
    *picture = (struct picture){0};
    struct png_decoder *decoder = png_decoder_open(png, &picture->shape);
    bool made = decoder && MAKERS[form](picture, decoder);
    png_decoder_close(&decoder);
    return made;
}
