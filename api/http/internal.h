/* What server.c, request.c and reply.c share. Routes see only request.h and reply.h. */
#ifndef API_HTTP_INTERNAL_H
#define API_HTTP_INTERNAL_H

#include "api/http/reply.h"
#include "api/http/request.h"
#include "api/http/server.h"

#include <microhttpd.h>
#include <sys/queue.h>

struct server {
    uv_loop_t *loop;
    struct service *service;
    request_handler *handle;
    void *context;
    struct MHD_Daemon *mhd;
    uv_poll_t events; /* the library's epoll descriptor */
    uv_timer_t timeout, patrol;
    uv_idle_t again;
    int open_handles;
    struct traffic traffic;
    LIST_HEAD(, request) requests;
};

/* Lets the library run in the loop's next round. */
void server_run_soon(struct server *server);

/* Whether so many connections are open that no more should be kept alive. */
bool server_is_crowded(const struct server *server);

struct reply_field;

struct http_reply {
    int status; /* 0 until the route has answered */
    STAILQ_HEAD(, reply_field) fields;
    char *body;
    size_t size; /* of the body, or of what a stream has given so far */
    bool has_file;
    struct file_part file;
    stream_reader *read;
    void *context;
};

enum {
    CLEANUPS_MAX = 4
};

struct request {
    struct server *server;
    struct MHD_Connection *connection;
    LIST_ENTRY(request) link;
    const char *method, *path, *version;
    struct path_values values;
    struct tenant *tenant;
    uint64_t began_ns;

    const struct body_reader *reader;
    void *reader_context;
    int64_t received;
    bool body_ended;

    struct http_reply reply;
    uint64_t answered_early_ns; /* when the reply went out in the middle of the body, else 0 */

    int unread; /* bytes of the reply that the kernel held at the last patrol */

    uv_poll_t hang_up;
    bool watched, suspended;
    const char *dropped; /* why the connection is being broken off, else NULL */

    struct {
        void (*run)(void *context);
        void *context;
    } cleanups[CLEANUPS_MAX];
    int cleanup_count;
};

/* The library's three callbacks for a request; `server` is their closure. */
void *request_see_target(void *server, const char *target, struct MHD_Connection *connection);
enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *bytes,
                                size_t *size, void **state);
void request_finish(void *server, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode code);

/* Only inside a callback of the library. Lasts until request_wake(). */
void request_suspend(struct request *request);

/* Breaks the connection off. `why` goes into the log. */
void request_drop(struct request *request, const char *why);

/* Tells the request that its reply is complete. */
void request_answered(struct request *request);

int request_socket(const struct request *request);

/* Hands the reply to the library, before the body or after its end. */
enum MHD_Result reply_queue(struct request *request);

/* Writes a reply that is not a stream straight to the socket, and ends our side of it. */
void reply_send_early(struct request *request);

void reply_release(struct http_reply *reply);

#endif
