/* Examines a request's clips side by side on the thread pool, and has ffmpeg convert those that
 * need it. Loop thread only. */
#ifndef DAEMON_INPUT_SOURCES_OPENER_H
#define DAEMON_INPUT_SOURCES_OPENER_H

#include "daemon/input/sources/clip.h"

struct opener_request {
    /* By the inventory's numbers, so the first may be NULL. They are borrowed until on_done. */
    int count;
    struct clip *clips[SOURCES_MAX];
    bool may_downmix[SOURCES_MAX];

    struct conversion_order order; /* `waits`, `is_accepted` and `verbatim` */
    double from_s, until_s;        /* what is asked for; all but the first are inspected there */
};

struct opened {
    int64_t converted_size; /* of the scratch that the clips became */
    /* The first clip's upload as it was sent, if it was converted. It is the callback's, also after
     * a problem. */
    struct upload *sent_audio;
    struct warnings warnings; /* in the order of the clips */
};

/* With a NULL problem all the clips are examined. Both pointers last only for the call, and the
 * opener is gone after it. */
typedef void opener_callback(void *context, const struct opened *opened,
                             const struct problem *problem);

struct opener;

/* Calls on_done exactly once, and never before it has returned; or returns NULL, if memory has run
 * out. There must be a clip. */
struct opener *opener_start(struct resources *resources, const struct opener_request *request,
                            opener_callback *on_done, void *context);

/* Kills its children. on_done follows with a problem, soon or from within this call. */
void opener_cancel(struct opener *opener);

#endif
