/* The three bodies take the same way, through a relay to the thread pool and into uploads. A file
 * goes as it is, a form is taken apart before the relay, and JSON is read back from its upload
 * once it is whole, so that a slow client holds no more memory with one body than with another. */
#include "api/body/submission.h"

#include "api/body/curl_hints.h"
#include "api/body/form.h"
#include "api/body/json.h"
#include "api/body/spool.h"
#include "api/http/reply.h"
#include "daemon/system/relay.h"
#include "daemon/system/task.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    BLOCK_SIZE = 512 << 10,
    /* A body passes through the connection's pool and the relay's two blocks, which may each be
     * overfilled by a piece. */
    BUFFER_COST = 2, /* for each byte so far */
    BUFFERS_MAX = 3 * BLOCK_SIZE,
    QUICK_JSON_MAX = 64 << 10, /* a larger one waits for its turn to be parsed */
    /* A live scope's JSON of up to this size is read on the loop and under any limits. So a patch
     * counts even if its client hangs up as soon as it is sent. */
    SHORT_JSON_MAX = 16 << 10,
};

enum body_kind {
    BODY_FILE,
    BODY_FORM,
    BODY_JSON,
};

/* A submission on its way in. It lives until the request has ended, the relay has closed, and its
 * JSON is no longer being read. */
struct receiver {
    int holders;
    struct request *request;
    enum submission_use use;
    submission_taker *take;
    struct resources *resources;
    enum body_kind kind;
    int64_t received;
    int64_t buffers; /* bytes taken from the ledger */
    struct fields query, body;
    struct extras query_extras, body_extras;
    struct relay *relay; /* NULL once the work is handed on or refused */
    struct upload *upload;
    struct file_list files;
    struct spool spool;
    struct form *form;
    bool is_at_audio; /* rather than at another file, or at JSON */
    struct curl_hints hints;
    char *short_json; /* the body so far, while it is that */

    /* The thread pool has these, `upload`, `files`, `body` and `body_extras` while the task is
     * busy. */
    struct task parsing;
    struct upload *text; /* of a JSON body */
    struct json_body json;
    struct problem problem; /* its kind is 0 unless the JSON is refused */
};

static void let_go(struct receiver *receiver)
{
    if (--receiver->holders > 0)
        return;
    settings_draft_release(&receiver->query.settings);
    settings_draft_release(&receiver->body.settings);
    extras_release(&receiver->query_extras);
    extras_release(&receiver->body_extras);
    free(receiver->short_json);
    free(receiver);
}

static void discard_uploads(struct receiver *receiver)
{
    upload_discard(receiver->upload);
    upload_discard(receiver->text);
    receiver->upload = receiver->text = NULL;
    file_list_discard(&receiver->files);
    receiver->files = (struct file_list){0};
}

static void on_relay_closed(void *context)
{
    struct receiver *receiver = context;
    ledger_give_back(&receiver->resources->ledger, receiver->buffers);
    if (!receiver->parsing.busy)
        discard_uploads(receiver);
    let_go(receiver);
}

static void close_relay(struct receiver *receiver)
{
    struct relay *relay = receiver->relay;
    receiver->relay = NULL;
    if (relay)
        relay_close(relay);
}

static void stop(struct receiver *receiver)
{
    form_close(receiver->form);
    receiver->form = NULL;
    task_cancel(&receiver->parsing);
    close_relay(receiver);
}

static void on_request_ended(void *context)
{
    stop(context);
    let_go(context);
}

static void refuse(struct receiver *receiver, const struct problem *problem)
{
    if (receiver->use == FOR_REPEAT)
        receiver->take(receiver->request, NULL);
    else
        reply_problem(receiver->request, problem);
    stop(receiver);
}

static bool is_flat_json(const struct receiver *receiver)
{
    return receiver->use == FOR_SCOPE && receiver->kind == BODY_JSON;
}

static bool check_size(const struct receiver *receiver, int64_t size, struct problem *problem)
{
    const struct limits *limits = &receiver->resources->limits;
    if (is_flat_json(receiver) && size <= SHORT_JSON_MAX)
        return true;
    if (is_flat_json(receiver) && receiver->received > SHORT_JSON_MAX &&
        !curl_hints_show_json(&receiver->hints))
        return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                           "the body has over %d bytes and is no JSON; this route takes a JSON "
                           "object of settings or a form, and audio goes to /v1/scopes/ID/pcm",
                           SHORT_JSON_MAX);
    if (size > limits->max_body)
        return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                           "the body is over the limit of %" PRId64
                           " bytes (--max-body); send a shorter piece, or compress it as FLAC",
                           limits->max_body);
    if (receiver->kind == BODY_JSON && size > limits->max_json)
        return problem_set(
            problem, PROBLEM_TOO_LARGE, NULL,
            "the JSON body is over the limit of %" PRId64
            " bytes (--max-json); send the audio as a file instead: curl -T song.wav",
            limits->max_json);
    return true;
}

