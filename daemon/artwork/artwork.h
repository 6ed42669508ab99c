/* Has a confined child turn a composition's pictures, text and captions into its artwork. A few
 * children run at once, and further calls wait for their turn. Loop thread only. */
#ifndef DAEMON_ARTWORK_ARTWORK_H
#define DAEMON_ARTWORK_ARTWORK_H

#include "daemon/input/upload.h"
#include "proto/composition/composition.h"

/* The call borrows the composition and the uploads until its on_done, and nothing else may use the
 * uploads meanwhile. It loads those that were kept. */
struct artwork_request {
    struct composition *composition;
    struct upload *files[FILES_MAX]; /* as in the inventory; only pictures and captions are read */
    struct upload *audio;            /* as it was sent, for FILE_OF_AUDIO; else it may be NULL */
    struct span frames;              /* that will be drawn; a live scope's count is INT64_MAX */
    bool waits; /* for a free ffmpeg child to find the audio's cover, as a job does; else 429 */
};

struct artwork_call;

/* With a NULL problem the artwork is attached, and from then on its `size` is for the caller to
 * count as memory. Both pointers last only for the call, and `warnings` is never NULL. */
typedef void artwork_callback(void *context, const struct warnings *warnings,
                              const struct problem *problem);

/* Whether any layer has artwork. Takes NULL too. Any thread. */
bool artwork_is_needed(const struct composition *composition);

/* Calls on_done exactly once, and never before it has returned; or returns NULL, if memory has run
 * out. */
struct artwork_call *artwork_start(struct resources *resources,
                                   const struct artwork_request *request, artwork_callback *on_done,
                                   void *context);

/* Before on_done, which still follows: soon, with a problem, and not from within this call. Only
 * then are the uploads free again. */
void artwork_cancel(struct artwork_call *call);

#endif
