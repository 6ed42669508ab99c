/* Samples out of an upload, which must outlive the reader. All of this may block, so it belongs on
 * the thread pool; one thread uses a reader at a time. */
#ifndef DAEMON_INPUT_READER_H
#define DAEMON_INPUT_READER_H

#include "daemon/input/speakers.h"
#include "daemon/input/upload.h"
#include "proto/drawing/timing.h"

#include <stdatomic.h>

enum {
    READER_BLOCK_BYTES = 64 << 10 /* decoded at a time: small enough to stay in the cache */
};

struct reader {
    struct audio_format format;
    int64_t samples;    /* that can really be read */
    bool floating;      /* only then can a value be not finite */
    int64_t not_finite; /* values that read() has met so far, and has made 0 */
    struct speakers speakers;
    const atomic_bool
        *cancelled; /* cuts a long read() short, with a failure; at first the opening's */

    bool (*read)(struct reader *reader, struct span span, float *values, struct problem *problem);
    void (*close)(struct reader *reader);
};

/* What opening a reader needs, and where it reports. */
struct opening {
    const struct upload *upload;
    const struct limits *limits;
    const atomic_bool *cancelled; /* cuts a long search short, with a failure */
    struct warnings *warnings;
    struct problem *problem;
    int64_t known_samples; /* as an earlier reader of this upload counted them, or 0 */
};

/* Opens raw PCM, or for PCM_NONE a file. The audio has samples, and is within the limits. A file
 * that is refused as unreadable is one for conversion.h to try. */
struct reader *reader_open(const struct opening *opening, const struct pcm_format *pcm);

/* Warns if the span holds values that are not finite. */
bool reader_inspect(struct reader *reader, struct span span, const struct opening *opening);

/* The problem for a body that cannot be read. Returns false. */
bool reader_refuse(struct problem *problem, const char *reason);

/* Makes such a problem fit a file beside `audio`, which is never raw PCM. */
void reader_drop_raw_hint(struct problem *problem);

/* For the readers themselves. */
struct reader *raw_reader_open(const struct opening *opening, const struct pcm_format *pcm);
struct reader *file_reader_open(const struct opening *opening);
bool opening_allows(const struct opening *opening, struct audio_format format);
bool opening_goes_on(const struct opening *opening);

#endif
