/* Making a scope, changing it and deleting it. Each scope has a line of such changes, and goes on
 * drawing as it was while the first takes its steps:
 *
 *   set up -> compose -> write beside the record -> apply -> rename the record -> answer
 *
 * Only layers are composed, and only a named scope is written. So a plain patch is settled at once.
 */
#include "daemon/live/scope.h"
#include "daemon/pipeline/compose.h"
#include "proto/base/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    WAITING_MAX = 256 /* changes of one scope */
};

enum change_kind {
    CHANGE_CREATE,
    CHANGE_PUT,
    CHANGE_RESTORE,
    CHANGE_PATCH, /* the only one that builds on the scope's settings and files */
    CHANGE_REMOVE,
};

struct change {
    enum change_kind kind;
    struct scope_order *order; /* NULL if nobody waits for it */
    struct scope *scope;       /* which it holds */
    TAILQ_ENTRY(change) link;
    bool has_begun;
    struct fields fields;
    struct file_list files;

    struct setup setup;
    bool is_resolved; /* the setup's settings, if not yet its layers */
    struct compose_call *composing;
    struct problem problem; /* its kind is 0 until it is refused */

    /* The thread pool has these, `files` and `problem` while the task is busy. */
    struct task storing;
    struct state *state;
    struct scope_identity identity;
    json_t *record;
    struct stored_files stored; /* its own; once it is applied, those that they replace */
};

static void work_off(struct scope *scope);

static bool can_change(const struct change *change, struct problem *problem)
{
    const struct scope *scope = change->scope;
    if (scope->deleted)
        return problem_set(problem, PROBLEM_NOT_FOUND, NULL, "the scope was deleted");
    return change->kind != CHANGE_PATCH || !(scope->is_open && scope_is_over(scope)) ||
           problem_set(problem, PROBLEM_CONFLICT, NULL,
                       "this scope's audio has ended, so no frame is left to change; %s",
                       scope->is_named ? "PUT it again" : "make a new scope");
}

static void take_files(struct change *change)
{
    file_list_discard(&change->scope->files);
    change->scope->files = change->files;
    change->files = (struct file_list){0};
}

/* A stored scope that cannot be drawn now keeps its place, so that it can be mended or deleted. */
static void note_failed_restoring(struct change *change)
{
    struct scope *scope = change->scope;
    log_line("the stored scope %s cannot be drawn: %s", scope->identity.id, change->problem.detail);
    if (change->is_resolved) {
        take_files(change);
        scope_open_failed(scope, &change->setup, &change->problem);
    }
}

/* Answers, and frees the change. */
static void conclude(struct change *change)
{
    struct scope_order *order = change->order;
    struct scope *scope = change->scope;
    bool failed = change->problem.kind;
    if (failed && change->kind == CHANGE_RESTORE && !scope->deleted)
        note_failed_restoring(change);
    TAILQ_REMOVE(&scope->changes, change, link);
    scope->change_count--;
    if (order) {
        order->change = NULL;
        order->on_done(order->context, failed || change->kind == CHANGE_REMOVE ? NULL : scope,
                       failed ? &change->problem : NULL);
    }
    setup_release(&change->setup);
    settings_draft_release(&change->fields.settings);
    file_list_discard(&change->files);
    json_decref(change->record);
    free(change);
    scope_let_go(scope);
}

/* For a change that has had to wait. If `step` ends it, the next in line begins. */
static void resume(struct change *change, void (*step)(struct change *change))
{
    struct scope *scope = change->scope;
    scope_hold(scope);
    step(change);
    work_off(scope);
    scope_let_go(scope);
}

/* Applying */

static void move_change(struct change *change, struct scope *to)
{
    struct scope *from = change->scope;
    TAILQ_REMOVE(&from->changes, change, link);
    from->change_count--;
    change->scope = to;
    TAILQ_INSERT_TAIL(&to->changes, change, link);
    to->change_count++;
    scope_hold(to);
    scope_let_go(from);
}

/* For settings with which the scope cannot go on: one of the same identity takes its place and its
 * line. */
static bool replace(struct change *change, struct problem *problem)
{
    struct scope *old = change->scope, *fresh = scope_make(old->scopes, &old->identity, problem);
    if (!fresh)
        return false;
    if (!scope_adopt(fresh, &change->setup, problem)) {
        scope_delete(fresh);
        return false;
    }
    fresh->stored = old->stored;
    for (struct change *each = TAILQ_FIRST(&old->changes), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        move_change(each, fresh);
    }
    scope_delete(old);
    return true;
}

/* What a client stored is never shut out by a lower limit. */
static bool has_room(const struct change *change, struct problem *problem)
{
    const struct scope *scope = change->scope;
    return scope->is_open || change->kind == CHANGE_RESTORE ||
           scopes_have_room(scope->scopes, scope->identity.tenant, problem);
}

