#include "daemon/live/watch/png_decoder.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

struct png_decoder {
    struct iovec file; /* what is left of it */
    png_structp png;
    png_infop info;
    int rows_left;
};

static void read_bytes(png_structp png, png_bytep bytes, size_t size)
{
    struct iovec *file = png_get_io_ptr(png);
    if (file->iov_len < size)
        png_error(png, "the frame is cut short");
    memcpy(bytes, file->iov_base, size);
    *file = (struct iovec){(uint8_t *)file->iov_base + size, file->iov_len - size};
}

static bool read_head(struct png_decoder *decoder, struct frame_shape *shape)
{
    png_structp png = decoder->png;
    png_infop info = decoder->info;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, &decoder->file, read_bytes);
    png_read_info(png, info);
    png_set_expand(png);
    png_read_update_info(png, info);
    *shape =
        (struct frame_shape){(int)png_get_image_width(png, info),
                             (int)png_get_image_height(png, info), png_get_channels(png, info)};
    decoder->rows_left = shape->height;
    return true;
}

struct png_decoder *png_decoder_open(struct iovec png, struct frame_shape *shape)
{
    struct png_decoder *decoder = malloc(sizeof *decoder);
    if (!decoder)
        return NULL;
    *decoder = (struct png_decoder){
        .file = png, .png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL)};
    decoder->info = png_create_info_struct(decoder->png);
    if (!decoder->info || !read_head(decoder, shape))
        png_decoder_close(&decoder);
    return decoder;
}

bool png_decoder_read(struct png_decoder *decoder, struct iovec *rows)
{
    size_t room = rows->iov_len, row_size = png_get_rowbytes(decoder->png, decoder->info);
    rows->iov_len = 0;
    if (setjmp(png_jmpbuf(decoder->png)))
        return false;
    for (; decoder->rows_left > 0 && row_size <= room - rows->iov_len; decoder->rows_left--) {
        png_read_row(decoder->png, (uint8_t *)rows->iov_base + rows->iov_len, NULL);
        rows->iov_len += row_size;
    }
    return true;
}

bool png_decoder_is_done(const struct png_decoder *decoder)
{
    return decoder->rows_left == 0;
}

void png_decoder_close(struct png_decoder **owner)
{
    struct png_decoder *decoder = *owner;
    if (!decoder)
        return;
    *owner = NULL;
    png_destroy_read_struct(&decoder->png, &decoder->info, NULL);
    free(decoder);
}
