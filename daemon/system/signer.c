#include "daemon/system/signer.h"

#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    SIGNATURE_BYTES = 16,
    SIGNATURE_DIGITS = 2 * SIGNATURE_BYTES,
};

static void sign(const struct signer *signer, const char *path, size_t size,
                 char signature[SIGNATURE_DIGITS])
{
    struct hmac_sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    hmac_sha256_set_key(&hash, sizeof signer->secret, signer->secret);
    hmac_sha256_update(&hash, size, (const uint8_t *)path);
    hmac_sha256_digest(&hash, sizeof digest, digest);
    base16_encode_update(signature, SIGNATURE_BYTES, digest);
}

struct signed_path signer_sign(const struct signer *signer, const char *format, ...)
{
    struct signed_path path = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text - 1 - SIGNATURE_DIGITS, format, arguments);
    va_end(arguments);
    size_t size = strlen(path.text);
    path.text[size] = '/';
    sign(signer, path.text, size, path.text + size + 1);
    return path;
}

static bool signature_follows(const struct signer *signer, const char *path, const char *slash)
{
    if (strnlen(slash + 1, SIGNATURE_DIGITS) < SIGNATURE_DIGITS)
        return false;
    char signature[SIGNATURE_DIGITS];
    sign(signer, path, slash - path, signature);
    return memeql_sec(signature, slash + 1, sizeof signature);
}

bool signer_has_signed(const struct signer *signer, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && strlen(slash + 1) == SIGNATURE_DIGITS && signature_follows(signer, path, slash);
}

int signer_harmless_length(const struct signer *signer, const char *path, int most)
{
    int length = 0;
    while (length < most && path[length] &&
           !(path[length] == '/' && signature_follows(signer, path, path + length)))
        length++;
    return length;
}
