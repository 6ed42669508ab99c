#include "daemon/system/tenants.h"

#include <nettle/memops.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A tenant begins with its name, so a bare name can be looked for. */
static int compare_names(const void *a, const void *b)
{
    return strncmp(a, b, TENANT_NAME_MAX);
}

struct tenant *tenants_intern(struct tenants *tenants, const char *name)
{
    if (!*name)
        return &tenants->the_operator;
    struct tenant **known = tfind(name, &tenants->by_name, compare_names);
    if (known)
        return *known;
    struct tenant *tenant = malloc(sizeof *tenant);
    if (!tenant)
        return NULL;
    *tenant = (struct tenant){.share = tenants->share, .next = tenants->first};
    snprintf(tenant->name, sizeof tenant->name, "%s", name);
    if (tsearch(tenant, &tenants->by_name, compare_names))
        return tenants->first = tenant;
    free(tenant);
    return NULL;
}

struct tenant *tenants_find_token(const struct tenants *tenants,
                                  const uint8_t digest[SHA256_DIGEST_SIZE])
{
    struct tenant *found = NULL;
    for (struct tenant *tenant = tenants->first; tenant; tenant = tenant->next)
        if (tenant->is_listed && memeql_sec(digest, tenant->token_digest, SHA256_DIGEST_SIZE))
            found = tenant;
    return found;
}

void tenants_release(struct tenants *tenants)
{
    tdestroy(tenants->by_name, free);
    *tenants = (struct tenants){0};
}

const struct webhook_secret *tenant_secret(const struct tenants *tenants,
                                           const struct tenant *tenant)
{
    const struct tenant *holder = tenant->secret.size ? tenant : &tenants->the_operator;
    return holder->secret.size ? &holder->secret : NULL;
}

const char *tenant_name(const struct tenant *tenant)
{
    return *tenant->name ? tenant->name : NULL;
}

bool tenant_sees(const struct tenant *viewer, const struct tenant *owner)
{
    return viewer == owner || !tenant_name(viewer);
}

int64_t tenant_part(const struct tenant *tenant, int64_t limit)
{
    if (!tenant_name(tenant))
        return INT64_MAX / 2;                                       /* leaves room for sums */
    int64_t part = (int64_t)((double)limit * tenant->share + 1e-6); /* 0.29 of 100 is 29 */
    return MAX(part, limit > 0 ? 1 : 0);
}

bool tenant_has_room(const struct tenant *tenant, int64_t limit, int64_t size,
                     struct problem *problem)
{
    return !tenant || size <= tenant_part(tenant, limit) - tenant->state_used ||
           problem_set(problem, PROBLEM_SHARE_FULL, NULL,
                       "the tenant %s may hold %.1f MiB of the server's state folder "
                       "(--tenant-share), and needs more; delete some of its jobs",
                       tenant->name, (double)tenant_part(tenant, limit) / (1 << 20));
}

void tenant_count(struct tenant *tenant, int64_t size)
{
    if (tenant)
        tenant->state_used += size;
}
