/* Requests that the daemon itself makes, over HTTP or HTTPS. Loop thread only. Their owners cancel
 * them when the daemon stops, since the loop runs for as long as one does. */
#ifndef DAEMON_REMOTE_TRANSFER_H
#define DAEMON_REMOTE_TRANSFER_H

#include "daemon/input/upload.h"
#include "daemon/remote/url.h"
#include "daemon/system/file_part.h"

enum transfer_method {
    TRANSFER_GET,  /* into an upload; follows redirects */
    TRANSFER_PUT,  /* of a part of a file; follows 307 and 308 */
    TRANSFER_POST, /* of a short text; follows none */
};

enum {
    TRANSFER_HEADERS_MAX = 4
};

/* Its texts are copied. Any member but `url` may be left at zero. */
struct transfer_request {
    enum transfer_method method;
    const char *url;
    const struct url_list *allowed;            /* binds redirects too; NULL allows any URL */
    const char *field;                         /* that its problems blame */
    const char *type;                          /* the Content-Type of a PUT or POST */
    const char *headers[TRANSFER_HEADERS_MAX]; /* whole lines */

    int retries;        /* after passing failures, with pauses that double from half a second */
    int connect_ms;     /* 0: --client-timeout, which also ends any try that stalls or trickles */
    int whole_ms;       /* for each try; 0: no limit */
    int64_t max_answer; /* bytes. 0: --max-body for a GET, else the first few thousand are kept */

    int64_t range_offset, range_size; /* of a GET; a size of 0 asks for the whole */
    bool will_last;                   /* a GET's upload; see upload_will_last() */
    struct tenant *tenant;            /* likewise; see upload_charge() */
    struct file_part file;            /* of a PUT, whose descriptor is taken over */
    const char *body;                 /* of a POST */
};

/* It lasts only for the callback. */
struct transfer_result {
    /* NULL after a 2xx. PROBLEM_REMOTE is the other server's fault, or the way to it. No problem
     * quotes a URL's query. */
    const struct problem *problem;
    bool may_pass;         /* the problem: a later try could succeed */
    int status;            /* of the last answer; 0 if there was none */
    struct upload *upload; /* of a GET without a problem; the callback takes it over */
    const char *answer;    /* any other answer's body, with a NUL behind it */
    size_t answer_size;
};

typedef void transfer_callback(void *context, const struct transfer_result *result);

struct transfer;

/* NULL only if memory has run out. It never calls back before it has returned. */
struct transfer *transfer_start(struct resources *resources, const struct transfer_request *request,
                                transfer_callback *on_done, void *context);

/* Before on_done, which is then never called. */
void transfer_cancel(struct transfer *transfer);

#endif
