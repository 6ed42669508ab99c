/* A scope's PNG in another form. Any thread. */
#ifndef DAEMON_LIVE_WATCH_PICTURE_H
#define DAEMON_LIVE_WATCH_PICTURE_H

#include "daemon/live/scopes.h"

/* The last two have no alpha, and show a transparent frame over black. */
enum form {
    FORM_RGB,
    FORM_JPEG,
    FORM_YUV, /* BT.709 in 4:2:0; an odd side is made even by repeating the last row or column */
    FORMS
};

struct picture {
    struct frame_shape shape;
    uint8_t *bytes; /* for free(), also after a failure */
    size_t size;
};

/* Fails for want of memory. */
bool picture_make(struct picture *picture, enum form form, struct iovec png);

/* No less than the PNG's size in FORM_RGB. It reads only the header. */
int64_t picture_rgb_bound(const uint8_t *png);

#endif
