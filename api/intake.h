/* From a request with audio, in any of the three bodies, to work that the service can take. Loop
 * thread only. */
#ifndef API_INTAKE_H
#define API_INTAKE_H

#include "api/request.h"

struct order {
    struct work_request work;
    const char *name;    /* the client's label, else the file's name, else empty; for this call */
    const char *warning; /* about the way the audio was sent; a constant text, or NULL */
};

/* Takes over the upload, and answers the request. */
typedef void order_taker(struct request *request, const struct order *order);

/* In a handler. Reads the query and the body, and then calls `take`, unless it has answered with a
 * problem or the request has ended. */
void intake_start(struct request *request, order_taker *take);

#endif
