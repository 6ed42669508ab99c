#include "daemon/input/silence.h"

#include "proto/settings/auto.h"

#include <math.h>
#include <sys/param.h>

#define SILENT 1e-4F /* above the dither of 16 bits */
#define AUDIBLE 1e-2F

enum {
    BLOCK_VALUES = 2048,
    DRAWN_VALUES_MAX = 1 << 25, /* six minutes of stereo at 48 kHz */
    OTHER_VALUES_MAX = 1 << 21, /* a still must not wait long for a warning */
};

struct search {
    struct reader *reader;
    const struct settings *settings;
    int x, y, z, colours[3]; /* the channels that are drawn, or -1 */
    bool mixes, mixes_all;

    bool moves, shines;
    int loud_channel; /* of the first audible value, or -1 */
    int64_t loud_sample;
    int64_t end; /* of what has been read */
};

static bool is_bright(const struct search *search, const float *sample, int channel)
{
    const struct settings *settings = search->settings;
    return channel >= 0 &&
           (sample[channel] - settings->z_min) / (settings->z_max - settings->z_min) > SILENT;
}

static void look_at(struct search *search, const float *sample, int64_t number)
{
    float x = search->x >= 0 ? sample[search->x] : 0, y = search->y >= 0 ? sample[search->y] : 0;
    for (int i = 2; search->mixes_all && i < search->reader->format.channels; i++)
        y += sample[i];
    search->moves |= search->mixes ? fabsf(x + y) > SILENT : fabsf(x) > SILENT || fabsf(y) > SILENT;

    bool has_colours = false, has_colour = false;
    for (int i = 0; i < 3; i++) {
        has_colours |= search->colours[i] >= 0;
        has_colour |= is_bright(search, sample, search->colours[i]);
    }
    search->shines |=
        (search->z < 0 || is_bright(search, sample, search->z)) && (!has_colours || has_colour);

    for (int i = 0; search->loud_channel < 0 && i < search->reader->format.channels; i++)
        if (fabsf(sample[i]) > AUDIBLE) {
            search->loud_channel = i;
            search->loud_sample = number;
        }
}

static bool is_seen(const struct search *search)
{
    return search->moves && search->shines;
}

static bool is_heard(const struct search *search)
{
    return search->loud_channel >= 0;
}

/* Reads from `first` until `is_done`, `end` or `most` values. False if reading fails. */
static bool scan(struct search *search, int64_t first, int64_t end, int64_t most,
                 bool (*is_done)(const struct search *search))
{
    struct reader *reader = search->reader;
    int channels = reader->format.channels;
    end = MIN(MIN(end, reader->samples), first + most / channels);
    for (search->end = first; search->end < end && !is_done(search);) {
        float values[BLOCK_VALUES];
        struct problem problem;
        struct span part = {search->end, MIN(BLOCK_VALUES / channels, end - search->end)};
        if (atomic_load(reader->cancelled) || !reader->read(reader, part, values, &problem))
            return false;
        for (int64_t i = 0; i < part.count; i++)
            look_at(search, values + i * channels, search->end++);
    }
    return true;
}

static struct search search_for(struct reader *reader, const struct settings *settings)
{
    int channels = reader->format.channels;
    bool draws_y_alone = !mode_reads_x(settings_mode(settings, channels)) || settings->delay_ms > 0;
    struct search search = {
        .reader = reader,
        .settings = settings,
        .x = draws_y_alone && !settings->mix ? -1 : settings_channel(settings, channels, 'x'),
        .y = settings_channel(settings, channels, 'y'),
        .z = settings_channel(settings, channels, 'z'),
        .mixes = settings->mix,
        .mixes_all = settings->mix && !settings->map.letters[0],
        .loud_channel = -1,
    };
    for (int i = 0; i < 3; i++)
        search.colours[i] = settings_channel(settings, channels, "rgb"[i]);
    return search;
}

void silence_warn(struct reader *reader, const struct settings *settings, struct span frames,
                  struct warnings *warnings)
{
    struct span span =
        span_between(timing_first_sample(frames.first, reader->format.rate, settings->fps),
                     timing_first_sample(span_end(frames), reader->format.rate, settings->fps));
    struct search search = search_for(reader, settings);
    if (!scan(&search, span.first, span_end(span), DRAWN_VALUES_MAX, is_seen) || is_seen(&search) ||
        search.end == span.first)
        return;
    double rate = reader->format.rate;
    double from_s = (double)span.first / rate, to_s = (double)search.end / rate;

    if (search.moves) {
        warnings_add(warnings,
                     "the trace is dark from %.6g to %.6g s, since its z, r, g or b channels stay "
                     "at or beyond z_min; check map and z_min",
                     from_s, to_s);
    } else if (is_heard(&search)) {
        warnings_add(warnings,
                     "what is drawn is silent from %.6g to %.6g s, but channel %d is not; check "
                     "map, mode and mix",
                     from_s, to_s, search.loud_channel + 1);
    } else if (search.end >= MIN(span_end(span), reader->samples) &&
               scan(&search, search.end, reader->samples, OTHER_VALUES_MAX, is_heard) &&
               scan(&search, 0, span.first, OTHER_VALUES_MAX, is_heard) && is_heard(&search)) {
        warnings_add(warnings,
                     "what is drawn is silent, from %.6g to %.6g s, but there is sound at %.6g s; "
                     "check start and duration",
                     from_s, to_s, (double)search.loud_sample / rate);
    }
}
