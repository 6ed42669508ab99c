#include "daemon/input/sources/sum.h"

#include "daemon/input/sources/resampler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    BLOCK_SAMPLES = 4096,
    SIDES = 2,
};

#define LEVEL_MAX 1e30F /* of a stem's value, so that no sum of them is infinite */

/* A stem's samples, each side apart. */
struct planes {
    float sides[SIDES][BLOCK_SAMPLES + RESAMPLER_TAPS];
};

struct stem {
    struct clip *clip;
    /* The end of what was last read. The next block begins within it if the stem is resampled, and
     * going back in a FLAC would mean a search. */
    struct span tail;
    float tail_sides[SIDES][RESAMPLER_TAPS];
};

struct sum {
    struct source source;
    struct audio_format format;
    int count;
    struct stem stems[];
};

static int sides_of(const struct clip *clip)
{
    return MIN(clip->format.channels, SIDES);
}

/* Writes the stem's samples `part` into planes that begin at sample `origin`. */
static bool decode(struct clip *clip, struct span part, int64_t origin, struct planes *planes,
                   struct problem *problem)
{
    float block[READER_BLOCK_BYTES / sizeof(float)];
    int channels = clip->format.channels;
    int64_t room = (int64_t)(sizeof block / sizeof *block) / channels;
    for (int64_t first = part.first; first < span_end(part); first += room) {
        struct span piece = {first, MIN(room, span_end(part) - first)};
        if (!clip->source.read(&clip->source, piece, block, problem))
            return false;
        for (int side = 0; side < sides_of(clip); side++) {
            float *plane = planes->sides[side] + (first - origin);
            for (int64_t i = 0; i < piece.count; i++)
                plane[i] = MAX(-LEVEL_MAX, MIN(block[i * channels + side], LEVEL_MAX));
        }
    }
    return true;
}

/* Before the stem's beginning and after its end there is silence. */
static bool read_stem(struct stem *stem, struct span span, struct planes *planes,
                      struct problem *problem)
{
    bool follows = span.first >= stem->tail.first && span.first < span_end(stem->tail);
    int64_t kept = follows ? MIN(span_end(stem->tail) - span.first, span.count) : 0;
    for (int side = 0; side < sides_of(stem->clip); side++) {
        if (follows)
            memcpy(planes->sides[side], stem->tail_sides[side] + (span.first - stem->tail.first),
                   kept * sizeof(float));
        memset(planes->sides[side] + kept, 0, (span.count - kept) * sizeof(float));
    }
    struct span rest = span_between(later(span.first + kept, 0),
                                    earlier(span_end(span), stem->clip->source.samples));
    if (!decode(stem->clip, rest, span.first, planes, problem))
        return false;

    stem->tail = span_between(later(span_end(span) - RESAMPLER_TAPS, span.first), span_end(span));
    for (int side = 0; side < sides_of(stem->clip); side++)
        memcpy(stem->tail_sides[side], planes->sides[side] + (stem->tail.first - span.first),
               stem->tail.count * sizeof(float));
    return true;
}

static bool add_stem(struct stem *stem, struct audio_format format, struct span block,
                     float *values, struct problem *problem)
{
    struct resampling rates = {stem->clip->format.rate, format.rate};
    bool is_resampled = rates.from_rate != rates.to_rate;
    struct span inputs = is_resampled ? resampler_inputs(rates, block) : block;
    if (inputs.first >= stem->clip->source.samples)
        return true;
    struct planes planes;
    if (!read_stem(stem, inputs, &planes, problem))
        return false;

    int sides = sides_of(stem->clip);
    for (int side = 0; side < sides; side++) {
        float resampled[BLOCK_SAMPLES];
        if (is_resampled)
            resample(rates, planes.sides[side], block, resampled);
        const float *plane = is_resampled ? resampled : planes.sides[side];
        /* A mono stem goes to both channels. */
        for (int channel = side; channel < format.channels; channel += sides)
            for (int64_t i = 0; i < block.count; i++)
                values[i * format.channels + channel] += plane[i];
    }
    return true;
}

static bool read_sum(struct source *source, struct span span, float *values,
                     struct problem *problem)
{
    struct sum *sum = (struct sum *)source;
    int channels = sum->format.channels;
    memset(values, 0, span.count * channels * sizeof *values);
    for (int64_t done = 0; done < span.count; done += BLOCK_SAMPLES) {
        struct span block = {span.first + done, MIN(BLOCK_SAMPLES, span.count - done)};
        for (int i = 0; i < sum->count; i++)
            if (!add_stem(&sum->stems[i], sum->format, block, values + done * channels, problem))
                return false;
    }
    return true;
}

static void release_sum(struct source *source)
{
    struct sum *sum = (struct sum *)source;
    for (int i = 0; i < sum->count; i++)
        clip_release(sum->stems[i].clip);
    free(sum);
}

struct audio_format sum_format(struct clip *const *stems, int count)
{
    struct audio_format format = {0};
    for (int i = 0; i < count; i++) {
        format.rate = MAX(format.rate, stems[i]->format.rate);
        format.channels = MAX(format.channels, sides_of(stems[i]));
    }
    return format;
}

struct source *sum_open(struct clip *const *stems, int count, const atomic_bool *abandoned)
{
    struct sum *sum = calloc(1, sizeof *sum + count * sizeof *sum->stems);
    if (!sum)
        return NULL;
    sum->source =
        (struct source){.ended = true, .may_block = true, .read = read_sum, .release = release_sum};
    sum->format = sum_format(stems, count);
    for (; sum->count < count; sum->count++) {
        struct clip *clip = sum->stems[sum->count].clip = clip_duplicate(stems[sum->count]);
        if (!clip) {
            release_sum(&sum->source);
            return NULL;
        }
        clip->abandoned = abandoned;
        int64_t samples = timing_frame_count(clip->source.samples, clip->format.rate,
                                             (struct fraction){sum->format.rate, 1});
        sum->source.samples = MAX(sum->source.samples, samples);
    }
    return &sum->source;
}
