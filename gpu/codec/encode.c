#include "gpu/codec/encode.h"

#include "gpu/backend/backend.h"
#include "gpu/codec/png/chunks.h"
#include "gpu/codec/png/library.h"
#include "gpu/codec/raw/raw.h"

#include <stdlib.h>

enum {
    ROWS_A_TASK = 64 /* even, for the chroma of yuv420p */
};

bool encode_deflates(const struct drawing *drawing)
{
    return drawing->encoding == FRAME_PNG && drawing->settings.png == PNG_FAST;
}

size_t encode_frame_bytes(const struct drawing *drawing, const struct look *look)
{
    if (drawing->encoding != FRAME_PNG)
        return raw_frame_bytes(drawing->encoding, look);
    size_t rows = drawing->settings.png == PNG_TRUECOLOR
                      ? raw_frame_bytes(FRAME_RGB, look) + look->height
                      : filtered_bytes(look, look->height);
    /* A narrow picture's strips each carry a code table of their own. */
    return PNG_HEAD_MAX + deflate_bound(rows) + 8 * (size_t)look->height + PNG_TAIL_SIZE;
}

static struct picture picture_at(struct picture first, int index)
{
    first.pixels += (size_t)index * first.look->height * look_row_bytes(first.look);
    return first;
}

static void encode_raw(enum frame_encoding encoding, struct picture first, int count, int threads,
                       uint8_t *output, uint32_t *sizes)
{
    size_t size = raw_frame_bytes(encoding, first.look);
    int height = first.look->height;
#pragma omp parallel for collapse(2) schedule(dynamic) num_threads(threads)
    for (int i = 0; i < count; i++)
        for (int top = 0; top < height; top += ROWS_A_TASK)
            raw_encode(encoding, picture_at(first, i), top, min_int(top + ROWS_A_TASK, height),
                       output + i * size);
    for (int i = 0; i < count; i++)
        sizes[i] = (uint32_t)size;
}

static bool encode_pngs(const struct drawing *drawing, struct picture first, int count, int threads,
                        uint8_t *output, uint32_t *sizes)
{
    size_t room = encode_frame_bytes(drawing, first.look);
    bool done = true;
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads)
    for (int i = 0; i < count; i++) {
        uint8_t *file = malloc(room);
        sizes[i] =
            file ? png_library_write(picture_at(first, i), drawing->settings.png, file, room) : 0;
#pragma omp ordered
        {
            if (sizes[i] > 0)
                output = mempcpy(output, file, sizes[i]);
            else
                done = false;
        }
        free(file);
    }
    return done;
}

bool encode_pictures(const struct drawing *drawing, struct picture first, int count, int threads,
                     uint8_t *output, uint32_t *sizes)
{
    if (drawing->encoding == FRAME_PNG)
        return encode_pngs(drawing, first, count, threads, output, sizes);
    encode_raw(drawing->encoding, first, count, threads, output, sizes);
    return true;
}
