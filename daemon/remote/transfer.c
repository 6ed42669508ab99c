/* A transfer is a row of tries, and a try a row of exchanges: one more for each redirect. libcurl
 * follows none by itself, so each URL passes url_parse() before it is asked. */
#include "daemon/remote/transfer.h"

#include "daemon/remote/multi.h"
#include "daemon/remote/read_ahead.h"
#include "daemon/remote/sink.h"
#include "daemon/remote/verdict.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    REDIRECTS_MAX = 5,
    FIRST_PAUSE_MS = 500,
    LAST_PAUSE_MS = 30000,
    SLOWEST_BYTES_A_SECOND = 1024,
    ANSWER_KEPT = 4096,
    BUFFER_SIZE = 256 << 10,
};

struct transfer {
    struct resources *resources;
    struct transfer_request request; /* of its texts, `url`, `field` and `body` are its own */
    struct curl_slist *headers;
    struct read_ahead *file;
    transfer_callback *on_done;
    void *context;
    uv_timer_t pause; /* before each try */
    int retries, redirects;

    /* The exchange under way. */
    struct exchange exchange;
    CURLU *url;
    struct url_shown shown;
    int status;
    const char *compression; /* that the answer's headers name, or NULL */
    struct sink *sink;       /* once a GET's body has begun */
    char *answer;
    int64_t received;
    bool is_paused;
    bool has_heard_enough;  /* of a body that nobody needs, so it was broken off */
    struct problem problem; /* for which it was broken off */
};

static void end_exchange(struct transfer *transfer)
{
    multi_end(transfer->resources, &transfer->exchange);
    curl_url_cleanup(transfer->url);
    sink_close(transfer->sink);
    free(transfer->answer);
    transfer->url = NULL;
    transfer->sink = NULL;
    transfer->answer = NULL;
    transfer->compression = NULL;
    transfer->received = transfer->status = 0;
    transfer->is_paused = transfer->has_heard_enough = false;
}

static void free_transfer(uv_handle_t *pause)
{
    struct transfer *transfer = pause->data;
    curl_slist_free_all(transfer->headers);
    free((char *)transfer->request.url);
    free((char *)transfer->request.field);
    free((char *)transfer->request.body);
    free(transfer);
}

void transfer_cancel(struct transfer *transfer)
{
    end_exchange(transfer);
    read_ahead_close(transfer->file);
    uv_close((uv_handle_t *)&transfer->pause, free_transfer);
}

static void finish(struct transfer *transfer, struct transfer_result result)
{
    struct transfer_counts *counts = &transfer->resources->transfers;
    *(result.problem ? &counts->failed : &counts->done) += 1;
    result.status = transfer->status;
    result.answer = transfer->answer ? transfer->answer : "";
    result.answer_size = transfer->answer ? transfer->received : 0;
    transfer->on_done(transfer->context, &result);
    transfer_cancel(transfer);
}

static void begin_try(uv_timer_t *pause);

/* The try has failed with the transfer's problem. */
static void fail(struct transfer *transfer, bool may_pass)
{
    if (!may_pass || transfer->retries == transfer->request.retries) {
        finish(transfer,
               (struct transfer_result){.problem = &transfer->problem, .may_pass = may_pass});
        return;
    }
    end_exchange(transfer);
    transfer->resources->transfers.retried++;
    int doublings = MIN(transfer->retries, 16);
    transfer->retries++;
    uv_timer_start(&transfer->pause, begin_try,
                   MIN((uint64_t)FIRST_PAUSE_MS << doublings, LAST_PAUSE_MS), 0);
}

/* The bodies */

static void on_exchange_ended(void *context, CURLcode code);

static void resume(void *context)
{
    struct transfer *transfer = context;
    if (!transfer->is_paused)
        return;
    transfer->is_paused = false;
    CURLcode code = curl_easy_pause(transfer->exchange.easy, CURLPAUSE_CONT);
    if (code != CURLE_OK)
        on_exchange_ended(transfer, code);
}

static void on_stored(void *context, struct upload *upload, const struct problem *problem)
{
    finish(context, (struct transfer_result){.upload = upload, .problem = problem});
}

