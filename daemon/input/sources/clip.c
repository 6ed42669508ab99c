#include "daemon/input/sources/clip.h"

#include "daemon/input/playback.h"

#include <stdlib.h>

struct recording {
    struct named_file file;
    struct pcm_format pcm;
    const struct limits *limits;
    int clips;

    int64_t lead;             /* from a conversion */
    struct speakers speakers; /* likewise, or from the examination */

    /* From the examination. */
    int64_t file_samples;
    int file_channels;
    bool downmix;
};

static struct reader *open_file(const struct recording *recording, const struct opening *opening)
{
    struct reader *file = reader_open(opening, &recording->pcm);
    if (file && recording->pcm.encoding != PCM_NONE)
        file->speakers = recording->speakers;
    return file;
}

bool clip_examine(struct clip *clip, const struct opening *opening, bool may_downmix)
{
    struct recording *recording = clip->recording;
    struct reader *file = open_file(recording, opening);
    if (!file)
        return false;
    recording->file_samples = file->samples;
    recording->file_channels = file->format.channels;
    recording->speakers = file->speakers;
    recording->downmix =
        may_downmix && speakers_are_surround(&file->speakers, file->format.channels);
    if (recording->downmix)
        warnings_add(
            opening->warnings,
            "the audio has %d channels for surround speakers, which are mixed to stereo "
            "without any subwoofer's; use map=xy, map=xyz or map=xyrgb to draw channels as "
            "they are",
            file->format.channels);
    clip->reader = playback_open(file, recording->lead, recording->downmix, opening->problem);
    if (!clip->reader)
        return false;
    clip->format = clip->reader->format;
    clip->source.samples = clip->reader->samples;
    return true;
}

int clip_file_channels(const struct clip *clip)
{
    return clip->recording->file_channels;
}

const struct speakers *clip_speakers(const struct clip *clip)
{
    return &clip->recording->speakers;
}

/* A duplicate gets its reader here, since opening one may block. */
static bool read_samples(struct source *source, struct span span, float *values,
                         struct problem *problem)
{
    struct clip *clip = (struct clip *)source;
    const struct recording *recording = clip->recording;
    if (!clip->reader) {
        struct warnings known = {0};
        struct opening opening = {
            recording->file.upload, recording->limits, clip->abandoned, &known, problem,
            recording->file_samples};
        struct reader *file = open_file(recording, &opening);
        clip->reader =
            file ? playback_open(file, recording->lead, recording->downmix, problem) : NULL;
        if (!clip->reader)
            return false;
    }
    clip->reader->cancelled = clip->abandoned;
    return clip->reader->read(clip->reader, span, values, problem);
}

static bool read_clip(struct source *source, struct span span, float *values,
                      struct problem *problem)
{
    const struct named_file *file = clip_file((struct clip *)source);
    bool is_read = read_samples(source, span, values, problem);
    return (upload_is_intact(file->upload, problem) && is_read) || file_blame(file, problem);
}

static void release_clip(struct source *source)
{
    struct clip *clip = (struct clip *)source;
    if (clip->reader)
        clip->reader->close(clip->reader);
    if (--clip->recording->clips == 0) {
        upload_discard(clip->recording->file.upload);
        free(clip->recording);
    }
    free(clip);
}

static struct clip *add_clip(struct recording *recording)
{
    struct clip *clip = malloc(sizeof *clip);
    if (!clip)
        return NULL;
    *clip = (struct clip){
        .source = {.ended = true, .may_block = true, .read = read_clip, .release = release_clip},
        .recording = recording,
        .abandoned = &clip->source.abandoned,
    };
    recording->clips++;
    return clip;
}

struct clip *clip_open(const struct named_file *file, const struct pcm_format *pcm,
                       const struct limits *limits)
{
    struct recording *recording = malloc(sizeof *recording);
    if (recording)
        *recording = (struct recording){.file = *file, .pcm = *pcm, .limits = limits};
    struct clip *clip = recording ? add_clip(recording) : NULL;
    if (!clip)
        free(recording);
    return clip;
}

void clip_release(struct clip *clip)
{
    if (clip)
        release_clip(&clip->source);
}

const struct named_file *clip_file(const struct clip *clip)
{
    return &clip->recording->file;
}

struct upload *clip_replace(struct clip *clip, const struct converted *audio)
{
    struct recording *recording = clip->recording;
    struct upload *sent = recording->file.upload;
    recording->file.upload = audio->upload;
    recording->pcm = audio->pcm;
    recording->lead = audio->lead;
    recording->speakers = audio->speakers;
    return sent;
}

struct clip *clip_duplicate(const struct clip *clip)
{
    struct clip *twin = add_clip(clip->recording);
    if (twin) {
        twin->source.samples = clip->source.samples;
        twin->format = clip->format;
    }
    return twin;
}
