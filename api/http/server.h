/* The HTTP server, driven by the loop. Loop thread only. */
#ifndef API_HTTP_SERVER_H
#define API_HTTP_SERVER_H

#include "api/access/access.h"
#include "api/service.h"

#include <uv.h>

struct server;

/* Takes over `listen_fd`, a socket that is bound and listening. `access` outlives the server. */
struct server *server_start(uv_loop_t *loop, struct service *service, const struct access *access,
                            int listen_fd, struct problem *problem);

/* Drops every connection and closes all its work. The server frees itself as the loop runs out;
 * the service must outlive the loop. */
void server_stop(struct server *server);

#endif