static bool is_within_limit(struct transfer *transfer, int64_t size)
{
    const struct transfer_request *request = &transfer->request;
    int64_t most = request->max_answer ? request->max_answer : transfer->resources->limits.max_body;
    return size <= most ||
           problem_set(&transfer->problem, PROBLEM_TOO_LARGE, request->field,
                       "%s has more than the %" PRId64 " bytes that it may%s", transfer->shown.text,
                       most, request->max_answer ? "" : " (--max-body)");
}

static bool open_sink(struct transfer *transfer)
{
    static const struct sink_listener LISTENER = {resume, on_stored};
    const struct transfer_request *request = &transfer->request;
    struct problem *problem = &transfer->problem;
    curl_off_t announced = -1;
    curl_easy_getinfo(transfer->exchange.easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    if ((transfer->status == 206) != (request->range_size > 0))
        return problem_set(problem, PROBLEM_REMOTE, request->field,
                           "%s answered %d, with other bytes than were asked for",
                           transfer->shown.text, transfer->status);
    if (transfer->compression)
        return problem_set(problem, PROBLEM_REMOTE, request->field,
                           "%s is served with Content-Encoding: %s; store the file uncompressed",
                           transfer->shown.text, transfer->compression);
    struct upload *upload =
        is_within_limit(transfer, announced) ? upload_open(transfer->resources, problem) : NULL;
    if (!upload)
        return false;
    upload_charge(upload, request->tenant);
    upload_expect(upload, announced);
    if (request->will_last)
        upload_will_last(upload);
    if (!upload_could_fit(upload, announced, problem)) {
        upload_discard(upload);
        return false;
    }
    transfer->sink = sink_open(transfer->resources->loop, upload, &LISTENER, transfer);
    return transfer->sink || problem_no_memory(problem);
}

static bool keep_answer(struct transfer *transfer, const char *bytes, size_t size)
{
    bool is_wanted = transfer->request.max_answer && transfer->request.method != TRANSFER_GET;
    if (!is_wanted && transfer->received + (int64_t)size > ANSWER_KEPT) {
        size = ANSWER_KEPT - transfer->received;
        transfer->has_heard_enough = true;
    }
    if (is_wanted && !is_within_limit(transfer, transfer->received + (int64_t)size))
        return false;
    char *grown = realloc(transfer->answer, transfer->received + size + 1);
    if (!grown)
        return problem_no_memory(&transfer->problem);
    *(char *)mempcpy(grown + transfer->received, bytes, size) = '\0';
    transfer->answer = grown;
    transfer->received += (int64_t)size;
    return !transfer->has_heard_enough;
}

static void note_status(struct transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->exchange.easy, CURLINFO_RESPONSE_CODE, &status);
    transfer->status = status >= 200 ? (int)status : 0;
}

static bool is_download(const struct transfer *transfer)
{
    return transfer->request.method == TRANSFER_GET && transfer->status / 100 == 2;
}

/* libcurl could unpack these, but would pile up a thousand times their size while the disk is busy.
 * Buckets also hold files with other words there, such as utf-8, whose bytes are as they should be.
 */
static size_t take_header(char *line, size_t one, size_t size, void *context)
{
    (void)one;
    static const char NAME[] = "Content-Encoding:";
    static const char *const COMPRESSIONS[] = {"gzip", "deflate", "br", "zstd"};
    char text[64];
    snprintf(text, sizeof text, "%.*s", (int)size, line);
    if (strncasecmp(text, NAME, strlen(NAME)) != 0)
        return size;
    for (size_t i = 0; i < sizeof COMPRESSIONS / sizeof *COMPRESSIONS; i++)
        if (strcasestr(text + strlen(NAME), COMPRESSIONS[i]))
            ((struct transfer *)context)->compression = COMPRESSIONS[i];
    return size;
}

