/* A scope's frames in another form, each made once on the thread pool however many read it. Only
 * frames that a reader is ready for are converted. Loop thread only. */
#ifndef DAEMON_LIVE_WATCH_CONVERTER_H
#define DAEMON_LIVE_WATCH_CONVERTER_H

#include "daemon/live/frame_ring.h"
#include "daemon/live/watch/picture.h"
#include "daemon/system/task.h"

struct conversion {
    struct kept_frame *frame;
    struct picture picture;
    bool failed;
    bool is_too_large; /* only in FORM_RGB: no memory was spare, so `picture` is empty */

    /* Private to converter.c. */
    int holders;
    struct scope *scope; /* held while the task is busy */
    enum form form;
    struct task task;
    uint64_t done_ms;
    struct ledger *ledger;
    int64_t reserved;
};

/* Lets `*holder` go, unless it is NULL, and sets it to NULL. */
void conversion_release(struct conversion **holder);

enum {
    CONVERTER_SLOTS = 16
};

/* A scope has one for each form. All zero, it is idle. */
struct converter {
    LIST_HEAD(, converter_reader) readers;
    int count;
    struct conversion *slots[CONVERTER_SLOTS]; /* oldest first */
};

/* Its owner is one of the scope's subscribers, and gets the news of conversions as such. */
struct converter_reader {
    struct scope *scope;
    enum form form;
    int64_t next; /* the first frame that it may yet get */
    LIST_ENTRY(converter_reader) link;
};

/* It begins with the latest frame. */
void converter_join(struct converter_reader *reader, struct scope *scope, enum form form);
void converter_leave(struct converter_reader *reader);

/* The next frame, for the caller to release; or NULL if it must wait. A slow reader skips some. */
struct conversion *converter_take(struct converter_reader *reader);

/* Whether it will never get another. */
bool converter_is_over(const struct converter_reader *reader);

#endif
