/* Who asks: the operator, or one of the tenants of --tenants-file. Each job, scope and upload
 * belongs to one. Loop thread only, except where noted. */
#ifndef DAEMON_SYSTEM_TENANTS_H
#define DAEMON_SYSTEM_TENANTS_H

#include "proto/base/problem.h"

#include <nettle/sha2.h>
#include <stdatomic.h>
#include <stdint.h>

enum {
    TENANT_NAME_MAX = 64,
    WEBHOOK_SECRET_MAX = 256, /* bytes, once decoded */
};

struct webhook_secret {
    size_t size; /* 0 if there is none */
    uint8_t bytes[WEBHOOK_SECRET_MAX];
};

/* It lasts as long as the daemon, so one that leaves the file and comes back finds its work. */
struct tenant {
    char name[TENANT_NAME_MAX + 1]; /* empty for the operator */
    double share;                   /* of each limit */
    struct tenant *next;

    /* From the file. */
    bool is_listed;
    uint8_t token_digest[SHA256_DIGEST_SIZE];
    struct webhook_secret secret;

    atomic_int_least64_t state_used; /* bytes of its uploads and its jobs' files */
    int64_t render_memory;
    int64_t ffmpeg_turns; /* of its renders and its scopes' streams */
    int64_t webhooks_under_way;

    /* daemon/jobs/ counts these anew in each step. */
    struct job_tally {
        int runs, checks, new_transfers;
        bool has_displaced;
    } tally;
    uint64_t last_turn; /* larger for a tenant whose job was started later */

    /* daemon/farm/front/turns.c's, likewise. */
    struct {
        int taken, whole_jobs;
        uint64_t last_turn;
    } pieces;
};

/* All zero, there is only the operator. */
struct tenants {
    double share;
    struct tenant the_operator; /* also whoever asks a server that has no token */
    struct tenant *first;       /* of the others */
    void *by_name;              /* a tree of tsearch() */
};

/* Finds it, or adds it without a token. "" is the operator. NULL if memory has run out. */
struct tenant *tenants_intern(struct tenants *tenants, const char *name);

/* NULL if the file lists no such token. The time taken tells nothing of the tokens. */
struct tenant *tenants_find_token(const struct tenants *tenants,
                                  const uint8_t digest[SHA256_DIGEST_SIZE]);

void tenants_release(struct tenants *tenants);

/* Its own, or else the operator's; NULL if neither has one. */
const struct webhook_secret *tenant_secret(const struct tenants *tenants,
                                           const struct tenant *tenant);

/* The rest may be called from any thread. */

/* NULL for the operator. */
const char *tenant_name(const struct tenant *tenant);

bool tenant_sees(const struct tenant *viewer, const struct tenant *owner);

/* How much of a limit it may hold: 1 at least, unless the limit is 0. The operator has no bound. */
int64_t tenant_part(const struct tenant *tenant, int64_t limit);

/* Whether `size` more bytes fit its part of a state folder of `limit`. Takes NULL for nobody. */
bool tenant_has_room(const struct tenant *tenant, int64_t limit, int64_t size,
                     struct problem *problem);

/* Adds to `state_used`, whatever the limit; `size` may be negative. Takes NULL for nobody. */
void tenant_count(struct tenant *tenant, int64_t size);

#endif
