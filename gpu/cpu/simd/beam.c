/* Beam and phosphor. A thread takes a band, which fits in its cache, through all of a frame's
 * segments in order; a row of a tile is one vector. Dark tiles are never touched. */
#include "gpu/cpu/simd/level.h"
#include "gpu/model/phosphor.h"

void SIMD(prepare)(const struct look *look, const struct trace *trace, int frame, int plane,
                   struct lightmap *lightmap)
{
    struct trace_frame own = trace->frames[frame];
    const struct stroke *strokes = trace->strokes + own.first;
    const float *weights =
        trace->weights ? trace->weights + (size_t)plane * trace->stroke_count + own.first : NULL;

    lightmap->look = look = trace_look(trace, look, frame);
    lightmap->count = own.count;
    for (int first = 0; first < own.count; first += RUN_LENGTH) {
        struct box box = box_empty();
        for (int i = first; i < min_int(first + RUN_LENGTH, own.count); i++) {
            float age = phosphor_age(&look->phosphor, own.last_age, own.count, i);
            lightmap->segments[i] = segment_make(look, strokes[i], weights ? weights[i] : 1, age);
            box = box_union(box, segment_box(&look->beam, &lightmap->segments[i]));
        }
        lightmap->run_boxes[first / RUN_LENGTH] = box;
    }
}

/* Part of a tile: the rows from `first` up to `end`, with the top left pixel's centre at x, y. */
struct patch {
    float x, y;
    int first, end;
};

MODEL_FN void deposit_as(const struct beam *beam, struct segment segment, struct patch patch,
                         float *restrict emitted, float *restrict stored, enum sight sight,
                         bool has_pen)
{
    for (int row = patch.first; row < patch.end; row++) {
#pragma omp simd
        for (int column = 0; column < TILE_SIDE; column++) {
            float density = segment_density(beam, &segment, patch.x + (float)column,
                                            patch.y + (float)row, sight, has_pen);
            emitted[row * TILE_SIDE + column] += density * segment.emitted;
            stored[row * TILE_SIDE + column] += density * segment.stored;
        }
    }
}

MODEL_FN void deposit(const struct beam *beam, struct segment segment, struct patch patch,
                      float *emitted, float *stored, enum sight sight, bool has_pen)
{
    if (sight == SEES_END)
        deposit_as(beam, segment, patch, emitted, stored, SEES_END, has_pen);
    else if (sight == SEES_MIDDLE)
        deposit_as(beam, segment, patch, emitted, stored, SEES_MIDDLE, has_pen);
    else
        deposit_as(beam, segment, patch, emitted, stored, SEES_SPOT, has_pen);
}

/* One band of a lightmap, while its segments are drawn. */
struct band {
    struct beam beam;
    struct box box;
    int top, tiles;
    float *emitted, *fresh;
    uint8_t *touched;
};

MODEL_FN void draw_segment(const struct band *band, struct segment segment)
{
    struct box box = segment_box(&band->beam, &segment);
    if (!box_overlaps(box, band->box))
        return;
    struct patch patch = {
        .y = band->box.top,
        .first = (int)(at_least(box.top - band->box.top, 0) + 0.999f),
        .end = (int)at_most(box.bottom - band->box.top, TILE_SIDE - 1) + 1,
    };
    int first = (int)(at_least(box.left, 0) + 0.499f) / TILE_SIDE;
    int last = (int)(at_most(box.right, band->box.right) - 0.5f) / TILE_SIDE;

    for (int tile = first; tile <= last; tile++) {
        struct box square = box_of_pixels(tile * TILE_SIDE, band->top, TILE_SIDE);
        enum sight sight = segment_sight(&band->beam, &segment, square);
        if (sight == SEES_NOTHING)
            continue;
        float *emitted = band->emitted + tile * TILE_PIXELS;
        float *fresh = band->fresh + tile * TILE_PIXELS;
        if (!band->touched[tile]) {
            band->touched[tile] = true;
            memset(emitted, 0, TILE_PIXELS * sizeof *emitted);
            memset(fresh, 0, TILE_PIXELS * sizeof *fresh);
        }
        patch.x = square.left;
        if (band->beam.pen_radius > 0)
            deposit(&band->beam, segment, patch, emitted, fresh, sight, true);
        else
            deposit(&band->beam, segment, patch, emitted, fresh, sight, false);
    }
}

/* Turns a tile's emitted light into its drive. Returns whether the tile is still charged. */
MODEL_FN bool step_tile_as(const struct look *look, bool touched, bool has_tail,
                           float *restrict stored, float *restrict tail,
                           const float *restrict fresh, float *restrict drive)
{
    const struct phosphor phosphor = look->phosphor;
    const float gain = look->gain;
    int visible = touched;
#pragma omp simd reduction(| : visible)
    for (int i = 0; i < TILE_PIXELS; i++) {
        float emitted = touched ? drive[i] : 0, kept = touched ? fresh[i] : 0, energy = stored[i];
        float light = phosphor_step(&phosphor, &energy, emitted, kept);
        stored[i] = energy;
        if (has_tail) {
            float slow = tail[i];
            light += phosphor_tail_step(&phosphor, &slow, emitted + kept);
            tail[i] = slow;
            visible |= slow > phosphor.tail_negligible;
        }
        drive[i] = gain * light;
        visible |= energy > phosphor.negligible;
    }
    if (!visible)
        memset(stored, 0, TILE_PIXELS * sizeof *stored);
    if (!visible && has_tail)
        memset(tail, 0, TILE_PIXELS * sizeof *tail);
    return visible;
}

MODEL_FN bool step_tile(const struct look *look, bool touched, const struct plane *plane,
                        size_t tile, const float *fresh, float *drive)
{
    float *stored = plane->stored + tile * TILE_PIXELS;
    if (plane->tail)
        return step_tile_as(look, touched, true, stored, plane->tail + tile * TILE_PIXELS, fresh,
                            drive);
    return step_tile_as(look, touched, false, stored, NULL, fresh, drive);
}

void SIMD(draw_band)(const struct look *look, int band, const struct plane *plane,
                     const struct lightmap *lightmap, struct workbench *bench)
{
    size_t first_tile = (size_t)band * look->tile_columns;
    struct band own = {
        .beam = lightmap->look->beam,
        .box = box_of_pixels(0, band * TILE_SIDE, TILE_SIDE),
        .top = band * TILE_SIDE,
        .tiles = look->tile_columns,
        .emitted = lightmap->drive + first_tile * TILE_PIXELS,
        .fresh = bench->fresh,
        .touched = memset(lightmap->lit + first_tile, 0, look->tile_columns),
    };
    own.box.right = (float)look->width - 0.5f;

    for (int first = 0; first < lightmap->count; first += RUN_LENGTH)
        if (box_overlaps(lightmap->run_boxes[first / RUN_LENGTH], own.box))
            for (int i = first; i < min_int(first + RUN_LENGTH, lightmap->count); i++)
                draw_segment(&own, lightmap->segments[i]);

    for (int tile = 0; tile < own.tiles; tile++) {
        const float *fresh = own.fresh + tile * TILE_PIXELS;
        float *drive = own.emitted + tile * TILE_PIXELS;
        uint8_t *charged = &plane->charged[first_tile + tile];
        if (own.touched[tile]) {
            *charged = step_tile(lightmap->look, true, plane, first_tile + tile, fresh, drive);
        } else if (*charged) {
            *charged = step_tile(lightmap->look, false, plane, first_tile + tile, fresh, drive);
            lightmap->lit[first_tile + tile] = true;
        }
    }
}
