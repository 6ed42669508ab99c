/* A look at an audio file before libsndfile gets it: whether it is of a kind that libsndfile reads
 * well, and whether its header tells the truth about its length. */
#ifndef DAEMON_INPUT_CONTAINER_H
#define DAEMON_INPUT_CONTAINER_H

#include "daemon/input/upload.h"

enum container_kind {
    CONTAINER_OTHER,
    CONTAINER_WAV, /* RIFX, RF64 and Wave64 too */
    CONTAINER_AIFF,
    CONTAINER_FLAC,
};

struct container {
    const struct upload *upload;
    enum container_kind kind;
    int64_t start; /* in the upload, after an ID3 tag; the other offsets count from here */
    int64_t size;
    bool ends_early;      /* by the header of a WAV, AIFF or MP3, or the last page of an Ogg */
    int64_t blank_length; /* the offset of a length that a pipe's writer could not fill in, or 0 */
};

struct container container_examine(const struct upload *upload);

/* Reads the file as libsndfile should see it: without the tag, and with a blank length made the
 * largest, which it cuts to what is there. Returns how many bytes there were. */
int64_t container_read(const struct container *container, int64_t offset, void *bytes,
                       int64_t size);

#endif
