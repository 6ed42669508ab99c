#include "api/routes/scope_request.h"

#include "api/http/reply.h"
#include "proto/base/words.h"

static bool take_member(void *context, const char *name, const char *value, struct problem *problem)
{
    struct scope_option *option = context;
    if (field_is(name, "name"))
        return true;
    if (!option || !field_is(name, option->name))
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "this route's query takes %s%sname, and no %.64s; a scope's settings "
                           "are changed with PATCH /v1/scopes/ID",
                           option ? option->name : "", option ? " and " : "", name);

    int count = sizeof option->values / sizeof *option->values;
    for (int i = 0; value && i < count && option->values[i]; i++)
        if (field_is(value, option->values[i])) {
            option->chosen = i;
            return true;
        }
    return word_refuse(problem, option->name, value, option->right);
}

bool scope_query_read(struct request *request, struct scope_option *option)
{
    struct problem problem;
    if (request_read_query(request, take_member, option, &problem))
        return true;
    reply_problem(request, &problem);
    return false;
}

struct scope *scope_of_path(struct request *request, struct problem *problem)
{
    struct scopes *scopes = &request_service(request)->scopes;
    const char *share = request_path_value(request, "share");
    return share ? scope_find_shared(scopes, share, problem)
                 : scope_find(scopes, request_tenant(request), request_path_value(request, "id"),
                              problem);
}

struct scope *scope_of_request(struct request *request, struct scope_option *option)
{
    struct problem problem;
    struct scope *scope = scope_of_path(request, &problem);
    if (!scope)
        reply_problem(request, &problem);
    return scope && scope_query_read(request, option) ? scope : NULL;
}