static struct upload *open_upload(const struct receiver *receiver, struct problem *problem)
{
    return upload_charge(upload_open(receiver->resources, problem),
                         request_tenant(receiver->request));
}

static bool begin_file(void *context, const char *name, const char *file_name,
                       struct problem *problem)
{
    struct receiver *receiver = context;
    struct upload *upload = receiver->upload;
    if (name) {
        struct named_file *file = file_list_add(&receiver->files, name, file_name, problem);
        if (!file || !(upload = file->upload = open_upload(receiver, problem)))
            return false;
        upload_keep_checksum(upload);
        if (receiver->use == FOR_JOB)
            upload_will_last(upload);
    }
    receiver->is_at_audio = !name;
    spool_turn_to(&receiver->spool, upload);
    return true;
}

static bool pass_on(void *context, const char *bytes, size_t size, struct problem *problem)
{
    struct receiver *receiver = context;
    if (receiver->is_at_audio)
        curl_hints_watch(&receiver->hints, bytes, size);
    receiver->spool.sent += (int64_t)size;
    return relay_add(receiver->relay, bytes, size, problem);
}

static bool reserve_buffers(struct receiver *receiver, struct problem *problem)
{
    struct resources *resources = receiver->resources;
    int64_t more = MIN(BUFFER_COST * receiver->received, BUFFERS_MAX) - receiver->buffers;
    if (more > 0 && !ledger_take(&resources->ledger, &resources->limits, more))
        return problem_set(problem, PROBLEM_BUSY, NULL,
                           "other work and other uploads hold the memory that this upload needs "
                           "(--max-memory); try again shortly");
    receiver->buffers += more;
    return true;
}

static bool keep_short_json(struct receiver *receiver, const char *bytes, size_t size,
                            struct problem *problem)
{
    if (!receiver->short_json && !(receiver->short_json = malloc(SHORT_JSON_MAX)))
        return problem_no_memory(problem);
    memcpy(receiver->short_json + receiver->received - size, bytes, size);
    return true;
}

/* The body has turned out to be long. */
static bool pass_short_json_on(struct receiver *receiver, size_t size, struct problem *problem)
{
    bool passed = pass_on(receiver, receiver->short_json, size, problem);
    free(receiver->short_json);
    receiver->short_json = NULL;
    return passed;
}

static bool take_bytes(struct receiver *receiver, const char *bytes, size_t size,
                       struct problem *problem)
{
    receiver->received += size;
    if (is_flat_json(receiver)) {
        curl_hints_watch(&receiver->hints, bytes, size);
        if (receiver->received <= SHORT_JSON_MAX)
            return keep_short_json(receiver, bytes, size, problem);
    }
    if (!check_size(receiver, receiver->received, problem) || !reserve_buffers(receiver, problem))
        return false;
    if (receiver->short_json && !pass_short_json_on(receiver, receiver->received - size, problem))
        return false;
    return receiver->form ? form_add(receiver->form, bytes, size, problem)
                          : pass_on(receiver, bytes, size, problem);
}

static bool on_bytes(void *context, const char *bytes, size_t size)
{
    struct receiver *receiver = context;
    if (relay_is_full(receiver->relay))
        return false;
    struct problem problem;
    if (!take_bytes(receiver, bytes, size, &problem))
        refuse(receiver, &problem);
    return true;
}

static void on_end(void *context)
{
    struct receiver *receiver = context;
    struct problem problem;
    if (receiver->form && !form_end(receiver->form, &problem))
        refuse(receiver, &problem);
    else
        relay_end(receiver->relay);
}

/* On the thread pool. */
static bool store(void *context, char *bytes, size_t size, struct problem *problem)
{
    struct receiver *receiver = context;
    return spool_store(&receiver->spool, bytes, size, problem);
}

static void on_room(void *context)
{
    struct receiver *receiver = context;
    request_wake(receiver->request);
}

static bool resolve(const struct fields *fields, struct work_request *work, struct problem *problem)
{
    work->pcm = fields->pcm;
    return pcm_format_finish(&work->pcm, problem) &&
           settings_resolve(&fields->settings, &work->settings, problem);
}

