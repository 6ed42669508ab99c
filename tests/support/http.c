#include "tests/support/http.h"

#include "tests/support/phosphord.h"
#include "tests/support/wait.h"

#include <curl/curl.h>
#include <string.h>

struct transfer {
    const char *path;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    curl_mime *form;
    size_t to_send;
    bool discard;
    CURLcode result;
};

static size_t on_header(char *line, size_t one, size_t size, void *context)
{
    struct answer *answer = context;
    long status = 0;
    curl_easy_getinfo(answer->transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200) {
        bytes_add(&answer->headers, line, one * size);
        answer->status = line[0] == '\r' ? status : 0;
    }
    return size;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    struct answer *answer = context;
    answer->size += one * size;
    if (!answer->transfer->discard)
        bytes_add(&answer->body, bytes, size);
    return size;
}

static void set_form(struct transfer *transfer, const struct http_request *request)
{
    transfer->form = curl_mime_init(transfer->easy);
    for (const char *const *field = request->form; *field; field++) {
        char *value = bytes_of(*field).data;
        curl_mimepart *part = curl_mime_addpart(transfer->form);
        curl_mime_name(part, strsep(&value, "="));
        if (value[0] == '@') {
            curl_mime_filename(part, value + 1);
            curl_mime_data(part, request->body.data, request->body.size);
        } else {
            curl_mime_data(part, value, CURL_ZERO_TERMINATED);
        }
    }
    for (const struct http_file *file = request->files; file && file->name; file++) {
        curl_mimepart *part = curl_mime_addpart(transfer->form);
        curl_mime_name(part, file->name);
        curl_mime_filename(part, file->file_name);
        curl_mime_data(part, file->bytes.data ? file->bytes.data : "", file->bytes.size);
    }
    curl_easy_setopt(transfer->easy, CURLOPT_MIMEPOST, transfer->form);
}

static void add_header(struct transfer *transfer, const char *line)
{
    transfer->headers = curl_slist_append(transfer->headers, line);
}

static void set_request(struct transfer *transfer, const struct http_request *request)
{
    CURL *easy = transfer->easy;
    if (request->form[0] || request->files) {
        set_form(transfer, request);
    } else if (request->body.data) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.data);
        add_header(transfer, lasting_text("Content-Type:%s", request->type ? request->type : ""));
    }
    if (request->chunked)
        add_header(transfer, "Transfer-Encoding: chunked");
    for (const char *const *line = request->headers; *line; line++)
        add_header(transfer, *line);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);

    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->method && strcmp(request->method, "HEAD") == 0)
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    if (request->http_1_0)
        curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_0);
}

struct answer *http_begin(struct http_request request)
{
    struct transfer *transfer = lasting_alloc(sizeof *transfer);
    *transfer = (struct transfer){.path = request.path,
                                  .multi = curl_multi_init(),
                                  .easy = curl_easy_init(),
                                  .to_send = request.body.size,
                                  .discard = request.discard};
    struct answer *answer = lasting_alloc(sizeof *answer);
    *answer = (struct answer){.headers = bytes_of(""), .body = bytes_of(""), .transfer = transfer};

    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_URL,
                     lasting_text("http://127.0.0.1:%d%s", phosphord_port(), request.path));
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(easy, CURLOPT_EXPECT_100_TIMEOUT_MS, 2000L * WAIT_LIMIT_S);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, answer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, answer);
    set_request(transfer, &request);
    ck_assert_int_eq(curl_multi_add_handle(transfer->multi, easy), CURLM_OK);
    return answer;
}

void http_hang_up(struct answer *answer)
{
    if (answer->ended)
        return;
    struct transfer *transfer = answer->transfer;
    curl_multi_remove_handle(transfer->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_multi_cleanup(transfer->multi);
    curl_mime_free(transfer->form);
    curl_slist_free_all(transfer->headers);
    answer->ended = true;
}

static void step(struct answer *answer)
{
    struct transfer *transfer = answer->transfer;
    int count;
    curl_multi_poll(transfer->multi, NULL, 0, 1000, NULL);
    curl_multi_perform(transfer->multi, &count);
    const CURLMsg *message = curl_multi_info_read(transfer->multi, &count);
    if (message) {
        transfer->result = message->data.result;
        answer->broken = transfer->result != CURLE_OK;
        http_hang_up(answer);
    }
}

void http_send_all(struct answer *answer)
{
    curl_off_t sent = 0, length = 0; /* a form's is known only once it is on its way */
    while (!answer->ended && ((size_t)sent < answer->transfer->to_send ||
                              (answer->transfer->form && (sent == 0 || sent < length)))) {
        step(answer);
        if (answer->ended)
            break;
        curl_easy_getinfo(answer->transfer->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
        curl_easy_getinfo(answer->transfer->easy, CURLINFO_CONTENT_LENGTH_UPLOAD_T, &length);
    }
}

void http_read(struct answer *answer, size_t size)
{
    while (!answer->ended && (!answer->status || answer->size < size))
        step(answer);
}

void http_finish(struct answer *answer)
{
    http_read(answer, SIZE_MAX);
}

struct answer *http_whole(struct answer *answer)
{
    http_finish(answer);
    if (answer->broken) {
        phosphord_show_log();
        ck_abort_msg("%s: %s", answer->transfer->path,
                     curl_easy_strerror(answer->transfer->result));
    }
    return answer;
}

const char *http_header(const struct answer *answer, const char *name)
{
    const char *key = lasting_text("\n%s: ", name);
    struct bytes values = bytes_of("");
    for (const char *at = answer->headers.data; (at = strcasestr(at, key));) {
        at += strlen(key);
        bytes_print(&values, "%s%.*s", values.size ? "\n" : "", (int)strcspn(at, "\r"), at);
    }
    return values.data;
}

json_t *http_json(const struct answer *answer)
{
    json_t **kept = lasting_alloc(sizeof(void *));
    *kept = json_loadb(answer->body.data, answer->body.size, JSON_REJECT_DUPLICATES, NULL);
    ck_assert_msg(*kept, "%s gave no JSON: %.200s", answer->transfer->path, answer->body.data);
    return *kept;
}

const char *http_judge_status(const struct answer *answer, int status)
{
    if (answer->status == status)
        return NULL;
    return lasting_text("%.200s gave %d where %d was due: %s", answer->transfer->path,
                        answer->status, status, http_header(answer, "Phosphor-Error"));
}

const char *http_judge_problem(const struct answer *answer, int status, const char *field,
                               const char *words)
{
    if (answer->status != status)
        return http_judge_status(answer, status);

    int stated;
    const char *title, *detail, *blamed = "";
    bool good = json_unpack(http_json(answer), "{si ss ss s?s !}", "status", &stated, "title",
                            &title, "detail", &detail, "field", &blamed) == 0 &&
                stated == status && *title && strstr(detail, words) &&
                strcmp(blamed, field ? field : "") == 0 &&
                strcmp(http_header(answer, "Phosphor-Error"), detail) == 0 &&
                strcmp(http_header(answer, "Content-Type"), "application/problem+json") == 0;
    return good ? NULL
                : lasting_text("%.200s should blame '%s' and say '%s', but gave\n%s%s",
                               answer->transfer->path, field ? field : "", words,
                               answer->headers.data, answer->body.data);
}
