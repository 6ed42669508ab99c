/* /v1/scopes: making, changing, listing, describing and deleting a live scope. */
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

struct ordering {
    struct scope_order order;
    struct request *request;
};

static void on_done(void *context, struct scope *scope, const struct problem *problem)
{
    const struct ordering *ordering = context;
    struct request *request = ordering->request;
    if (problem) {
        reply_problem(request, problem);
    } else if (!scope) {
        reply_bytes(request, HTTP_NO_CONTENT, NULL, NULL, 0);
    } else if (ordering->order.is_new) {
        reply_header(request, "Location", "/v1/scopes/%s", scope_id(scope));
        reply_scope(request, HTTP_CREATED, scope);
    } else {
        reply_scope(request, HTTP_OK, scope);
    }
}

static void end_order(void *ordering)
{
    scope_order_abandon(&((struct ordering *)ordering)->order);
    free(ordering);
}

/* An order that ends with its request. NULL after a problem. */
static struct scope_order *open_order(struct request *request, struct problem *problem)
{
    struct ordering *ordering = malloc(sizeof *ordering);
    if (!ordering) {
        problem_no_memory(problem);
        return NULL;
    }
    *ordering = (struct ordering){{.on_done = on_done, .context = ordering}, request};
    request_add_cleanup(request, end_order, ordering);
    return &ordering->order;
}

static bool has_no_audio(const struct submission *submission, struct problem *problem)
{
    return !submission->work.upload ||
           problem_set(problem, PROBLEM_BAD_INPUT, "audio",
                       "a live scope takes no audio here; send raw PCM to /v1/scopes/ID/pcm");
}

static void create(struct request *request, const struct submission *submission)
{
    struct problem problem;
    struct scopes *scopes = &request_service(request)->scopes;
    const char *name = request_path_value(request, "id");
    struct scope_order *order =
        has_no_audio(submission, &problem) ? open_order(request, &problem) : NULL;
    if (!order) {
        work_request_discard(&submission->work);
        reply_problem(request, &problem);
    } else if (name) {
        scope_put(scopes, request_tenant(request), name, submission->fields,
                  &submission->work.files, order);
    } else {
        scope_create(scopes, request_tenant(request), submission->fields, &submission->work.files,
                     order);
    }
}

void route_scope_put(struct request *request)
{
    struct problem problem;
    if (scope_name_check(request_path_value(request, "id"), &problem))
        submission_read(request, FOR_SCOPE, create);
    else
        reply_problem(request, &problem);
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
               "a patch cannot bring the file %s; a live scope takes its files when it is made, "
               "or with a PUT",
               files->files[0].name);
}

static void change(struct request *request, const struct submission *submission)
{
    struct problem problem;
    struct scope *scope = scope_find(&request_service(request)->scopes, request_tenant(request),
                                     request_path_value(request, "id"), &problem);
    struct scope_order *order = scope && has_no_file(&submission->work.files, &problem) &&
                                        has_no_audio(submission, &problem)
                                    ? open_order(request, &problem)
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

static bool take_owner(void *owner, const char *name, const char *value, struct problem *problem)
{
    if (field_is(name, "tenant"))
        *(const char **)owner = value ? value : "";
    else if (!field_is(name, "name"))
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "this route's query takes tenant and name, and no %.64s", name);
    return true;
}

/* The operator may have to say whose, as for a tenant that is no longer listed. */
static struct scope *find_to_delete(struct request *request, struct problem *problem)
{
    const char *owner = NULL;
    struct problem of_query;
    bool is_read = request_read_query(request, take_owner, &owner, &of_query);
    struct scope *scope =
        owner ? scope_find_owned(&request_service(request)->scopes, request_tenant(request), owner,
                                 request_path_value(request, "id"), problem)
              : scope_of_path(request, problem);
    if (scope && !is_read)
        *problem = of_query;
    return is_read ? scope : NULL;
}

void route_scope_delete(struct request *request)
{
    struct problem problem;
    struct scope *scope = find_to_delete(request, &problem);
    struct scope_order *order = scope ? open_order(request, &problem) : NULL;
    if (order)
        scope_remove(scope, order);
    else
        reply_problem(request, &problem);
}

void route_scope_list(struct request *request)
{
    if (scope_query_read(request, NULL))
        reply_json(request, HTTP_OK,
                   scopes_describe(&request_service(request)->scopes, request_tenant(request)));
}
