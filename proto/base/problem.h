/* Errors and warnings as values. Both are plain data, so they cross threads and processes as they
 * are. They are filled in where the cause is known and travel up unchanged. */
#ifndef PROTO_BASE_PROBLEM_H
#define PROTO_BASE_PROBLEM_H

#include <jansson.h>
#include <stdbool.h>

enum http_status {
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONFLICT = 409,
    HTTP_LENGTH_REQUIRED = 411,
    HTTP_TOO_LARGE = 413,
    HTTP_UNSUPPORTED_MEDIA = 415,
    HTTP_RANGE_NOT_SATISFIABLE = 416,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_INTERNAL_ERROR = 500,
    HTTP_UNAVAILABLE = 503,
    HTTP_VERSION_NOT_SUPPORTED = 505,
    HTTP_INSUFFICIENT_STORAGE = 507,
};

enum {
    PROBLEM_FIELD_SIZE = 64,
    PROBLEM_DETAIL_SIZE = 512,
    WARNING_SIZE = 256,
    WARNINGS_MAX = 48,
};

/* The texts are always valid UTF-8 on one line, whatever input they quote. */
struct problem {
    enum http_status status;
    char field[PROBLEM_FIELD_SIZE];   /* the setting or member to blame, or empty */
    char detail[PROBLEM_DETAIL_SIZE]; /* what was wrong, and what would be right */
};

struct warnings {
    int count;
    char text[WARNINGS_MAX][WARNING_SIZE];
};

/* `field` may be NULL. Returns false, so that a failing function can end with it. */
__attribute__((format(printf, 4, 5))) bool problem_set(struct problem *problem,
                                                       enum http_status status, const char *field,
                                                       const char *format, ...);

/* A 507 for a failed allocation. Returns false. */
bool problem_no_memory(struct problem *problem);

const char *problem_title(const struct problem *problem);

/* A new object in the form of RFC 9457. */
json_t *problem_to_json(const struct problem *problem);

/* Adds a warning, unless the list holds it already. */
__attribute__((format(printf, 2, 3))) void warnings_add(struct warnings *warnings,
                                                        const char *format, ...);

#endif
