#include "daemon/output/video/soundtrack.h"

#include "daemon/input/clip.h"
#include "daemon/system/task.h"
#include "proto/settings/auto.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    BLOCK_VALUES = 64 << 10,
    /* Below this rate each sample is repeated. ffmpeg resamples a thousand at a time, which at 1 Hz
     * would come to 400 MB. */
    LOWEST_RATE = 1000,
    OVERRUNS_A_SECOND = 20, /* the sound goes on for a twentieth of a second */
};

struct soundtrack {
    uv_loop_t *loop;
    void (*on_news)(void *context);
    void *context;

    struct source *source;
    int source_channels;
    int heard[2], channels;
    int repeats;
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
    return (struct audio_format){rate * howmany(LOWEST_RATE, rate), find_heard(drawing, heard)};
}

/* Thread pool. Each block but the last ends where a sample of the source does. */
static void read_block(void *context)
{
    struct soundtrack *track = context;
    int room = BLOCK_VALUES / MAX(track->source_channels, track->channels * track->repeats);
    struct span span = {track->next / track->repeats, room};
    int64_t end = MIN((span.first + room) * track->repeats, track->end);
    span.count = MIN(howmany(end, track->repeats), track->source->samples) - span.first;
    if (span.count > 0)
        track->failed = !track->source->read(track->source, span, track->decoded, &track->problem);
    if (track->failed)
        return;

    float *value = track->block;
    for (; track->next < end; track->next++) {
        int64_t sample = track->next / track->repeats - span.first;
        for (int i = 0; i < track->channels; i++) {
            int64_t index = sample * track->source_channels + track->heard[i];
            float level = sample < span.count && track->heard[i] >= 0 ? track->decoded[index] : 0;
            *value++ = MAX(-1.0F, MIN(level, 1.0F));
        }
    }
    track->size = (value - track->block) * sizeof *value;
    track->taken = 0;
}

static void free_track(struct soundtrack *track)
{
    track->source->release(track->source);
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
    if (!track || !(track->source = clip_duplicate(spec->source))) {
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
    track->repeats = rate / drawing->audio.rate;
    track->next = timing_first_sample(spec->frames.first, rate, fps);
    track->end = timing_first_sample(spec->frames.first + spec->frames.count, rate, fps) +
                 rate / OVERRUNS_A_SECOND;
    return track;
}

enum work_state soundtrack_state(const struct soundtrack *track)
{
    if (track->task.busy)
        return WORK_RUNNING;
    if (track->failed)
        return WORK_FAILED;
    return track->next == track->end && track->taken == track->size ? WORK_DONE : WORK_RUNNING;
}

const struct problem *soundtrack_problem(const struct soundtrack *track)
{
    return &track->problem;
}

size_t soundtrack_peek(struct soundtrack *track, const void **bytes)
{
    if (track->task.busy || soundtrack_state(track) != WORK_RUNNING)
        return 0;
    if (track->taken < track->size) {
        *bytes = (const char *)track->block + track->taken;
        return track->size - track->taken;
    }
    task_start(&track->task, track->loop, TASK_PROMPT, read_block, on_block_read, track);
    return 0;
}

void soundtrack_take(struct soundtrack *track, size_t size)
{
    track->taken += size;
}

void soundtrack_close(struct soundtrack *track)
{
    task_cancel(&track->task);
    if (!track->task.busy)
        free_track(track);
}
