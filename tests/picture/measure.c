#include "tests/picture/measure.h"

#include "gpu/model/yuv.h"
#include <check.h>
#include <math.h>

const uint8_t *pixel_at(struct still still, int x, int y)
{
    return still.pixels + ((size_t)y * still.width + x) * still.channels;
}

double drive_at(struct still still, int x, int y)
{
    double code = fmin(pixel_at(still, x, y)[1], 254.5) / 255;
    return -log1p(-(code <= 0.04045 ? code / 12.92 : pow((code + 0.055) / 1.055, 2.4)));
}

static struct mass mass_between(struct still still, int left, int right)
{
    struct mass sum = {0};
    for (int y = 0; y < still.height; y++)
        for (int x = left; x < right; x++) {
            double drive = drive_at(still, x, y);
            sum = (struct mass){sum.total + drive, sum.x + drive * (x + 0.5),
                                sum.y + drive * (y + 0.5)};
        }
    return (struct mass){sum.total, sum.x / sum.total, sum.y / sum.total};
}

struct mass mass_of(struct still still)
{
    return mass_between(still, 0, still.width);
}

struct mass mass_of_column(struct still still, int x)
{
    return mass_between(still, x, x + 1);
}

double film_psnr(struct film a, struct film b)
{
    ck_assert_int_eq(a.count, b.count);
    double worst = 0;
    for (int frame = 0; frame < a.count; frame++) {
        struct still first = a.frames[frame], second = b.frames[frame];
        size_t size = (size_t)first.width * first.height * first.channels;
        ck_assert_uint_eq(size, (size_t)second.width * second.height * second.channels);
        double sum = 0;
        for (size_t i = 0; i < size; i++)
            sum += (first.pixels[i] - second.pixels[i]) * (first.pixels[i] - second.pixels[i]);
        worst = fmax(worst, sum / (double)size);
    }
    return 10 * log10(255 * 255 / fmax(worst, 1e-9));
}

static struct yuva yuva_at(struct still still, int x, int y)
{
    const uint8_t *pixel =
        pixel_at(still, min_int(x, still.width - 1), min_int(y, still.height - 1));
    return yuva_of(rgba_at(pixel, still.channels));
}

bool is_the_hosts_yuv(struct still still, const uint8_t *yuv420, const uint16_t *yuv444)
{
    int plane = still.width * still.height, columns = (still.width + 1) / 2;
    int chroma_size = columns * ((still.height + 1) / 2);
    const uint8_t *u = yuv420 + plane, *v = u + chroma_size, *alpha = v + chroma_size;
    bool same = true;
    for (int i = 0; i < plane; i++) {
        int x = i % still.width, y = i / still.width, chroma = y / 2 * columns + x / 2;
        unsigned u_sum = 0, v_sum = 0;
        for (int corner = 0; corner < 4; corner++) {
            struct yuva each = yuva_at(still, (x & ~1) + corner % 2, (y & ~1) + corner / 2);
            u_sum += each.u;
            v_sum += each.v;
        }
        struct yuva own = yuva_at(still, x, y);
        same &= yuv420[i] == yuv_code_8(own.y) && u[chroma] == yuv_code_8(u_sum / 4) &&
                v[chroma] == yuv_code_8(v_sum / 4) && yuv444[i] == yuv_code_10(own.y) &&
                yuv444[plane + i] == yuv_code_10(own.u) &&
                yuv444[2 * plane + i] == yuv_code_10(own.v) &&
                (still.channels == 3 || alpha[i] == own.a >> 8);
    }
    return same;
}
