/* The files of --tenants-file and --webhook-secret-file. No problem quotes a word of either. */
#ifndef API_ACCESS_SECRETS_H
#define API_ACCESS_SECRETS_H

#include "api/access/access.h"
#include "daemon/options.h"
#include "daemon/system/task.h"
#include "daemon/system/tenants.h"

/* Its owner fills in the first three members. */
struct secrets {
    const struct options *options;
    const struct access *access;
    struct tenants *tenants; /* takes what is read */

    /* The thread pool's while the task is busy. */
    struct task task;
    struct tenant *lines; /* an array */
    size_t count;
    struct webhook_secret secret;
    bool is_good;
    struct problem problem;

    bool is_stale; /* another reading was asked for meanwhile */
};

/* Blocks. */
bool secrets_load(struct secrets *secrets, struct problem *problem);

/* Loop thread. Reads both again, and logs the outcome. A mistake in either changes nothing. */
void secrets_reload(struct secrets *secrets, uv_loop_t *loop);

#endif
