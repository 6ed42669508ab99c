#include "daemon/artwork/painter/picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A wider blur is made on a smaller copy, in which it has this sigma. */
#define WIDEST_BLUR 2.5

typedef float pixel_sum __attribute__((vector_size(16)));

bool picture_make(struct picture *picture, int width, int height)
{
    *picture = (struct picture){width, height, calloc((size_t)width * height, 4)};
    return picture->pixels;
}

void picture_free(struct picture *picture)
{
    free(picture->pixels);
    picture->pixels = NULL;
}

/* Catmull and Rom's cubic. It is sharp, and leaves a picture at its own size as it is. */
static double cubic(double x)
{
    x = fabs(x);
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/* Along one axis: each new pixel is a weighted sum of `taps` old ones, from its `first`. */
struct filter {
    int taps;
    int *first;
    float *weights;
};

/* A sigma of 0 stands for the cubic. Near an edge, the weights within make up for the others. */
static bool make_filter(struct filter *filter, int old_size, double start, double length,
                        int new_size, double sigma)
{
    double step = length / new_size, width = fmax(step, 1);
    double reach = sigma > 0 ? 3 * sigma + 1 : 2 * width;
    int taps = filter->taps = (int)fmin(ceil(2 * reach), old_size);
    filter->first = calloc(new_size, sizeof *filter->first);
    filter->weights = malloc((size_t)new_size * taps * sizeof *filter->weights);
    if (!filter->first || !filter->weights)
        return false;
    for (int i = 0; i < new_size; i++) {
        double center = start + (i + 0.5) * step - 0.5, sum = 0;
        int first = filter->first[i] = MAX(0, MIN((int)ceil(center - reach), old_size - taps));
        float *weights = filter->weights + (size_t)i * taps;
        for (int tap = 0; tap < taps; tap++) {
            double x = first + tap - center;
            weights[tap] =
                (float)(sigma > 0 ? exp(-x * x / (2 * sigma * sigma)) : cubic(x / width));
            sum += weights[tap];
        }
        for (int tap = 0; tap < taps; tap++)
            weights[tap] /= (float)sum;
    }
    return true;
}

static void add_row(float *restrict sums, const uint8_t *restrict row, int count, float weight)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        sums[i] += weight * (float)row[i];
}

/* The cubic overshoots, and no colour may be above its alpha. */
static void store_row(uint8_t *restrict row, const float *restrict sums, int width)
{
#pragma omp simd
    for (int i = 0; i < 4 * width; i++) {
        int16_t code = (int16_t)(int)(sums[i] + 0.5F);
        code = code < 0 ? 0 : code;
        row[i] = (uint8_t)(code > 255 ? 255 : code);
    }
    for (uint8_t *pixel = row; pixel < row + (size_t)4 * width; pixel += 4)
        for (int i = 0; pixel[3] < 255 && i < 3; i++)
            pixel[i] = MIN(pixel[i], pixel[3]);
}

/* Row by row, first down and then across, so that nothing in between is kept. */
static bool apply_filters(const struct picture *from, const struct filter *across,
                          const struct filter *down, struct picture *to)
{
    int left = across->first[0], width = across->first[to->width - 1] + across->taps - left;
    pixel_sum *columns = calloc((size_t)width + to->width, sizeof *columns);
    if (!columns)
        return false;
    pixel_sum *row = columns + width;
    for (int y = 0; y < to->height; y++) {
        memset(columns, 0, width * sizeof *columns);
        for (int tap = 0; tap < down->taps; tap++)
            add_row((float *)columns,
                    from->pixels + ((size_t)(down->first[y] + tap) * from->width + left) * 4,
                    4 * width, down->weights[(size_t)y * down->taps + tap]);
        const float *weight = across->weights;
        for (int x = 0; x < to->width; x++) {
            const pixel_sum *column = columns + (across->first[x] - left);
            pixel_sum sum = {0};
            for (int tap = 0; tap < across->taps; tap++)
                sum += column[tap] * *weight++;
            row[x] = sum;
        }
        store_row(to->pixels + (size_t)y * to->width * 4, (const float *)row, to->width);
    }
    free(columns);
    return true;
}

static bool filter_picture(const struct picture *from, struct area part, double sigma_x,
                           double sigma_y, struct picture *to)
{
    struct filter across = {0}, down = {0};
    bool done = make_filter(&across, from->width, part.left, part.width, to->width, sigma_x) &&
                make_filter(&down, from->height, part.top, part.height, to->height, sigma_y) &&
                apply_filters(from, &across, &down, to);
    free(across.first);
    free(across.weights);
    free(down.first);
    free(down.weights);
    return done;
}

bool picture_resample(const struct picture *from, struct area part, double blur, struct picture *to)
{
    if (blur <= 0)
        return filter_picture(from, part, 0, 0, to);
    double scale = fmin(1, WIDEST_BLUR / blur);
    int width = (int)ceil(to->width * scale), height = (int)ceil(to->height * scale);
    struct area whole = {0, 0, width, height};
    struct picture small = {0}, blurred = {0};
    blur = fmax(blur, 0.05); /* whose square is not 0 */
    bool done = picture_make(&small, width, height) && picture_make(&blurred, width, height) &&
                filter_picture(from, part, 0, 0, &small) &&
                filter_picture(&small, whole, blur * width / to->width, blur * height / to->height,
                               &blurred) &&
                filter_picture(&blurred, whole, 0, 0, to);
    picture_free(&small);
    picture_free(&blurred);
    return done;
}
