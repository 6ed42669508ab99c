#include "gpu/codec/raw/rows.h"

#include "gpu/cpu/encoder.h"
#include "gpu/model/yuv.h"

enum {
    WIDTH_MAX = 8192,
    ROW_BYTES_MAX = 4 * WIDTH_MAX,
};

void raw_rgb_row(const struct look *look, const struct palette *palette, const uint8_t *pixels,
                 uint8_t *row)
{
    if (look->pixel_bytes > 1) {
        memcpy(row, pixels, look_row_bytes(look));
        return;
    }
    /* Whole entries are quicker to store, and each covers the spare byte of the one before. */
    const struct rgba *entry = palette->entry;
    size_t step = raw_rgb_bytes(look), last = look->width - 1;
    for (size_t x = 0; x < last; x++)
        memcpy(row + x * step, &entry[pixels[x]], sizeof *entry);
    memcpy(row + last * step, &entry[pixels[last]], step);
}

/* Widens `left` and `right` to hold all that is lit in a row of palette indices. */
static void find_lit(const struct look *look, const uint8_t *pixels, int *left, int *right)
{
    static const uint8_t unlit[32];
    int from = 0, to = look->width, step = sizeof unlit;
    while (from + step <= to && memcmp(pixels + from, unlit, sizeof unlit) == 0)
        from += step;
    while (to - step >= from && memcmp(pixels + to - step, unlit, sizeof unlit) == 0)
        to -= step;
    *left = min_int(*left, from);
    *right = max_int(*right, to);
}

static void convert_row(const struct look *look, const struct yuva *palette, const uint8_t *pixels,
                        int left, int right, struct yuva *row)
{
    int step = look->pixel_bytes;
    if (step == 1)
        for (int x = left; x < right; x++)
            row[x] = palette[pixels[x]];
    else
        for (int x = left; x < right; x++)
            row[x] = yuva_of(rgba_at(pixels + x * step, step));
}

static void encode_420_words(const struct strip *strip, const uint8_t *const pixels[2],
                             const int ys[2], uint8_t *frame)
{
    const struct look *look = strip->frames->pass->look;
    size_t width = look->width, luma_size = width * look->height;
    size_t chroma_size = raw_chroma_420_size(look);
    uint8_t *const luma[2] = {frame + ys[0] * width, frame + ys[1] * width};
    uint8_t *u = frame + luma_size + ys[0] / 2 * ((width + 1) / 2);
    strip->frames->kernels->to_yuv420(pixels, look->width, luma, u, u + chroma_size);
    for (int i = 0; i < 2 && look->background.transparent; i++) {
        uint8_t *restrict alpha = luma[i] + luma_size + 2 * chroma_size;
        for (size_t x = 0; x < width; x++)
            alpha[x] = pixels[i][4 * x + 3];
    }
}

/* Two rows, or the last alone. Most of a row is unlit, and that part is only filled. */
static void encode_420_pair(const struct strip *strip, const struct yuva *palette, int top,
                            uint8_t *frame)
{
    const struct look *look = strip->frames->pass->look;
    int width = look->width, half_width = (width + 1) / 2;
    int ys[2] = {top, min_int(top + 1, look->height - 1)};
    uint8_t pixels[2][ROW_BYTES_MAX];
    for (int i = 0; i < 2; i++)
        strip_paint_row(strip, ys[i], pixels[i]);
    if (look->pixel_bytes == 4) {
        encode_420_words(strip, (const uint8_t *[]){pixels[0], pixels[1]}, ys, frame);
        return;
    }

    int left = width, right = 0;
    for (int i = 0; i < 2 && look->pixel_bytes == 1; i++)
        find_lit(look, pixels[i], &left, &right);
    left = look->pixel_bytes == 1 ? left & ~1 : 0;
    right = look->pixel_bytes == 1 ? min_int(right + (right & 1), width) : width;

    size_t luma_size = (size_t)width * look->height, chroma_size = raw_chroma_420_size(look);
    struct yuva rows[2][WIDTH_MAX + 1];
    for (int i = 0; i < 2; i++) {
        convert_row(look, palette, pixels[i], left, right, rows[i]);
        if (right > left)
            rows[i][right] = rows[i][right - 1];

        uint8_t *luma = memset(frame + (size_t)ys[i] * width, yuv_code_8(palette[0].y), width);
        for (int x = left; x < right; x++)
            luma[x] = yuv_code_8(rows[i][x].y);
        if (!look->background.transparent)
            continue;
        uint8_t *alpha = memset(luma + luma_size + 2 * chroma_size, palette[0].a >> 8, width);
        for (int x = left; x < right; x++)
            alpha[x] = rows[i][x].a >> 8;
    }

    uint8_t *u = frame + luma_size + (size_t)top / 2 * half_width, *v = u + chroma_size;
    memset(u, yuv_code_8(palette[0].u), half_width);
    memset(v, yuv_code_8(palette[0].v), half_width);
    for (int x = left; x < right; x += 2) {
        u[x / 2] =
            yuv_code_8((rows[0][x].u + rows[0][x + 1].u + rows[1][x].u + rows[1][x + 1].u) / 4);
        v[x / 2] =
            yuv_code_8((rows[0][x].v + rows[0][x + 1].v + rows[1][x].v + rows[1][x + 1].v) / 4);
    }
}

static void encode_444_row(const struct strip *strip, const struct yuva *palette, int y,
                           uint8_t *frame)
{
    const struct look *look = strip->frames->pass->look;
    struct yuva row[WIDTH_MAX];
    uint8_t pixels[ROW_BYTES_MAX];
    strip_paint_row(strip, y, pixels);
    convert_row(look, palette, pixels, 0, look->width, row);

    size_t plane = (size_t)look->width * look->height;
    uint16_t *codes = (uint16_t *)frame + (size_t)y * look->width;
    for (int x = 0; x < look->width; x++) {
        codes[x] = yuv_code_10(row[x].y);
        codes[plane + x] = yuv_code_10(row[x].u);
        codes[2 * plane + x] = yuv_code_10(row[x].v);
    }
    for (int x = 0; x < look->width && look->background.transparent; x++)
        codes[3 * plane + x] = row[x].a >> 6;
}

void raw_encode_strip(enum frame_encoding encoding, const struct strip *strip, uint8_t *frame)
{
    const struct look *look = strip->frames->pass->look;
    const struct palette *palette =
        pass_palette(strip->frames->pass, strip->frames->first + strip->frame);
    if (encoding == FRAME_RGB) {
        uint8_t pixels[ROW_BYTES_MAX];
        for (int y = strip->top; y < strip->bottom; y++) {
            strip_paint_row(strip, y, pixels);
            raw_rgb_row(look, palette, pixels,
                        frame + (size_t)y * look->width * raw_rgb_bytes(look));
        }
        return;
    }

    struct yuva table[PALETTE_MAX] = {0};
    for (int i = 0; i < palette->size; i++)
        table[i] = yuva_of(palette->entry[i]);
    for (int y = strip->top; y < strip->bottom; y += encoding == FRAME_YUV420 ? 2 : 1)
        (encoding == FRAME_YUV420 ? encode_420_pair : encode_444_row)(strip, table, y, frame);
}
