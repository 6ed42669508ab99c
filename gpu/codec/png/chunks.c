#include "gpu/codec/png/chunks.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <png.h>

enum {
    CHUNK_HEAD = 8 /* its length and its type */
};

/* All that comes before the stream, except the stream's size. */
struct png_head {
    uint32_t size;
    uint8_t bytes[PNG_HEAD_MAX];
};

static uint8_t *put_number(uint8_t *at, uint32_t number)
{
    number = htobe32(number);
    return mempcpy(at, &number, sizeof number);
}

/* Completes the chunk at `chunk`, whose data is in place, and returns its end. */
static uint8_t *seal_chunk(uint8_t *chunk, const char *type, uint32_t size)
{
    uint8_t *checked = put_number(chunk, size);
    uint8_t *data = mempcpy(checked, type, 4);
    return put_number(data + size, crc32_gzip_refl(0, checked, 4 + (uint64_t)size));
}

int png_color_type_of(int pixel_bytes)
{
    return pixel_bytes == 1   ? PNG_COLOR_TYPE_PALETTE
           : pixel_bytes == 3 ? PNG_COLOR_TYPE_RGB
                              : PNG_COLOR_TYPE_RGB_ALPHA;
}

static uint8_t *put_palette(uint8_t *at, const struct palette *palette, bool transparent)
{
    for (int i = 0; i < palette->size; i++)
        memcpy(at + CHUNK_HEAD + 3 * i, &palette->entry[i], 3);
    at = seal_chunk(at, "PLTE", 3 * palette->size);
    if (!transparent)
        return at;
    for (int i = 0; i < palette->size; i++)
        at[CHUNK_HEAD + i] = palette->entry[i].a;
    return seal_chunk(at, "tRNS", palette->size);
}

static void make_head(const struct look *look, const struct palette *palette, struct png_head *head)
{
    uint8_t *at = mempcpy(head->bytes, "\x89PNG\r\n\x1a\n", 8);

    const uint8_t form[] = {8, png_color_type_of(look->pixel_bytes), PNG_COMPRESSION_TYPE_BASE,
                            PNG_FILTER_TYPE_BASE, PNG_INTERLACE_NONE};
    memcpy(put_number(put_number(at + CHUNK_HEAD, look->width), look->height), form, sizeof form);
    at = seal_chunk(at, "IHDR", 8 + sizeof form);
    at[CHUNK_HEAD] = PNG_sRGB_INTENT_PERCEPTUAL;
    at = seal_chunk(at, "sRGB", 1);

    if (look->pixel_bytes == 1)
        at = put_palette(at, palette, look->background.transparent);
    head->size = at + CHUNK_HEAD - head->bytes;
}

uint32_t png_head_size(const struct pass *pass)
{
    struct png_head head;
    make_head(pass->look, pass->palettes, &head);
    return head.size;
}

/* Returns the file's size. */
static uint32_t wrap(const struct png_head *head, uint8_t *file, uint32_t stream_size)
{
    uint8_t *at = mempcpy(file, head->bytes, head->size - CHUNK_HEAD);
    at = seal_chunk(at, "IDAT", stream_size);
    return seal_chunk(at, "IEND", 0) - file;
}

void png_wrap_streams(const struct pass *pass, int threads, struct packets packets)
{
    struct png_head head;
    make_head(pass->look, pass->palettes, &head);
    uint8_t *files[BATCH_MAX_FRAMES + 1] = {pass->output};
    for (int i = 0; i < pass->shown; i++)
        files[i + 1] = files[i] + head.size + packets.sizes[i] + PNG_TAIL_SIZE;

    bool is_large = (size_t)(files[pass->shown] - files[0]) > THREADS_PAY_BYTES;
#pragma omp parallel for num_threads(threads) if (is_large) firstprivate(head)
    for (int i = 0; i < pass->shown; i++) {
        if (pass->palette_count > 1)
            make_head(pass->look, pass_palette(pass, i), &head);
        packets.sizes[i] = wrap(&head, files[i], packets.sizes[i]);
        packets.flags[i] = PACKET_KEY;
    }
}
