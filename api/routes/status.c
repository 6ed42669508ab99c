/* What the server can do, and whether it is ready to. */
#include "api/http/reply.h"
#include "api/openapi/openapi.h"
#include "api/routes/routes.h"
#include "daemon/system/task.h"

#include <stdlib.h>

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

/* A look at the state folder, which may block. */
struct probe {
    struct task task;
    struct request *request;
    struct service *service;
    bool can_store;
    struct problem problem;
};

static void look_at_store(void *context)
{
    struct probe *probe = context;
    probe->can_store = service_can_store(probe->service, &probe->problem);
}

static void on_probed(void *context)
{
    struct probe *probe = context;
    if (probe->task.cancelled) {
        free(probe);
    } else if (probe->can_store) {
        reply_json(probe->request, HTTP_OK, json_pack("{ss}", "status", "ready"));
    } else {
        problem_set(&probe->problem, PROBLEM_TRANSIENT, NULL, "no job can be taken: %.450s",
                    probe->problem.detail);
        reply_problem(probe->request, &probe->problem);
    }
}

static void close_probe(void *context)
{
    struct probe *probe = context;
    task_cancel(&probe->task);
    if (!probe->task.busy)
        free(probe);
}

void route_health(struct request *request)
{
    if (!service_healthy(request_service(request))) {
        struct problem problem;
        problem_set(&problem, PROBLEM_TRANSIENT, NULL,
                    "the worker that draws the frames is starting; try again shortly");
        reply_problem(request, &problem);
        return;
    }
    struct probe *probe = malloc(sizeof *probe);
    if (!probe) {
        reply_no_memory(request);
        return;
    }
    *probe = (struct probe){.request = request, .service = request_service(request)};
    request_add_cleanup(request, close_probe, probe);
    task_start(&probe->task, request_loop(request), TASK_PROMPT, look_at_store, on_probed, probe);
}
