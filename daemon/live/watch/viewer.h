/* What the streams of a scope's frames have in common. Each format has a file of its own.
 *
 *   frame ring -+-------------------------------> png.c
 *               +-> converter -+----------------> rgb.c, mjpeg.c
 *                              +-> broadcast ---> ts.c
 */
#ifndef DAEMON_LIVE_WATCH_VIEWER_H
#define DAEMON_LIVE_WATCH_VIEWER_H

#include "daemon/live/scope.h"

/* The first member of each format's own struct. */
struct viewer {
    struct stream stream;
    struct scope *scope;
    enum view view;
    struct subscriber subscriber;
    struct chunk chunk; /* it has no parts until it is laid out */
    struct iovec parts[3];
};

/* Makes a stream from `viewer`, of which it keeps a copy. */
typedef struct stream *viewer_opener(const struct viewer *viewer, struct problem *problem);
viewer_opener png_viewer_open, rgb_viewer_open, mjpeg_viewer_open, ts_viewer_open;

/* Once the copy is in its place, and when it is closed. */
void viewer_enter(struct viewer *viewer);
void viewer_leave(struct viewer *viewer);

void viewer_add_part(struct viewer *viewer, const void *bytes, size_t size);

/* Ends the stream. Returns NULL. */
const struct chunk *viewer_lacks_memory(struct viewer *viewer);

#endif