static bool apply(struct change *change)
{
    struct problem *problem = &change->problem;
    struct scope *scope = change->scope;
    bool is_new = !scope->is_open;
    if (!can_change(change, problem) || !has_room(change, problem))
        return false;
    bool goes_on = is_new || change->kind == CHANGE_PATCH ||
                   (!scope->audio_has_ended && setup_can_follow(&scope->setup, &change->setup));
    if (!(goes_on ? scope_adopt(scope, &change->setup, problem) : replace(change, problem)))
        return false;
    if (change->kind != CHANGE_PATCH)
        take_files(change);
    if (change->order)
        change->order->is_new = is_new;
    problem->kind = PROBLEM_NONE;
    return true;
}

/* Storing. The first function of each pair runs on the thread pool. */

static void start_storing(struct change *change, task_step *run, task_step *on_done)
{
    struct resources *resources = change->scope->resources;
    change->state = &resources->state;
    change->identity = change->scope->identity;
    task_start(&change->storing, resources->loop, TASK_SYNC, run, on_done, change);
}

static void commit_or_discard(void *context)
{
    struct change *change = context;
    if (change->problem.kind)
        scope_store_discard(change->state, &change->identity);
    else if (!scope_store_commit(change->state, &change->identity, &change->problem))
        return; /* either record may be the one in force, so both keep their files */
    scope_store_remove_files(change->state, change->identity.tenant, &change->stored);
}

static void on_stored(void *change)
{
    resume(change, conclude);
}

static void prepare(void *context)
{
    struct change *change = context;
    if (scope_store_keep_files(change->state, change->identity.tenant, &change->files,
                               &change->stored, &change->problem))
        scope_store_prepare(change->state, &change->identity, change->record, &change->problem);
}

static void on_prepared(void *context)
{
    struct change *change = context;
    if (!change->problem.kind && apply(change) && change->kind == CHANGE_PUT) {
        struct scope *scope = change->scope;
        struct stored_files before = scope->stored;
        scope->stored = change->stored;
        change->stored = before;
        scope->is_named = true;
    }
    start_storing(change, commit_or_discard, on_stored);
}

static void remove_record(void *context)
{
    struct change *change = context;
    if (scope_store_remove(change->state, &change->identity, &change->problem))
        scope_store_remove_files(change->state, change->identity.tenant, &change->stored);
}

/* A PUT that has waited behind a removal makes a new scope of that name, with a new share. */
static void pass_puts_on(struct scope *removed)
{
    struct scope_identity identity = removed->identity;
    *identity.share_id = '\0';
    struct scope *fresh = scope_make(removed->scopes, &identity, &(struct problem){0});
    if (!fresh)
        return;
    for (struct change *each = TAILQ_FIRST(&removed->changes), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->kind == CHANGE_PUT)
            move_change(each, fresh);
    }
    work_off(fresh);
}

static void on_removed(void *context)
{
    struct change *change = context;
    if (!change->problem.kind && !change->scope->deleted) {
        scope_delete(change->scope);
        pass_puts_on(change->scope);
    }
    resume(change, conclude);
}

/* The setup is complete. */
static void settle(struct change *change)
{
    const struct scope *scope = change->scope;
    bool is_put = change->kind == CHANGE_PUT;
    if (!is_put && !(change->kind == CHANGE_PATCH && scope->is_named)) {
        apply(change);
        conclude(change);
        return;
    }
    if (!is_put || random_id(change->stored.id))
        change->record = scope_store_describe(&scope->identity, &change->setup,
                                              is_put ? &change->files : &scope->files,
                                              is_put ? change->stored.id : scope->stored.id);
    if (change->record) {
        start_storing(change, prepare, on_prepared);
    } else {
        problem_no_memory(&change->problem);
        conclude(change);
    }
}

/* Setting up */

static void on_composed(void *context, struct composition *composition,
                        const struct warnings *warnings, const struct problem *problem)
{
    struct change *change = context;
    change->composing = NULL;
    if (composition)
        setup_take_composition(&change->setup, composition, warnings);
    if (composition && (change->order || change->kind != CHANGE_CREATE)) {
        resume(change, settle);
        return;
    }
    if (can_change(change, &change->problem) && !composition)
        change->problem = *problem;
    resume(change, conclude);
}

static bool resolve(struct change *change, struct problem *problem)
{
    const struct scope *scope = change->scope;
    if (change->kind != CHANGE_PATCH)
        return setup_begin(&change->setup, &change->fields, problem);
    return setup_patch(&scope->setup, &change->fields, &change->setup, problem);
}

