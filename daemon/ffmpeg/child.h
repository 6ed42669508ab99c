/* One confined run of ffmpeg, and the pipes to and from it. Loop thread only. No function blocks or
 * calls back before it has returned, and each may be called from the callback. */
#ifndef DAEMON_FFMPEG_CHILD_H
#define DAEMON_FFMPEG_CHILD_H

#include "daemon/ffmpeg/arguments.h"
#include "daemon/ffmpeg/ffmpeg.h"

/* What the arguments call the child's descriptors. */
#define CHILD_FEED_0 "pipe:0"
#define CHILD_FEED_1 "pipe:3"
#define CHILD_OUTPUT "pipe:1"
#define CHILD_FILE "file:/proc/self/fd/4"

enum {
    CHILD_LOG_SIZE = 8192,
    CHILD_REASON_SIZE = 256,
};

struct child_spec {
    const char *program;        /* in ffmpeg's place, and it enters the sandbox itself; or NULL */
    struct arguments arguments; /* never a client's text */
    bool is_fed;                /* through two pipes, feeds 0 and 1 */
    int file;                   /* a descriptor that stays the caller's, or -1 */
    bool writes_file;           /* else it can write to no file at all */
    bool has_turn;              /* its caller's, so it starts at once and does not count */
    bool waits;      /* for its turn when --max-ffmpeg are running, rather than be refused */
    int64_t seconds; /* that it may run, or if it is fed, keep us waiting */
    int64_t memory;  /* bytes that it may use; 0 for no limit */

    /* Gets all of its standard error, and must not call the child's functions. May be NULL. */
    void (*on_log)(void *context, const char *bytes, size_t size);
};

struct child;

/* `on_news` is called at its first output, when a read or write that came short is worth another
 * try, and at the child's end. A child that waits for its turn looks like one that is slow. */
struct child *child_start(struct ffmpeg *ffmpeg, const struct child_spec *spec,
                          void (*on_news)(void *context), void *context, struct problem *problem);

/* Returns how many bytes the feed took. None may change until it has taken the last. */
size_t child_write(struct child *child, int feed, const void *bytes, size_t size);
void child_end_feed(struct child *child, int feed);

/* Reads its output. Returns the number of bytes, 0 if there are none yet, or -1 at the end. */
ssize_t child_read(struct child *child, void *bytes, size_t size);

struct child_end {
    bool succeeded;
    bool timed_out;
    enum problem_kind kind;         /* of a cause that lies outside its input, such as a signal */
    char log[CHILD_LOG_SIZE];       /* the beginning of its standard error */
    char reason[CHILD_REASON_SIZE]; /* for a failure */
};

/* NULL until it has ended. Output may still be left to read. */
const struct child_end *child_end(const struct child *child);

/* Exactly once, at any time. Kills it; on_news is not called again. */
void child_close(struct child *child);

#endif
