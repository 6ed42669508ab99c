#include "proto/base/jpeg_writer.h"

#include <setjmp.h>
#include <stdlib.h>

#include <jpeglib.h>

struct writer {
    struct jpeg_compress_struct library;
    struct jpeg_error_mgr errors;
    jmp_buf on_failure;
};

static void give_up(j_common_ptr library)
{
    longjmp(((struct writer *)library)->on_failure, 1);
}

static bool compress(struct writer *writer, const struct jpeg_order *order, uint8_t *row,
                     FILE *file)
{
    if (setjmp(writer->on_failure))
        return false;
    j_compress_ptr library = &writer->library;
    jpeg_create_compress(library);
    jpeg_stdio_dest(library, file);
    library->image_width = order->width;
    library->image_height = order->height;
    library->input_components = 3;
    library->in_color_space = JCS_RGB;
    jpeg_set_defaults(library);
    jpeg_set_quality(library, order->quality, TRUE);
    library->comp_info[0].h_samp_factor = library->comp_info[0].v_samp_factor = 1;
    library->optimize_coding = order->fits_codes;

    jpeg_start_compress(library, TRUE);
    for (int y = 0; y < order->height; y++) {
        if (!order->read_row(order->context, y, row))
            return false;
        jpeg_write_scanlines(library, &row, 1);
    }
    jpeg_finish_compress(library);
    return true;
}

bool jpeg_write_picture(const struct jpeg_order *order, FILE *file)
{
    struct writer writer = {0};
    writer.library.err = jpeg_std_error(&writer.errors);
    writer.errors.error_exit = give_up;
    uint8_t *row = malloc((size_t)order->width * 4);
    bool written = row && compress(&writer, order, row, file);
    jpeg_destroy_compress(&writer.library);
    free(row);
    return written;
}
