/* The inside of a live scope. Loop thread only.
 *
 *   feed -> sample ring -> the queue's work -> frame ring -> viewers, and the feed's tar
 *
 * The feed waits while the sample ring is full of samples that are not yet drawn, and drawing waits
 * while the frame ring is full of frames that a tar has not yet sent. Nothing waits for a viewer.
 */
#ifndef DAEMON_LIVE_SCOPE_H
#define DAEMON_LIVE_SCOPE_H

#include "daemon/live/frame_ring.h"
#include "daemon/live/sample_ring.h"
#include "daemon/live/scopes.h"
#include "daemon/live/setup.h"
#include "daemon/system/random_id.h"

/* A feed or a viewer, as its scope sees it. */
struct subscriber {
    scope_news *on_news;
    void *context;
    LIST_ENTRY(subscriber) link;
};

struct scope {
    struct source source; /* first, so that the queue's pointer to it leads here */
    struct resources *resources;
    struct scopes *scopes;
    struct tenant *tenant;
    char id[RANDOM_ID_SIZE];
    char share_id[RANDOM_ID_SIZE]; /* in its signed path; no later scope has the same */
    LIST_ENTRY(scope) link;
    int holders; /* the timer, each piece of work, each subscriber and each change */
    bool deleted;
    uv_timer_t idle;

    struct setup setup;
    struct file_list files;       /* which a patch may have to draw again */
    TAILQ_HEAD(, change) changes; /* that are not yet in force; see change.c */
    int change_count;

    struct sample_ring samples;
    int frames_ahead; /* frames whose samples fit in the ring, beside those that are past */
    struct frame_ring frames;

    struct work *work;      /* NULL once it is done or has failed */
    struct problem problem; /* why it failed; the kind is 0 if it has not */

    LIST_HEAD(, subscriber) subscribers;
    int viewers;
    bool being_fed;
    int64_t frames_fed; /* that were due when the last feed closed */
};

/* Refuses one more scope than the limits allow. scope_open() checks this too. */
bool scopes_have_room(const struct scopes *scopes, const struct tenant *tenant,
                      struct problem *problem);

struct scope *scope_open(struct scopes *scopes, struct tenant *tenant, const struct setup *setup,
                         struct problem *problem);

/* Draws by `setup` from now on. A refusal alters nothing. */
bool scope_adopt(struct scope *scope, const struct setup *setup, struct problem *problem);

/* For a scope that is deleted. Each of its changes is soon refused. */
void scope_cancel_changes(struct scope *scope);

/* The scope's memory lasts until each holder has let go, and each subscriber has left. */
void scope_hold(struct scope *scope);
void scope_let_go(struct scope *scope);
void scope_subscribe(struct scope *scope, struct subscriber *subscriber);
void scope_unsubscribe(struct scope *scope, struct subscriber *subscriber);

/* Starts the idle time afresh. */
void scope_touch(struct scope *scope);

/* Makes sure that the scope is drawing, after a failure too, and that it can take the samples of
 * `frames` frames without any being drawn. */
bool scope_prepare(struct scope *scope, int frames, struct problem *problem);

/* Returns how many of the bytes there was room for. */
size_t scope_add(struct scope *scope, const char *bytes, size_t size);

void scope_end_audio(struct scope *scope);

/* How many frames there will be once the samples so far are drawn. */
int64_t scope_frames_due(const struct scope *scope);

/* Whether no frame will ever be added to the frame ring. */
bool scope_is_over(const struct scope *scope);

/* The frame ring's pin has moved or gone, so frames that it held back can come in. */
void scope_collect_soon(struct scope *scope);

#endif
