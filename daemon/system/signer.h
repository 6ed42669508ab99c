/* Paths that only this daemon can make, and that stand in for a token. A signed path is a path, a
 * '/', and a signature of all before that. The secret lies in the store. Any thread. */
#ifndef DAEMON_SYSTEM_SIGNER_H
#define DAEMON_SYSTEM_SIGNER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SIGNER_SECRET_SIZE = 32,
    SIGNED_PATH_SIZE = 256,
};

struct signer {
    uint8_t secret[SIGNER_SECRET_SIZE];
};

struct signed_path {
    char text[SIGNED_PATH_SIZE];
};

/* The path must hold no character that a client would escape, and be 200 bytes at most. */
__attribute__((format(printf, 2, 3))) struct signed_path signer_sign(const struct signer *signer,
                                                                     const char *format, ...);

bool signer_has_signed(const struct signer *signer, const char *path);

/* How much of a path may be logged: all that comes before a true signature, even one with more
 * behind it, as when a link was copied with the full stop of its sentence. */
int signer_harmless_length(const struct signer *signer, const char *path, int most);

#endif
