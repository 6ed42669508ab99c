/* The drawing of one piece into a scratch file. Loop thread only. */
#ifndef DAEMON_FARM_NODE_DRAWING_H
#define DAEMON_FARM_NODE_DRAWING_H

#include "daemon/farm/messages.h"
#include "daemon/system/file_part.h"

struct piece_drawing;

struct drawing_status {
    int64_t frames;
    bool is_done;
    struct file_part file;  /* once it is done; it stays the drawing's */
    struct problem problem; /* why it has failed */
};

/* `work` must last until drawing_close(). `on_end` is called once it is done or has failed, and may
 * close it. NULL if memory has run out. */
struct piece_drawing *drawing_start(struct resources *resources, const struct checked_work *work,
                                    const struct order *order, void (*on_end)(void *context),
                                    void *context);

const struct drawing_status *drawing_status(const struct piece_drawing *drawing);

/* Exactly once, at any time; on_end is not called after it. Takes NULL too. */
void drawing_close(struct piece_drawing *drawing);

#endif
