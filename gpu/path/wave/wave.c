#include "gpu/path/wave/wave.h"

#include "gpu/look/look.h"

/* The light on each pixel of the line's length, as a share of the frame's side. */
#define LINE_LIGHT 0.15

/* In upsampled samples. */
static double length_of(const struct drawing *drawing)
{
    return drawing->settings.sweep_ms / 1000 * (double)look_rate(drawing);
}

static double start_of(const struct drawing *drawing, double trigger)
{
    return trigger * (double)look_rate(drawing) / drawing->audio.rate - length_of(drawing) / 2;
}

int64_t wave_stroke_count(const struct drawing *drawing)
{
    return (int64_t)ceil(length_of(drawing)) + 1;
}

double wave_margin(const struct drawing *drawing)
{
    return drawing->settings.sweep_ms / 2000 * drawing->audio.rate + 4;
}

struct span wave_samples(const struct drawing *drawing, double trigger)
{
    return (struct span){(int64_t)floor(start_of(drawing, trigger)) + 1,
                         wave_stroke_count(drawing)};
}

void wave_spread(const struct drawing *drawing, double trigger, struct stroke *strokes)
{
    double start = start_of(drawing, trigger), length = length_of(drawing);
    double before = start - floor(start); /* how far the first stroke begins before the wave */
    int64_t count = wave_stroke_count(drawing);
    for (int64_t i = 0; i < count; i++) {
        double own = (double)i - before;
        double from = clamp_f64(own, 0, length), to = clamp_f64(own + 1, 0, length);
        struct stroke whole = strokes[i];
        strokes[i] = (struct stroke){
            .x0 = (float)(2 * from / length - 1),
            .y0 = lerp(whole.y0, whole.y1, (float)(from - own)),
            .x1 = (float)(2 * to / length - 1),
            .y1 = lerp(whole.y0, whole.y1, (float)(to - own)),
        };
    }
}

void wave_light(const struct drawing *drawing, const struct stroke *strokes, float *weights)
{
    float each = (float)(LINE_LIGHT * look_frame_side(drawing) / look_sample_energy(drawing));
    int64_t count = wave_stroke_count(drawing);
    for (int64_t i = 0; i < count; i++) {
        float dx = strokes[i].x1 - strokes[i].x0, dy = strokes[i].y1 - strokes[i].y0;
        weights[i] = each * sqrtf(dx * dx + dy * dy);
    }
}
