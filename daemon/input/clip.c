#include "daemon/input/clip.h"

#include "daemon/input/playback.h"

#include <stdlib.h>

struct recording {
    struct upload *upload;
    struct pcm_format pcm;
    const struct limits *limits;
    int clips;

    /* From a conversion. */
    int64_t lead;
    struct speakers speakers;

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
    return clip->reader;
}

int clip_file_channels(const struct clip *clip)
{
    return clip->recording->file_channels;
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
            recording->upload, recording->limits,      &source->abandoned, &known,
            problem,           recording->file_samples};
        struct reader *file = open_file(recording, &opening);
        clip->reader =
            file ? playback_open(file, recording->lead, recording->downmix, problem) : NULL;
        if (!clip->reader)
            return false;
    }
    clip->reader->cancelled = &source->abandoned;
    return clip->reader->read(clip->reader, span, values, problem);
}

static bool read_clip(struct source *source, struct span span, float *values,
                      struct problem *problem)
{
    bool is_read = read_samples(source, span, values, problem);
    return upload_is_intact(clip_upload((struct clip *)source), problem) && is_read;
}

static void release_clip(struct source *source)
{
    struct clip *clip = (struct clip *)source;
    if (clip->reader)
        clip->reader->close(clip->reader);
    if (--clip->recording->clips == 0) {
        upload_discard(clip->recording->upload);
        free(clip->recording);
    }
    free(clip);
}

static struct clip *add_clip(struct recording *recording, int64_t samples)
{
    struct clip *clip = malloc(sizeof *clip);
    if (!clip)
        return NULL;
    *clip = (struct clip){
        .source = {.samples = samples,
                   .ended = true,
                   .may_block = true,
                   .read = read_clip,
                   .release = release_clip},
        .recording = recording,
    };
    recording->clips++;
    return clip;
}

struct clip *clip_open(struct upload *upload, const struct pcm_format *pcm,
                       const struct limits *limits)
{
    struct recording *recording = malloc(sizeof *recording);
    if (recording)
        *recording = (struct recording){.upload = upload, .pcm = *pcm, .limits = limits};
    struct clip *clip = recording ? add_clip(recording, 0) : NULL;
    if (!clip) {
        free(recording);
        upload_discard(upload);
    }
    return clip;
}

struct upload *clip_upload(const struct clip *clip)
{
    return clip->recording->upload;
}

void clip_replace(struct clip *clip, const struct converted *audio)
{
    upload_discard(clip->recording->upload);
    clip->recording->upload = audio->upload;
    clip->recording->pcm = audio->pcm;
    clip->recording->lead = audio->lead;
    clip->recording->speakers = audio->speakers;
}

struct source *clip_duplicate(struct source *source)
{
    struct clip *twin = add_clip(((struct clip *)source)->recording, source->samples);
    return twin ? &twin->source : NULL;
}
