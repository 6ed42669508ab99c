/* A look at an audio file before libsndfile gets it: whether it is of a kind that libsndfile reads
 * well, and whether its header tells the truth about its length. */
#ifndef DAEMON_INPUT_CONTAINER_H
#define DAEMON_INPUT_CONTAINER_H

#include "daemon/input/speakers.h"
#include "daemon/input/upload.h"

#include <stdatomic.h>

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
    bool has_trailer;     /* an MP3 goes on past the bytes that its header states */
    int64_t surplus;      /* bytes past the length that a WAV or AIFF states, other than tags */

    struct {
        int bits, channels;
        int64_t samples; /* if set, container_read() shows it in place of the header's length */
    } flac;
};

struct container container_examine(const struct upload *upload);

/* Those that a WAV, AIFF or FLAC names. libsndfile misses a FLAC's, and an AIFF's from ffmpeg. */
struct speakers container_speakers(const struct container *container);

/* Whether what lies from `offset` on is too little to be sound, or ends like a tag. */
bool container_ends_at(const struct container *container, int64_t offset);

/* Whether a mono Opus stream has one of more channels chained to it, which ffmpeg decodes as mono
 * without a word. Searches the whole file, unless it is cancelled. */
bool container_opus_widens(const struct container *container, const atomic_bool *cancelled);

/* Reads the file as libsndfile should see it: without the tag, and with a blank length made the
 * largest, which it cuts to what is there. Returns how many bytes there were. */
int64_t container_read(const struct container *container, int64_t offset, void *bytes,
                       int64_t size);

#endif
