/* The parts of a running daemon, as api/ reaches them. main.c sets them up. Loop thread only. */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H

#include "daemon/jobs/jobs.h"
#include "daemon/live/scopes.h"
#include "daemon/system/resources.h"

#include <stdio.h>

struct service {
    struct resources resources;
    struct jobs *jobs;
    struct scopes scopes;
};

const struct limits *service_limits(const struct service *service);

/* "cuda" or "cpu". */
const char *service_backend(const struct service *service);

/* Whether the worker is ready. */
bool service_healthy(const struct service *service);

/* Thread pool. Whether the state folder could take a job. */
bool service_can_store(struct service *service, struct problem *problem);

/* The body of /v1/info, as a new object. */
json_t *service_info(const struct service *service);

/* The daemon's part of /metrics, without the tenants that `viewer` does not see. */
void service_write_metrics(const struct service *service, const struct tenant *viewer, FILE *out);

#endif
