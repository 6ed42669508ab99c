/* What ffmpeg tells of a file while it converts it, read from its log at `-v level+verbose`. Asking
 * ffprobe first would start two programs for every file, and would miss what changes on the way.
 * The log quotes the file's tags, so any of this may be a lie of the client's. Any thread. */
#ifndef DAEMON_INPUT_TRANSCRIPT_H
#define DAEMON_INPUT_TRANSCRIPT_H

#include "daemon/input/speakers.h"

/* A filter that changes nothing, and logs the time of the first sample. */
#define TRANSCRIPT_FILTER "asetpts='if(N,PTS,PTS+0*print(T))'"

enum {
    TRANSCRIPT_LINE_SIZE = 512, /* the rest of a longer line is dropped */
    TRANSCRIPT_COMPLAINT_SIZE = 200,
};

/* All zero before the log's first byte. Times are finite, and counts are not negative. */
struct transcript {
    /* The file. */
    bool is_open, is_mp3, is_ogg;
    bool has_picture;  /* that moves; a cover is none */
    int tracks;        /* of sound */
    int default_track; /* the first that is marked so, from 1; else 0 */
    double stated_s;   /* its length, or 0 */
    bool length_is_guessed;

    /* The track that is converted. */
    double begins_s; /* after the file's beginning */
    int first_channels, most_channels;
    struct speakers speakers;
    bool changes_rate;
    int64_t filled, dropped; /* samples, to follow the timestamps */

    /* Its first error, and the first that means lost sound rather than a sloppy tag. */
    char first_error[TRANSCRIPT_COMPLAINT_SIZE], damage[TRANSCRIPT_COMPLAINT_SIZE];
    bool is_broken; /* in a way that stray bytes between whole frames would not explain */

    /* Private to transcript.c. */
    char line[TRANSCRIPT_LINE_SIZE];
    size_t line_size;
    bool is_converting, has_begun;
    int first_rate;
    uint64_t streams_seen;
};

/* Takes the log in pieces of any size. */
void transcript_add(struct transcript *transcript, const char *bytes, size_t size);

#endif
