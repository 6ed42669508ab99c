#include "daemon/pipeline/compose.h"

#include "daemon/artwork/reuse.h"
#include "daemon/queue/queue.h"
#include "daemon/system/task.h"

#include <stdlib.h>

struct compose_call {
    struct resources *resources;
    struct compose_request request; /* its artwork has the composition, once that is made */
    compose_callback *on_done;
    void *context;
    struct task making;
    struct artwork_call *artwork;
    bool has_artwork; /* the earlier composition's */
    bool is_cancelled;
    struct warnings warnings;
    struct problem problem;
};

static void finish(struct compose_call *call, const struct problem *problem)
{
    struct composition *composition = call->request.artwork.composition;
    for (int i = 0; !problem && i < composition->artwork_warnings.count; i++)
        warnings_add(&call->warnings, "%s", composition->artwork_warnings.text[i]);
    if (problem)
        composition_release(composition);
    call->on_done(call->context, problem ? NULL : composition, &call->warnings, problem);
    settings_release(&call->request.settings);
    free(call);
}

static void on_artwork(void *context, const struct warnings *warnings,
                       const struct problem *problem)
{
    struct compose_call *call = context;
    call->request.artwork.composition->artwork_warnings = *warnings;
    finish(call, problem);
}

/* On the thread pool. */
static void make(void *context)
{
    struct compose_call *call = context;
    struct compose_request *request = &call->request;
    struct problem problem;
    struct drawing drawing = {
        .settings = request->settings,
        .audio = request->inventory.sources[0],
        .composition =
            composition_make(&request->settings, &request->inventory, &call->warnings, &problem),
    };
    request->artwork.composition = drawing.composition;
    if (!drawing.composition || !queue_allows(&call->resources->limits, &drawing, &problem))
        call->problem = problem;
    else
        call->has_artwork = artwork_reuse(drawing.composition, request->earlier);
}

static void on_made(void *context)
{
    struct compose_call *call = context;
    if (call->is_cancelled)
        problem_set(&call->problem, PROBLEM_TRANSIENT, NULL, "the request was cancelled");
    if (!call->problem.kind && !call->has_artwork &&
        artwork_is_needed(call->request.artwork.composition)) {
        call->artwork = artwork_start(call->resources, &call->request.artwork, on_artwork, call);
        if (call->artwork)
            return;
        problem_no_memory(&call->problem);
    }
    finish(call, call->problem.kind ? &call->problem : NULL);
}

struct compose_call *compose_start(struct resources *resources,
                                   const struct compose_request *request, compose_callback *on_done,
                                   void *context)
{
    struct compose_call *call = malloc(sizeof *call);
    if (!call)
        return NULL;
    *call = (struct compose_call){
        .resources = resources, .request = *request, .on_done = on_done, .context = context};
    settings_retain(&request->settings);
    task_start(&call->making, resources->loop, TASK_PROMPT, make, on_made, call);
    return call;
}

void compose_cancel(struct compose_call *call)
{
    call->is_cancelled = true;
    if (call->artwork)
        artwork_cancel(call->artwork);
}
