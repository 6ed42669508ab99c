/* The command line and the environment. One table in options.c gives each option its flag, its
 * variable, its default, its line in --help and, for a limit, its member of /v1/info. */
#ifndef DAEMON_OPTIONS_H
#define DAEMON_OPTIONS_H

#include "proto/base/limits.h"
#include "proto/base/problem.h"

#include <jansson.h>
#include <stdio.h>

#define PHOSPHORD_VERSION "0.1.0"

enum {
    OPTION_REPEATS_MAX = 32
};

/* Each value of a flag that may be repeated. */
struct option_list {
    int count;
    const char *texts[OPTION_REPEATS_MAX];
};

/* An option whose default depends on the machine is 0 or NULL until main() fills it in. */
struct options {
    const char *listen;
    const char *state_dir;
    const char *ffmpeg;
    int64_t backend; /* an enum backend_choice */
    int64_t device;
    int64_t threads;
    double keep; /* hours */
    const char *token_file, *tenants_file, *webhook_secret_file;
    double tenant_share;
    bool no_auth;
    struct option_list allow_host, allow_origin, allow_url;
    const char *farm, *farm_credentials, *farm_ca, *public_url, *node_name;
    int64_t farm_slots, farm_timeout;
    bool help, version;
    struct limits limits;
};

/* A flag wins over its variable. The texts in `options` point into `argv` and the environment. */
bool options_parse(int argc, char *const argv[], struct options *options, struct problem *problem);

void options_print_help(FILE *stream);

/* A new object with each limit under the name of its member. */
json_t *options_describe_limits(const struct limits *limits);

#endif
