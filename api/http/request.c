/* The life of a request: headers, body, reply, end. The library calls request_advance() at each
 * step, and a step that has to wait for the route suspends the connection, which also stops the
 * client's timeout. */
#include "api/http/cookie.h"
#include "api/http/internal.h"
#include "proto/base/log.h"

#include <assert.h>
#include <inttypes.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

uv_loop_t *request_loop(const struct request *request)
{
    return request->server->loop;
}

struct service *request_service(const struct request *request)
{
    return request->server->service;
}

const struct traffic *request_traffic(const struct request *request)
{
    return &request->server->traffic;
}

const char *request_path_value(const struct request *request, const char *name)
{
    return path_value(&request->values, name);
}

/* The length of what the path's signature signs, or 0 if it has none. */
static int signed_length(const struct request *request)
{
    static const char VIEW[] = "/view";
    const char *last = strrchr(request->path, '/');
    size_t length = strlen(request->path) - (last && strcmp(last, VIEW) == 0 ? strlen(VIEW) : 0);
    struct signed_path path;
    if (length >= sizeof path.text)
        return 0;
    snprintf(path.text, sizeof path.text, "%.*s", (int)length, request->path);
    return signer_has_signed(&request_service(request)->resources.signer, path.text)
               ? (int)(strrchr(path.text, '/') - path.text)
               : 0;
}

bool request_is_signed(const struct request *request)
{
    return signed_length(request) > 0;
}

struct tenant *request_tenant(const struct request *request)
{
    return request->tenant;
}

void request_set_tenant(struct request *request, struct tenant *tenant)
{
    request->tenant = tenant;
}

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

struct cookie_walk {
    const char *name;
    cookie_taker *take;
    void *context;
};

static enum MHD_Result visit_header(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *header)
{
    (void)kind;
    const struct cookie_walk *walk = context;
    size_t size;
    if (header && strcasecmp(name, "Cookie") == 0)
        for (const char *value; (value = cookie_next(&header, walk->name, &size));)
            walk->take(walk->context, value, size);
    return MHD_YES;
}

void request_read_cookies(const struct request *request, const char *name, cookie_taker *take,
                          void *context)
{
    struct cookie_walk walk = {name, take, context};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, visit_header, &walk);
}

bool request_has_type(const struct request *request, const char *media_type)
{
    const char *type = request_header(request, "Content-Type");
    size_t size = strlen(media_type);
    return type && strcspn(type, "; \t") == size && strncasecmp(type, media_type, size) == 0;
}

bool request_accepts(const struct request *request, const char *media_type)
{
    const char *accept = request_header(request, "Accept");
    return accept && strcasestr(accept, media_type);
}

bool request_is_uncompressed(const struct request *request, struct problem *problem)
{
    const char *coding = request_header(request, "Content-Encoding");
    return !coding || strcasecmp(coding, "identity") == 0 ||
           problem_set(problem, PROBLEM_UNREADABLE, NULL,
                       "Content-Encoding is %.32s; send the body uncompressed, or a file as FLAC",
                       coding);
}

struct query_walk {
    query_taker *take;
    void *context;
    struct problem *problem;
    bool good;
};

static enum MHD_Result visit_member(void *context, enum MHD_ValueKind kind, const char *name,
                                    size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    struct query_walk *walk = context;
    if (strlen(name) != name_size || (value && strlen(value) != value_size))
        walk->good = problem_set(walk->problem, PROBLEM_BAD_INPUT, name,
                                 "the query holds %%00 at %s; it must be text", name);
    else if (name_size > 0 || value) /* else it is only a spare '&' */
        walk->good = walk->take(walk->context, name, value, walk->problem);
    return walk->good ? MHD_YES : MHD_NO;
}

bool request_read_query(const struct request *request, query_taker *take, void *context,
                        struct problem *problem)
{
    struct query_walk walk = {take, context, problem, true};
    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, visit_member, &walk);
    return walk.good;
}

int64_t request_length(const struct request *request)
{
    if (request_header(request, "Transfer-Encoding"))
        return LENGTH_CHUNKED;
    const char *length = request_header(request, "Content-Length"); /* the library checked it */
    return length ? strtoll(length, NULL, 10) : 0;
}

static bool is_http_1_0(const struct request *request)
{
    return strcmp(request->version, MHD_HTTP_VERSION_1_0) == 0;
}

