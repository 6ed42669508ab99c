/* All the scopes together: finding, counting, listing and restoring them. */
#include "daemon/live/scope.h"
#include "proto/base/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool scope_name_check(const char *name, struct problem *problem)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    return (length >= 1 && length <= SCOPE_NAME_MAX && !name[length]) ||
           problem_set(problem, PROBLEM_BAD_INPUT, "id",
                       "a scope cannot be named %s; a name has 1 to %d of a-z, 0-9, - and _", name,
                       SCOPE_NAME_MAX);
}

struct scope *scope_of_tenant(struct scopes *scopes, const struct tenant *tenant, const char *id)
{
    struct scope *scope;
    LIST_FOREACH (scope, &scopes->all, link)
        if (scope->identity.tenant == tenant && strcmp(scope->identity.id, id) == 0)
            break;
    return scope;
}

static bool is_seen_by(const struct scope *scope, const struct tenant *tenant)
{
    return scope->is_open && tenant_sees(tenant, scope->identity.tenant);
}

/* The operator sees every tenant's, and several may have chosen one name. */
struct scope *scope_find(struct scopes *scopes, const struct tenant *tenant, const char *id,
                         struct problem *problem)
{
    struct scope *scope, *found = NULL;
    int count = 0;
    LIST_FOREACH (scope, &scopes->all, link) {
        if (!is_seen_by(scope, tenant) || strcmp(scope->identity.id, id) != 0)
            continue;
        found = scope;
        count = scope->identity.tenant == tenant ? 1 : count + 1;
        if (scope->identity.tenant == tenant)
            break;
    }
    if (count == 1) {
        scope_touch(found);
        return found;
    }
    if (count > 1)
        problem_set(problem, PROBLEM_NOT_FOUND, NULL,
                    "%d tenants have a scope %s, and the operator has none; use that tenant's "
                    "token or the scope's share path, or DELETE it with ?tenant=NAME",
                    count, id);
    else
        problem_set(problem, PROBLEM_NOT_FOUND, NULL,
                    "there is no scope %s; one ends when it is deleted, after %" PRId64
                    " s without use, and with the server. POST /v1/scopes makes a new one, and PUT "
                    "/v1/scopes/NAME one that lasts",
                    id, scopes->resources->limits.scope_timeout);
    return NULL;
}

struct scope *scope_find_owned(struct scopes *scopes, const struct tenant *tenant,
                               const char *owner, const char *id, struct problem *problem)
{
    struct scope *scope;
    LIST_FOREACH (scope, &scopes->all, link)
        if (is_seen_by(scope, tenant) && strcmp(scope->identity.tenant->name, owner) == 0 &&
            strcmp(scope->identity.id, id) == 0)
            return scope;
    problem_set(problem, PROBLEM_NOT_FOUND, NULL, "the tenant %.64s has no scope %s", owner, id);
    return NULL;
}

struct scope *scope_find_shared(struct scopes *scopes, const char *share_id,
                                struct problem *problem)
{
    struct scope *scope;
    LIST_FOREACH (scope, &scopes->all, link)
        if (scope->is_open && strcmp(scope->identity.share_id, share_id) == 0) {
            scope_touch(scope);
            return scope;
        }
    problem_set(problem, PROBLEM_NOT_FOUND, NULL, "the scope that was shared here has ended");
    return NULL;
}

json_t *scopes_describe(const struct scopes *scopes, const struct tenant *tenant)
{
    json_t *list = json_array();
    const struct scope *scope;
    LIST_FOREACH (scope, &scopes->all, link)
        if (is_seen_by(scope, tenant) && json_array_append_new(list, scope_describe(scope)) != 0) {
            json_decref(list);
            return NULL;
        }
    return json_pack("{so}", "scopes", list);
}

int scopes_count_of(const struct scopes *scopes, const struct tenant *tenant)
{
    int count = 0;
    const struct scope *scope;
    LIST_FOREACH (scope, &scopes->all, link)
        count += scope->is_open && scope->identity.tenant == tenant;
    return count;
}

static bool is_within_share(const struct scopes *scopes, const struct tenant *tenant,
                            struct problem *problem)
{
    int64_t most = tenant_part(tenant, scopes->resources->limits.max_scopes);
    return scopes_count_of(scopes, tenant) < most ||
           problem_set(problem, PROBLEM_BUSY, NULL,
                       "the tenant %s may have %" PRId64
                       " live scopes (--tenant-share), and has that many; delete one",
                       tenant->name, most);
}

bool scopes_have_room(const struct scopes *scopes, const struct tenant *tenant,
                      struct problem *problem)
{
    int64_t most = scopes->resources->limits.max_scopes;
    if (!is_within_share(scopes, tenant, problem))
        return false;
    return scopes->count < most ||
           problem_set(problem, PROBLEM_BUSY, NULL,
                       "the limit of %" PRId64
                       " live scopes is reached (--max-scopes); delete one, "
                       "or try again later",
                       most);
}

struct restoring {
    struct scope_order order;
    struct scopes *scopes;
};

static void count_restored(struct scopes *scopes)
{
    if (--scopes->restoring == 0)
        scopes->on_restored(scopes->context);
}

static void on_restored(void *context, struct scope *scope, const struct problem *problem)
{
    (void)scope, (void)problem;
    struct scopes *scopes = ((struct restoring *)context)->scopes;
    free(context);
    count_restored(scopes);
}

static void restore(void *context, const struct stored_scope *stored)
{
    struct scopes *scopes = context;
    struct restoring *restoring = malloc(sizeof *restoring);
    if (!restoring) {
        log_line("the stored scope %s is left out: memory has run out", stored->identity.id);
        file_list_discard(&stored->files);
        return;
    }
    *restoring = (struct restoring){{.on_done = on_restored, .context = restoring}, scopes};
    scopes->restoring++;
    scope_restore(scopes, stored, &restoring->order);
}

void scopes_restore(struct scopes *scopes, void (*on_done)(void *context), void *context)
{
    scopes->on_restored = on_done;
    scopes->context = context;
    scopes->restoring = 1;
    scope_store_load(scopes->resources, restore, scopes);
    count_restored(scopes);
}

void scopes_stop(struct scopes *scopes)
{
    while (!LIST_EMPTY(&scopes->all))
        scope_delete(LIST_FIRST(&scopes->all));
}
