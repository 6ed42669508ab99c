/* What makes the stream of each format. A row of proto/settings/formats.h names its muxer. */
#ifndef DAEMON_OUTPUT_MUXER_H
#define DAEMON_OUTPUT_MUXER_H

#include "daemon/ffmpeg/ffmpeg.h"
#include "daemon/output/stream.h"
#include "daemon/queue/queue.h"
#include "daemon/system/resources.h"

#include <jansson.h>

enum {
    TO_SOCKET = -1
};

struct mux_request {
    struct resources *resources;
    struct tenant *tenant; /* that its scratch counts against, or NULL */
    struct work_spec spec; /* the frames to draw */
    int64_t frames_before; /* that the result holds already, up to a mark */
    int64_t bytes_before;
    int file; /* that the result goes to, and that stays the caller's; or TO_SOCKET */
    void (*on_news)(void *context);
    void *context;
};

struct muxer {
    /* Loop thread. Takes over the spec's source, even when it refuses, as queue_add() may. */
    struct stream *(*open)(const struct mux_request *request, struct problem *problem);

    /* Either of these two may be NULL. Any thread. The first answers as
     * ffmpeg_has() does. The second completes a spec that has only its settings so far: it may
     * choose an encoder and another codec, says what memory it needs, or refuses. */
    bool (*is_possible)(const struct resources *resources, const struct settings *settings,
                        struct problem *problem);
    bool (*prepare)(const struct resources *resources, struct work_spec *spec,
                    struct problem *problem);

    bool writes_file; /* by itself, given one. Its chunks then only count the frames */

    const struct piecework *piecework; /* NULL if a result can only be made whole */
};

#define DECLARE_MUXER(id, name, media_type, ending, codec, its_muxer, ...)                         \
    extern const struct muxer its_muxer; /* NOLINT(readability-redundant-declaration) */
FORMAT_ROWS(DECLARE_MUXER)

/* All of these may be called on any thread. */

const struct muxer *muxer_of(enum format_choice format);

/* Refuses a format that this server cannot make. */
bool format_available(const struct resources *resources, const struct settings *settings,
                      struct problem *problem);

/* A new array with the names of the formats that it can make with the default settings. */
json_t *formats_describe(const struct resources *resources);

/* A new object with the reason for each of the others, under its name. */
json_t *formats_describe_missing(const struct resources *resources);

#endif