bool request_can_stream(const struct request *request, struct problem *problem)
{
    return !is_http_1_0(request) ||
           problem_set(problem, PROBLEM_OLD_PROTOCOL, NULL,
                       "this answer is streamed, and over HTTP/1.0 a broken stream looks whole; "
                       "use HTTP/1.1 (in nginx: proxy_http_version 1.1)");
}

int request_socket(const struct request *request)
{
    return MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

void request_add_cleanup(struct request *request, void (*run)(void *context), void *context)
{
    assert(request->cleanup_count < CLEANUPS_MAX);
    request->cleanups[request->cleanup_count].run = run;
    request->cleanups[request->cleanup_count++].context = context;
}

void request_wake(struct request *request)
{
    if (!request->suspended)
        return;
    request->suspended = false;
    MHD_resume_connection(request->connection);
    server_run_soon(request->server);
}

void request_drop(struct request *request, const char *why)
{
    if (!request->dropped)
        request->dropped = why;
    shutdown(request_socket(request), SHUT_RDWR); /* the library sees that in any state */
    request_wake(request);
}

static void on_hang_up(uv_poll_t *watch, int status, int events)
{
    (void)status, (void)events;
    uv_poll_stop(watch);
    request_drop(watch->data, "the client hung up");
}

/* The library misses a hang-up while it is suspended, and one that comes with a piece of body. */
static void watch_for_hang_up(struct request *request)
{
    if (request->watched ||
        uv_poll_init_socket(request_loop(request), &request->hang_up, request_socket(request)) < 0)
        return;
    request->watched = true;
    request->hang_up.data = request;
    uv_poll_start(&request->hang_up, UV_DISCONNECT, on_hang_up);
}

void request_suspend(struct request *request)
{
    if (request->suspended)
        return;
    request->suspended = true;
    MHD_suspend_connection(request->connection);
    watch_for_hang_up(request);
}

void request_probe_client(struct request *request)
{
    static const char INTERIM[] = "HTTP/1.1 100 Continue\r\n\r\n";
    int unsent = 1; /* a client that reads nothing must never be sent half of one */
    if (!request->reply.status && !is_http_1_0(request) &&
        ioctl(request_socket(request), SIOCOUTQ, &unsent) == 0 && unsent == 0)
        send(request_socket(request), INTERIM, strlen(INTERIM), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void request_read_body(struct request *request, const struct body_reader *reader, void *context)
{
    request->reader = reader;
    request->reader_context = context;
}

static bool waits_for_continue(const struct request *request)
{
    const char *expect = request_header(request, "Expect");
    return expect && strcasecmp(expect, "100-continue") == 0 && !is_http_1_0(request) &&
           request->received == 0 && request_length(request) != 0;
}

/* Many clients read nothing until they have sent all, so a reply waits for the end of the body. But
 * a body that is chunked or past the limit may have no end, and the library cannot answer in the
 * middle of one. Such a reply goes out by hand, and the body is thrown away a while longer: closing
 * at once would reset the connection, and the reply with it. */
static void answer_early_if_endless(struct request *request)
{
    int64_t length = request_length(request);
    bool endless =
        length == LENGTH_CHUNKED || length > service_limits(request_service(request))->max_body;
    if (!endless || request->body_ended || request->answered_early_ns || request->reply.read ||
        request->reply.has_file || waits_for_continue(request))
        return;
    request->answered_early_ns = uv_hrtime();
    reply_send_early(request);
}

void request_answered(struct request *request)
{
    answer_early_if_endless(request);
    request_wake(request);
}

/* With any other coding the library would read until the connection closes. */
static bool check_framing(const struct request *request, struct problem *problem)
{
    const char *coding = request_header(request, "Transfer-Encoding");
    return !coding || strcasecmp(coding, "chunked") == 0 ||
           problem_set(
               problem, PROBLEM_BAD_INPUT, NULL,
               "Transfer-Encoding is %.32s; send the body with a Content-Length, or chunked",
               coding);
}

/* The library decodes a path into a C string, so a %00 would cut it short, and the request would go
 * to another path than it named. Until its headers have come, such a request's state is this. */
static char path_is_cut;

void *request_see_target(void *server, const char *target, struct MHD_Connection *connection)
{
    (void)server, (void)connection;
    return target && memmem(target, strcspn(target, "?"), "%00", 3) ? &path_is_cut : NULL;
}

static struct request *request_in(void *const *state)
{
    return *state == &path_is_cut ? NULL : *state;
}

static enum MHD_Result take_headers(struct request *request, bool has_whole_path)
{
    struct problem problem;
    if (!has_whole_path)
        problem_set(&problem, PROBLEM_BAD_INPUT, NULL, "a path cannot hold %%00");
    if (!has_whole_path || !check_framing(request, &problem))
        reply_problem(request, &problem);
    else
        request->server->handle(request->server->context, request, request->method, request->path,
                                &request->values);

    /* A reply queued now spares the client its upload, but costs it the connection. */
    if (request->reply.status && waits_for_continue(request))
        return reply_queue(request);
    if (request_length(request) != 0)
        watch_for_hang_up(request);
    return MHD_YES;
}

static bool has_lingered_enough(const struct request *request)
{
    return request->answered_early_ns &&
           (int64_t)((uv_hrtime() - request->answered_early_ns) / 1e9) >=
               service_limits(request_service(request))->client_timeout;
}

static enum MHD_Result take_body(struct request *request, const char *bytes, size_t *size)
{
    if (request->suspended) /* the library offers the next chunk regardless */
        return MHD_YES;

    request->received += *size;
    if (request->reply.status) {
        answer_early_if_endless(request);
    } else if (request->reader &&
               !request->reader->on_bytes(request->reader_context, bytes, *size)) {
        request->received -= *size;
        request_suspend(request);
        return MHD_YES;
    }
    *size = 0;
    return has_lingered_enough(request) ? MHD_NO : MHD_YES;
}

static enum MHD_Result take_end(struct request *request)
{
    bool is_news = !request->body_ended;
    request->body_ended = true;
    if (is_news && request->reader && !request->reply.status)
        request->reader->on_end(request->reader_context);

    if (request->answered_early_ns)
        return MHD_NO;
    if (request->reply.status)
        return reply_queue(request);
    request_suspend(request);
    return MHD_YES;
}

enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *bytes,
                                size_t *size, void **state)
{
    struct request *request = request_in(state);
    if (request && request->dropped)
        return MHD_NO;
    if (request)
        return *size > 0 ? take_body(request, bytes, size) : take_end(request);

    bool has_whole_path = *state != &path_is_cut;
    request = *state = malloc(sizeof *request);
    if (!request)
        return MHD_NO;
    *request = (struct request){.server = server,
                                .connection = connection,
                                .method = method,
                                .path = path,
                                .version = version,
                                .began_ns = uv_hrtime()};
    STAILQ_INIT(&request->reply.fields);
    LIST_INSERT_HEAD(&request->server->requests, request, link);
    return take_headers(request, has_whole_path);
}

/* NULL if the request ended as it should. */
static const char *abort_reason(const struct request *request, enum MHD_RequestTerminationCode code)
{
    if (code == MHD_REQUEST_TERMINATED_COMPLETED_OK || request->answered_early_ns)
        return NULL;
    if (request->dropped)
        return request->dropped;
    return code == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED ? "the client timed out"
                                                          : "the client hung up";
}

static void count_request(const struct request *request, bool was_cut)
{
    struct traffic *traffic = &request->server->traffic;
    traffic->requests[request->reply.status]++;
    traffic->cut += was_cut;
    traffic->received += request->received;
    traffic->sent += (int64_t)request->reply.size;
}

static void free_request(uv_handle_t *watch)
{
    free(watch->data);
}

void request_finish(void *server, struct MHD_Connection *connection, void **state,
                    enum MHD_RequestTerminationCode code)
{
    (void)server, (void)connection;
    struct request *request = request_in(state);
    if (!request)
        return;
    *state = NULL;

    const char *why = abort_reason(request, code);
    count_request(request, why);
    /* A signature is as good as a token, so it is left out. */
    int shown =
        signer_harmless_length(&request_service(request)->resources.signer, request->path, 256);
    const char *tenant = request->tenant ? request->tenant->name : "";
    log_line("%.16s %.*s %03d in=%" PRId64 " out=%zu %.1f ms%s%s%s%s", request->method, shown,
             request->path, request->reply.status, request->received, request->reply.size,
             (uv_hrtime() - request->began_ns) / 1e6, *tenant ? " tenant=" : "", tenant,
             why ? ": " : "", why ? why : "");

    for (int i = request->cleanup_count - 1; i >= 0; i--)
        request->cleanups[i].run(request->cleanups[i].context);
    reply_release(&request->reply);
    LIST_REMOVE(request, link);
    if (request->watched)
        uv_close((uv_handle_t *)&request->hang_up, free_request);
    else
        free(request);
}
