/* One HTTP request, as a route sees it. Loop thread only.
 *
 * A route's handler is called once, when the headers are in. Then or later, it answers through
 * reply.h; first it may ask for the body. The server owns the request and can end it in any round
 * of the loop, so whatever keeps a pointer to it registers a cleanup. No function here or in
 * reply.h calls back into a route. */
#ifndef API_HTTP_REQUEST_H
#define API_HTTP_REQUEST_H

#include "api/http/path.h"
#include "daemon/service.h"

#include <uv.h>

struct request;

uv_loop_t *request_loop(const struct request *request);
struct service *request_service(const struct request *request);

enum {
    STATUS_END = 600
};

/* The whole server's, since its start. */
struct traffic {
    int64_t requests[STATUS_END]; /* that have ended, by status; 0 stands for none */
    int64_t cut;                  /* of those, the ones that did not end as they should */
    int64_t received, sent;       /* bytes of their bodies */
    int connections;              /* open now */
};

const struct traffic *request_traffic(const struct request *request);

/* What stood in the place of {name} in the route's path. */
const char *request_path_value(const struct request *request, const char *name);

/* Whether its path is one that signer_sign() has made, perhaps with /view behind it. */
bool request_is_signed(const struct request *request);

/* Who asks. That is the operator where no token is needed, as for a signed path. */
struct tenant *request_tenant(const struct request *request);
void request_set_tenant(struct request *request, struct tenant *tenant);

/* NULL if the client did not send it. */
const char *request_header(const struct request *request, const char *name);

/* Calls `take` for each cookie of that name; a browser sends one for each path that has set it. */
typedef void cookie_taker(void *context, const char *value, size_t size);
void request_read_cookies(const struct request *request, const char *name, cookie_taker *take,
                          void *context);

/* Whether Content-Type is `media_type`, in any case and with any parameters. */
bool request_has_type(const struct request *request, const char *media_type);

/* Whether Accept names `media_type` itself. */
bool request_accepts(const struct request *request, const char *media_type);

/* Refuses a body with a Content-Encoding. */
bool request_is_uncompressed(const struct request *request, struct problem *problem);

/* Calls `take` for each member of the query until it fails. `value` is NULL without '='. */
typedef bool query_taker(void *context, const char *name, const char *value,
                         struct problem *problem);
bool request_read_query(const struct request *request, query_taker *take, void *context,
                        struct problem *problem);

enum {
    LENGTH_CHUNKED = -1
};

/* The bytes that the body will have, or LENGTH_CHUNKED. */
int64_t request_length(const struct request *request);

/* Refuses HTTP/1.0, in which a stream that was broken off would look whole. */
bool request_can_stream(const struct request *request, struct problem *problem);

/* Neither is called once the request has been answered. The reader enforces its own limit. */
struct body_reader {
    /* Takes all the bytes, or returns false to be offered them again after request_wake(),
     * perhaps with more behind them. */
    bool (*on_bytes)(void *context, const char *bytes, size_t size);
    void (*on_end)(void *context);
};

/* Only in the handler itself. A body that nobody asks for is thrown away. */
void request_read_body(struct request *request, const struct body_reader *reader, void *context);

/* Lets a body reader or a stream that had to wait try again. Harmless at any other time. */
void request_wake(struct request *request);

/* For a body that is read so slowly that a hang-up would wait for hours behind it, in the client's
 * own buffers. Sends an interim 100, to which a closed socket answers with a reset. */
void request_probe_client(struct request *request);

/* Runs when the request ends, however it ends; the last one registered runs first. */
void request_add_cleanup(struct request *request, void (*run)(void *context), void *context);

#endif
