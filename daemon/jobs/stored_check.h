/* The preflight for a job's stored audio, which stays as it is. Where a render would be told to
 * come back later, this waits. Loop thread only. */
#ifndef DAEMON_JOBS_STORED_CHECK_H
#define DAEMON_JOBS_STORED_CHECK_H

#include "daemon/jobs/job.h"
#include "daemon/pipeline/check.h"

struct stored_check;

/* With `needs_room` it also waits while the state folder is past its limit before the job has added
 * to it. No job has then taken the room, and failing one after another would not bring it back.
 * NULL if memory has run out. */
struct stored_check *stored_check_start(const struct job *job, bool needs_room,
                                        preflight_callback *on_done, void *context);

/* Before on_done, which is then never called. The job may go at once. */
void stored_check_cancel(struct stored_check *check);

#endif
