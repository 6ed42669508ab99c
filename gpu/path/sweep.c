/* Whether a rise starts a sweep depends on the sweep before it, and so on back. To bound that, time
 * is cut into epochs of about a second, and each epoch's sweeps are found from scratch. A sweep
 * that outlasts its epoch goes on until the next one starts, so the beam leaves no dark gap.
 *
 * Times are in input samples. */
#include "gpu/path/sweep.h"

#define RIPPLE 0.6f     /* of the recent swing to one side of the level: less does not count */
#define NOISE 0.001f    /* nor does a dip smaller than this */
#define END_SLACK 0.002 /* of a sweep; a tone whose period divides it then misses no rise */

struct time_base {
    double length;   /* of a sweep */
    double patience; /* after this long without a rise, it runs free */
    double epoch;
    float level;
};

/* How far the signal has lately gone to one side of the level. Both values fade. */
struct swing {
    float cycle;  /* since the last rise */
    float recent; /* since the one before, so that a note can die away faster than they fade */
};

/* A rise counts after a high crest and then a deep dip. A tone that crosses the level several times
 * in a period mostly has only one such pair. */
struct trigger {
    float fading;
    struct swing above, below;
    bool crested, armed;
};

/* The strokes being drawn. */
struct pen {
    const struct upsampler *upsampler;
    const struct axis *y;
    struct span samples;
    struct stroke *strokes;
    float *lit;
    bool sweeping;
    double start; /* of the sweep under way */
};

static struct time_base time_base_make(const struct drawing *drawing)
{
    double sweep_s = drawing->settings.sweep_ms / 1000, rate = drawing->audio.rate;
    return (struct time_base){
        .length = sweep_s * rate,
        .patience = fmax(clamp_f64(sweep_s, 0.05, 0.5) * rate, 2),
        .epoch = fmax(ceil(1 / sweep_s), 4) * sweep_s * rate,
        .level = (float)drawing->settings.trigger_level,
    };
}

static int64_t first_epoch(const struct time_base *base, int64_t first)
{
    return (int64_t)(fmax((double)first - 2 - base->length, 0) / base->epoch);
}

/* The trigger listens for a while before its epoch, to learn the signal's swing. */
static int64_t first_heard(const struct time_base *base, int64_t epoch)
{
    return (int64_t)fmax((double)epoch * base->epoch - 2 * base->patience, 0);
}

int64_t sweep_first_read(const struct drawing *drawing, int64_t first)
{
    struct time_base base = time_base_make(drawing);
    return first_heard(&base, first_epoch(&base, first));
}

int64_t sweep_look_back(const struct drawing *drawing)
{
    struct time_base base = time_base_make(drawing);
    return (int64_t)ceil(base.length + base.epoch + 2 * base.patience) + 4;
}

/* Draws the sweep under way until it ends, or until `cut`. */
static void pen_finish(struct pen *pen, const struct time_base *base, double cut)
{
    if (!pen->sweeping)
        return;
    int factor = pen->upsampler->factor;
    double start = pen->start * factor, length = base->length * factor;
    double end = fmin(start + length, cut * factor);
    int64_t last = earlier((int64_t)ceil(end), span_end(pen->samples) - 1);

    for (int64_t k = later((int64_t)start + 1, pen->samples.first); k <= last; k++) {
        /* A sample has one stroke, so the stroke in which a sweep is cut belongs to the next. */
        if ((double)k > cut * factor)
            break;
        double from = fmax(start, (double)(k - 1)), to = fmin(end, (double)k);
        struct stroke *stroke = &pen->strokes[k - pen->samples.first];
        *stroke = (struct stroke){
            .x0 = (float)(2 * (from - start) / length - 1),
            .y0 = lerp(stroke->y0, stroke->y1, (float)(from - (double)(k - 1))),
            .x1 = (float)(2 * (to - start) / length - 1),
            .y1 = lerp(stroke->y0, stroke->y1, (float)(to - (double)(k - 1))),
        };
        pen->lit[k - pen->samples.first] = (float)(to - from);
    }
}

