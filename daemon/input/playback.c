#include "daemon/input/playback.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct playback {
    struct reader reader;
    struct reader *inner;
    int64_t lead;
    bool downmix;
};

static bool read_mixed(struct reader *inner, struct span span, float *stereo,
                       struct problem *problem)
{
    float block[READER_BLOCK_BYTES / sizeof(float)];
    int64_t room = (int64_t)(sizeof block / sizeof *block) / inner->format.channels;
    for (int64_t done = 0; done < span.count; done += room) {
        struct span part = {span.first + done, MIN(room, span.count - done)};
        if (!inner->read(inner, part, block, problem))
            return false;
        speakers_downmix(&inner->speakers, block, part.count, stereo + 2 * done);
    }
    return true;
}

static bool read_playback(struct reader *reader, struct span span, float *values,
                          struct problem *problem)
{
    struct playback *playback = (struct playback *)reader;
    struct reader *inner = playback->inner;
    int64_t silent = MIN(MAX(playback->lead - span.first, 0), span.count);
    memset(values, 0, silent * reader->format.channels * sizeof *values);
    values += silent * reader->format.channels;

    struct span rest = {span.first + silent - playback->lead, span.count - silent};
    inner->not_finite = 0;
    inner->cancelled = reader->cancelled;
    bool good = rest.count == 0 ||
                (playback->downmix ? read_mixed : inner->read)(inner, rest, values, problem);
    reader->not_finite += inner->not_finite;
    return good;
}

static void close_playback(struct reader *reader)
{
    struct reader *inner = ((struct playback *)reader)->inner;
    inner->close(inner);
    free(reader);
}

struct reader *playback_open(struct reader *inner, int64_t lead, bool downmix,
                             struct problem *problem)
{
    if (!lead && !downmix)
        return inner;
    struct playback *playback = malloc(sizeof *playback);
    if (!playback) {
        inner->close(inner);
        problem_no_memory(problem);
        return NULL;
    }
    *playback = (struct playback){
        .reader = {.format = {inner->format.rate, downmix ? 2 : inner->format.channels},
                   .samples = lead + inner->samples,
                   .floating = inner->floating,
                   .cancelled = inner->cancelled,
                   .read = read_playback,
                   .close = close_playback},
        .inner = inner,
        .lead = lead,
        .downmix = downmix,
    };
    return &playback->reader;
}
