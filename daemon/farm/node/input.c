#include "daemon/farm/node/input.h"

#include "daemon/remote/transfer.h"
#include "proto/composition/composition.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    IDLE_KEPT_MS = 60000,
    IDLE_KEPT_MAX = 4,
    FETCH_RETRIES = 2,
};

struct job_input {
    struct farm *farm;
    json_t *object;
    struct farm_job job; /* its work gains the uploads as they come, until the check takes them */
    int users;
    int64_t released_ms;
    bool is_spent;

    size_t files_fetched;
    struct upload **awaited; /* the place of the one that is being fetched */
    struct transfer *transfer;
    struct check *check;

    bool is_ready;
    struct checked_work work;
    struct problem problem;
    LIST_ENTRY(job_input) link; /* the most recently used is first */
};

/* Another decoder on this node may have made something else of a compressed file. */
static bool matches_front(struct job_input *input)
{
    const struct source *source = input->work.spec.source;
    return !source || source->samples == input->job.samples ||
           problem_set(&input->problem, PROBLEM_INTERNAL, NULL,
                       "the audio has %" PRId64 " samples here and %" PRId64
                       " on the front; give all nodes of the farm the same ffmpeg",
                       source->samples, input->job.samples);
}

static void on_checked(void *context, const struct checked_work *work,
                       const struct problem *problem)
{
    struct job_input *input = context;
    input->check = NULL;
    if (work) {
        input->work = *work;
        input->work.spec.drawing = drawing_retain(&work->spec.drawing);
        input->is_ready = matches_front(input);
    } else {
        input->problem = *problem;
    }
    leases_review(input->farm);
}

static void start_check(struct job_input *input)
{
    struct work_request *work = &input->job.work;
    work->waits = true;
    input->check = check_start(input->farm->resources, work, on_checked, input);
    work->upload = NULL;
    work->files = (struct file_list){0};
    if (!input->check)
        problem_no_memory(&input->problem);
}

static void fetch_next(struct job_input *input);

static void on_fetched(void *context, const struct transfer_result *result)
{
    struct job_input *input = context;
    input->transfer = NULL;
    if (result->problem) {
        input->problem = *result->problem;
    } else {
        *input->awaited = result->upload;
        input->files_fetched++;
        fetch_next(input);
    }
    if (input->problem.kind)
        leases_review(input->farm);
}

static void fetch_next(struct job_input *input)
{
    struct work_request *work = &input->job.work;
    json_t *file = json_array_get(input->job.files, input->files_fetched);
    if (!file) {
        start_check(input);
        return;
    }
    struct transfer_request request = {.retries = FETCH_RETRIES,
                                       .connect_ms = (int)input->farm->config.timeout_ms,
                                       .max_answer = INT64_MAX};
    const char *name = NULL, *label = "";
    if (json_unpack(file, "{ss s?s s?s}", "link", &request.url, "name", &name, "label", &label)) {
        problem_set(&input->problem, PROBLEM_INTERNAL, NULL, "the front's order makes no sense");
        return;
    }
    struct named_file *other =
        name ? file_list_add(&work->files, name, label, &input->problem) : NULL;
    if (name && !other)
        return;
    input->awaited = other ? &other->upload : &work->upload;
    input->transfer = transfer_start(input->farm->resources, &request, on_fetched, input);
    if (!input->transfer)
        problem_no_memory(&input->problem);
}

static void free_input(struct job_input *input)
{
    LIST_REMOVE(input, link);
    if (input->transfer)
        transfer_cancel(input->transfer);
    if (input->check)
        check_cancel(input->check);
    source_release(input->work.spec.source);
    drawing_release(&input->work.spec.drawing);
    work_request_discard(&input->job.work);
    settings_release(&input->job.work.settings);
    json_decref(input->object);
    free(input);
}

struct job_input *input_take(struct farm *farm, json_t *job)
{
    struct job_input *input;
    LIST_FOREACH (input, &farm->inputs, link)
        if (!input->is_spent && !input->problem.kind && json_equal(input->object, job))
            break;
    if (input) {
        LIST_REMOVE(input, link);
    } else if ((input = calloc(1, sizeof *input))) {
        input->farm = farm;
        input->object = json_incref(job);
        if (farm_job_read(job, &input->job, &input->problem))
            fetch_next(input);
    } else {
        return NULL;
    }
    LIST_INSERT_HEAD(&farm->inputs, input, link);
    input->users++;
    return input;
}

const struct checked_work *input_work(const struct job_input *input)
{
    return input->is_ready ? &input->work : NULL;
}

const struct problem *input_failure(const struct job_input *input)
{
    return input->problem.kind ? &input->problem : NULL;
}

void input_release(struct job_input *input, bool may_serve_again)
{
    if (!input)
        return;
    input->is_spent |= !may_serve_again;
    input->released_ms = input->farm->clock_ms;
    if (--input->users == 0 && (input->is_spent || !input->is_ready))
        free_input(input);
}

void inputs_expire(struct farm *farm)
{
    int idle = 0;
    for (struct job_input *input = LIST_FIRST(&farm->inputs), *next; input; input = next) {
        next = LIST_NEXT(input, link);
        if (input->users == 0 && (!farm->is_running || ++idle > IDLE_KEPT_MAX ||
                                  farm->clock_ms - input->released_ms > IDLE_KEPT_MS))
            free_input(input);
    }
}
