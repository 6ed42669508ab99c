#include "gpu/path/geometry.h"

#include "gpu/look/look.h"
#include "proto/settings/auto.h"

#define FURTHEST 1e15f /* pixels; a stroke's squared length still fits in a float */

struct vector {
    double x, y;
};

/* Where a vector of the signal points on the screen, whose y runs down. */
static struct vector turn(const struct drawing *drawing, const struct moment *moment,
                          struct vector v)
{
    const struct settings *settings = &drawing->settings;
    int side = look_side(settings);
    enum mode_choice mode = settings_mode(settings, drawing->audio.channels);
    if (geometry_has_gain(drawing))
        v = (struct vector){mode_draws_time(mode) ? v.x : v.x * moment->gain, v.y * moment->gain};
    if (mode == MODE_GONIOMETER)
        v = (struct vector){(v.y - v.x) / 2, (v.x + v.y) / 2};
    if (mode_draws_time(mode))
        v.x *= (double)settings->width / side;
    if (mode == MODE_WAVE)
        v.y *= (double)settings->height / side;
    if (settings->swap)
        v = (struct vector){v.y, v.x};
    v = (struct vector){settings->flip_x ? -v.x : v.x, settings->flip_y ? -v.y : v.y};

    double angle = moment->rotate * M_PI / 180, size = moment->scale * side / 2;
    return (struct vector){size * (v.x * cos(angle) - v.y * sin(angle)),
                           -size * (v.x * sin(angle) + v.y * cos(angle))};
}

/* A bijection whose output bits each depend on all input bits. */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* Two independent normal values, by Box and Muller's method. */
static struct vector shake(uint32_t seed, int64_t sample)
{
    uint64_t bits = mix(mix(seed + 1ULL) + (uint64_t)sample * 0x9e3779b97f4a7c15);
    float radius = sqrtf(-2 * logf((float)((bits >> 40) + 1) * 0x1p-24f));
    float angle = (float)(bits & 0xffffff) * (float)(2 * M_PI * 0x1p-24);
    return (struct vector){radius * cosf(angle), radius * sinf(angle)};
}

static void scatter(const struct drawing *drawing, struct span samples, struct stroke *strokes)
{
    const struct settings *settings = &drawing->settings;
    double sigma = settings->scatter * look_frame_side(drawing) / LOOK_NOMINAL_SIDE;
    struct vector from = shake(settings->seed, samples.first != 0 ? samples.first - 1 : 0);
    for (int64_t i = 0; i < samples.count; i++) {
        struct vector to = shake(settings->seed, samples.first + i);
        strokes[i].x0 += (float)(sigma * from.x);
        strokes[i].y0 += (float)(sigma * from.y);
        strokes[i].x1 += (float)(sigma * to.x);
        strokes[i].y1 += (float)(sigma * to.y);
        from = to;
    }
}

void geometry_place(const struct drawing *drawing, const struct moment *moment, struct span samples,
                    struct stroke *strokes)
{
    const struct settings *settings = &drawing->settings;
    double half_side = look_side(settings) / 2.0;
    struct vector origin = {settings->width / 2.0 + moment->offset_x * half_side,
                            settings->height / 2.0 - moment->offset_y * half_side};
    struct vector x_axis = turn(drawing, moment, (struct vector){1, 0});
    struct vector y_axis = turn(drawing, moment, (struct vector){0, 1});

    /* A stroke's four numbers are one vector. Each is its own axis's share plus the other's. */
    const float start[4] = {origin.x, origin.y, origin.x, origin.y};
    const float own[4] = {x_axis.x, y_axis.y, x_axis.x, y_axis.y};
    const float other[4] = {y_axis.x, x_axis.y, y_axis.x, x_axis.y};
    for (int64_t i = 0; i < samples.count; i++) {
        float from[4], to[4];
        memcpy(from, &strokes[i], sizeof from);
        const float partner[4] = {from[1], from[0], from[3], from[2]};
#pragma omp simd
        for (int j = 0; j < 4; j++)
            to[j] = clamp(start[j] + own[j] * from[j] + other[j] * partner[j], -FURTHEST, FURTHEST);
        memcpy(&strokes[i], to, sizeof to);
    }
    if (settings->scatter > 0)
        scatter(drawing, samples, strokes);
}
