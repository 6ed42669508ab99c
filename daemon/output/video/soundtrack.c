#include "daemon/output/video/soundtrack.h"

#include "daemon/input/sources/source_set.h"
#include "daemon/system/task.h"
#include "proto/composition/composition.h"
#include "proto/settings/auto.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    BLOCK_VALUES = 64 << 10,
    /* Below this rate each sample is repeated. ffmpeg resamples a thousand at a time, which at 1 Hz
     * would come to 400 MB. */
    LOWEST_RATE = 1000,
    OVERRUNS_A_SECOND = 20, /* the sound goes on for a twentieth of a second */
    SILENCE_RATE = 48000,   /* of a video without audio */
};

/* In repeated samples. Both lengths are 0 where nothing fades. */
struct fades {
    struct span result;
    double in, out;
};

struct soundtrack {
    uv_loop_t *loop;
    void (*on_news)(void *context);
    void *context;

    struct source *source; /* NULL for silence */
    int source_channels;
    int heard[2], channels;
    bool folds; /* all the channels into the first two, by these speakers if they are surround */
    struct speakers speakers;
    struct fades fades;
    int repeats, overrun;
    int64_t next, end; /* in repeated samples */

    /* The thread pool has all of these, and `next`, while the task is busy. */
    struct task task;
    bool failed;
    struct problem problem;
    size_t size, taken; /* bytes of the block */
    float block[BLOCK_VALUES], decoded[BLOCK_VALUES];
};

/* Returns how many there are. A map with neither gives one that is silent, as channel -1. */
static int find_heard(const struct drawing *drawing, int heard[2])
{
    int count = 0;
    heard[0] = -1;
    for (const char *letter = "xy"; *letter; letter++) {
        int channel = settings_channel(&drawing->settings, drawing->audio.channels, *letter);
        if (channel >= 0)
            heard[count++] = channel;
    }
    return MAX(count, 1);
}

struct audio_format soundtrack_format(const struct drawing *drawing)
{
    int heard[2], rate = drawing->audio.rate;
    if (rate == 0)
        return (struct audio_format){SILENCE_RATE, 1};
    return (struct audio_format){rate * howmany(LOWEST_RATE, rate), find_heard(drawing, heard)};
}

static struct fades plan_fades(const struct drawing *drawing, int rate)
{
    const struct settings *settings = &drawing->settings;
    if (!drawing->composition)
        return (struct fades){0};
    struct span frames = drawing->composition->inventory.result;
    return (struct fades){span_between(timing_first_sample(frames.first, rate, settings->fps),
                                       timing_first_sample(span_end(frames), rate, settings->fps)),
                          settings->fade_in * rate, settings->fade_out * rate};
}

static double ramp(int64_t from_edge, double length)
{
    return MAX(0, MIN((double)from_edge / length, 1));
}

static void fade(const struct fades *fades, struct span samples, int channels, float *values)
{
    if (fades->in == 0 && fades->out == 0)
        return;
    for (int64_t sample = samples.first; sample < span_end(samples); sample++) {
        double gain = 1;
        if (fades->in > 0)
            gain *= ramp(sample - fades->result.first, fades->in);
        if (fades->out > 0)
            gain *= ramp(span_end(fades->result) - sample, fades->out);
        for (int i = 0; i < channels; i++)
            *values++ *= (float)gain;
    }
}

/* A grid shows every channel, so all of them are heard. And surround sound that a layer or the
 * trigger takes apart is still heard whole. */
static bool must_fold(const struct drawing *drawing, const struct speakers *speakers)
{
    const struct settings *settings = &drawing->settings;
    if (settings->map.letters[0] || drawing->audio.channels <= 2)
        return false;
    return settings->split || ((drawing->composition || settings->trigger_channel > 2) &&
                               speakers_are_surround(speakers, drawing->audio.channels));
}

static void fold(struct soundtrack *track, int64_t count)
{
    int channels = track->source_channels;
    if (speakers_are_surround(&track->speakers, channels)) {
        speakers_downmix(&track->speakers, track->decoded, count, track->block);
    } else {
        for (int64_t sample = 0; sample < count; sample++) {
            double sum = 0;
            for (int i = 0; i < channels; i++)
                sum += track->decoded[sample * channels + i];
            track->block[2 * sample] = track->block[2 * sample + 1] = (float)(sum / channels);
        }
    }
    for (int64_t sample = 0; sample < count; sample++)
        for (int i = 0; i < 2; i++)
            track->decoded[sample * channels + i] = track->block[2 * sample + i];
}

