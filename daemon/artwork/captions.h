/* SRT and WebVTT files, as the texts that are on screen from frame to frame. Any thread. */
#ifndef DAEMON_ARTWORK_CAPTIONS_H
#define DAEMON_ARTWORK_CAPTIONS_H

#include "proto/drawing/timing.h"

#include <stddef.h>

enum {
    CUE_BYTES_MAX = TEXT_BYTES_MAX,
    CUES_AT_ONCE_MAX = 8,
};

struct cue {
    int64_t start_ms, end_ms; /* the end is later */
    int line;                 /* of its times in the file, from 1 */
    const char *text;         /* UTF-8 without tags or blank lines, and never empty */
};

struct captions {
    size_t count;
    struct cue *cues; /* by their start */
    char *texts;
};

/* A problem's detail, and each warning, is the end of a sentence whose subject is the file. The
 * captions are to be freed after a failure too. */
bool captions_parse(const uint8_t *bytes, size_t size, struct captions *captions,
                    struct warnings *warnings, struct problem *problem);
void captions_free(struct captions *captions);

/* Frames in which the same cues are shown. A frame shows those that hold its beginning. */
struct stretch {
    struct span frames;
    char text[CUES_AT_ONCE_MAX * (CUE_BYTES_MAX + 1)]; /* the earliest cue is the top line */
};

/* Zero but for its first two members, it stands before the first stretch. */
struct caption_walk {
    const struct captions *captions;
    struct fraction fps;
    size_t next;
    int64_t frame;
    int shown_count;
    const struct cue *shown[CUES_AT_ONCE_MAX];
};

/* False after the last. */
bool captions_next_stretch(struct caption_walk *walk, struct stretch *stretch);

#endif
