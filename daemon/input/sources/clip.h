/* One audio file as a source of samples for the queue. Loop thread only, except where noted. */
#ifndef DAEMON_INPUT_SOURCES_CLIP_H
#define DAEMON_INPUT_SOURCES_CLIP_H

#include "daemon/input/conversion.h"
#include "daemon/input/file_list.h"
#include "daemon/input/reader.h"
#include "daemon/queue/queue.h"

struct recording;

struct clip {
    struct source source;         /* its release() frees the clip */
    struct audio_format format;   /* once it is examined */
    struct recording *recording;  /* shared with its duplicates */
    struct reader *reader;        /* NULL until it is examined; a duplicate's, until it is read */
    const atomic_bool *abandoned; /* its source's own, unless an owner points it elsewhere */
};

/* Any thread. Takes over the file's upload, unless memory has run out and it returns NULL. Problems
 * and warnings begin with the file's name, unless that is empty, as it is for `audio`. */
struct clip *clip_open(const struct named_file *file, const struct pcm_format *pcm,
                       const struct limits *limits);

/* Takes NULL too. */
void clip_release(struct clip *clip);

/* Any thread. */
const struct named_file *clip_file(const struct clip *clip);

/* Gives a clip that has no reader the PCM that it was converted to. The upload that it had is
 * returned, and is the caller's. */
struct upload *clip_replace(struct clip *clip, const struct converted *audio);

/* Thread pool. Opens the reader, and with that the source. If it `may_downmix`, a file that names
 * surround speakers gives stereo. */
bool clip_examine(struct clip *clip, const struct opening *opening, bool may_downmix);

/* How many channels the file of an examined clip has, before any downmix, and its speakers. */
int clip_file_channels(const struct clip *clip);
const struct speakers *clip_speakers(const struct clip *clip);

/* A second source of an examined clip's samples, with a position of its own. NULL if memory has run
 * out. */
struct clip *clip_duplicate(const struct clip *clip);

#endif
