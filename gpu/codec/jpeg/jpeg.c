/* A frame as a JPEG, which the host encodes. */
#include "gpu/codec/host/host.h"
#include "gpu/codec/raw/rows.h"
#include "proto/base/jpeg_writer.h"

#include <sys/param.h>

#include <jpeglib.h>

/* On libjpeg's scale, by enum quality_choice. */
static const int QUALITIES[] = {80, 93, 98};

static bool read_row(const void *context, int y, uint8_t *row)
{
    const struct host_picture *picture = context;
    const struct look *look = picture->look;
    raw_rgb_row(look, picture->palette, picture->pixels + (size_t)y * look_row_bytes(look), row);
    return true;
}

static uint32_t write_file(const struct host_picture *picture, uint8_t *bytes, size_t room)
{
    FILE *file = fmemopen(bytes, room, "wb");
    if (!file)
        return 0;
    struct jpeg_order order = {.width = picture->look->width,
                               .height = picture->look->height,
                               .quality = QUALITIES[picture->settings->quality],
                               .fits_codes = true,
                               .read_row = read_row,
                               .context = picture};
    long size = jpeg_write_picture(&order, file) ? ftell(file) : 0;
    return fclose(file) == 0 ? size : 0;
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
