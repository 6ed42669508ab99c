/* Live scopes. This is the only header of the folder that others include. Loop thread only. */
#ifndef DAEMON_LIVE_SCOPES_H
#define DAEMON_LIVE_SCOPES_H

#include "daemon/input/file_list.h"
#include "daemon/output/stream.h"
#include "daemon/system/resources.h"
#include "proto/settings/fields.h"

#include <sys/queue.h>

enum {
    SCOPE_NAME_MAX = 64
};

enum view {
    VIEW_PNG,   /* a multipart body */
    VIEW_RGB,   /* bare frames, until their shape changes */
    VIEW_MJPEG, /* a multipart body with lengths */
    VIEW_TS,    /* H.264 in MPEG-TS */
    VIEWS
};

/* As a client calls them. */
#define VIEW_NAMES                                                                                 \
    {                                                                                              \
        "png", "rgb", "mjpeg", "ts"                                                                \
    }

struct scope_counts {
    int viewers[VIEWS];
    int64_t converted;     /* frames that were decoded for viewers, since the start */
    int64_t dark, skipped; /* frames of paced scopes, likewise */
};

/* All zero except `resources`, it holds none. */
struct scopes {
    struct resources *resources;
    LIST_HEAD(, scope) all;
    int count; /* of those that are open */
    struct scope_counts counts;

    /* Private to scopes_restore(). */
    int restoring;
    void (*on_restored)(void *context);
    void *context;
};

/* At the start, once the worker is ready. Makes the stored scopes again, and then calls on_done,
 * which may be at once, or after scopes_stop(). */
void scopes_restore(struct scopes *scopes, void (*on_done)(void *context), void *context);

/* Ends them all; the named ones stay stored. Their memory goes as the loop runs out. */
void scopes_stop(struct scopes *scopes);

/* A pointer to a scope is good until the loop's next round; find it again after that. */
struct scope;

/* Tells a feed or a viewer that it may get further. Calls on its scope, such as scope_remove(), may
 * bring it about before they return. It may close that feed or viewer, and nothing else. */
typedef void scope_news(void *context);

/* Gets either the scope or a problem, and neither for one that was removed. */
typedef void scope_order_callback(void *context, struct scope *scope,
                                  const struct problem *problem);

/* A wish for a new scope or for a change. Its owner fills in the first two members, and keeps it
 * until on_done has been called, which may be at once, or until scope_order_abandon(). */
struct scope_order {
    scope_order_callback *on_done;
    void *context;
    struct change *change; /* while it is under way */
    bool is_new;           /* by on_done: it has made the scope */
};

/* `fields` holds settings and a PCM format as the client gave them. Takes over the files. */
void scope_create(struct scopes *scopes, struct tenant *tenant, const struct fields *fields,
                  const struct file_list *files, struct scope_order *order);

bool scope_name_check(const char *name, struct problem *problem);

/* As scope_create(), for a scope that is stored under a name that passes that check. If the tenant
 * has one already, these settings and files replace its own. */
void scope_put(struct scopes *scopes, struct tenant *tenant, const char *name,
               const struct fields *fields, const struct file_list *files,
               struct scope_order *order);

/* Fails its feed, ends its viewers, and takes it out of the store. */
void scope_remove(struct scope *scope, struct scope_order *order);

/* Changes take effect in the order of these calls. A refusal alters nothing. */
void scope_change(struct scope *scope, const struct fields *patch, struct scope_order *order);

/* Nobody waits for it any more. It still takes effect, unless it is scope_create()'s. */
void scope_order_abandon(struct scope_order *order);

/* As `tenant` sees it, among those of the tenant whose name is `owner`. */
struct scope *scope_find_owned(struct scopes *scopes, const struct tenant *tenant,
                               const char *owner, const char *id, struct problem *problem);

/* Each counts as a use, and so puts off the scope's idle end. */
struct scope *scope_find(struct scopes *scopes, const struct tenant *tenant, const char *id,
                         struct problem *problem);
struct scope *scope_find_shared(struct scopes *scopes, const char *share_id,
                                struct problem *problem);

int scopes_count_of(const struct scopes *scopes, const struct tenant *tenant);

/* A new object that lists those which the tenant sees. This is no use of them. */
json_t *scopes_describe(const struct scopes *scopes, const struct tenant *tenant);

const char *scope_id(const struct scope *scope);

enum pcm_encoding scope_encoding(const struct scope *scope);

/* A new object. */
json_t *scope_describe(const struct scope *scope);

void scope_warnings(const struct scope *scope, struct warnings *warnings);

struct scope_frame {
    int64_t number;
    const uint8_t *png; /* good as long as the pointer to the scope */
    size_t size;
};

bool scope_latest(const struct scope *scope, struct scope_frame *frame, struct problem *problem);

/* One upload of PCM. */
struct feed;

struct feed_terms {
    bool ends_audio;
    bool wants_tar;
    int64_t length; /* in bytes; only read with wants_tar */
};

struct feed *feed_open(struct scope *scope, struct feed_terms terms, scope_news *on_news,
                       void *context, struct problem *problem);

/* Returns how many of the bytes it had room for. If not all, news tells of more room. */
size_t feed_add(struct feed *feed, const char *bytes, size_t size);

/* How many frames so many bytes of it make. */
int64_t feed_frames_in(const struct feed *feed, size_t size);

/* The body is whole. */
void feed_end(struct feed *feed);

/* Why the feed cannot go on, or NULL. */
const struct problem *feed_problem(const struct feed *feed);

struct feed_receipt {
    int64_t first_frame, frames; /* that this body completed */
    int64_t frames_done;
    struct warnings warnings;
};

/* Whether it is time to answer: the body is whole, and its frames are drawn, or for a tar the
 * first of them. A paced scope does not wait for its frames, unless the body ends the audio. */
bool feed_is_ready(const struct feed *feed, struct feed_receipt *receipt);

/* Once it is ready: its frames as a tar, which is to be closed before the feed. NULL if memory has
 * run out. */
struct stream *feed_open_tar(struct feed *feed);

/* Exactly once, at any time. The whole samples that were added are still drawn. */
void feed_close(struct feed *feed);

struct frame_shape {
    int width, height;
    int channels; /* 3, or 4 with alpha */
};

/* Of the frames that are drawn from now on. */
struct frame_shape scope_shape(const struct scope *scope);

/* A stream of frames, from the latest on. It skips those that it is too slow for. */
struct stream *viewer_open(struct scope *scope, enum view view, scope_news *on_news, void *context,
                           struct problem *problem);

#endif
