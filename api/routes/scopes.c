/* /v1/scopes: making, changing, describing and deleting a live scope. */
#include "api/body/submission.h"
#include "api/http/reply.h"
#include "api/routes/result.h"
#include "api/routes/routes.h"
#include "api/routes/scope_request.h"

#include <stdlib.h>

static void reply_scope(struct request *request, int status, const struct scope *scope)
{
    struct warnings warnings;
    scope_warnings(scope, &warnings);
    result_add_remarks(request, &warnings);
    reply_json(request, status, scope_describe(scope));
}

static void on_created(void *request, struct scope *scope, const struct problem *problem)
{
    if (scope) {
        reply_header(request, "Location", "/v1/scopes/%s", scope_id(scope));
        reply_scope(request, HTTP_CREATED, scope);
    } else {
        reply_problem(request, problem);
    }
}

static void on_changed(void *request, struct scope *scope, const struct problem *problem)
{
    if (scope)
        reply_scope(request, HTTP_OK, scope);
    else
        reply_problem(request, problem);
}

static void end_order(void *order)
{
    scope_order_abandon(order);
    free(order);
}

/* An order that ends with its request. NULL after a problem. */
static struct scope_order *open_order(struct request *request, const struct submission *submission,
                                      scope_order_callback *on_done, struct problem *problem)
{
    if (submission->work.upload) {
        problem_set(problem, PROBLEM_BAD_INPUT, "audio",
                    "a live scope takes no audio here; send raw PCM to /v1/scopes/ID/pcm");
        return NULL;
    }
    struct scope_order *order = malloc(sizeof *order);
    if (!order) {
        problem_no_memory(problem);
        return NULL;
    }
    *order = (struct scope_order){.on_done = on_done, .context = request};
    request_add_cleanup(request, end_order, order);
    return order;
}

static void create(struct request *request, const struct submission *submission)
{
    struct problem problem;
    struct scope_order *order = open_order(request, submission, on_created, &problem);
    if (order) {
        scope_create(&request_service(request)->scopes, request_tenant(request), submission->fields,
                     &submission->work.files, order);
    } else {
        work_request_discard(&submission->work);
        reply_problem(request, &problem);
    }
}

void route_scope_create(struct request *request)
{
    submission_read(request, FOR_SCOPE, create);
}

static bool has_no_file(const struct file_list *files, struct problem *problem)
{
    return files->count == 0 ||
           problem_set(
               problem, PROBLEM_BAD_INPUT, files->files[0].name,
               "a patch cannot bring the file %s; a live scope takes its files when it is made",
               files->files[0].name);
}

static void change(struct request *request, const struct submission *submission)
{
    struct problem problem;
    struct scope *scope = scope_find(&request_service(request)->scopes, request_tenant(request),
                                     request_path_value(request, "id"), &problem);
    struct scope_order *order = scope && has_no_file(&submission->work.files, &problem)
                                    ? open_order(request, submission, on_changed, &problem)
                                    : NULL;
    work_request_discard(&submission->work);
    if (order)
        scope_change(scope, submission->fields, order);
    else
        reply_problem(request, &problem);
}

void route_scope_change(struct request *request)
{
    submission_read(request, FOR_SCOPE, change);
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
