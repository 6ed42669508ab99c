/* The Range header of RFC 9110. Any thread. */
#ifndef API_HTTP_RANGE_H
#define API_HTTP_RANGE_H

#include <stdint.h>

enum range_kind {
    RANGE_WHOLE, /* none was asked for; or it is malformed, or several, which a server may ignore */
    RANGE_PART,
    RANGE_UNSATISFIABLE,
};

struct range {
    enum range_kind kind;
    int64_t offset, size; /* of what to send */
};

/* `header` is NULL if the client sent none. */
struct range range_parse(const char *header, int64_t total);

#endif
