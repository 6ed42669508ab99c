/* Jobs: work whose result goes to the state folder, and which outlives the daemon. The HTTP side
 * uses api/job_service.h, and main.c this. Loop thread only. */
#ifndef DAEMON_JOBS_JOBS_H
#define DAEMON_JOBS_JOBS_H

#include "api/job_service.h"
#include "daemon/service.h"

/* Before the loop runs, since it blocks. Reads the store, and clears what a crash left of jobs. A
 * store of a newer format is refused before anything is written. */
struct jobs *jobs_open(struct service *service, double keep_hours, struct problem *problem);

/* Once the first worker is ready. */
void jobs_start(struct jobs *jobs);

/* After the server has stopped. Running jobs record how far they have come. */
void jobs_stop(struct jobs *jobs);

/* Once the loop has run out and its handles are closed. */
void jobs_close(struct jobs *jobs);

#endif