/* For libcurl, to which any other count than `size` is an error. */
static size_t take_bytes(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    struct transfer *transfer = context;
    note_status(transfer);
    if (!is_download(transfer))
        return keep_answer(transfer, bytes, size) ? size : 0;
    if (!transfer->sink && !open_sink(transfer))
        return 0;
    if (sink_is_full(transfer->sink)) {
        transfer->is_paused = true;
        return CURL_WRITEFUNC_PAUSE;
    }
    transfer->received += (int64_t)size;
    transfer->resources->transfers.received += (int64_t)size;
    return is_within_limit(transfer, transfer->received) &&
                   sink_add(transfer->sink, bytes, size, &transfer->problem)
               ? size
               : 0;
}

static size_t give_bytes(char *bytes, size_t one, size_t room, void *context)
{
    (void)one;
    struct transfer *transfer = context;
    ssize_t size = read_ahead_take(transfer->file, bytes, room);
    if (size >= 0) {
        transfer->resources->transfers.sent += size;
        return size;
    }
    if (errno == EAGAIN) {
        transfer->is_paused = true;
        return CURL_READFUNC_PAUSE;
    }
    problem_set(&transfer->problem, PROBLEM_SYSTEM, NULL,
                "the server cannot read its file for %s: %m", transfer->shown.text);
    return CURL_READFUNC_ABORT;
}

/* libcurl starts over by itself if a connection that it kept turns out to be dead. */
static int rewind_file(void *context, curl_off_t offset, int origin)
{
    if (offset != 0 || origin != SEEK_SET)
        return CURL_SEEKFUNC_CANTSEEK;
    read_ahead_rewind(((struct transfer *)context)->file);
    return CURL_SEEKFUNC_OK;
}

/* Exchanges */

static bool set_method(struct transfer *transfer, CURL *easy)
{
    const struct transfer_request *request = &transfer->request;
    if (request->method == TRANSFER_POST)
        return !curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    if (request->method == TRANSFER_PUT) {
        read_ahead_rewind(transfer->file);
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->file.size);
        curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_SIZE);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_bytes);
        curl_easy_setopt(easy, CURLOPT_READDATA, transfer);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, rewind_file);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, transfer);
        return true;
    }
    char range[48];
    snprintf(range, sizeof range, "%" PRId64 "-%" PRId64, request->range_offset,
             request->range_offset + request->range_size - 1);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    return !curl_easy_setopt(easy, CURLOPT_RANGE, request->range_size ? range : NULL);
}

/* Returns false if memory has run out. */
static bool set_options(struct transfer *transfer, CURL *easy)
{
    const struct transfer_request *request = &transfer->request;
    long patience_s = transfer->resources->limits.client_timeout;
    curl_easy_setopt(easy, CURLOPT_CURLU, transfer->url);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    /* Over HTTP/2 a transfer that waits for the disk would pile up what its server sends. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
                     request->connect_ms ? (long)request->connect_ms : patience_s * 1000);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)request->whole_ms);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)SLOWEST_BYTES_A_SECOND);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, patience_s);
    /* The variable by which OpenSSL's other users are told of a private authority. */
    const char *authorities = getenv("SSL_CERT_FILE");
    return (!authorities || !*authorities ||
            !curl_easy_setopt(easy, CURLOPT_CAINFO, authorities)) &&
           set_method(transfer, easy);
}

/* `text` may be the last exchange's. */
static void ask(struct transfer *transfer, const char *text)
{
    const struct transfer_request *request = &transfer->request;
    struct problem *problem = &transfer->problem;
    *problem = (struct problem){0};
    CURLU *url = url_parse(text, request->allowed, request->field, problem);
    if (!url) {
        if (transfer->redirects > 0)
            problem_set(problem, problem->kind, request->field, "%s redirects, but %.300s",
                        transfer->shown.text, problem->detail);
        fail(transfer, false);
        return;
    }
    transfer->shown = url_show(text);
    end_exchange(transfer);
    transfer->url = url;
    if (!multi_prepare(transfer->resources, &transfer->exchange) ||
        !set_options(transfer, transfer->exchange.easy) ||
        !multi_begin(transfer->resources, &transfer->exchange)) {
        problem_no_memory(problem);
        fail(transfer, true);
    }
}

