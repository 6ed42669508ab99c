/* The inside of a live scope. Loop thread only.
 *
 *   feed -> sample ring -> the queue's work -> frame ring -> viewers, and the feed's tar
 *
 * The feed waits while the sample ring is full of samples that are not yet drawn, and drawing waits
 * while the frame ring is full of frames that a tar has not yet sent. Nothing waits for a viewer.
 *
 * pace/ holds samples back from the queue until their time, and watch/ has the viewers.
 */
#ifndef DAEMON_LIVE_SCOPE_H
#define DAEMON_LIVE_SCOPE_H

#include "daemon/live/frame_ring.h"
#include "daemon/live/pace/pace.h"
#include "daemon/live/sample_ring.h"
#include "daemon/live/scopes.h"
#include "daemon/live/setup.h"
#include "daemon/live/store.h"
#include "daemon/live/watch/converter.h"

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
    struct scope_identity identity;
    LIST_ENTRY(scope) link;
    int holders;  /* the timers, and each piece of work, subscriber, change and conversion */
    bool is_open; /* it has had a setup; until then only a PUT can find it */
    bool is_named, deleted;
    uv_timer_t idle;

    struct setup setup;
    struct file_list files;       /* which a patch may have to draw again */
    TAILQ_HEAD(, change) changes; /* that are not yet in force; see change.c */
    int change_count;
    struct stored_files stored; /* of a named one */

    struct sample_ring samples;
    bool audio_has_ended; /* `source` learns of this, and of samples, when their time has come */
    struct pace pace;
    int frames_ahead; /* frames whose samples fit in the ring, beside those that are past */
    struct frame_ring frames;

    struct work *work;      /* NULL once it is done or has failed */
    struct problem problem; /* why it failed; the kind is 0 if it has not */

    LIST_HEAD(, subscriber) subscribers;
    int viewers;
    struct converter converters[FORMS];
    struct broadcast *broadcast; /* while there is a viewer of ts */
    bool being_fed;
    int64_t frames_fed; /* that were due when the last feed closed */
};

/* Refuses one more scope than the limits allow. */
bool scopes_have_room(const struct scopes *scopes, const struct tenant *tenant,
                      struct problem *problem);

/* Whether open or not. NULL if the tenant itself has none of that id. */
struct scope *scope_of_tenant(struct scopes *scopes, const struct tenant *tenant, const char *id);

/* One that is not yet open. An empty part of `identity` becomes a random one. */
struct scope *scope_make(struct scopes *scopes, const struct scope_identity *identity,
                         struct problem *problem);

/* Takes over the files. */
void scope_restore(struct scopes *scopes, const struct stored_scope *stored,
                   struct scope_order *order);

/* Opens it by a setup that is not complete, and so takes no samples until a change succeeds. */
void scope_open_failed(struct scope *scope, const struct setup *setup, const struct problem *cause);

/* Fails its feed and ends its viewers, and leaves the store alone. */
void scope_delete(struct scope *scope);

/* Draws by `setup` from now on, and is open. A refusal alters nothing. */
bool scope_adopt(struct scope *scope, const struct setup *setup, struct problem *problem);

/* For a scope that is deleted. Each of its changes is soon refused. */
void scope_cancel_changes(struct scope *scope);

/* The scope's memory lasts until each holder has let go, and each subscriber has left. */
void scope_hold(struct scope *scope);
void scope_let_go(struct scope *scope);
void scope_subscribe(struct scope *scope, struct subscriber *subscriber);
void scope_unsubscribe(struct scope *scope, struct subscriber *subscriber);

/* Gives news to all of them. */
void scope_tell(struct scope *scope);

/* Starts the idle time afresh. */
void scope_touch(struct scope *scope);

/* Makes sure that the scope is drawing, after a failure too, and that it can take the samples of
 * `frames` frames without any being drawn. */
bool scope_prepare(struct scope *scope, int frames, struct problem *problem);

/* The first sample that the ring must keep. */
int64_t scope_oldest_needed(const struct scope *scope);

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
