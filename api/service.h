/* What the HTTP side needs from the service; daemon/ provides it. Loop thread only, unless a
 * comment says otherwise. No function here blocks the loop, and none calls a listener before it has
 * returned. */
#ifndef API_SERVICE_H
#define API_SERVICE_H

#include "proto/audio/audio.h"
#include "proto/base/limits.h"
#include "proto/settings/settings.h"

#include <jansson.h>
#include <sys/types.h>

struct service;

const struct limits *service_limits(const struct service *service);

/* "cuda" or "cpu". */
const char *service_backend(const struct service *service);

/* Whether the worker is ready. */
bool service_healthy(const struct service *service);

/* The body of /v1/info, as a new object. */
json_t *service_info(const struct service *service);

/* Some bytes of an open file. */
struct file_part {
    int descriptor;
    int64_t offset, size;
};

/* An upload on its way in: in memory while it is small, else on disk. One thread uses it at a time,
 * and that may be any thread. */
struct upload;

struct upload *upload_open(struct service *service, struct problem *problem);

/* For a job's audio: it heads for the disk as it comes, so that syncing it later is quick. */
void upload_will_last(struct upload *upload);

/* May block on the disk, so it belongs on the thread pool. */
bool upload_append(struct upload *upload, const void *bytes, size_t size, struct problem *problem);

/* Loop thread. For an upload that was not handed on. */
void upload_discard(struct upload *upload);

struct work_request {
    struct settings settings; /* resolved, but not yet checked against the audio */
    struct upload *upload;    /* NULL if no audio was sent; the service takes it over */
    struct pcm_format pcm;    /* finished; PCM_NONE for an audio file */
    bool waits; /* for a free ffmpeg child to convert the audio, as a job does; else 429 */
};

/* A result that is streamed as it is made, in the bytes of settings.format. */
struct render;

struct render_head {
    int64_t frames;
    const struct warnings *warnings;
};

/* Exactly one of on_refused and on_ready is called, unless the render is closed first. on_ready
 * waits for the first frame, so that all that can fail early does so before the answer begins. */
struct render_listener {
    void (*on_refused)(void *context, const struct problem *problem);
    void (*on_ready)(void *context, const struct render_head *head);
    void (*on_readable)(void *context); /* once after each RENDER_WAIT */
};

enum {
    RENDER_WAIT = 0,
    RENDER_END = -1,
    RENDER_BROKEN = -2, /* a tar has then been left in the middle of a member */
};

/* NULL only if memory has run out. */
struct render *render_start(struct service *service, const struct work_request *request,
                            const struct render_listener *listener, void *context);

/* After on_ready: copies up to `size` bytes, and returns their number or one of the above. */
ssize_t render_read(struct render *render, uint8_t *buffer, size_t size);

/* Exactly once for each render, at any time, in a listener too. Stops the work. */
void render_close(struct render *render);

#endif
