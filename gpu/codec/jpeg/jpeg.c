/* Baseline JPEG, through libjpeg. Colour keeps its full resolution, which thin lines need. */
#include "gpu/codec/host/host.h"
#include "gpu/codec/raw/rows.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include <jpeglib.h>

/* On libjpeg's scale, by enum quality_choice. */
static const int QUALITIES[] = {80, 93, 98};

struct writer {
    struct jpeg_compress_struct library;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr sink;
    jmp_buf on_failure;
};

static void give_up(j_common_ptr library)
{
    longjmp(((struct writer *)library)->on_failure, 1);
}

static boolean on_no_room(j_compress_ptr library)
{
    give_up((j_common_ptr)library);
    return FALSE;
}

static void do_nothing(j_compress_ptr library)
{
    (void)library;
}

/* `row` has room for one row of RGB. */
static bool compress(struct writer *writer, const struct host_picture *picture, uint8_t *row)
{
    if (setjmp(writer->on_failure))
        return false;
    const struct look *look = picture->look;
    j_compress_ptr library = &writer->library;
    jpeg_create_compress(library);
    library->dest = &writer->sink;
    library->image_width = look->width;
    library->image_height = look->height;
    library->input_components = 3;
    library->in_color_space = JCS_RGB;
    jpeg_set_defaults(library);
    jpeg_set_quality(library, QUALITIES[picture->settings->quality], TRUE);
    library->comp_info[0].h_samp_factor = library->comp_info[0].v_samp_factor = 1;
    library->optimize_coding = TRUE;

    jpeg_start_compress(library, TRUE);
    for (int y = 0; y < look->height; y++) {
        raw_rgb_row(look, picture->palette, picture->pixels + (size_t)y * look_row_bytes(look),
                    row);
        jpeg_write_scanlines(library, &row, 1);
    }
    jpeg_finish_compress(library);
    return true;
}

static uint32_t write_file(const struct host_picture *picture, uint8_t *file, size_t room)
{
    struct writer writer = {.sink = {.free_in_buffer = room,
                                     .init_destination = do_nothing,
                                     .empty_output_buffer = on_no_room,
                                     .term_destination = do_nothing}};
    writer.sink.next_output_byte = file;
    writer.library.err = jpeg_std_error(&writer.errors);
    writer.errors.error_exit = give_up;
    uint8_t *row = malloc((size_t)picture->look->width * raw_rgb_bytes(picture->look));
    bool written = row && compress(&writer, picture, row);
    jpeg_destroy_compress(&writer.library);
    free(row);
    return written ? room - writer.sink.free_in_buffer : 0;
}

/* Noise of pure colours takes about 3 bytes for each pixel of a whole block, at the best quality.
 */
static size_t frame_bytes(const struct drawing *drawing, const struct look *look)
{
    (void)drawing;
    return 5 * (size_t)roundup(look->width, DCTSIZE) * roundup(look->height, DCTSIZE) + 2048;
}

/* To fit its Huffman codes, libjpeg holds all of a picture's coefficients. */
static struct codec_needs needs(const struct drawing *drawing, const struct look *look,
                                const struct engine_info *engine)
{
    return host_needs(drawing, look, engine, 3 * sizeof(JCOEF) * look_plane_size(look));
}

const struct codec JPEG_CODEC = {frame_bytes, needs, &HOST_ON_CPU, write_file};
