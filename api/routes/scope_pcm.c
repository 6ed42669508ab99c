/* /v1/scopes/{id}/pcm: raw samples, drawn as they arrive. */
#include "api/body/curl_hints.h"
#include "api/http/reply.h"
#include "api/routes/result.h"
#include "api/routes/routes.h"
#include "api/routes/scope_request.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONG_BACKLOG_FRAMES = 3600,
    PROBE_MS = 1000,
};

struct feeding {
    struct request *request;
    struct feed *feed; /* NULL once it is answered, unless with a tar */
    struct feed_terms terms;
    enum pcm_encoding encoding;
    size_t taken; /* of the bytes that are being offered */
    struct curl_hints hints;
    uint64_t probe_due_ms;
    struct stream *tar; /* once it is answered with one */
};

static void close_feed(struct feeding *feeding)
{
    stream_close(feeding->tar);
    feeding->tar = NULL;
    if (feeding->feed)
        feed_close(feeding->feed);
    feeding->feed = NULL;
}

static void answer(struct feeding *feeding, struct feed_receipt *receipt)
{
    struct request *request = feeding->request;
    const char *hint =
        curl_hints_warning(&feeding->hints, curl_hints_body_origin(request), feeding->encoding);
    if (hint)
        warnings_add(&receipt->warnings, "%s", hint);
    result_add_headers(request, receipt->frames, &receipt->warnings);
    reply_header(request, "Phosphor-First-Frame", "%" PRId64, receipt->first_frame);

    if (feeding->terms.wants_tar) {
        feeding->tar = feed_open_tar(feeding->feed);
        result_stream(request, FORMAT_TABLE[FORMAT_TAR].media_type, feeding->tar);
    } else {
        reply_json(request, HTTP_OK,
                   json_pack("{sI}", "frames_done", (json_int_t)receipt->frames_done));
        close_feed(feeding);
    }
}

static void answer_if_due(struct feeding *feeding)
{
    struct feed_receipt receipt;
    if (feed_problem(feeding->feed)) {
        reply_problem(feeding->request, feed_problem(feeding->feed));
        close_feed(feeding);
    } else if (feed_is_ready(feeding->feed, &receipt)) {
        answer(feeding, &receipt);
    }
}

static void on_news(void *context)
{
    struct feeding *feeding = context;
    if (!feeding->tar)
        answer_if_due(feeding);
    request_wake(feeding->request);
}

/* At a very low rate, what a departed client has left in the kernel is hours of drawing. */
static void watch_backlog(struct feeding *feeding, size_t waiting)
{
    uint64_t now_ms = uv_now(request_loop(feeding->request));
    if (feed_frames_in(feeding->feed, waiting) < LONG_BACKLOG_FRAMES ||
        now_ms < feeding->probe_due_ms)
        return;
    feeding->probe_due_ms = now_ms + PROBE_MS;
    request_probe_client(feeding->request);
}

static bool on_bytes(void *context, const char *bytes, size_t size)
{
    struct feeding *feeding = context;
    feeding->taken += feed_add(feeding->feed, bytes + feeding->taken, size - feeding->taken);
    if (feeding->taken < size && !feed_problem(feeding->feed)) {
        watch_backlog(feeding, size - feeding->taken);
        return false;
    }
    feeding->taken = 0;
    curl_hints_watch(&feeding->hints, bytes, size);
    answer_if_due(feeding);
    return true;
}

static void on_end(void *context)
{
    struct feeding *feeding = context;
    feed_end(feeding->feed);
    answer_if_due(feeding);
}

static void on_request_ended(void *context)
{
    close_feed(context);
    free(context);
}

static bool check_headers(const struct request *request, struct feed_terms terms,
                          struct problem *problem)
{
    if (request_has_type(request, "application/json") ||
        request_has_type(request, "multipart/form-data"))
        return problem_set(problem, PROBLEM_UNREADABLE, NULL,
                           "a live scope takes raw PCM alone, not JSON or a form; send it as "
                           "curl -T - does");
    if (terms.wants_tar && terms.length == LENGTH_CHUNKED)
        return problem_set(problem, PROBLEM_NEEDS_LENGTH, NULL,
                           "a body that is answered with a tar needs a Content-Length; to see the "
                           "frames of an endless upload, read /v1/scopes/ID/stream");
    return request_is_uncompressed(request, problem) &&
           (!terms.wants_tar || request_can_stream(request, problem));
}

void route_scope_pcm(struct request *request)
{
    static const struct body_reader READER = {on_bytes, on_end};

    struct scope_option end = {"end", {"false", "true", "0", "1"}, "true, false, 1 or 0", 0};
    struct scope *scope = scope_of_request(request, &end);
    if (!scope)
        return;
    struct feeding *feeding = malloc(sizeof *feeding);
    if (!feeding) {
        reply_no_memory(request);
        return;
    }
    struct feed_terms terms = {
        .ends_audio = end.chosen % 2,
        .wants_tar = request_accepts(request, FORMAT_TABLE[FORMAT_TAR].media_type),
        .length = request_length(request),
    };
    *feeding =
        (struct feeding){.request = request, .terms = terms, .encoding = scope_encoding(scope)};
    request_add_cleanup(request, on_request_ended, feeding);

    struct problem problem;
    if (check_headers(request, terms, &problem))
        feeding->feed = feed_open(scope, terms, on_news, feeding, &problem);
    if (feeding->feed)
        request_read_body(request, &READER, feeding);
    else
        reply_problem(request, &problem);
}
