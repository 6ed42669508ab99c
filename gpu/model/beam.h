/* The light that one sample leaves: a Gaussian spot, swept evenly along a straight stroke. */
#ifndef GPU_MODEL_BEAM_H
#define GPU_MODEL_BEAM_H

#include "gpu/model/look.h"

/* Under this length in sigmas, the difference of two normal integrals would cancel in float. */
#define BEAM_SHORTEST_LINE 0.05f

/* This far within its ends, a line has all but 3e-5 of its brightness. */
#define BEAM_END_SIGMAS 4.0f

/* In pixels, each within ±1e15. */
struct __attribute__((aligned(16))) stroke {
    float x0, y0, x1, y1;
};

/* A stroke made ready to draw. */
struct __attribute__((aligned(16))) segment {
    float x, y;     /* its start, in pixels */
    float ux, uy;   /* its direction, in sigmas for each pixel */
    float length;   /* in sigmas; 0 for a spot */
    float emitted;  /* light within this frame, for each unit of segment_density() */
    float stored;   /* and what is left in the phosphor at the frame's end */
    uint32_t drawn; /* 0 if it is dark */
};

struct __attribute__((aligned(16))) box {
    float left, top, right, bottom;
};

/* Keeps only the part near the screen, since float cannot place a line from a far end. */
MODEL_FN void segment_clip(const struct look *look, struct stroke stroke, double radius,
                           struct segment *segment)
{
    double dx = (double)stroke.x1 - stroke.x0, dy = (double)stroke.y1 - stroke.y0;
    double length = sqrt(dx * dx + dy * dy);
    double nearest =
        ((look->width / 2.0 - stroke.x0) * dx + (look->height / 2.0 - stroke.y0) * dy) / length;
    double from = clamp_f64(nearest - radius, 0, length);
    double to = clamp_f64(nearest + radius, 0, length);
    segment->x = (float)(stroke.x0 + dx * from / length);
    segment->y = (float)(stroke.y0 + dy * from / length);
    segment->length = (float)((to - from) / look->beam.sigma);
    segment->drawn &= to > from;
}

/* `weight` scales the energy. `age` is the time from the sample to its frame's end, in taus. */
MODEL_FN struct segment segment_make(const struct look *look, struct stroke stroke, float weight,
                                     float age)
{
    float sigma = look->beam.sigma;
    float dx = stroke.x1 - stroke.x0, dy = stroke.y1 - stroke.y0;
    float length = sqrtf(dx * dx + dy * dy);
    float peak = look->beam.energy * weight;

    struct segment segment;
    segment.drawn = weight > 0;
    if (length < BEAM_SHORTEST_LINE * sigma) {
        segment.x = stroke.x0 + dx / 2;
        segment.y = stroke.y0 + dy / 2;
        segment.ux = 1 / sigma;
        segment.uy = segment.length = 0;
        peak /= (float)(2 * M_PI) * sigma * sigma;
    } else {
        segment.x = stroke.x0;
        segment.y = stroke.y0;
        segment.ux = dx / (length * sigma);
        segment.uy = dy / (length * sigma);
        segment.length = length / sigma;
        peak /= 2.50662827f * sigma * length; /* sqrt(2 pi) */
        float radius = (float)(look->width + look->height) / 2 + look->beam.reach;
        if (length > 2 * radius)
            segment_clip(look, stroke, radius, &segment);
    }
    segment.emitted = look->phosphor.persists ? peak * saturation(age) : peak;
    segment.stored = look->phosphor.persists ? peak * exp_safe(-age) : 0;
    return segment;
}

/* A box that overlaps nothing, and that box_union() ignores. */
MODEL_FN struct box box_empty(void)
{
    struct box box = {1e30f, 1e30f, -1e30f, -1e30f};
    return box;
}

MODEL_FN struct box box_union(struct box a, struct box b)
{
    struct box box = {at_most(a.left, b.left), at_most(a.top, b.top), at_least(a.right, b.right),
                      at_least(a.bottom, b.bottom)};
    return box;
}

MODEL_FN bool box_overlaps(struct box a, struct box b)
{
    return a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;
}

/* The centres of a square of pixels. */
MODEL_FN struct box box_of_pixels(int x, int y, int side)
{
    struct box box = {x + 0.5f, y + 0.5f, x + side - 0.5f, y + side - 0.5f};
    return box;
}

/* Holds all of the segment's light that can be seen. */
MODEL_FN struct box segment_box(const struct beam *beam, const struct segment *segment)
{
    float stretch = segment->length * beam->sigma * beam->sigma;
    float x1 = segment->x + segment->ux * stretch, y1 = segment->y + segment->uy * stretch;
    struct box box = {at_most(segment->x, x1) - beam->reach, at_most(segment->y, y1) - beam->reach,
                      at_least(segment->x, x1) + beam->reach,
                      at_least(segment->y, y1) + beam->reach};
    return segment->drawn ? box : box_empty();
}

/* What a square of pixels sees of a segment, which decides how much there is to work out. */
enum sight {
    SEES_NOTHING,
    SEES_SPOT,
    SEES_MIDDLE, /* of a line whose ends are both out of reach */
    SEES_END,
};

/* For a square that overlaps the segment's box. */
MODEL_FN enum sight segment_sight(const struct beam *beam, const struct segment *segment,
                                  struct box square)
{
    float half = (square.right - square.left) / 2;
    float dx = square.left + half - segment->x, dy = square.top + half - segment->y;
    float along = dx * segment->ux + dy * segment->uy, across = dy * segment->ux - dx * segment->uy;
    float corner = half * (fabsf(segment->ux) + fabsf(segment->uy));
    float within = at_most(along, segment->length - along);

    if (at_least(fabsf(across), -within) >= beam->reach / beam->sigma + corner)
        return SEES_NOTHING;
    if (segment->length == 0)
        return SEES_SPOT;
    return within > BEAM_END_SIGMAS + corner ? SEES_MIDDLE : SEES_END;
}

/* The share of the spot that has passed a point, which lies `along` sigmas down the line. The two
 * tails are subtracted as they are, never as 1 - tail, so faint light keeps its digits. */
MODEL_FN float line_profile(float along, float length)
{
    float nearer_end = at_most(along, length - along);
    float near_tail = normal_tail(nearer_end), far_tail = normal_tail(length - nearer_end);
    return (nearer_end > 0 ? 1 - near_tail : near_tail) - far_tail;
}

/* The segment's light at a point, up to 1. `has_pen` restates what the beam holds, so that a caller
 * can lift that decision out of its loop, with the sight. */
MODEL_FN float segment_density(const struct beam *beam, const struct segment *segment, float x,
                               float y, enum sight sight, bool has_pen)
{
    float dx = x - segment->x, dy = y - segment->y;
    float along = dx * segment->ux + dy * segment->uy, across = dy * segment->ux - dx * segment->uy;
    float squared = sight == SEES_SPOT ? across * across + along * along : across * across;
    float density = exp2_safe((float)(-M_LOG2E / 2) * squared);
    if (sight == SEES_END)
        density *= line_profile(along, segment->length);
    if (!has_pen)
        return density;

    float beyond = along - clamp(along, 0, segment->length);
    float distance = beam->sigma * sqrtf(beyond * beyond + across * across);
    return density * clamp(beam->pen_radius + 0.5f - distance, 0, 1);
}

#endif
