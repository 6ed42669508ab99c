/* The farm's flags. Plain data, whose texts last as long as the process. */
#ifndef DAEMON_FARM_CONFIG_H
#define DAEMON_FARM_CONFIG_H

#include "proto/base/problem.h"

#include <stdint.h>

enum {
    NODE_NAME_SIZE = 64,
    FARM_SLOTS_MAX = 256,
};

struct farm_config {
    const char *brokers;     /* URLs between commas */
    const char *credentials; /* a file, or NULL */
    const char *authority;   /* a file of certificates, or NULL */
    const char *public_url;  /* NULL for a daemon that is no front */
    const char *version;     /* only daemons of one version share work */
    char name[NODE_NAME_SIZE];
    int slots;
    int64_t timeout_ms;
};

/* Whether it is fit for a URL, a label of a metric and a log as it is. */
bool node_name_is_valid(const char *name);

/* Takes the name that was typed, or else makes one of the host's name and `port`. Checks the rest.
 */
bool farm_config_finish(struct farm_config *config, const char *name, int port,
                        struct problem *problem);

#endif
