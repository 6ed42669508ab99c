/* An upload as a source of samples for the queue. Loop thread only, except clip_examine(). */
#ifndef DAEMON_INPUT_CLIP_H
#define DAEMON_INPUT_CLIP_H

#include "daemon/input/conversion.h"
#include "daemon/input/reader.h"
#include "daemon/queue/queue.h"

struct recording;

struct clip {
    struct source source;        /* its release() frees the clip */
    struct recording *recording; /* shared with its duplicates */
    struct reader *reader;       /* NULL until it is examined */
};

/* Takes over the upload, even when memory has run out and it returns NULL. */
struct clip *clip_open(struct upload *upload, const struct pcm_format *pcm,
                       const struct limits *limits);

struct upload *clip_upload(const struct clip *clip);

/* Discards the upload of a clip that has no reader, for the PCM that it was converted to. */
void clip_replace(struct clip *clip, const struct converted *audio);

/* Thread pool. Opens the reader, and with that the source. If it `may_downmix`, a file that names
 * surround speakers gives stereo. */
bool clip_examine(struct clip *clip, const struct opening *opening, bool may_downmix);

/* How many channels the file of an examined clip has, before any downmix. */
int clip_file_channels(const struct clip *clip);

/* A second source of the same samples, with a position of its own. `source` must be that of a clip
 * that has been examined. NULL if memory has run out. */
struct source *clip_duplicate(struct source *source);

#endif
