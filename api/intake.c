/* The three bodies take the same way, through a relay to the thread pool and into an upload. A file
 * goes as it is, a form is taken apart before the relay, and JSON after it. */
#include "api/intake.h"

#include "api/body_form.h"
#include "api/body_json.h"
#include "api/relay.h"
#include "api/reply.h"
#include "api/slips.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BLOCK_SIZE = 512 << 10,
    JSON_GROWTH = 4, /* the memory that JSON takes while it is parsed, by its size */
};

enum body_kind {
    BODY_FILE,
    BODY_FORM,
    BODY_JSON,
};

/* It lives until both the request has ended and the relay has closed. */
struct intake {
    int holders;
    struct request *request;
    order_taker *take;
    const struct limits *limits;
    enum body_kind kind;
    int64_t received;
    struct fields query, body;
    struct relay *relay; /* NULL once the intake is over */
    struct upload *upload;
    struct form *form;
    struct json_body json;
    struct slips slips;
};

/* Bytes of all the JSON bodies in memory, which unlike the others cannot go to disk. */
static int64_t json_held;

static void let_go(struct intake *intake)
{
    if (--intake->holders == 0)
        free(intake);
}

static void on_relay_closed(void *context)
{
    struct intake *intake = context;
    if (intake->upload)
        upload_discard(intake->upload);
    if (intake->kind == BODY_JSON)
        json_held -= intake->received;
    let_go(intake);
}

static void stop(struct intake *intake)
{
    struct relay *relay = intake->relay;
    form_close(intake->form);
    intake->form = NULL;
    intake->relay = NULL;
    if (relay)
        relay_close(relay);
}

static void on_request_ended(void *context)
{
    stop(context);
    let_go(context);
}

static void refuse(struct intake *intake, const struct problem *problem)
{
    reply_problem(intake->request, problem);
    stop(intake);
}

static bool check_size(const struct intake *intake, int64_t size, struct problem *problem)
{
    const struct limits *limits = intake->limits;
    if (size > limits->max_body)
        return problem_set(problem, HTTP_TOO_LARGE, NULL,
                           "the body is over the limit of %" PRId64 " bytes; send a shorter piece, "
                           "or compress it as FLAC",
                           limits->max_body);
    if (intake->kind == BODY_JSON && size > limits->max_json)
        return problem_set(problem, HTTP_TOO_LARGE, NULL,
                           "the JSON body is over the limit of %" PRId64
                           " bytes; send the audio as a file instead: curl -T song.wav",
                           limits->max_json);
    return true;
}

static bool take_audio(void *context, const char *bytes, size_t size, struct problem *problem)
{
    struct intake *intake = context;
    slips_watch(&intake->slips, bytes, size);
    return relay_add(intake->relay, bytes, size, problem);
}

static bool take_json(struct intake *intake, const char *bytes, size_t size,
                      struct problem *problem)
{
    if (json_held > intake->received && json_held > intake->limits->max_memory / JSON_GROWTH)
        return problem_set(problem, HTTP_TOO_MANY_REQUESTS, NULL,
                           "too much JSON is on its way in; try again shortly, or send the audio "
                           "as a file");
    return relay_add(intake->relay, bytes, size, problem);
}

static bool take_bytes(struct intake *intake, const char *bytes, size_t size,
                       struct problem *problem)
{
    intake->received += size;
    json_held += intake->kind == BODY_JSON ? size : 0;
    if (!check_size(intake, intake->received, problem))
        return false;
    if (intake->kind == BODY_FORM)
        return form_add(intake->form, bytes, size, problem);
    return intake->kind == BODY_JSON ? take_json(intake, bytes, size, problem)
                                     : take_audio(intake, bytes, size, problem);
}

static bool on_bytes(void *context, const char *bytes, size_t size)
{
    struct intake *intake = context;
    if (relay_is_full(intake->relay))
        return false;
    struct problem problem;
    if (!take_bytes(intake, bytes, size, &problem))
        refuse(intake, &problem);
    return true;
}

static void on_end(void *context)
{
    struct intake *intake = context;
    struct problem problem;
    if (intake->form && !form_end(intake->form, &problem))
        refuse(intake, &problem);
    else
        relay_end(intake->relay);
}

