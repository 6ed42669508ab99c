/* The kinds of result, and the sinks that turn a work's frames into their bytes. */
#ifndef DAEMON_RENDER_FORMATS_H
#define DAEMON_RENDER_FORMATS_H

#include "api/service.h"
#include "daemon/queue/queue.h"

/* Loop thread only. A sink takes the frames of its work, but does not own it. */
struct sink {
    /* As render_read(). After RENDER_WAIT, the work's next news is the time to ask again. */
    ssize_t (*read)(struct sink *sink, uint8_t *buffer, size_t size);
    void (*close)(struct sink *sink);
};

struct format {
    const char *name;
    enum frame_encoding encoding;
    bool single_picture;                          /* several frames make one exposure */
    struct sink *(*open_sink)(struct work *work); /* returns NULL if memory has run out */
};

/* Any thread. Refuses a format that this server cannot make. */
const struct format *format_find(enum format_choice choice, struct problem *problem);

/* A new array with the names of the formats that it can make. */
json_t *formats_describe(void);

#endif
