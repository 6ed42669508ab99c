#include "daemon/output/video/mp4/backlog.h"

#include <stdlib.h>
#include <string.h>

uint8_t *backlog_room(struct backlog *backlog, size_t size)
{
    size_t taken = backlog->memory ? (size_t)(backlog->bytes - backlog->memory) : 0;
    size_t needed = backlog->size + size;
    if (taken > 0 && (backlog->size == 0 || taken + needed > backlog->capacity))
        backlog->bytes = memmove(backlog->memory, backlog->bytes, backlog->size);
    if (!backlog->memory || needed > backlog->capacity) {
        size_t capacity = needed + needed / 2 + 1;
        uint8_t *memory = realloc(backlog->memory, capacity);
        if (!memory)
            return NULL;
        *backlog = (struct backlog){memory, capacity, memory, backlog->size};
    }
    return backlog->bytes + backlog->size;
}
