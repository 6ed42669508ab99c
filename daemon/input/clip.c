#include "daemon/input/clip.h"

#include <stdlib.h>

struct recording {
    struct upload *upload;
    struct pcm_format pcm;
    const struct limits *limits;
    int clips;
};

bool clip_examine(struct clip *clip, const struct opening *opening)
{
    clip->reader = reader_open(opening, &clip->recording->pcm);
    return clip->reader;
}

/* A duplicate gets its reader here, since opening one may block. */
static bool read_clip(struct source *source, struct span span, float *values,
                      struct problem *problem)
{
    struct clip *clip = (struct clip *)source;
    if (!clip->reader) {
        static const atomic_bool NEVER;
        struct warnings known = {0};
        struct opening opening = {clip->recording->upload, clip->recording->limits, &NEVER, &known,
                                  problem};
        if (!clip_examine(clip, &opening))
            return false;
    }
    return clip->reader->read(clip->reader, span, values, problem);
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

void clip_replace(struct clip *clip, struct upload *upload, const struct pcm_format *pcm)
{
    upload_discard(clip->recording->upload);
    clip->recording->upload = upload;
    clip->recording->pcm = *pcm;
}

struct source *clip_duplicate(struct source *source)
{
    struct clip *twin = add_clip(((struct clip *)source)->recording, source->samples);
    return twin ? &twin->source : NULL;
}
