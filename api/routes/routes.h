/* The routes. Each file here holds the handlers of one resource, and routes.c the table. */
#ifndef API_ROUTES_ROUTES_H
#define API_ROUTES_ROUTES_H

#include "api/http/request.h"

/* A pattern that ends in /{signature} or /{signature}/view takes only paths that signer_sign() has
 * made, and those need no token. */
struct route {
    const char *method, *pattern;
    void (*handle)(struct request *request);
};

/* api/openapi/paths.json describes each of these, and a test holds the two to each other. */
extern const struct route ROUTES[];
extern const size_t ROUTE_COUNT;

/* A request_handler, whose context is a `struct access`. Calls the route's handler, or answers with
 * a refusal, 404 or 405. */
void routes_serve(void *access, struct request *request, const char *method, const char *path,
                  struct path_values *values);

void route_render(struct request *request);
void route_job_submit(struct request *request);
void route_job_list(struct request *request);
void route_job(struct request *request);
void route_job_delete(struct request *request);
void route_job_events(struct request *request);
void route_job_frame(struct request *request);
void route_job_result(struct request *request);
void route_scope_create(struct request *request);
void route_scope_put(struct request *request);
void route_scope_list(struct request *request);
void route_scope_state(struct request *request);
void route_scope_change(struct request *request);
void route_scope_delete(struct request *request);
void route_scope_pcm(struct request *request);
void route_scope_frame(struct request *request);
void route_scope_stream(struct request *request);
void route_scope_view(struct request *request);
void route_farm(struct request *request);
void route_farm_report(struct request *request);
void route_farm_piece(struct request *request);
void route_farm_file(struct request *request);
void route_info(struct request *request);
void route_settings(struct request *request);
void route_health(struct request *request);
void route_metrics(struct request *request);
void route_openapi(struct request *request);
void route_page(struct request *request);
void route_page_file(struct request *request);

#endif
