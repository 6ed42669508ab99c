/* The HTTP server, driven by the loop. Loop thread only. */
#ifndef API_HTTP_SERVER_H
#define API_HTTP_SERVER_H

#include "api/http/request.h"

#include <uv.h>

struct server;

/* Called for each request once its headers are in. It fills in `values`. */
typedef void request_handler(void *context, struct request *request, const char *method,
                             const char *path, struct path_values *values);

/* Takes over `listen_fd`, a socket that is bound and listening. */
struct server *server_start(struct service *service, request_handler *handle, void *context,
                            int listen_fd, struct problem *problem);

/* Drops every connection and closes all its work. The server frees itself as the loop runs out;
 * the service must outlive the loop. */
void server_stop(struct server *server);

#endif
