#include "daemon/artwork/painter/decode.h"

#include <setjmp.h>
#include <stdio.h>

/* clang-format off */
#include <jpeglib.h>
#include <jerror.h>
/* clang-format on */

struct reader {
    struct jpeg_decompress_struct jpeg; /* first, so that a callback can find the rest */
    struct jpeg_error_mgr errors;
    struct decoding *decoding;
    jmp_buf escape;
};

static void on_error(j_common_ptr jpeg)
{
    struct reader *reader = (struct reader *)jpeg;
    char reason[JMSG_LENGTH_MAX] = "it is cut short or damaged";
    if (jpeg->err->msg_code != JWRN_HIT_MARKER && jpeg->err->msg_code != JWRN_JPEG_EOF)
        jpeg->err->format_message(jpeg, reason);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        problem_no_memory(reader->decoding->problem);
    else
        decoding_refuse(reader->decoding, "JPEG", reason);
    longjmp(reader->escape, 1);
}

/* Cameras leave stray bytes, which do no harm. But where data is missing, the rest would be grey,
 * or blurred in a progressive file. */
static void on_message(j_common_ptr jpeg, int level)
{
    bool lacks_scans =
        jpeg->err->msg_code == JWRN_JPEG_EOF && ((struct reader *)jpeg)->jpeg.progressive_mode;
    if (level < 0 && (jpeg->err->msg_code == JWRN_HIT_MARKER || lacks_scans))
        on_error(jpeg);
}

static void read_markers(struct jpeg_decompress_struct *jpeg, struct decoding *decoding)
{
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->marker == JPEG_APP0 + 1 && !decoding->orientation)
            decoding_read_exif(decoding, marker->data, marker->data_length);
    unsigned size;
    if (jpeg_read_icc_profile(jpeg, &decoding->profile, &size))
        decoding->profile_size = size;
}

/* Decoding at a half, a quarter or an eighth of the size saves most of the time. */
static unsigned choose_divisor(const struct jpeg_decompress_struct *jpeg,
                               const struct decoding *decoding)
{
    bool swaps = orientation_swaps_sides(decoding->orientation);
    unsigned width = swaps ? decoding->least_height : decoding->least_width;
    unsigned height = swaps ? decoding->least_width : decoding->least_height;
    unsigned divisor = 8;
    while (divisor > 1 &&
           (jpeg->image_width / divisor < width || jpeg->image_height / divisor < height))
        divisor /= 2;
    return divisor;
}

static bool read_pixels(struct jpeg_decompress_struct *jpeg, struct decoding *decoding)
{
    jpeg_mem_src(jpeg, decoding->bytes, decoding->size);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xffff);
    jpeg_save_markers(jpeg, JPEG_APP0 + 2, 0xffff);
    jpeg_read_header(jpeg, TRUE);
    if (!decoding_allows(decoding, jpeg->image_width, jpeg->image_height, JPEG_MEGAPIXELS_MAX))
        return false;
    read_markers(jpeg, decoding);
    decoding->is_gray = jpeg->num_components == 1;
    decoding->is_cmyk = jpeg->num_components == 4;
    jpeg->out_color_space = decoding->is_cmyk ? JCS_CMYK : JCS_EXT_RGBA;
    jpeg->scale_num = 1;
    jpeg->scale_denom = choose_divisor(jpeg, decoding);
    jpeg_start_decompress(jpeg);

    struct picture *picture = &decoding->picture;
    if (!picture_make(picture, (int)jpeg->output_width, (int)jpeg->output_height))
        return problem_no_memory(decoding->problem);
    while (jpeg->output_scanline < jpeg->output_height) {
        uint8_t *row = picture->pixels + (size_t)jpeg->output_scanline * picture->width * 4;
        jpeg_read_scanlines(jpeg, &row, 1);
    }
    return true;
}

static bool read_guarded(struct reader *reader)
{
    if (setjmp(reader->escape))
        return false;
    jpeg_create_decompress(&reader->jpeg);
    return read_pixels(&reader->jpeg, reader->decoding);
}

bool decode_jpeg(struct decoding *decoding)
{
    struct reader reader = {.decoding = decoding};
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = on_error;
    reader.errors.emit_message = on_message;
    bool decoded = read_guarded(&reader);
    jpeg_destroy_decompress(&reader.jpeg);
    return decoded;
}
