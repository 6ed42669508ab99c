/* What a composition needs to know of a request's files and audio. Plain data. */
#ifndef PROTO_COMPOSITION_INVENTORY_H
#define PROTO_COMPOSITION_INVENTORY_H

#include "proto/audio/audio.h"
#include "proto/drawing/timing.h"

enum {
    STEMS_MAX = 64,
    FILES_MAX = STEMS_MAX + 32, /* beside `audio` */
    SOURCES_MAX = 1 + FILES_MAX,
    FILE_NAME_SIZE = 48,
    FILE_LABEL_SIZE = 128,
};

enum file_use {
    FILE_UNUSED,
    FILE_AUDIO,
    FILE_IMAGE,
    FILE_CAPTIONS,
};

/* One of the files beside `audio`. */
struct file_entry {
    char name[FILE_NAME_SIZE];   /* of its part, in lower case; the stems are stem1 and on */
    char label[FILE_LABEL_SIZE]; /* the client's name for the file, in clean UTF-8, or empty */
    enum file_use use;
    int source; /* of FILE_AUDIO: its index in `sources`, from 1 in the order of the files */
};

struct inventory {
    int file_count;
    struct file_entry files[FILES_MAX];

    /* Source 0 is the sound: `audio`, or else the sum of the stems. Without a sound there are none.
     */
    int source_count;
    struct audio_format sources[SOURCES_MAX];

    struct span result; /* the frames at whose ends the fades lie; empty for a live scope */
};

/* Whether the name of a file is one of stem1 and on. */
bool file_is_stem(const char *name);

#endif
