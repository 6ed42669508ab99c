#include "daemon/live/png_decoder.h"

#include <png.h>
#include <stdlib.h>

struct unpacker {
    struct piece file; /* what is left of it */
    png_structp png;
    png_infop info;
    int rows_left;
    uint8_t *row;
};

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    if (copy_piece(png_get_io_ptr(png), bytes, size) < size)
        png_error(png, "the frame is cut short");
}

static bool read_head(struct unpacker *unpacker, struct frame_shape *shape)
{
    png_structp png = unpacker->png;
    png_infop info = unpacker->info;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, &unpacker->file, read_bytes);
    png_read_info(png, info);
    png_set_expand(png);
    png_read_update_info(png, info);
    *shape =
        (struct frame_shape){(int)png_get_image_width(png, info),
                             (int)png_get_image_height(png, info), png_get_channels(png, info)};
    unpacker->rows_left = shape->height;
    unpacker->row = malloc(png_get_rowbytes(png, info));
    return unpacker->row;
}

struct unpacker *unpacker_open(struct piece png, struct frame_shape *shape)
{
    struct unpacker *unpacker = malloc(sizeof *unpacker);
    if (!unpacker)
        return NULL;
    *unpacker = (struct unpacker){
        .file = png, .png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL)};
    unpacker->info = png_create_info_struct(unpacker->png);
    if (!unpacker->info || !read_head(unpacker, shape))
        unpacker_close(&unpacker);
    return unpacker;
}

bool unpacker_next(struct unpacker *unpacker, struct piece *row)
{
    *row = (struct piece){0};
    if (unpacker->rows_left == 0)
        return true;
    if (setjmp(png_jmpbuf(unpacker->png)))
        return false;
    png_read_row(unpacker->png, unpacker->row, NULL);
    unpacker->rows_left--;
    *row = (struct piece){unpacker->row, png_get_rowbytes(unpacker->png, unpacker->info)};
    return true;
}

void unpacker_close(struct unpacker **owner)
{
    struct unpacker *unpacker = *owner;
    if (!unpacker)
        return;
    *owner = NULL;
    png_destroy_read_struct(&unpacker->png, &unpacker->info, NULL);
    free(unpacker->row);
    free(unpacker);
}
