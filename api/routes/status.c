/* What the server can do, and whether it is ready to. */
#include "api/http/reply.h"
#include "api/openapi/openapi.h"
#include "api/routes/routes.h"

void route_info(struct request *request)
{
    reply_json(request, HTTP_OK, service_info(request_service(request)));
}

void route_openapi(struct request *request)
{
    json_t *info = service_info(request_service(request));
    const char *version = json_string_value(json_object_get(info, "version"));
    reply_json(request, HTTP_OK, openapi_document(version));
    json_decref(info);
}

void route_health(struct request *request)
{
    if (service_healthy(request_service(request))) {
        reply_json(request, HTTP_OK, json_pack("{ss}", "status", "ready"));
        return;
    }
    struct problem problem;
    problem_set(&problem, PROBLEM_TRANSIENT, NULL,
                "the worker that draws the frames is starting; try again shortly");
    reply_problem(request, &problem);
}
