/* What the server can do, and whether it is ready to. */
#include "api/reply.h"
#include "api/routes.h"

void route_info(struct request *request)
{
    reply_json(request, HTTP_OK, service_info(request_service(request)));
}

void route_health(struct request *request)
{
    if (service_healthy(request_service(request))) {
        reply_json(request, HTTP_OK, json_pack("{ss}", "status", "ready"));
        return;
    }
    struct problem problem;
    problem_set(&problem, HTTP_UNAVAILABLE, NULL,
                "the worker that draws the frames is starting; try again shortly");
    reply_problem(request, &problem);
}
