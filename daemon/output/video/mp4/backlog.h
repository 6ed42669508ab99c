/* Bytes that are added at one end and taken from the other. Any thread. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_BACKLOG_H
#define DAEMON_OUTPUT_VIDEO_MP4_BACKLOG_H

#include <stddef.h>
#include <stdint.h>

/* All zero, it is empty. Its owner frees `memory`. */
struct backlog {
    uint8_t *memory;
    size_t capacity;
    uint8_t *bytes; /* those not taken */
    size_t size;
};

/* Room for `size` more, which count once the caller adds them to backlog.size. The bytes may move.
 * NULL if memory has run out. */
uint8_t *backlog_room(struct backlog *backlog, size_t size);

static inline void backlog_take(struct backlog *backlog, size_t size)
{
    backlog->bytes += size;
    backlog->size -= size;
}

#endif
