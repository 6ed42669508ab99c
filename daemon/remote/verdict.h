/* What a failed exchange means. Each of these fills in the problem, and returns whether it may
 * pass. `shown` is the URL as url_show() gives it. */
#ifndef DAEMON_REMOTE_VERDICT_H
#define DAEMON_REMOTE_VERDICT_H

#include "proto/base/problem.h"

#include <curl/curl.h>

bool verdict_on_failure(CURLcode code, const char *shown, const char *field,
                        struct problem *problem);

/* `body` is the beginning of the answer's, or NULL. */
bool verdict_on_status(int status, const char *body, const char *shown, const char *field,
                       struct problem *problem);

#endif
