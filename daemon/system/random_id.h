/* Names that cannot be guessed, for jobs and scopes. */
#ifndef DAEMON_SYSTEM_RANDOM_ID_H
#define DAEMON_SYSTEM_RANDOM_ID_H

#include <nettle/base16.h>
#include <stdbool.h>
#include <sys/random.h>

enum {
    RANDOM_ID_SIZE = 33 /* 128 bits in hexadecimal, and a NUL */
};

static inline bool random_id(char id[RANDOM_ID_SIZE])
{
    uint8_t random[RANDOM_ID_SIZE / 2];
    if (getentropy(random, sizeof random) != 0)
        return false;
    base16_encode_update(id, sizeof random, random);
    id[RANDOM_ID_SIZE - 1] = '\0';
    return true;
}

#endif
