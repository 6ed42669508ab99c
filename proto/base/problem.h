/* Errors and warnings as values. Both are plain data, so they cross threads and processes as they
 * are. They are filled in where the cause is known and travel up unchanged. */
#ifndef PROTO_BASE_PROBLEM_H
#define PROTO_BASE_PROBLEM_H

#include <stdbool.h>
#include <stdint.h>

/* What went wrong, which decides what is done about it. api/ alone turns a kind into a status. */
enum problem_kind {
    PROBLEM_NONE,

    /* The request's own fault: trying again will not help. */
    PROBLEM_BAD_INPUT,
    PROBLEM_UNREADABLE, /* audio that cannot be decoded */
    PROBLEM_TOO_LARGE,  /* past a limit, even on an idle server */
    PROBLEM_NOT_FOUND,
    PROBLEM_CONFLICT, /* not in the state that the job or scope is in */

    /* The same, in the way that it was sent. Only api/ meets these. */
    PROBLEM_NEEDS_TOKEN,
    PROBLEM_FORBIDDEN,
    PROBLEM_WRONG_METHOD,
    PROBLEM_NEEDS_LENGTH,
    PROBLEM_BAD_RANGE,
    PROBLEM_WRONG_TAG,
    PROBLEM_OLD_PROTOCOL,

    /* The server's: the same request may succeed later. */
    PROBLEM_BUSY, /* other work holds what this needs */
    PROBLEM_DISK_FULL,
    PROBLEM_SHARE_FULL, /* the tenant's part of the disk, so nobody else gives way */
    PROBLEM_NO_MEMORY,  /* on the host or the GPU */
    PROBLEM_TRANSIENT,  /* a passing fault, such as a worker that is being replaced */
    PROBLEM_SYSTEM,     /* the machine failed us: a disk that cannot be written, a killed child */
    PROBLEM_REMOTE,     /* another server, which a URL of the request names, failed us */

    PROBLEM_INTERNAL,
    PROBLEM_KIND_COUNT
};

enum {
    PROBLEM_FIELD_SIZE = 64,
    PROBLEM_DETAIL_SIZE = 512,
    WARNING_SIZE = 256,
    WARNINGS_MAX = 48,
};

/* The texts are always valid UTF-8 on one line, whatever input they quote. */
struct problem {
    enum problem_kind kind;
    char field[PROBLEM_FIELD_SIZE];   /* the setting or member to blame, or empty */
    char detail[PROBLEM_DETAIL_SIZE]; /* what was wrong, and what would be right */
    int64_t refused_bytes;            /* the size of a file that found no room, where known */
};

struct warnings {
    int count;
    char text[WARNINGS_MAX][WARNING_SIZE];
};

/* `field` may be NULL. Returns false, so that a failing function can end with it. */
__attribute__((format(printf, 4, 5))) bool problem_set(struct problem *problem,
                                                       enum problem_kind kind, const char *field,
                                                       const char *format, ...);

/* For a failed allocation. Returns false. */
bool problem_no_memory(struct problem *problem);

/* The kind that an errno stands for. */
enum problem_kind problem_kind_of_errno(int error);

/* Adds a warning, unless the list holds it already. */
__attribute__((format(printf, 2, 3))) void warnings_add(struct warnings *warnings,
                                                        const char *format, ...);

#endif