/* Thread pool. Each block but the last ends where a sample of the source does. */
static void read_block(void *context)
{
    struct soundtrack *track = context;
    int room = BLOCK_VALUES / MAX(track->source_channels, track->channels * track->repeats);
    struct span span = {track->next / track->repeats, room};
    int64_t end = MIN((span.first + room) * track->repeats, track->end);
    struct span given = span_between(track->next, end);
    int64_t held = track->source ? track->source->samples : 0;
    span.count = MIN(howmany(end, track->repeats), held) - span.first;
    if (track->source && span.count > 0)
        track->failed = !track->source->read(track->source, span, track->decoded, &track->problem);
    if (track->failed)
        return;
    if (track->folds)
        fold(track, span.count);

    /* The source's samples may have ended, and are repeated from a low rate. */
    float *value = track->block;
    for (int64_t sample = 0; track->next < end; sample++) {
        float levels[2] = {0};
        for (int i = 0; i < track->channels && sample < span.count && track->heard[i] >= 0; i++) {
            float level = track->decoded[sample * track->source_channels + track->heard[i]];
            levels[i] = MAX(-1.0F, MIN(level, 1.0F));
        }
        int64_t next_sample = MIN((span.first + sample + 1) * track->repeats, end);
        for (; track->next < next_sample; track->next++)
            for (int i = 0; i < track->channels; i++)
                *value++ = levels[i];
    }
    fade(&track->fades, given, track->channels, track->block);
    track->size = (value - track->block) * sizeof *value;
    track->taken = 0;
}

static void free_track(struct soundtrack *track)
{
    source_release(track->source);
    free(track);
}

static void on_block_read(void *context)
{
    struct soundtrack *track = context;
    if (!track->task.cancelled)
        track->on_news(track->context);
    else
        free_track(track);
}

struct soundtrack *soundtrack_open(uv_loop_t *loop, const struct work_spec *spec,
                                   void (*on_news)(void *context), void *context)
{
    struct soundtrack *track = calloc(1, sizeof *track);
    if (!track || (spec->source && !(track->source = source_set_duplicate_sound(spec->source)))) {
        free(track);
        return NULL;
    }
    const struct drawing *drawing = &spec->drawing;
    struct fraction fps = drawing->settings.fps;
    int rate = soundtrack_format(drawing).rate;
    track->loop = loop;
    track->on_news = on_news;
    track->context = context;
    track->source_channels = drawing->audio.channels;
    track->channels = find_heard(drawing, track->heard);
    if (track->source_channels > 2)
        track->speakers = source_set_speakers(spec->source);
    track->folds = must_fold(drawing, &track->speakers);
    track->fades = plan_fades(drawing, rate);
    track->repeats = spec->source ? rate / drawing->audio.rate : 1;
    track->overrun = rate / OVERRUNS_A_SECOND;
    soundtrack_select(track, span_between(timing_first_sample(spec->frames.first, rate, fps),
                                          timing_first_sample(span_end(spec->frames), rate, fps)));
    return track;
}

void soundtrack_select(struct soundtrack *track, struct span samples)
{
    track->next = samples.first;
    track->end = span_end(samples) + track->overrun;
}

enum work_state soundtrack_feed(struct soundtrack *track, struct child *child, int feed,
                                struct problem *problem)
{
    if (track->task.busy)
        return WORK_RUNNING;
    if (track->failed) {
        *problem = track->problem;
        return WORK_FAILED;
    }
    if (track->taken < track->size)
        track->taken += child_write(child, feed, (const char *)track->block + track->taken,
                                    track->size - track->taken);
    if (track->taken < track->size)
        return WORK_RUNNING;
    if (track->next == track->end) {
        child_end_feed(child, feed);
        return WORK_DONE;
    }
    task_start(&track->task, track->loop, TASK_PROMPT, read_block, on_block_read, track);
    return WORK_RUNNING;
}

void soundtrack_close(struct soundtrack *track)
{
    if (track->source)
        track->source->abandoned = true;
    task_cancel(&track->task);
    if (!track->task.busy)
        free_track(track);
}
