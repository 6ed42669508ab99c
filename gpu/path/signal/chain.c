#include "gpu/path/signal/chain.h"

#include "gpu/model/maths.h"
#include "proto/settings/auto.h"

#define RUN_IN_MEMORIES 16 /* leaves 1e-7 of what came before */
#define RUN_IN_MAX_S 8.0
#define EPOCH_MIN_SAMPLES 4096
#define LOUDEST 1e36

/* The compressor's level rises to a new peak within the attack, and sinks slowly enough for the
 * figure to beat with the music. What overshoots meanwhile is bent in by a soft limit. */
#define ATTACK_S 0.008
#define RELEASE_S 0.25
#define DRIVE 1.05 /* the size of a steady tone before that limit */

struct compressor {
    double floor; /* the level under which the gain stops rising; 0 for no compressor */
    double attack, release;
};

struct chain {
    int channel[2];        /* x and y; -1 for none */
    bool mixes, mixes_all; /* those two, or every channel, into y */
    int section_count;
    struct section sections[CHAIN_SECTIONS_MAX];
    bool orbits;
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

static void add_butterworth(struct chain *chain, bool is_highpass, double hertz, int order,
                            int rate)
{
    for (int i = 0; i < order / 2 && filter_applies(hertz, rate); i++)
        chain->sections[chain->section_count++] = section_make(is_highpass, hertz / rate, order, i);
}

static int64_t run_in_of(const struct chain *chain, int rate)
{
    double memory = chain->orbits ? quadrature_memory(&chain->quadrature) : 0;
    for (int i = 0; i < chain->section_count; i++)
        memory = fmax(memory, section_memory(&chain->sections[i]));
    double samples = fmin(RUN_IN_MEMORIES * memory, RUN_IN_MAX_S * rate);
    /* A peak of twice full scale is forgotten once it has sunk to the floor. */
    if (chain->compressor.floor > 0)
        samples +=
            (log(2 / chain->compressor.floor) * RELEASE_S + RUN_IN_MEMORIES * ATTACK_S) * rate;
    return (int64_t)ceil(samples);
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
        .quadrature = quadrature_make(rate),
    };
    add_butterworth(&chain, true, settings->highpass, 2, rate);
    add_butterworth(&chain, false, settings->lowpass, 4, rate);
    if (settings->compress > 0)
        chain.compressor = (struct compressor){.floor = pow(10, -settings->compress / 20),
                                               .attack = saturation_f64(1 / (ATTACK_S * rate)),
                                               .release = exp(-1 / (RELEASE_S * rate))};
    chain.run_in = run_in_of(&chain, rate);
    chain.epoch = chain.run_in > 0 ? later(chain.run_in, EPOCH_MIN_SAMPLES) : INT64_MAX / 2;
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

static inline void read_point(const struct chain *chain, const float *values, int channels,
                              double point[2])
{
    for (int i = 0; i < 2; i++)
        point[i] = chain->channel[i] < 0 ? 0 : values[chain->channel[i]];
    if (!chain->mixes)
        return;
    double sum = point[0] + point[1];
    for (int i = 2; chain->mixes_all && i < channels; i++)
        sum += values[i];
    int count = chain->mixes_all                                 ? channels
                : chain->channel[0] < 0 || chain->channel[1] < 0 ? 1
                                                                 : 2;
    point[0] = 0;
    point[1] = sum / count;
}

static inline void compress(const struct compressor *compressor, struct chain_state *state,
                            double point[2])
{
    double radius = sqrt(point[0] * point[0] + point[1] * point[1]);
    double sunk = state->peak * compressor->release;
    double peak = radius > sunk ? radius : sunk;
    state->peak = peak > compressor->floor ? peak : compressor->floor;
    state->level += (state->peak - state->level) * compressor->attack;

    /* With r the radius at the gain DRIVE / level, this gives r / (1 + r⁴)^¼. */
    double level = (state->level > compressor->floor ? state->level : compressor->floor) / DRIVE;
    double gain = 1 / sqrt(sqrt(level * level * level * level + radius * radius * radius * radius));
    point[0] *= gain;
    point[1] *= gain;
}

/* `points` is NULL for a run-in. */
static void advance(const struct chain *shared, const struct window *window, struct span samples,
                    struct chain_state *shared_state, float (*points)[2])
{
    const struct chain chain = *shared;
    struct chain_state state = *shared_state;
    bool has_x = chain.channel[0] >= 0 && !chain.mixes;
    for (int64_t i = 0; i < samples.count; i++) {
        double point[2];
        read_point(&chain, window_at(window, samples.first + i), window->channels, point);
        point[1] += FILTER_FLOOR;
        for (int s = 0; s < chain.section_count; s++) {
            point[1] = section_step(&chain.sections[s], &state.sections[1][s], point[1]);
            if (has_x)
                point[0] = section_step(&chain.sections[s], &state.sections[0][s],
                                        point[0] + FILTER_FLOOR);
        }
        if (chain.orbits) {
            point[0] = point[1];
            quadrature_step(&chain.quadrature, &state.quadrature, point);
        }
        if (chain.compressor.floor > 0)
            compress(&chain.compressor, &state, point);
        for (int axis = 0; axis < 2 && points; axis++)
            points[i][axis] = (float)clamp_f64(point[axis], -LOUDEST, LOUDEST);
    }
    *shared_state = state;
}

void chain_run(const struct drawing *drawing, const struct window *window, struct span samples,
               float (*points)[2], struct chain_bookmark *bookmark, int64_t next, int threads)
{
    const struct chain chain = chain_make(drawing);
    const struct chain_bookmark old = *bookmark;
    int64_t first_epoch = samples.first / chain.epoch;
    int64_t last_epoch = (span_end(samples) - 1) / chain.epoch;

#pragma omp parallel for schedule(dynamic) num_threads(threads) if (last_epoch > first_epoch)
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
