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
    track->source->abandoned = true;
    task_cancel(&track->task);
    if (!track->task.busy)
        free_track(track);
}
