/* Making a scope, and patching one. A plain trace is settled at once. Layers are first composed off
 * the loop, while the scope goes on drawing as it was and its later patches wait in line. */
#include "daemon/live/scope.h"
#include "daemon/pipeline/compose.h"

#include <stdlib.h>

enum {
    WAITING_MAX = 256 /* patches of one scope */
};

struct change {
    struct scope_order *order; /* NULL once it is abandoned */
    struct scopes *scopes;
    struct tenant *tenant;
    struct fields fields;

    struct scope *scope;    /* which it holds; NULL if it is to make one */
    struct file_list files; /* for that new scope */
    TAILQ_ENTRY(change) link;

    struct setup setup;
    struct compose_call *composing;
};

static bool can_change(const struct scope *scope, struct problem *problem)
{
    if (scope->deleted)
        return problem_set(problem, PROBLEM_NOT_FOUND, NULL, "the scope was deleted");
    return !scope_is_over(scope) ||
           problem_set(problem, PROBLEM_CONFLICT, NULL,
                       "this scope's audio has ended, so no frame is left to change; make a new "
                       "scope");
}

/* Frees the change, and answers with `scope` or else with `problem`. */
static void conclude(struct change *change, struct scope *scope, const struct problem *problem)
{
    struct scope_order *order = change->order;
    struct scope *held = change->scope;
    if (held) {
        TAILQ_REMOVE(&held->changes, change, link);
        held->change_count--;
    }
    setup_release(&change->setup);
    settings_draft_release(&change->fields.settings);
    file_list_discard(&change->files);
    free(change);
    if (order) {
        order->change = NULL;
        order->on_done(order->context, scope, scope ? NULL : problem);
    }
    if (held)
        scope_let_go(held);
}

static void apply(struct change *change)
{
    struct problem problem;
    struct scope *scope = change->scope;
    if (!scope) {
        scope = scope_open(change->scopes, change->tenant, &change->setup, &problem);
        if (scope) {
            scope->files = change->files;
            change->files = (struct file_list){0};
        }
    } else if (!can_change(scope, &problem) || !scope_adopt(scope, &change->setup, &problem)) {
        scope = NULL;
    }
    conclude(change, scope, &problem);
}

static void work_off(struct scope *scope);

static void on_composed(void *context, struct composition *composition,
                        const struct warnings *warnings, const struct problem *problem)
{
    struct change *change = context;
    struct scope *scope = change->scope;
    struct problem refusal;
    if (scope)
        scope_hold(scope);
    if (composition)
        setup_take_composition(&change->setup, composition, warnings);
    if (composition && (scope || change->order))
        apply(change);
    else
        conclude(change, NULL, scope && !can_change(scope, &refusal) ? &refusal : problem);
    if (scope) {
        work_off(scope);
        scope_let_go(scope);
    }
}

static bool set_up(struct change *change, struct problem *problem)
{
    const struct scope *scope = change->scope;
    if (scope)
        return can_change(scope, problem) &&
               setup_patch(&scope->setup, &change->fields, &change->setup, problem);
    return setup_begin(&change->setup, &change->fields, &change->scopes->resources->limits,
                       problem) &&
           scopes_have_room(change->scopes, change->tenant, problem);
}

static void begin(struct change *change)
{
    struct problem problem;
    const struct file_list *files = change->scope ? &change->scope->files : &change->files;
    struct compose_request request = {.artwork.frames = {0, INT64_MAX}};
    if (!set_up(change, &problem) ||
        !setup_survey(&change->setup, files, &request.inventory, &problem)) {
        conclude(change, NULL, &problem);
        return;
    }
    request.settings = change->setup.drawing.settings;
    if (!composition_is_needed(&request.settings, &request.inventory)) {
        if (setup_keep_plain(&change->setup, &problem))
            apply(change);
        else
            conclude(change, NULL, &problem);
        return;
    }
    for (int i = 0; i < files->count; i++)
        request.artwork.files[i] = files->files[i].upload;
    request.earlier = change->scope ? change->scope->setup.drawing.composition : NULL;
    change->composing = compose_start(change->scopes->resources, &request, on_composed, change);
    if (!change->composing) {
        problem_no_memory(&problem);
        conclude(change, NULL, &problem);
    }
}

/* Until the first in line is being composed, or none is left. */
static void work_off(struct scope *scope)
{
    scope_hold(scope);
    struct change *next = TAILQ_FIRST(&scope->changes);
    while (next && next == TAILQ_FIRST(&scope->changes) && !next->composing) {
        struct change *first = next;
        next = TAILQ_NEXT(first, link);
        begin(first);
    }
    scope_let_go(scope);
}

static struct change *take_order(struct scopes *scopes, const struct fields *fields,
                                 struct scope_order *order)
{
    struct change *change = order->change = malloc(sizeof *change);
    if (!change) {
        struct problem problem;
        problem_no_memory(&problem);
        order->on_done(order->context, NULL, &problem);
        return NULL;
    }
    *change = (struct change){.order = order, .scopes = scopes, .fields = *fields};
    settings_retain(&fields->settings.values);
    return change;
}

void scope_create(struct scopes *scopes, struct tenant *tenant, const struct fields *fields,
                  const struct file_list *files, struct scope_order *order)
{
    struct change *change = take_order(scopes, fields, order);
    if (!change) {
        file_list_discard(files);
        return;
    }
    change->tenant = tenant;
    change->files = *files;
    for (int i = 0; i < files->count; i++)
        upload_protect(files->files[i].upload);
    begin(change);
}

void scope_change(struct scope *scope, const struct fields *patch, struct scope_order *order)
{
    if (scope->change_count == WAITING_MAX) {
        struct problem problem;
        problem_set(&problem, PROBLEM_BUSY, NULL,
                    "%d patches of this scope are waiting; send each when the last is answered",
                    WAITING_MAX);
        order->on_done(order->context, NULL, &problem);
        return;
    }
    struct change *change = take_order(scope->scopes, patch, order);
    if (!change)
        return;
    change->scope = scope;
    scope_hold(scope);
    TAILQ_INSERT_TAIL(&scope->changes, change, link);
    scope->change_count++;
    work_off(scope);
}

void scope_order_abandon(struct scope_order *order)
{
    struct change *change = order->change;
    if (!change)
        return;
    order->change = NULL;
    change->order = NULL;
    if (!change->scope)
        compose_cancel(change->composing);
}

void scope_cancel_changes(struct scope *scope)
{
    struct change *first = TAILQ_FIRST(&scope->changes);
    if (first && first->composing)
        compose_cancel(first->composing);
}
