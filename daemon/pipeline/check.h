/* From a request to work for the queue: opens the audio on the thread pool, has ffmpeg convert it
 * if need be, and checks all that can be checked before anything is drawn. Loop thread only. */
#ifndef DAEMON_PIPELINE_CHECK_H
#define DAEMON_PIPELINE_CHECK_H

#include "daemon/service.h"

struct preflight;

struct checked_work {
    struct work_spec spec; /* its source holds the upload, or what that was converted to */
    int64_t result_frames;
    struct warnings warnings;
};

/* Gets either the work, whose source it takes over, or a problem. Both last only for the call. */
typedef void preflight_callback(void *context, const struct checked_work *work,
                                const struct problem *problem);

/* Takes over the request's upload, even when memory has run out and it returns NULL. */
struct preflight *preflight_start(struct service *service, const struct work_request *request,
                                  preflight_callback *on_done, void *context);

/* Before on_done, which is then never called. */
void preflight_cancel(struct preflight *preflight);

#endif
