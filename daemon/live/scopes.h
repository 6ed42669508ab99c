/* All the live scopes. Routes reach them through api/scope_service.h. Loop thread only. */
#ifndef DAEMON_LIVE_SCOPES_H
#define DAEMON_LIVE_SCOPES_H

#include <sys/queue.h>

/* All zero, it holds none. */
struct scopes {
    LIST_HEAD(, scope) all;
    int count;
};

/* Deletes them all. Their memory goes as the loop runs out. */
void scopes_stop(struct scopes *scopes);

#endif
