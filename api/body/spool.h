/* Shares one stream of bytes out among uploads. The loop says where each upload's bytes begin as
 * they go into a relay, and the thread pool stores them as they come out. */
#ifndef API_BODY_SPOOL_H
#define API_BODY_SPOOL_H

#include "daemon/input/file_list.h"

#include <stdatomic.h>

/* All zero at first. */
struct spool {
    struct {
        struct upload *upload;
        int64_t first; /* byte of the stream */
    } stretches[1 + FILES_MAX];
    atomic_int count;

    int64_t sent;   /* the loop's: it adds the size of all that goes into the relay */
    int64_t stored; /* the thread pool's */
    int current;    /* likewise */
};

/* Loop thread. What is sent from now on is for `upload`: the audio's, or one of a file list. */
void spool_turn_to(struct spool *spool, struct upload *upload);

/* Thread pool. */
bool spool_store(struct spool *spool, const char *bytes, size_t size, struct problem *problem);

#endif
