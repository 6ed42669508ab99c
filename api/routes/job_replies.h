/* What the job routes share. Loop thread only. */
#ifndef API_ROUTES_JOB_REPLIES_H
#define API_ROUTES_JOB_REPLIES_H

#include "api/http/request.h"
#include "daemon/jobs/jobs.h"

/* The job that the path names. If there is none, or the query holds more than `name`, it answers
 * with the problem and returns NULL. */
struct job *job_of_request(struct request *request);

/* A new object. */
json_t *job_describe(const struct job *job);

/* The same on one line, for the caller to free. NULL if memory has run out. */
char *job_text(const struct job *job);

/* Answers with the job's server-sent events. Check request_can_stream() first. */
void reply_job_events(struct request *request, struct job *job);

#endif
