/* Time is cut into hops of 5 ms, and a band's power is measured in each. The filters start from
 * rest at fixed hops, after a run-in, so that no value depends on where a batch begins. */
#include "gpu/formula/bands.h"

#include "gpu/model/maths.h"
#include "gpu/path/signal/filter.h"

#include <stdlib.h>

enum {
    HOPS_A_SECOND = 200,
    EPOCH_HOPS = 16,
    RUN_IN_HOPS = 4,    /* in which the filters forget all but 1e-4 */
    SMOOTHING_HOPS = 8, /* over which a note of 25 Hz has no ripple */
    RELEASE_HOPS = 24,  /* in which a peak sinks to 37% */
    MEMORY_HOPS = 100,  /* after which it is gone */
    ORDER = 4,
    RUN = 256, /* samples that are filtered at a time */
    EPOCHS_WORTH_THREADS = 4,
};

#define SILENT_POWER 1e-20 /* what the filters make of silence lies far under this */

/* A band shows tanh(drive · amplitude). The drives put the loud parts of ordinary songs, whose
 * treble is far weaker than their bass, at a half or more. */
static const struct band {
    double low_hz, high_hz; /* 0 for no bound */
    double drive;
} BANDS[FORMULA_BANDS] = {
    [INPUT_LEVEL] = {0, 0, 2},
    [INPUT_BASS] = {0, 200, 3},
    [INPUT_MID] = {200, 3000, 4},
    [INPUT_TREBLE] = {3000, 0, 7},
};

static int64_t hop_samples(const struct drawing *drawing)
{
    return later(drawing->audio.rate / HOPS_A_SECOND, 1);
}

/* How many hops are whole when `frame` ends. */
static int64_t hops_heard(const struct drawing *drawing, int64_t frame)
{
    return timing_first_sample(frame + 1, drawing->audio.rate, drawing->settings.fps) /
           hop_samples(drawing);
}

static int64_t first_hop(const struct drawing *drawing, int64_t frame)
{
    int64_t hop = later(hops_heard(drawing, frame) - MEMORY_HOPS - SMOOTHING_HOPS, 0);
    return hop / EPOCH_HOPS * EPOCH_HOPS;
}

int64_t bands_first_read(const struct drawing *drawing, int64_t frame)
{
    return later(first_hop(drawing, frame) - RUN_IN_HOPS, 0) * hop_samples(drawing);
}

int64_t bands_look_back(const struct drawing *drawing)
{
    return (1 + MEMORY_HOPS + SMOOTHING_HOPS + EPOCH_HOPS + RUN_IN_HOPS) * hop_samples(drawing);
}

static struct cascade make_filter(bool is_highpass, double hertz, int rate)
{
    struct cascade cascade = {0};
    if (hertz > 0)
        cascade_add_butterworth(&cascade, is_highpass, fmin(hertz / rate, 0.49), ORDER);
    return cascade;
}

/* Writes the mean square of each of `hops`, which lie within one epoch and begin with it. */
static void measure_epoch(const struct drawing *drawing, const struct window *audio,
                          const struct band *band, struct span hops, double *powers)
{
    const struct cascade filters[2] = {make_filter(true, band->low_hz, drawing->audio.rate),
                                       make_filter(false, band->high_hz, drawing->audio.rate)};
    struct cascade_state states[2] = {0};
    int64_t length = hop_samples(drawing);
    for (int64_t hop = later(hops.first - RUN_IN_HOPS, 0); hop < span_end(hops); hop++) {
        double sum = 0, points[RUN][2];
        for (int64_t done = 0; done < length; done += RUN) {
            int count = (int)earlier(length - done, RUN);
            for (int i = 0; i < count; i++)
                points[i][0] = points[i][1] = window_mean(audio, hop * length + done + i);
            for (int i = 0; i < 2; i++)
                if (filters[i].count > 0)
                    cascade_run(&filters[i], &states[i], points, count);
            for (int i = 0; i < count; i++)
                sum += points[i][0] * points[i][0];
        }
        if (hop >= hops.first)
            powers[hop - hops.first] = sum / (double)length;
    }
}

/* Turns powers into what the band shows at each hop, before the release. */
static void show_powers(const struct band *band, double *hops, int64_t count)
{
    double weights[SMOOTHING_HOPS]; /* Hann's, with a sum of 1 */
    for (int back = 0; back < SMOOTHING_HOPS; back++)
        weights[back] = (1 - cos(2 * M_PI * (back + 0.5) / SMOOTHING_HOPS)) / SMOOTHING_HOPS;
    for (int64_t hop = count - 1; hop >= 0; hop--) {
        double power = 0;
        for (int back = 0; back < SMOOTHING_HOPS && back <= hop; back++)
            power += weights[back] * hops[hop - back];
        hops[hop] = power < SILENT_POWER ? 0 : tanh(band->drive * sqrt(2 * power));
    }
}

/* `shown` begins at hop `first`. */
static void release(const struct drawing *drawing, struct span frames, const double *shown,
                    int64_t first, int band, double (*bands)[FORMULA_BANDS])
{
    double left[MEMORY_HOPS], gone = exp(-(double)MEMORY_HOPS / RELEASE_HOPS);
    for (int back = 0; back < MEMORY_HOPS; back++)
        left[back] = (exp(-(double)back / RELEASE_HOPS) - gone) / (1 - gone);
    for (int64_t i = 0; i < frames.count; i++) {
        int64_t newest = hops_heard(drawing, frames.first + i) - 1 - first;
        for (int back = 0; back < MEMORY_HOPS && back <= newest; back++)
            bands[i][band] = clamp_f64(shown[newest - back] * left[back], bands[i][band], 1);
    }
}

bool bands_measure(const struct drawing *drawing, struct span frames, const struct window *audio,
                   const bool wanted[FORMULA_BANDS], int threads, double (*bands)[FORMULA_BANDS])
{
    memset(bands, 0, frames.count * sizeof *bands);
    struct span hops =
        span_between(first_hop(drawing, frames.first), hops_heard(drawing, span_end(frames) - 1));
    double *measured = calloc(FORMULA_BANDS * hops.count + 1, sizeof *measured);
    if (!measured)
        return false;

    int64_t epochs = (hops.count + EPOCH_HOPS - 1) / EPOCH_HOPS;
#pragma omp parallel for num_threads(threads) if (epochs >= EPOCHS_WORTH_THREADS)
    for (int64_t epoch = 0; epoch < epochs; epoch++) {
        int64_t done = epoch * EPOCH_HOPS;
        struct span own = {hops.first + done, earlier(hops.count - done, EPOCH_HOPS)};
        for (int band = 0; band < FORMULA_BANDS; band++)
            if (wanted[band])
                measure_epoch(drawing, audio, &BANDS[band], own,
                              measured + band * hops.count + done);
    }
    for (int band = 0; band < FORMULA_BANDS; band++)
        if (wanted[band]) {
            double *own = measured + band * hops.count;
            show_powers(&BANDS[band], own, hops.count);
            release(drawing, frames, own, hops.first, band, bands);
        }
    free(measured);
    return true;
}
