/* Another server, on a free port of loopback, for the daemon to ask. It runs on threads of the
 * test, remembers every request, and answers as the test has planned:
 *
 *     struct remote *remote = remote_start();
 *     REMOTE_PLAN(remote, "/song.wav", .status = 503, .times = 2);
 *     REMOTE_PLAN(remote, "/song.wav", .body = clip_wav());
 */
#ifndef TESTS_SUPPORT_REMOTE_H
#define TESTS_SUPPORT_REMOTE_H

#include "tests/support/bytes.h"

#include <stdatomic.h>

enum remote_manner {
    REMOTE_PLAIN,
    REMOTE_SILENT,  /* it takes the request, and never answers */
    REMOTE_TRICKLE, /* ten bytes a second, for ever */
    REMOTE_ENDLESS, /* as fast as they are taken */
    REMOTE_CUT,     /* it announces the body, and hangs up in the middle */
};

struct remote_plan {
    const char *path; /* without a query; a request that no plan is for gets 404 */
    int status;       /* by default 200, or 206 for a range */
    struct bytes body;
    const char *location;
    const char *header; /* one more line, without its end */
    enum remote_manner manner;
    int times;          /* after so many, the next plan for the path applies; 0 is for ever */
    atomic_bool *until; /* the answer waits for this to hold */
};

struct remote_request {
    const char *method, *target; /* the second with its query */
    const char *head;            /* the request line and the headers */
    struct bytes body;
};

struct remote *remote_start(void);

#define REMOTE_PLAN(remote, ...) remote_plan(remote, (struct remote_plan){.path = __VA_ARGS__})
void remote_plan(struct remote *remote, struct remote_plan plan);

const char *remote_url(const struct remote *remote, const char *target);

/* The whole requests that it has had for a path, or for any if that is NULL. */
int remote_count(struct remote *remote, const char *path);

/* Waits for the one of that number among them, counted from 0. */
struct remote_request remote_await(struct remote *remote, const char *path, int number);

/* "" if it was not sent. */
const char *remote_header(struct remote_request request, const char *name);

/* Connections that are open now. */
int remote_connections(struct remote *remote);

#endif
