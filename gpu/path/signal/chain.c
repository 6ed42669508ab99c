#include "gpu/path/signal/chain.h"

#include "gpu/model/maths.h"
#include "proto/settings/auto.h"

#define RUN_IN_MEMORIES 16 /* leaves 1e-7 of what came before */
#define RUN_IN_MAX_S 8.0
#define EPOCH_RUN_INS 2 /* more would save time, but each batch would bring more samples */
#define EPOCH_MIN_SAMPLES 4096
#define LOUDEST 1e36f

enum {
    RUN = COMPRESSOR_RUN_MAX /* samples that take each step together */
};

struct chain {
    int channel[2];        /* x and y; -1 for none */
    bool mixes, mixes_all; /* those two, or every channel, into y */
    bool orbits, compresses;
    struct cascade filters;
    struct quadrature quadrature;
    struct compressor compressor;
    int64_t run_in, epoch; /* in samples */
};

bool chain_is_used(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    return settings->mix || settings->highpass > 0 || settings->lowpass > 0 ||
           settings->compress > 0 || settings->mode == MODE_ORBIT;
}

static int64_t run_in_of(const struct chain *chain, int rate)
{
    double memory = fmax(cascade_memory(&chain->filters),
                         chain->orbits ? quadrature_memory(&chain->quadrature) : 0);
    return (int64_t)ceil(fmin(RUN_IN_MEMORIES * memory, RUN_IN_MAX_S * rate) +
                         (chain->compresses ? chain->compressor.memory : 0));
}

static struct chain chain_make(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    int rate = drawing->audio.rate, channels = drawing->audio.channels;
    bool reads_x = mode_reads_x(settings_mode(settings, channels)) && settings->delay_ms == 0;
    struct chain chain = {
        .channel = {reads_x || settings->mix ? settings_channel(settings, channels, 'x') : -1,
                    settings_channel(settings, channels, 'y')},
        .mixes = settings->mix,
        .mixes_all = settings->mix && !settings->map.letters[0],
        .orbits = settings->mode == MODE_ORBIT,
        .compresses = settings->compress > 0,
        .quadrature = quadrature_make(rate),
        .compressor = compressor_make(settings->compress, rate),
    };
    if (filter_applies(settings->highpass, rate))
        cascade_add_butterworth(&chain.filters, true, settings->highpass / rate, 2);
    if (filter_applies(settings->lowpass, rate))
        cascade_add_butterworth(&chain.filters, false, settings->lowpass / rate, 4);
    chain.run_in = run_in_of(&chain, rate);
    chain.epoch =
        chain.run_in > 0 ? later(EPOCH_RUN_INS * chain.run_in, EPOCH_MIN_SAMPLES) : INT64_MAX / 2;
    return chain;
}

static int64_t first_read(const struct chain *chain, int64_t first)
{
    if (chain->run_in == 0)
        return first;
    return later(first / chain->epoch * chain->epoch - chain->run_in, 0);
}

int64_t chain_first_read(const struct drawing *drawing, int64_t first)
{
    if (!chain_is_used(drawing))
        return first;
    struct chain chain = chain_make(drawing);
    return first_read(&chain, first);
}

int64_t chain_look_back(const struct drawing *drawing)
{
    if (!chain_is_used(drawing))
        return 0;
    struct chain chain = chain_make(drawing);
    return chain.run_in > 0 ? chain.epoch + chain.run_in : 0;
}

static void read_points(const struct chain *chain, const float *values, int channels, int count,
                        double (*points)[2])
{
    int x = chain->channel[0], y = chain->channel[1];
    int mixed = chain->mixes_all ? channels : max_int((x >= 0) + (y >= 0), 1);
    if (chain->mixes && channels == 2 && mixed == 2) { /* the usual song, in one pass */
        for (int i = 0; i < count; i++) {
            points[i][0] = 0;
            points[i][1] = ((double)values[2 * i] + values[2 * i + 1]) / 2;
        }
        return;
    }
    memset(points, 0, count * sizeof *points);
    for (int channel = 0; channel < channels; channel++) {
        if (channel != x && channel != y && !chain->mixes_all)
            continue;
        int axis = chain->mixes || channel == y;
        double share = chain->mixes ? 1.0 / mixed : 1;
        for (int i = 0; i < count; i++)
            points[i][axis] += share * values[i * channels + channel];
    }
}

/* `output` is NULL for a run-in. */
static void advance(const struct chain *chain, const struct window *window, struct span samples,
                    struct chain_state *state, float (*output)[2])
{
    double points[RUN][2];
    for (int64_t done = 0; done < samples.count; done += RUN) {
        int count = (int)earlier(RUN, samples.count - done);
        read_points(chain, window_at(window, samples.first + done), window->channels, count,
                    points);
        if (chain->filters.count > 0)
            cascade_run(&chain->filters, &state->filters, points, count);
        if (chain->orbits)
            quadrature_run(&chain->quadrature, &state->quadrature, points, count);
        if (chain->compresses)
            compressor_run(&chain->compressor, &state->compressor, points, count, !output);
        for (int i = 0; i < count && output; i++)
            for (int axis = 0; axis < 2; axis++)
                output[done + i][axis] = clamp((float)points[i][axis], -LOUDEST, LOUDEST);
    }
}

void chain_run(const struct drawing *drawing, const struct window *window, struct span samples,
               float (*points)[2], struct chain_bookmark *bookmark, int64_t next, int threads)
{
    const struct chain chain = chain_make(drawing);
    const struct chain_bookmark old = *bookmark;
    int64_t first_epoch = samples.first / chain.epoch;
    int64_t last_epoch = (span_end(samples) - 1) / chain.epoch;

    /* With one run-in to do, waking the threads costs more than they save. */
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (last_epoch > first_epoch + 1)
    for (int64_t epoch = first_epoch; epoch <= last_epoch; epoch++) {
        int64_t first = later(epoch * chain.epoch, samples.first);
        int64_t end = earlier((epoch + 1) * chain.epoch, span_end(samples));
        struct chain_bookmark at = {.sample = first_read(&chain, first)};
        if (old.sample > at.sample && old.sample <= first && old.sample / chain.epoch == epoch)
            at = old;
        advance(&chain, window, span_between(at.sample, first), &at.state, NULL);

        if (next >= first && next < end) {
            advance(&chain, window, span_between(first, next), &at.state,
                    points + (first - samples.first));
            *bookmark = (struct chain_bookmark){next, at.state};
            first = next;
        }
        advance(&chain, window, span_between(first, end), &at.state,
                points + (first - samples.first));
    }
}
