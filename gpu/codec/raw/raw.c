#include "gpu/codec/raw/raw.h"

/* BT.709 of limited range, in 8-bit codes with 8 more bits behind the point. */
struct yuva {
    uint16_t y, u, v, a;
};

enum {
    WIDTH_MAX = 8192
};

int raw_rgb_bytes(const struct look *look)
{
    return look->background.transparent ? 4 : 3;
}

static size_t chroma_420_size(const struct look *look)
{
    return (size_t)((look->width + 1) / 2) * ((look->height + 1) / 2);
}

size_t raw_frame_bytes(enum frame_encoding encoding, const struct look *look)
{
    size_t pixels = (size_t)look->width * look->height;
    if (encoding == FRAME_YUV420)
        return pixels * (look->background.transparent ? 2 : 1) + 2 * chroma_420_size(look);
    return pixels * raw_rgb_bytes(look) * (encoding == FRAME_YUV444_10 ? 2 : 1);
}

static const uint8_t *row_at(struct picture picture, int y)
{
    return picture.pixels + (size_t)y * look_row_bytes(picture.look);
}

void raw_rgb_row(struct picture picture, int y, uint8_t *row)
{
    const uint8_t *pixels = row_at(picture, y);
    if (picture.look->pixel_bytes > 1) {
        memcpy(row, pixels, look_row_bytes(picture.look));
        return;
    }
    /* Whole entries are quicker to store, and each covers the spare byte of the one before. */
    const struct rgba *entry = picture.palette->entry;
    size_t step = raw_rgb_bytes(picture.look), last = picture.look->width - 1;
    for (size_t x = 0; x < last; x++)
        memcpy(row + x * step, &entry[pixels[x]], sizeof *entry);
    memcpy(row + last * step, &entry[pixels[last]], step);
}

static struct yuva to_yuva(struct rgba pixel)
{
    float r = pixel.r, g = pixel.g, b = pixel.b;
    float luma = 0.2126f * r + 0.7152f * g + 0.0722f * b;
    return (struct yuva){
        .y = (uint16_t)(256 * 16.0f + luma * (256 * 219 / 255.0f)),
        .u = (uint16_t)(256 * 128.0f + (b - luma) * (256 * 224 / 255.0f / 1.8556f)),
        .v = (uint16_t)(256 * 128.0f + (r - luma) * (256 * 224 / 255.0f / 1.5748f)),
        .a = (uint16_t)(pixel.a * 257),
    };
}

/* Widens `left` and `right` to hold all that is lit in a row of palette indices. */
static void find_lit(struct picture picture, int y, int *left, int *right)
{
    const uint8_t *pixels = row_at(picture, y);
    static const uint8_t unlit[32];
    int from = 0, to = picture.look->width, step = sizeof unlit;
    while (from + step <= to && memcmp(pixels + from, unlit, sizeof unlit) == 0)
        from += step;
    while (to - step >= from && memcmp(pixels + to - step, unlit, sizeof unlit) == 0)
        to -= step;
    *left = min_int(*left, from);
    *right = max_int(*right, to);
}

static void convert_row(struct picture picture, const struct yuva *palette, int y, int left,
                        int right, struct yuva *row)
{
    const uint8_t *pixels = row_at(picture, y);
    int step = picture.look->pixel_bytes;
    if (step == 1)
        for (int x = left; x < right; x++)
            row[x] = palette[pixels[x]];
    else
        for (int x = left; x < right; x++) {
            const uint8_t *p = pixels + x * step;
            row[x] = to_yuva((struct rgba){p[0], p[1], p[2], step == 4 ? p[3] : 255});
        }
}

static uint8_t code_8(unsigned value)
{
    return (uint8_t)((value + 128) >> 8);
}

/* Two rows, or the last alone. Most of a row is unlit, and that part is only filled. */
static void encode_420_pair(struct picture picture, const struct yuva *palette, int top,
                            uint8_t *frame)
{
    const struct look *look = picture.look;
    int width = look->width, half_width = (width + 1) / 2;
    int ys[2] = {top, min_int(top + 1, look->height - 1)};
    int left = width, right = 0;
    for (int i = 0; i < 2 && look->pixel_bytes == 1; i++)
        find_lit(picture, ys[i], &left, &right);
    left = look->pixel_bytes == 1 ? left & ~1 : 0;
    right = look->pixel_bytes == 1 ? min_int(right + (right & 1), width) : width;

    size_t luma_size = (size_t)width * look->height, chroma_size = chroma_420_size(look);
    struct yuva rows[2][WIDTH_MAX + 1];
    for (int i = 0; i < 2; i++) {
        convert_row(picture, palette, ys[i], left, right, rows[i]);
        if (right > left)
            rows[i][right] = rows[i][right - 1];

        uint8_t *luma = memset(frame + (size_t)ys[i] * width, code_8(palette[0].y), width);
        for (int x = left; x < right; x++)
            luma[x] = code_8(rows[i][x].y);
        if (!look->background.transparent)
            continue;
        uint8_t *alpha = memset(luma + luma_size + 2 * chroma_size, palette[0].a >> 8, width);
        for (int x = left; x < right; x++)
            alpha[x] = rows[i][x].a >> 8;
    }

    uint8_t *u = frame + luma_size + (size_t)top / 2 * half_width, *v = u + chroma_size;
    memset(u, code_8(palette[0].u), half_width);
    memset(v, code_8(palette[0].v), half_width);
    for (int x = left; x < right; x += 2) {
        u[x / 2] = code_8((rows[0][x].u + rows[0][x + 1].u + rows[1][x].u + rows[1][x + 1].u) / 4);
        v[x / 2] = code_8((rows[0][x].v + rows[0][x + 1].v + rows[1][x].v + rows[1][x + 1].v) / 4);
    }
}

static void encode_444_row(struct picture picture, const struct yuva *palette, int y,
                           uint8_t *frame)
{
    const struct look *look = picture.look;
    struct yuva row[WIDTH_MAX];
    convert_row(picture, palette, y, 0, look->width, row);

    size_t plane = (size_t)look->width * look->height;
    uint16_t *codes = (uint16_t *)frame + (size_t)y * look->width;
    for (int x = 0; x < look->width; x++) {
        codes[x] = (row[x].y + 32) >> 6;
        codes[plane + x] = (row[x].u + 32) >> 6;
        codes[2 * plane + x] = (row[x].v + 32) >> 6;
    }
    for (int x = 0; x < look->width && look->background.transparent; x++)
        codes[3 * plane + x] = row[x].a >> 6;
}

void raw_encode(enum frame_encoding encoding, struct picture picture, int top, int bottom,
                uint8_t *frame)
{
    if (encoding == FRAME_RGB) {
        size_t row_bytes = (size_t)picture.look->width * raw_rgb_bytes(picture.look);
        for (int y = top; y < bottom; y++)
            raw_rgb_row(picture, y, frame + y * row_bytes);
        return;
    }

    struct yuva palette[PALETTE_MAX] = {0};
    for (int i = 0; i < picture.palette->size; i++)
        palette[i] = to_yuva(picture.palette->entry[i]);
    for (int y = top; y < bottom; y += encoding == FRAME_YUV420 ? 2 : 1)
        (encoding == FRAME_YUV420 ? encode_420_pair : encode_444_row)(picture, palette, y, frame);
}
