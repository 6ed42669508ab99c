/* What the scope routes share. Loop thread only. */
#ifndef API_ROUTES_SCOPE_REQUEST_H
#define API_ROUTES_SCOPE_REQUEST_H

#include "api/http/request.h"
#include "daemon/live/scopes.h"

/* The one member, beside `name`, that a route's query may have. */
struct scope_option {
    const char *name;
    const char *values[4]; /* in lower case; the first is the default */
    const char *right;     /* completes "it must be" */
    int chosen;            /* an index into `values` */
};

struct scope *scope_of_path(struct request *request, struct problem *problem);

/* `option` may be NULL. Returns false once it has answered with a problem. */
bool scope_query_read(struct request *request, struct scope_option *option);

/* Both of those. Returns NULL once it has answered with a problem. */
struct scope *scope_of_request(struct request *request, struct scope_option *option);

#endif