/* Layers that come without any sound make one picture, as a scene does. */
static bool choose_silent_format(struct receiver *receiver, struct work_request *work,
                                 struct problem *problem)
{
    struct settings_draft *draft = &receiver->body.settings;
    const struct named_urls *urls = &receiver->query_extras.urls;
    if (!work->settings.layers || draft->given[ROW_format] || named_urls_find(urls, URL_AUDIO) ||
        named_urls_find(urls, URL_STEM) || work_request_has_sound(work))
        return true;
    return settings_draft_set(draft, "format", "png", problem) &&
           settings_resolve(draft, &work->settings, problem);
}

static enum audio_origin origin_of(const struct receiver *receiver)
{
    if (receiver->form)
        return form_has_file(receiver->form) ? ORIGIN_FORM_FILE : ORIGIN_FORM_TEXT;
    return curl_hints_body_origin(receiver->request);
}

/* The query wins over the body, and so ends up with all of them. */
static bool gather_extras(struct receiver *receiver, struct submission *submission,
                          struct problem *problem)
{
    struct extras *extras = &receiver->query_extras;
    const struct work_request *work = &submission->work;
    if (!extras_fill(extras, &receiver->body_extras, problem) ||
        !named_urls_fit(&extras->urls, work->upload != NULL, &work->files, problem))
        return false;
    submission->urls = &extras->urls;
    submission->metadata = extras->metadata;

    const char *audio_url = named_urls_find(&extras->urls, URL_AUDIO);
    if (audio_url && !*receiver->body.name) {
        char label[FILE_LABEL_SIZE];
        url_label(audio_url, label);
        fields_set_name(&receiver->body, label);
    }
    return !named_urls_find(&extras->urls, URL_WEBHOOK) ||
           tenant_secret(&receiver->resources->tenants, request_tenant(receiver->request)) ||
           problem_set(problem, PROBLEM_FORBIDDEN, url_field(URL_WEBHOOK),
                       "the server has no secret to sign a webhook with; start it with "
                       "--webhook-secret-file, or add a secret to the tenant's line");
}

static void hand_on(struct receiver *receiver)
{
    fields_overlay(&receiver->body, &receiver->query);
    enum audio_origin origin = origin_of(receiver);
    enum pcm_encoding encoding = receiver->body.pcm.encoding;
    struct submission submission = {.fields = &receiver->body,
                                    .name = receiver->body.name,
                                    .warning =
                                        curl_hints_warning(&receiver->hints, origin, encoding)};
    if (receiver->json.has_audio || (!is_flat_json(receiver) && receiver->hints.size > 0))
        submission.work.upload = receiver->upload;
    submission.work.files = receiver->files;
    struct problem problem;
    if (receiver->use != FOR_SCOPE &&
        (!gather_extras(receiver, &submission, &problem) ||
         !resolve(&receiver->body, &submission.work, &problem) ||
         !choose_silent_format(receiver, &submission.work, &problem) ||
         !curl_hints_check(&receiver->hints, origin, encoding, &problem))) {
        refuse(receiver, &problem);
        return;
    }
    if (submission.work.upload)
        receiver->upload = NULL;
    receiver->files = (struct file_list){0};
    receiver->take(receiver->request, &submission);
    stop(receiver);
}

/* On the thread pool. */
static void parse(void *context)
{
    struct receiver *receiver = context;
    json_body_read(&receiver->json, receiver->text, &receiver->problem);
}

static void after_parsing(struct receiver *receiver)
{
    for (int i = 0; i < receiver->files.count; i++)
        if (receiver->files.files[i].upload)
            upload_enlist(receiver->files.files[i].upload);
    upload_discard(receiver->text);
    receiver->text = NULL;
    if (!receiver->parsing.cancelled && receiver->problem.kind)
        refuse(receiver, &receiver->problem);
    else if (!receiver->parsing.cancelled)
        hand_on(receiver);
}

static void on_parsed(void *context)
{
    after_parsing(context);
    discard_uploads(context);
    let_go(context);
}

static void on_stored(void *context, const struct problem *problem)
{
    struct receiver *receiver = context;
    if (problem) {
        refuse(receiver, problem);
    } else if (receiver->short_json) {
        json_short_body_read(&receiver->json, receiver->short_json, receiver->received,
                             &receiver->problem);
        after_parsing(receiver);
    } else if (receiver->text && receiver->received > 0) {
        receiver->holders++;
        task_start(&receiver->parsing, receiver->resources->loop,
                   receiver->received > QUICK_JSON_MAX ? TASK_HUNGRY : TASK_PROMPT, parse,
                   on_parsed, receiver);
        close_relay(receiver);
    } else {
        hand_on(receiver);
    }
}

