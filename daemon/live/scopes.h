/* Live scopes. This is the only header of the folder that others include. Loop thread only. */
#ifndef DAEMON_LIVE_SCOPES_H
#define DAEMON_LIVE_SCOPES_H

#include "daemon/input/file_list.h"
#include "daemon/output/stream.h"
#include "daemon/system/resources.h"
#include "proto/settings/fields.h"

#include <sys/queue.h>

/* All zero except `resources`, it holds none. */
struct scopes {
    struct resources *resources;
    LIST_HEAD(, scope) all;
    int count;
};

/* Deletes them all. Their memory goes as the loop runs out. */
void scopes_stop(struct scopes *scopes);

/* A pointer to a scope is good until the loop's next round; find it again after that. */
struct scope;

/* Tells a feed or a viewer that it may get further. Calls on its scope, such as scope_delete(), may
 * bring it about before they return. It may close that feed or viewer, and nothing else. */
typedef void scope_news(void *context);

/* Gets either the scope or a problem. */
typedef void scope_order_callback(void *context, struct scope *scope,
                                  const struct problem *problem);

/* A wish for a new scope or for a patch. Its owner fills in the first two members, and keeps it
 * until on_done has been called, which may be at once, or until scope_order_abandon(). */
struct scope_order {
    scope_order_callback *on_done;
    void *context;
    struct change *change; /* while it is under way */
};

/* `fields` holds settings and a PCM format as the client gave them. Takes over the files. */
void scope_create(struct scopes *scopes, struct tenant *tenant, const struct fields *fields,
                  const struct file_list *files, struct scope_order *order);

/* Patches take effect in the order of these calls. A refusal alters nothing. */
void scope_change(struct scope *scope, const struct fields *patch, struct scope_order *order);

/* Nobody waits for it any more. A patch still takes effect, and a new scope is not made. */
void scope_order_abandon(struct scope_order *order);

/* Each counts as a use, and so puts off the scope's idle end. */
struct scope *scope_find(struct scopes *scopes, const struct tenant *tenant, const char *id,
                         struct problem *problem);
struct scope *scope_find_shared(struct scopes *scopes, const char *share_id,
                                struct problem *problem);

int scopes_count_of(const struct scopes *scopes, const struct tenant *tenant);

const char *scope_id(const struct scope *scope);

enum pcm_encoding scope_encoding(const struct scope *scope);

/* A new object. */
json_t *scope_describe(const struct scope *scope);

void scope_warnings(const struct scope *scope, struct warnings *warnings);

/* Fails its feed and ends its viewers. */
void scope_delete(struct scope *scope);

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
 * first of them. */
bool feed_is_ready(const struct feed *feed, struct feed_receipt *receipt);

/* Once it is ready: its frames as a tar, which is to be closed before the feed. NULL if memory has
 * run out. */
struct stream *feed_open_tar(struct feed *feed);

/* Exactly once, at any time. The whole samples that were added are still drawn. */
void feed_close(struct feed *feed);

enum view {
    VIEW_PNG, /* a multipart body */
    VIEW_RGB, /* bare frames, until their shape changes */
};

struct frame_shape {
    int width, height;
    int channels; /* 3, or 4 with alpha */
};

/* Of the frames that are drawn from now on. */
struct frame_shape scope_shape(const struct scope *scope);

/* A stream of frames, from the latest on. It skips those that it is too slow for. NULL only if
 * memory has run out. */
struct stream *viewer_open(struct scope *scope, enum view view, scope_news *on_news, void *context);

#endif
