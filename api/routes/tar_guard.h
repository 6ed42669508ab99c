/* Readers take a tar that stops between members for a whole one, and that is where a stream would
 * wait for its next frames. So the guard keeps the last byte of a block behind until more follows,
 * in case the server is stopped or killed in the meantime. */
#ifndef API_ROUTES_TAR_GUARD_H
#define API_ROUTES_TAR_GUARD_H

#include "api/http/reply.h"

/* Its owner sets the first two members, and leaves the rest zero. */
struct tar_guard {
    stream_reader *read;
    void *context;

    size_t made;
    bool holds_byte;
    uint8_t held_byte;
    ssize_t ending;
};

/* A stream_reader. */
ssize_t tar_guard_read(void *guard, uint8_t *buffer, size_t size);

#endif
