/* Its threads use neither Check nor the lasting memory of bytes.h, which are the test's thread's.
 */
#include "tests/support/remote.h"

#include "tests/support/wait.h"

#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PLANS_MAX = 1024,
    REQUESTS_MAX = 4096,
    HEAD_MAX = 16384,
};

struct remote {
    int listener, port;
    atomic_int connections;
    pthread_mutex_t lock;
    int plan_count, request_count;
    struct remote_plan plans[PLANS_MAX];
    int uses[PLANS_MAX];
    struct remote_request requests[REQUESTS_MAX];
};

struct connection {
    struct remote *remote;
    int socket;
};

static bool is_for(const char *target, const char *path)
{
    return !path || (strcspn(target, "?") == strlen(path) && !strncmp(target, path, strlen(path)));
}

static const char *find_header(const char *head, const char *name)
{
    char start[64];
    snprintf(start, sizeof start, "\r\n%s: ", name);
    const char *found = strcasestr(head, start);
    return found ? found + strlen(start) : NULL;
}

static bool send_all(int socket, const void *bytes, size_t size)
{
    return send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool read_request(int socket, struct remote_request *request)
{
    static const char GO_ON[] = "HTTP/1.1 100 Continue\r\n\r\n";
    char head[HEAD_MAX] = "", method[8], target[HEAD_MAX];
    for (size_t size = 0; size < 4 || strcmp(head + size - 4, "\r\n\r\n") != 0; size++)
        if (size == sizeof head - 1 || recv(socket, head + size, 1, 0) != 1)
            return false;
    if (sscanf(head, "%7s %16383s", method, target) != 2)
        return false;
    if (find_header(head, "Expect"))
        send_all(socket, GO_ON, strlen(GO_ON));
    const char *length = find_header(head, "Content-Length");
    size_t size = length ? strtoul(length, NULL, 10) : 0;
    char *body = calloc(size + 1, 1);
    if (size > 0 && recv(socket, body, size, MSG_WAITALL) != (ssize_t)size) {
        free(body);
        return false;
    }
    *request =
        (struct remote_request){strdup(method), strdup(target), strdup(head), {body, size, 0}};
    return true;
}

static struct remote_plan take_plan(struct remote *remote, struct remote_request request)
{
    struct remote_plan plan = {.status = 404};
    pthread_mutex_lock(&remote->lock);
    if (remote->request_count == REQUESTS_MAX)
        abort();
    remote->requests[remote->request_count++] = request;
    for (int i = 0; i < remote->plan_count && !plan.path; i++) {
        const struct remote_plan *next = &remote->plans[i];
        if (is_for(request.target, next->path) && (!next->times || remote->uses[i]++ < next->times))
            plan = *next;
    }
    pthread_mutex_unlock(&remote->lock);
    return plan;
}

static bool hangs_up_within(int socket, int milliseconds)
{
    return poll(&(struct pollfd){socket, POLLRDHUP, 0}, 1, milliseconds) != 0;
}

static void answer(int socket, struct remote_plan plan, const char *range)
{
    static const char ZEROS[1 << 16];
    if (range && !plan.status) {
        char *dash;
        long first = strtol(range + strlen("bytes="), &dash, 10);
        plan.body =
            (struct bytes){plan.body.data + first, strtol(dash + 1, NULL, 10) + 1 - first, 0};
        plan.status = 206;
    }
    bool has_end = plan.manner == REMOTE_PLAIN || plan.manner == REMOTE_CUT;
    char head[HEAD_MAX], length[48] = "";
    if (has_end)
        snprintf(length, sizeof length, "Content-Length: %zu\r\n", plan.body.size);
    snprintf(head, sizeof head, "HTTP/1.1 %d Planned\r\nConnection: close\r\n%s%s%s%s%s%s\r\n",
             plan.status ? plan.status : 200, length, plan.location ? "Location: " : "",
             plan.location ? plan.location : "", plan.location ? "\r\n" : "",
             plan.header ? plan.header : "", plan.header ? "\r\n" : "");
    send_all(socket, head, strlen(head));
    send_all(socket, plan.body.data, plan.body.size / (plan.manner == REMOTE_CUT ? 2 : 1));
    while (plan.manner == REMOTE_ENDLESS && send_all(socket, ZEROS, sizeof ZEROS))
        continue;
    while (plan.manner == REMOTE_TRICKLE && !hangs_up_within(socket, 100))
        send_all(socket, ZEROS, 1);
}

static void *serve(void *context)
{
    struct connection connection = *(struct connection *)context;
    free(context);
    struct remote_request request;
    if (read_request(connection.socket, &request)) {
        struct remote_plan plan = take_plan(connection.remote, request);
        bool is_gone = false;
        while (!is_gone && (plan.manner == REMOTE_SILENT || (plan.until && !*plan.until)))
            is_gone = hangs_up_within(connection.socket, 5);
        if (!is_gone)
            answer(connection.socket, plan, find_header(request.head, "Range"));
    }
    close(connection.socket);
    connection.remote->connections--;
    return NULL;
}

static void start_thread(void *(*run)(void *), void *context)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, context) != 0)
        abort();
    pthread_detach(thread);
}

static void *accept_all(void *context)
{
    struct remote *remote = context;
    for (int socket; (socket = accept4(remote->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct connection *connection = malloc(sizeof *connection);
        *connection = (struct connection){remote, socket};
        remote->connections++;
        start_thread(serve, connection);
    }
    return NULL;
}

struct remote *remote_start(void)
{
    setenv("no_proxy", "127.0.0.1", true); /* for whoever asks it, the daemon too */
    struct remote *remote = lasting_alloc(sizeof *remote);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    remote->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(remote->listener, 0);
    ck_assert_int_eq(bind(remote->listener, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(listen(remote->listener, SOMAXCONN), 0);
    ck_assert_int_eq(getsockname(remote->listener, (struct sockaddr *)&address, &size), 0);
    remote->port = ntohs(address.sin_port);
    pthread_mutex_init(&remote->lock, NULL);
    start_thread(accept_all, remote);
    return remote;
}

void remote_plan(struct remote *remote, struct remote_plan plan)
{
    ck_assert_int_lt(remote->plan_count, PLANS_MAX);
    pthread_mutex_lock(&remote->lock);
    remote->plans[remote->plan_count++] = plan;
    pthread_mutex_unlock(&remote->lock);
}

const char *remote_url(const struct remote *remote, const char *target)
{
    return lasting_text("http://127.0.0.1:%d%s", remote->port, target);
}

/* Counts the requests for the path, and gives the one of that number if it has come. */
static int look_through(struct remote *remote, const char *path, int number,
                        struct remote_request *found)
{
    int count = 0;
    pthread_mutex_lock(&remote->lock);
    for (int i = 0; i < remote->request_count; i++)
        if (is_for(remote->requests[i].target, path) && count++ == number)
            *found = remote->requests[i];
    pthread_mutex_unlock(&remote->lock);
    return count;
}

int remote_count(struct remote *remote, const char *path)
{
    return look_through(remote, path, 0, &(struct remote_request){0});
}

struct remote_request remote_await(struct remote *remote, const char *path, int number)
{
    struct remote_request request = {0};
    WAIT_UNTIL(look_through(remote, path, number, &request) > number);
    return request;
}

const char *remote_header(struct remote_request request, const char *name)
{
    const char *value = find_header(request.head, name);
    return value ? lasting_text("%.*s", (int)strcspn(value, "\r"), value) : "";
}

int remote_connections(struct remote *remote)
{
    return remote->connections;
}