/* Returns false after a refusal. Otherwise the change has gone on, and may have ended. */
static bool set_up(struct change *change, struct problem *problem)
{
    const struct scope *scope = change->scope;
    bool is_patch = change->kind == CHANGE_PATCH;
    const struct file_list *files = is_patch ? &scope->files : &change->files;
    struct compose_request request = {.artwork.frames = {0, INT64_MAX}};
    change->is_resolved = resolve(change, problem);
    if (!change->is_resolved ||
        !setup_is_allowed(&change->setup, &scope->resources->limits, problem) ||
        !has_room(change, problem) ||
        !setup_survey(&change->setup, files, &request.inventory, problem))
        return false;

    request.settings = change->setup.drawing.settings;
    if (!composition_is_needed(&request.settings, &request.inventory)) {
        if (!setup_keep_plain(&change->setup, problem))
            return false;
        problem->kind = PROBLEM_NONE;
        settle(change);
        return true;
    }
    for (int i = 0; i < files->count; i++)
        request.artwork.files[i] = files->files[i].upload;
    request.earlier = is_patch ? scope->setup.drawing.composition : NULL;
    problem->kind = PROBLEM_NONE;
    change->composing = compose_start(scope->resources, &request, on_composed, change);
    return change->composing || problem_no_memory(problem);
}

static void begin(struct change *change)
{
    change->has_begun = true;
    bool may_begin = can_change(change, &change->problem);
    if (may_begin && change->kind == CHANGE_REMOVE) {
        change->stored = change->scope->stored;
        start_storing(change, remove_record, on_removed);
    } else if (!may_begin || !set_up(change, &change->problem)) {
        conclude(change);
    }
}

/* The line */

/* Until the first in line has to wait, or none is left. A scope that none has opened then goes. */
static void work_off(struct scope *scope)
{
    scope_hold(scope);
    struct change *next = TAILQ_FIRST(&scope->changes);
    while (next && next == TAILQ_FIRST(&scope->changes) && !next->has_begun) {
        struct change *first = next;
        next = TAILQ_NEXT(first, link);
        begin(first);
    }
    if (scope->change_count == 0 && !scope->is_open && !scope->deleted)
        scope_delete(scope);
    scope_let_go(scope);
}

/* Takes over the wish's files. Its scope is NULL if there is a problem already. */
static void enter(struct change wish, struct problem *problem)
{
    struct scope *scope = wish.scope;
    struct change *change = NULL;
    if (scope && scope->change_count >= WAITING_MAX)
        problem_set(problem, PROBLEM_BUSY, NULL,
                    "%d patches of this scope are waiting; send each when the last is answered",
                    WAITING_MAX);
    else if (scope && !(change = malloc(sizeof *change)))
        problem_no_memory(problem);
    wish.order->change = change;
    if (change) {
        *change = wish;
        settings_retain(&change->fields.settings.values);
        for (int i = 0; i < change->files.count; i++)
            upload_protect(change->files.files[i].upload);
        scope_hold(scope);
        TAILQ_INSERT_TAIL(&scope->changes, change, link);
        scope->change_count++;
    } else {
        file_list_discard(&wish.files);
        wish.order->on_done(wish.order->context, NULL, problem);
    }
    if (scope)
        work_off(scope);
}

void scope_create(struct scopes *scopes, struct tenant *tenant, const struct fields *fields,
                  const struct file_list *files, struct scope_order *order)
{
    struct problem problem;
    struct scope *scope = scope_make(scopes, &(struct scope_identity){.tenant = tenant}, &problem);
    enter((struct change){CHANGE_CREATE, order, scope, .fields = *fields, .files = *files},
          &problem);
}

void scope_put(struct scopes *scopes, struct tenant *tenant, const char *name,
               const struct fields *fields, const struct file_list *files,
               struct scope_order *order)
{
    struct problem problem;
    struct scope_identity identity = {.tenant = tenant};
    snprintf(identity.id, sizeof identity.id, "%s", name);
    struct scope *scope = scope_of_tenant(scopes, tenant, name);
    if (!scope)
        scope = scope_make(scopes, &identity, &problem);
    enter((struct change){CHANGE_PUT, order, scope, .fields = *fields, .files = *files}, &problem);
}

void scope_restore(struct scopes *scopes, const struct stored_scope *stored,
                   struct scope_order *order)
{
    struct problem problem;
    struct scope *scope = scope_make(scopes, &stored->identity, &problem);
    if (scope) {
        scope->is_named = true;
        scope->stored = stored->stored;
    }
    enter((struct change){CHANGE_RESTORE, order, scope, .fields = stored->fields,
                          .files = stored->files},
          &problem);
}

void scope_change(struct scope *scope, const struct fields *patch, struct scope_order *order)
{
    enter((struct change){CHANGE_PATCH, order, scope, .fields = *patch}, &(struct problem){0});
}

void scope_remove(struct scope *scope, struct scope_order *order)
{
    if (scope->is_named) {
        enter((struct change){CHANGE_REMOVE, order, .scope = scope}, &(struct problem){0});
    } else {
        scope_delete(scope);
        order->on_done(order->context, NULL, NULL);
    }
}

void scope_order_abandon(struct scope_order *order)
{
    struct change *change = order->change;
    if (!change)
        return;
    order->change = NULL;
    change->order = NULL;
    if (change->kind == CHANGE_CREATE)
        compose_cancel(change->composing);
}

void scope_cancel_changes(struct scope *scope)
{
    struct change *first = TAILQ_FIRST(&scope->changes);
    if (first && first->composing)
        compose_cancel(first->composing);
}
