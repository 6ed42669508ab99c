#include "api/routes/routes.h"

#include "api/access/access.h"
#include "api/http/reply.h"

#include <stdio.h>
#include <string.h>

/* Wherever audio is sent, PUT means POST, for the sake of curl -T. */
const struct route ROUTES[] = {
    /* clang-format off */
    {"POST",   "/v1/render", route_render},
    {"PUT",    "/v1/render", route_render},
    {"POST",   "/v1/jobs",                     route_job_submit},
    {"PUT",    "/v1/jobs",                     route_job_submit},
    {"GET",    "/v1/jobs",                     route_job_list},
    {"HEAD",   "/v1/jobs",                     route_job_list},
    {"GET",    "/v1/jobs/{id}",                route_job},
    {"HEAD",   "/v1/jobs/{id}",                route_job},
    {"DELETE", "/v1/jobs/{id}",                route_job_delete},
    {"GET",    "/v1/jobs/{id}/events",         route_job_events},
    {"GET",    "/v1/jobs/{id}/frames/{n}.png", route_job_frame},
    {"HEAD",   "/v1/jobs/{id}/frames/{n}.png", route_job_frame},
    {"GET",    "/v1/jobs/{id}/result",         route_job_result},
    {"HEAD",   "/v1/jobs/{id}/result",         route_job_result},
    {"POST",   "/v1/scopes",                route_scope_create},
    {"GET",    "/v1/scopes",                route_scope_list},
    {"HEAD",   "/v1/scopes",                route_scope_list},
    {"PUT",    "/v1/scopes/{id}",           route_scope_put},
    {"GET",    "/v1/scopes/{id}",           route_scope_state},
    {"HEAD",   "/v1/scopes/{id}",           route_scope_state},
    {"PATCH",  "/v1/scopes/{id}",           route_scope_change},
    {"DELETE", "/v1/scopes/{id}",           route_scope_delete},
    {"POST",   "/v1/scopes/{id}/pcm",       route_scope_pcm},
    {"PUT",    "/v1/scopes/{id}/pcm",       route_scope_pcm},
    {"GET",    "/v1/scopes/{id}/frame.png", route_scope_frame},
    {"HEAD",   "/v1/scopes/{id}/frame.png", route_scope_frame},
    {"GET",    "/v1/scopes/{id}/stream",    route_scope_stream},
    {"GET",    "/v1/scopes/{id}/view",      route_scope_view},
    {"HEAD",   "/v1/scopes/{id}/view",      route_scope_view},
    {"GET",    "/v1/shared/jobs/{id}/{signature}",      route_job_result},
    {"HEAD",   "/v1/shared/jobs/{id}/{signature}",      route_job_result},
    {"GET",    "/v1/shared/scopes/{share}/{signature}", route_scope_stream},
    {"GET",    "/v1/shared/scopes/{share}/{signature}/view", route_scope_view},
    {"HEAD",   "/v1/shared/scopes/{share}/{signature}/view", route_scope_view},
    {"GET",    "/v1/farm",                                    route_farm},
    {"HEAD",   "/v1/farm",                                    route_farm},
    {"POST",   "/v1/farm/pieces/{id}/{signature}",            route_farm_report},
    {"PUT",    "/v1/farm/pieces/{id}/{signature}",            route_farm_piece},
    {"GET",    "/v1/farm/jobs/{id}/files/{file}/{signature}", route_farm_file},
    {"GET",    "/v1/info",   route_info},
    {"HEAD",   "/v1/info",   route_info},
    {"POST",   "/v1/settings", route_settings},
    {"GET",    "/healthz",   route_health},
    {"HEAD",   "/healthz",   route_health},
    {"GET",    "/metrics",   route_metrics},
    {"HEAD",   "/metrics",   route_metrics},
    {"GET",    "/",             route_page},
    {"HEAD",   "/",             route_page},
    {"GET",    "/page/{file}",  route_page_file},
    {"HEAD",   "/page/{file}",  route_page_file},
    {"GET",    "/page/{folder}/{file}", route_page_file},
    {"HEAD",   "/page/{folder}/{file}", route_page_file},
    {"GET",    "/openapi.json", route_openapi},
    {"HEAD",   "/openapi.json", route_openapi},
    /* clang-format on */
};

const size_t ROUTE_COUNT = sizeof ROUTES / sizeof *ROUTES;

static void refuse_path(struct request *request, const char *method, const char *path)
{
    /* After a '/' at the end of the URL, curl -T adds the name of the file. */
    bool may_hold_file_name = strcmp(method, "PUT") == 0;
    struct problem problem;
    problem_set(&problem, PROBLEM_NOT_FOUND, NULL,
                "there is nothing at %.200s; audio goes to /v1/render%s, and /v1/info lists the "
                "settings",
                path, may_hold_file_name ? ", with no '/' at the end" : "");
    reply_problem(request, &problem);
}

static void refuse_method(struct request *request, const char *method, const char *path,
                          const char *allowed)
{
    struct problem problem;
    problem_set(&problem, PROBLEM_WRONG_METHOD, NULL, "%.200s does not take %.16s; it takes %s",
                path, method, allowed);
    reply_header(request, "Allow", "%s", allowed);
    reply_problem(request, &problem);
}

void routes_serve(void *access, struct request *request, const char *method, const char *path,
                  struct path_values *values)
{
    if (!access_admits(access, request, method, path))
        return;
    char allowed[sizeof "GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS"] = "";
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        if (!path_match(ROUTES[i].pattern, path, values) ||
            (path_value(values, "signature") && !request_is_signed(request)))
            continue;
        if (strcmp(ROUTES[i].method, method) == 0) {
            ROUTES[i].handle(request);
            return;
        }
        size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof allowed - used, "%s%s", used ? ", " : "", ROUTES[i].method);
    }
    if (allowed[0])
        refuse_method(request, method, path, allowed);
    else
        refuse_path(request, method, path);
}
