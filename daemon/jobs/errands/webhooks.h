/* The news of a job's end, sent to its webhook_url as Standard Webhooks prescribes. A webhook is
 * stored with that end, and lives on its own from then until it is taken or given up, whatever
 * becomes of the job. Loop thread only. */
#ifndef DAEMON_JOBS_ERRANDS_WEBHOOKS_H
#define DAEMON_JOBS_ERRANDS_WEBHOOKS_H

#include "daemon/jobs/job.h"

/* Blocks. */
bool webhooks_load(struct jobs *jobs, struct problem *problem);

/* As jobs_start(), jobs_stop() and jobs_close(). */
void webhooks_start(struct jobs *jobs);
void webhooks_stop(struct jobs *jobs);
void webhooks_close(struct jobs *jobs);

/* For a job that has its verdict. NULL if it names no webhook, or memory has run out. */
struct webhook *webhook_make(struct job *job);

/* NULL for NULL. */
const struct webhook_record *webhook_record(const struct webhook *webhook);

/* Once the job's end can be seen, so that the receiver finds what it is told. Takes NULL too. */
void webhook_send(struct webhook *webhook);

#endif
