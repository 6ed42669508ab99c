/* /v1/scopes: making, changing, describing and deleting a live scope. */
#include "api/body/json.h"
#include "api/body/json_text.h"
#include "api/http/reply.h"
#include "api/routes/result.h"
#include "api/routes/routes.h"
#include "api/routes/scope_request.h"

#include <stdlib.h>
#include <string.h>

enum {
    TEXT_MAX = 16 << 10 /* many times all the settings, and quick to parse on the loop */
};

typedef void fields_taker(struct request *request, const struct fields *fields);

/* Settings on their way in, as a flat JSON object under any Content-Type and in the query. */
struct arrival {
    struct request *request;
    fields_taker *take;
    struct fields query;
    size_t size;
    char text[TEXT_MAX];
};

static bool on_bytes(void *context, const char *bytes, size_t size)
{
    struct arrival *arrival = context;
    if (size <= TEXT_MAX - arrival->size) {
        memcpy(arrival->text + arrival->size, bytes, size);
        arrival->size += size;
        return true;
    }
    struct problem problem;
    problem_set(&problem, PROBLEM_TOO_LARGE, NULL,
                "the body has over %d bytes; this route takes a JSON object of settings, and "
                "audio goes to /v1/scopes/ID/pcm",
                TEXT_MAX);
    reply_problem(arrival->request, &problem);
    return true;
}

static bool read_text(struct arrival *arrival, struct fields *fields, struct problem *problem)
{
    if (arrival->size == 0)
        return true;
    json_t *object = json_text_parse(arrival->text, arrival->size, TEXT_MAX, problem);
    bool good = object && json_fields_read(fields, object, problem);
    json_decref(object);
    return good;
}

static void on_end(void *context)
{
    struct arrival *arrival = context;
    struct fields fields = {0};
    struct problem problem;
    if (read_text(arrival, &fields, &problem)) {
        fields_overlay(&fields, &arrival->query);
        arrival->take(arrival->request, &fields);
    } else {
        reply_problem(arrival->request, &problem);
    }
    settings_draft_release(&fields.settings);
}

static void free_arrival(void *context)
{
    struct arrival *arrival = context;
    settings_draft_release(&arrival->query.settings);
    free(arrival);
}

static void read_fields(struct request *request, fields_taker *take)
{
    static const struct body_reader READER = {on_bytes, on_end};

    struct arrival *arrival = calloc(1, sizeof *arrival);
    if (!arrival) {
        reply_no_memory(request);
        return;
    }
    arrival->request = request;
    arrival->take = take;
    request_add_cleanup(request, free_arrival, arrival);

    struct problem problem;
    if (request_read_query(request, fields_set, &arrival->query, &problem))
        request_read_body(request, &READER, arrival);
    else
        reply_problem(request, &problem);
}

static void reply_scope(struct request *request, int status, const struct scope *scope)
{
    struct warnings warnings;
    scope_warnings(scope, &warnings);
    result_add_remarks(request, &warnings);
    reply_json(request, status, scope_describe(scope));
}

static void create(struct request *request, const struct fields *fields)
{
    struct problem problem;
    struct scope *scope =
        scope_create(&request_service(request)->scopes, request_tenant(request), fields, &problem);
    if (scope) {
        reply_header(request, "Location", "/v1/scopes/%s", scope_id(scope));
        reply_scope(request, HTTP_CREATED, scope);
    } else {
        reply_problem(request, &problem);
    }
}

void route_scope_create(struct request *request)
{
    read_fields(request, create);
}

static void change(struct request *request, const struct fields *fields)
{
    struct problem problem;
    struct scope *scope = scope_find(&request_service(request)->scopes, request_tenant(request),
                                     request_path_value(request, "id"), &problem);
    if (scope && scope_change(scope, fields, &problem))
        reply_scope(request, HTTP_OK, scope);
    else
        reply_problem(request, &problem);
}

void route_scope_change(struct request *request)
{
    read_fields(request, change);
}

void route_scope_state(struct request *request)
{
    struct scope *scope = scope_of_request(request, NULL);
    if (scope)
        reply_scope(request, HTTP_OK, scope);
}

void route_scope_delete(struct request *request)
{
    struct scope *scope = scope_of_request(request, NULL);
    if (!scope)
        return;
    scope_delete(scope);
    reply_bytes(request, HTTP_NO_CONTENT, NULL, NULL, 0);
}