static void pen_start(struct pen *pen, const struct time_base *base, double start)
{
    pen_finish(pen, base, start);
    pen->sweeping = true;
    pen->start = start;
}

/* Where the upsampled path rises through the level, between `sample` - 1 and `sample`. */
static double place_rise(const struct pen *pen, float level, int64_t sample)
{
    int factor = pen->upsampler->factor;
    float path[UPSAMPLE_MAX_FACTOR + 1];
    upsample(pen->upsampler, pen->y, (struct span){sample - 1, 1}, path);
    path[factor] = *axis_at(pen->y, sample);

    int step = 0;
    while (step < factor - 1 && path[step + 1] < level)
        step++;
    double share = (double)(level - path[step]) / (path[step + 1] - path[step]);
    return (double)(sample - 1) + (step + share) / factor;
}

/* Returns whether `excursion` is more than a ripple. */
static bool swing_follow(struct swing *swing, float excursion, float fading)
{
    swing->cycle = at_least(swing->cycle * fading, at_least(excursion, NOISE));
    swing->recent = at_least(swing->recent * fading, swing->cycle);
    return excursion > RIPPLE * swing->recent;
}

/* Takes the next sample's height over the level, and returns whether it ends a rise that counts. */
static bool trigger_fires(struct trigger *trigger, float height)
{
    bool fires = trigger->armed && height >= 0;
    if (fires)
        *trigger = (struct trigger){.fading = trigger->fading,
                                    .above.recent = trigger->above.cycle,
                                    .below.recent = trigger->below.cycle};
    trigger->crested |= swing_follow(&trigger->above, height, trigger->fading);
    bool is_deep = swing_follow(&trigger->below, -height, trigger->fading) && -height > NOISE;
    trigger->armed |= trigger->crested && is_deep;
    return fires;
}

static void draw_epoch(struct pen *pen, const struct time_base *base, int64_t epoch, int64_t end)
{
    double opens = (double)epoch * base->epoch, closes = (double)(epoch + 1) * base->epoch;
    int64_t first = first_heard(base, epoch);
    struct trigger trigger = {.fading = (float)exp(-1 / base->patience), .crested = true};
    double last_rise = (double)first;
    double takes_rise = opens, runs_free = opens; /* from when on a sweep may start either way */

    for (int64_t sample = first; sample < end && (double)(sample - 1) < closes; sample++) {
        if (trigger_fires(&trigger, *axis_at(pen->y, sample) - base->level)) {
            last_rise = (double)sample;
            double rise = last_rise >= takes_rise ? place_rise(pen, base->level, sample) : -1;
            if (rise >= takes_rise && rise < closes) {
                pen_start(pen, base, rise);
                takes_rise = rise + base->length * (1 - END_SLACK);
                runs_free = rise + base->length;
            }
        }
        if ((double)sample <= last_rise + base->patience)
            continue;

        trigger.crested = true; /* after so long, any rise is welcome */
        if ((double)sample > runs_free) {
            double start = fmax(runs_free, (double)(sample - 1));
            if (start < closes)
                pen_start(pen, base, start);
            runs_free = start + base->length;
        }
    }
}

void sweep_draw(const struct drawing *drawing, const struct upsampler *upsampler,
                const struct axis *y, struct span samples, struct stroke *strokes, float *lit)
{
    struct time_base base = time_base_make(drawing);
    struct pen pen = {upsampler, y, samples, strokes, lit, false, 0};
    int factor = upsampler->factor;
    memset(lit, 0, samples.count * sizeof *lit);

    /* The last stroke leads towards input sample `end` - 1. */
    int64_t end = (span_end(samples) - 1 + factor - 1) / factor + 1;
    for (int64_t epoch = first_epoch(&base, samples.first / factor);
         (double)epoch * base.epoch < (double)end; epoch++)
        draw_epoch(&pen, &base, epoch, end);
    pen_finish(&pen, &base, INFINITY);
}