static void begin_try(uv_timer_t *pause)
{
    struct transfer *transfer = pause->data;
    transfer->redirects = 0;
    ask(transfer, transfer->request.url);
}

/* Where the answer leads, if that is to be followed; else NULL. */
static const char *redirection(const struct transfer *transfer)
{
    enum transfer_method method = transfer->request.method;
    bool keeps_method = transfer->status == 307 || transfer->status == 308;
    char *location = NULL;
    if (transfer->status / 100 == 3 && transfer->redirects < REDIRECTS_MAX &&
        (method == TRANSFER_GET || (method == TRANSFER_PUT && keeps_method)))
        curl_easy_getinfo(transfer->exchange.easy, CURLINFO_REDIRECT_URL, &location);
    return location;
}

/* An empty body has opened no sink yet. */
static void end_download(struct transfer *transfer)
{
    if (!transfer->sink && !open_sink(transfer)) {
        fail(transfer, false);
        return;
    }
    multi_end(transfer->resources, &transfer->exchange);
    transfer->is_paused = false;
    sink_end(transfer->sink);
}

static void on_exchange_ended(void *context, CURLcode code)
{
    struct transfer *transfer = context;
    struct problem *problem = &transfer->problem;
    const char *field = transfer->request.field, *location;
    note_status(transfer);
    bool is_refusal = transfer->status >= 300;
    if (problem->kind) {
        fail(transfer, false);
    } else if (code != CURLE_OK && !transfer->has_heard_enough && !is_refusal) {
        fail(transfer, verdict_on_failure(code, transfer->shown.text, field, problem));
    } else if ((location = redirection(transfer))) {
        transfer->redirects++;
        ask(transfer, location);
    } else if (transfer->status / 100 != 2) {
        fail(transfer, verdict_on_status(transfer->status, transfer->answer, transfer->shown.text,
                                         field, problem));
    } else if (!is_download(transfer)) {
        finish(transfer, (struct transfer_result){0});
    } else {
        end_download(transfer);
    }
}

/* These return false if memory has run out. */

static bool add_header(struct transfer *transfer, const char *line)
{
    struct curl_slist *longer = curl_slist_append(transfer->headers, line);
    if (longer)
        transfer->headers = longer;
    return longer;
}

static bool copy_texts(struct transfer *transfer, const struct transfer_request *request)
{
    transfer->request.url = strdup(request->url);
    transfer->request.field = request->field ? strdup(request->field) : NULL;
    transfer->request.body = strdup(request->body ? request->body : "");
    char type[160];
    snprintf(type, sizeof type, "Content-Type: %s", request->type ? request->type : "");
    bool good = transfer->request.url && transfer->request.body &&
                (transfer->request.field || !request->field) &&
                add_header(transfer, "User-Agent: phosphord") &&
                add_header(transfer, "Accept-Encoding: identity") &&
                (!request->type || add_header(transfer, type));
    for (int i = 0; good && i < TRANSFER_HEADERS_MAX && request->headers[i]; i++)
        good = add_header(transfer, request->headers[i]);
    return good;
}

struct transfer *transfer_start(struct resources *resources, const struct transfer_request *request,
                                transfer_callback *on_done, void *context)
{
    struct transfer *transfer = malloc(sizeof *transfer);
    bool has_file = request->method == TRANSFER_PUT;
    struct read_ahead *file =
        has_file ? read_ahead_open(resources->loop, request->file, resume, transfer) : NULL;
    if (!transfer) {
        read_ahead_close(file);
        return NULL;
    }
    *transfer = (struct transfer){.resources = resources,
                                  .request = *request,
                                  .file = file,
                                  .on_done = on_done,
                                  .context = context,
                                  .exchange = {.on_end = on_exchange_ended, .context = transfer}};
    uv_timer_init(resources->loop, &transfer->pause);
    transfer->pause.data = transfer;
    if (!copy_texts(transfer, request) || (has_file && !file)) {
        transfer_cancel(transfer);
        return NULL;
    }
    uv_timer_start(&transfer->pause, begin_try, 0, 0);
    return transfer;
}
