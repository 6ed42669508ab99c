#include "api/routes/tar_guard.h"

enum {
    TAR_BLOCK_SIZE = 512
};

ssize_t tar_guard_read(void *guard, uint8_t *buffer, size_t size)
{
    struct tar_guard *tar = guard;
    if (tar->ending)
        return tar->ending;

    size_t held = tar->holds_byte;
    buffer[0] = tar->held_byte;
    ssize_t got = tar->read(tar->context, buffer + held, size - held);
    if (got <= 0) {
        tar->ending = got;
        return got != STREAM_WAIT && held ? 1 : got;
    }
    tar->made += got;
    tar->holds_byte = tar->made % TAR_BLOCK_SIZE == 0;
    tar->held_byte = buffer[held + got - 1];
    return held + got - tar->holds_byte;
}