/* On the thread pool. */
static bool store(void *context, char *bytes, size_t size, struct problem *problem)
{
    struct intake *intake = context;
    if (intake->kind == BODY_JSON)
        return json_body_read(&intake->json, bytes, size, intake->limits->max_json_values, problem);
    return upload_append(intake->upload, bytes, size, problem);
}

static void on_room(void *context)
{
    struct intake *intake = context;
    request_wake(intake->request);
}

static bool resolve(const struct fields *fields, struct work_request *work, struct problem *problem)
{
    work->pcm = fields->pcm;
    return pcm_format_finish(&work->pcm, problem) &&
           settings_resolve(&fields->settings, &work->settings, problem);
}

static enum audio_origin origin_of(const struct intake *intake)
{
    if (intake->form)
        return form_has_file(intake->form) ? ORIGIN_FORM_FILE : ORIGIN_FORM_TEXT;
    return request_has_type(intake->request, "application/x-www-form-urlencoded")
               ? ORIGIN_URLENCODED_BODY
               : ORIGIN_BODY;
}

static void place_order(struct intake *intake)
{
    fields_overlay(&intake->body, &intake->query);
    enum audio_origin origin = origin_of(intake);
    enum pcm_encoding encoding = intake->body.pcm.encoding;
    struct order order = {.name = intake->body.name,
                          .warning = slips_warning(&intake->slips, origin, encoding)};
    struct problem problem;
    if (!resolve(&intake->body, &order.work, &problem) ||
        !slips_check(&intake->slips, origin, encoding, &problem)) {
        refuse(intake, &problem);
        return;
    }
    if (intake->json.has_audio || intake->slips.size > 0) {
        order.work.upload = intake->upload;
        intake->upload = NULL;
    }
    intake->take(intake->request, &order);
    stop(intake);
}

static void on_stored(void *context, const struct problem *problem)
{
    if (problem)
        refuse(context, problem);
    else
        place_order(context);
}

/* All that can be refused before the body is spent on it. */
static bool check_headers(struct intake *intake, struct problem *problem)
{
    const char *coding = request_header(intake->request, "Content-Encoding");
    if (coding && !field_is(coding, "identity"))
        return problem_set(problem, HTTP_UNSUPPORTED_MEDIA, NULL,
                           "Content-Encoding is %.32s; send the body uncompressed, or as FLAC",
                           coding);
    struct work_request trial; /* beside a file, the query is all that there will be */
    return request_read_query(intake->request, fields_set, &intake->query, problem) &&
           (intake->kind != BODY_FILE || resolve(&intake->query, &trial, problem)) &&
           check_size(intake, request_length(intake->request), problem);
}

static bool open_parts(struct intake *intake, struct problem *problem)
{
    static const struct relay_listener LISTENER = {store, on_room, on_stored, on_relay_closed};

    intake->relay =
        relay_open(request_loop(intake->request), intake->kind == BODY_JSON ? SIZE_MAX : BLOCK_SIZE,
                   &LISTENER, intake);
    if (!intake->relay)
        return problem_no_memory(problem);
    intake->holders++;

    intake->upload = upload_open(request_service(intake->request), problem);
    if (!intake->upload)
        return false;
    intake->json = (struct json_body){
        .query = &intake->query.pcm, .upload = intake->upload, .fields = &intake->body};
    if (intake->kind != BODY_FORM)
        return true;
    intake->form = form_open(intake->request, &intake->body, take_audio, intake, problem);
    return intake->form;
}

static enum body_kind kind_of(const struct request *request)
{
    if (request_has_type(request, "application/json"))
        return BODY_JSON;
    return request_has_type(request, "multipart/form-data") ? BODY_FORM : BODY_FILE;
}

void intake_start(struct request *request, order_taker *take)
{
    static const struct body_reader READER = {on_bytes, on_end};

    struct intake *intake = malloc(sizeof *intake);
    if (!intake) {
        reply_no_memory(request);
        return;
    }
    *intake = (struct intake){.holders = 1,
                              .request = request,
                              .take = take,
                              .limits = service_limits(request_service(request)),
                              .kind = kind_of(request)};
    request_add_cleanup(request, on_request_ended, intake);

    struct problem problem;
    if (check_headers(intake, &problem) && open_parts(intake, &problem))
        request_read_body(request, &READER, intake);
    else
        refuse(intake, &problem);
}
