/* libmicrohttpd, run by the libuv loop whenever its epoll descriptor or its timeout asks. */
#include "api/http/internal.h"

#include <linux/sockios.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>

enum {
    /* Uploads and streams pass through each connection's pool, in pieces of half and all its size.
     * It is mapped lazily, but is resident once it has served a request. */
    POOL_SIZE = 256 << 10,
    KEPT_ALIVE_MAX = 128, /* which bounds the pools that idle connections hold */
    CONNECTIONS_MAX = 16384,
    TIMEOUT_MAX_S = 1 << 21, /* the library counts milliseconds in 32 bits */
    PATROLS_A_TIMEOUT = 4,
};

static void run(struct server *server);

static void on_events(uv_poll_t *events, int status, int kinds)
{
    (void)status, (void)kinds;
    run(events->data);
}

static void on_timeout(uv_timer_t *timeout)
{
    run(timeout->data);
}

static void on_again(uv_idle_t *again)
{
    run(again->data);
}

void server_run_soon(struct server *server)
{
    if (!uv_is_closing((uv_handle_t *)&server->again))
        uv_idle_start(&server->again, on_again);
}

static void run(struct server *server)
{
    uv_idle_stop(&server->again);
    MHD_run(server->mhd);

    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (MHD_get_timeout(server->mhd, &timeout_ms) == MHD_NO)
        uv_timer_stop(&server->timeout);
    else if (timeout_ms == 0)
        server_run_soon(server); /* a timer of 0 ms would starve the loop */
    else
        uv_timer_start(&server->timeout, on_timeout, timeout_ms, 0);
}

static unsigned timeout_of(const struct server *server)
{
    return MIN(service_limits(server->service)->client_timeout, TIMEOUT_MAX_S);
}

/* The library times a client out when it has not been able to write for long, but the kernel holds
 * megabytes, which a slow reader takes longer to read. Turning a timeout off and on restarts it. */
static void on_patrol(uv_timer_t *patrol)
{
    struct server *server = patrol->data;
    struct request *request;
    LIST_FOREACH (request, &server->requests, link) {
        int unread;
        if (!request->reply.status || request->suspended ||
            ioctl(request_socket(request), SIOCOUTQ, &unread) != 0 || unread == request->unread)
            continue;
        request->unread = unread;
        MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
        MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                  timeout_of(server));
    }
}

static void count_connection(void *context, struct MHD_Connection *connection, void **state,
                             enum MHD_ConnectionNotificationCode code)
{
    (void)connection, (void)state;
    struct server *server = context;
    server->traffic.connections += code == MHD_CONNECTION_NOTIFY_STARTED ? 1 : -1;
    /* At its limit the library stops listening, and it only starts again in a later run. */
    if (code == MHD_CONNECTION_NOTIFY_CLOSED)
        server_run_soon(server);
}

bool server_is_crowded(const struct server *server)
{
    return server->traffic.connections > KEPT_ALIVE_MAX;
}

/* Takes all the descriptors that the process may have, and leaves half of them for files. */
static unsigned claim_connections(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) == 0)
        files.rlim_cur = files.rlim_max;
    return MIN(files.rlim_cur / 2, CONNECTIONS_MAX);
}

static struct MHD_Daemon *start_library(struct server *server, int listen_fd)
{
    /* clang-format off */
    return MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                            request_advance, server,
                            MHD_OPTION_URI_LOG_CALLBACK, request_see_target, server,
                            MHD_OPTION_NOTIFY_COMPLETED, request_finish, server,
                            MHD_OPTION_NOTIFY_CONNECTION, count_connection, server,
                            MHD_OPTION_LISTEN_SOCKET, listen_fd,
                            MHD_OPTION_CONNECTION_LIMIT, claim_connections(),
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)POOL_SIZE,
                            MHD_OPTION_CONNECTION_TIMEOUT, timeout_of(server),
                            MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, /* else it shuns sendfile() */
                            MHD_OPTION_END);
    /* clang-format on */
}

struct server *server_start(struct service *service, request_handler *handle, void *context,
                            int listen_fd, struct problem *problem)
{
    uv_loop_t *loop = service->resources.loop;
    struct server *server = malloc(sizeof *server);
    if (!server) {
        problem_no_memory(problem);
        return NULL;
    }
    *server = (struct server){
        .loop = loop, .service = service, .handle = handle, .context = context, .open_handles = 4};
    server->mhd = start_library(server, listen_fd);
    if (!server->mhd ||
        uv_poll_init(loop, &server->events,
                     MHD_get_daemon_info(server->mhd, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd) < 0) {
        problem_set(problem, PROBLEM_INTERNAL, NULL, "the HTTP server cannot start: %m");
        MHD_stop_daemon(server->mhd);
        free(server);
        return NULL;
    }
    uv_timer_init(loop, &server->timeout);
    uv_timer_init(loop, &server->patrol);
    uv_idle_init(loop, &server->again);
    server->events.data = server->timeout.data = server->patrol.data = server->again.data = server;
    uv_poll_start(&server->events, UV_READABLE, on_events);
    uint64_t patrol_ms = (uint64_t)timeout_of(server) * 1000 / PATROLS_A_TIMEOUT;
    uv_timer_start(&server->patrol, on_patrol, patrol_ms, patrol_ms);
    server_run_soon(server);
    return server;
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct server *server = handle->data;
    if (--server->open_handles == 0)
        free(server);
}

void server_stop(struct server *server)
{
    uv_close((uv_handle_t *)&server->events, on_handle_closed);
    uv_close((uv_handle_t *)&server->timeout, on_handle_closed);
    uv_close((uv_handle_t *)&server->patrol, on_handle_closed);
    uv_close((uv_handle_t *)&server->again, on_handle_closed);

    /* This resumes them too: the library aborts if it is stopped with a connection suspended. */
    struct request *request;
    LIST_FOREACH (request, &server->requests, link)
        request_drop(request, "the server is stopping");
    MHD_stop_daemon(server->mhd);
}