/* A presigned URL that was not encoded falls apart at its first '&'. */
static bool take_query_member(void *context, const char *name, const char *value,
                              struct problem *problem)
{
    struct receiver *receiver = context;
    const struct named_urls *urls = &receiver->query_extras.urls;
    if (extras_have(name))
        return extras_set(&receiver->query_extras, name, value, problem);
    if (curl_hints_set_field(&receiver->query, name, value, problem))
        return true;
    if (urls->count == 0 || !strchr(urls->urls[urls->count - 1].text, '?'))
        return false;
    struct problem refusal = *problem;
    return problem_set(problem, refusal.kind, refusal.field,
                       "%.300s. If that is a part of %s, percent-encode the whole URL (curl "
                       "--url-query), or send it in a form (curl -F)",
                       refusal.detail, url_field(urls->urls[urls->count - 1].role));
}

/* All that can be refused before the body is spent on it. */
static bool check_headers(struct receiver *receiver, struct problem *problem)
{
    struct work_request trial; /* beside a file, the query is all that there will be */
    return request_is_uncompressed(receiver->request, problem) &&
           request_read_query(receiver->request, take_query_member, receiver, problem) &&
           (receiver->kind != BODY_FILE || resolve(&receiver->query, &trial, problem)) &&
           check_size(receiver, request_length(receiver->request), problem);
}

static bool open_parts(struct receiver *receiver, enum submission_use use, struct problem *problem)
{
    static const struct relay_listener LISTENER = {store, on_room, on_stored, on_relay_closed};
    static const struct file_taker TAKER = {begin_file, pass_on};

    receiver->relay = relay_open(request_loop(receiver->request), BLOCK_SIZE, &LISTENER, receiver);
    if (!receiver->relay)
        return problem_no_memory(problem);
    receiver->holders++;

    receiver->upload = open_upload(receiver, problem);
    if (!receiver->upload)
        return false;
    if (use == FOR_JOB)
        upload_will_last(receiver->upload);
    if (receiver->kind != BODY_JSON &&
        !upload_could_fit(receiver->upload, request_length(receiver->request), problem))
        return false;
    if (receiver->kind == BODY_FILE) {
        upload_expect(receiver->upload, request_length(receiver->request));
        return begin_file(receiver, NULL, "", problem);
    }
    if (receiver->kind == BODY_FORM) {
        receiver->form =
            form_open(request_header(receiver->request, "Content-Type"), &receiver->body,
                      &receiver->body_extras, &TAKER, receiver, problem);
        return receiver->form;
    }
    receiver->json = (struct json_body){.resources = receiver->resources,
                                        .query = &receiver->query.pcm,
                                        .upload = receiver->upload,
                                        .files = &receiver->files,
                                        .extras = &receiver->body_extras,
                                        .fields = &receiver->body,
                                        .is_flat = use == FOR_SCOPE};
    receiver->text = open_upload(receiver, problem);
    spool_turn_to(&receiver->spool, receiver->text);
    return receiver->text;
}

static enum body_kind kind_of(const struct request *request, enum submission_use use)
{
    if (request_has_type(request, "multipart/form-data"))
        return BODY_FORM;
    return use == FOR_SCOPE || request_has_type(request, "application/json") ? BODY_JSON
                                                                             : BODY_FILE;
}

void submission_read(struct request *request, enum submission_use use, submission_taker *take)
{
    static const struct body_reader READER = {on_bytes, on_end};

    struct receiver *receiver = malloc(sizeof *receiver);
    if (!receiver) {
        reply_no_memory(request);
        return;
    }
    *receiver = (struct receiver){.holders = 1,
                                  .request = request,
                                  .use = use,
                                  .take = take,
                                  .resources = &request_service(request)->resources,
                                  .kind = kind_of(request, use)};
    receiver->query_extras = receiver->body_extras =
        (struct extras){.allowed = receiver->resources->allowed_urls, .use = use};
    request_add_cleanup(request, on_request_ended, receiver);

    struct problem problem;
    if (check_headers(receiver, &problem) && open_parts(receiver, use, &problem))
        request_read_body(request, &READER, receiver);
    else
        refuse(receiver, &problem);
}
