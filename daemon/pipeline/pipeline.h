/* The one way through the daemon: audio, settings and a range of frames in, and a stream out. It
 * checks the request, converts its audio if need be, and has the format's muxer add it to the
 * queue. A render reads the stream into a socket, and a job into a file. Loop thread only. */
#ifndef DAEMON_PIPELINE_PIPELINE_H
#define DAEMON_PIPELINE_PIPELINE_H

#include "daemon/output/muxer.h"
#include "daemon/pipeline/check.h"

struct pipeline_request {
    struct tenant *tenant; /* see struct mux_request */
    struct work_request work;
    const struct checked_work *checked; /* in place of `work`, if that is done already */
    int file;                           /* that the stream will go to, or TO_SOCKET */

    /* For a result that was promised earlier; all zero for a new one. */
    struct span frames; /* those to make, counted from the result's first */
    int64_t bytes;      /* that the frames before those take */
    int64_t samples;    /* that the audio had then */
    struct crash_record *crashes;

    /* If not NULL, it is called in place of the muxer's open(), as the farm does for pieces. */
    struct stream *(*open)(void *context, const struct mux_request *request,
                           struct problem *problem);
    void *open_context;
};

/* A refusal is the stream's failure before its first chunk. Closing the stream frees all this. */
struct pipeline {
    struct stream stream;
    bool is_drawing; /* the queue has taken the work */

    /* Known once the request is checked. */
    int64_t frames;      /* of the whole result */
    const char *encoder; /* of an mp4; else NULL */
    struct warnings warnings;
    struct memory_need need;
};

/* Takes over the request's uploads or source, even when memory has run out and it returns NULL. No
 * news tells that work which was checked already is drawing, or was refused. */
struct pipeline *pipeline_open(struct resources *resources, const struct pipeline_request *request,
                               void (*on_news)(void *context), void *context);

#endif
