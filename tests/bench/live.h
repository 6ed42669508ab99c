/* One live scope as a client uses it: an endless upload and a stream, each on a bare socket, since
 * the times are too short to take through another program. */
#ifndef TESTS_BENCH_LIVE_H
#define TESTS_BENCH_LIVE_H

#include "tests/bench/bench.h"

struct live {
    char path[64];
    int upload, stream;
    int shown; /* frames that have come whole */

    /* Where the stream's reading stands. */
    size_t chunk_left;
    char line[16];
    size_t line_size;
    char recent[16]; /* the last bytes of the body, in case a mark is cut in two */
};

/* For f32le samples of the signal. `query` holds settings, or is empty. */
void live_open(struct live *live, const struct bench *bench, const struct signal *signal,
               const char *query);
void live_send(const struct live *live, const void *pcm, size_t size);

/* Once `stream` is readable. Updates `shown`. */
void live_receive(struct live *live);

void live_close(const struct live *live, const struct bench *bench);

#endif
