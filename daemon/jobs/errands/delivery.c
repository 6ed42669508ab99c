/* PUTs a whole result to its job's result_url. */
#include "daemon/jobs/errands/errand.h"
#include "daemon/remote/transfer.h"

#include <sys/param.h>

/* The job holds nothing but its files between two tries, so it can outwait an outage. */
enum {
    FIRST_PAUSE_MS = 500,
    LAST_PAUSE_MS = 300000,
    RETRIES = 20, /* which take an hour */
};

static void on_delivered(void *context, const struct transfer_result *result)
{
    struct errand *errand = context;
    struct job *job = errand->job;
    if (result->may_pass && job->delivery_retries < RETRIES) {
        uint64_t pause_ms = (uint64_t)FIRST_PAUSE_MS << job->delivery_retries++;
        job_wait(job, result->problem, MIN(pause_ms, LAST_PAUSE_MS));
        job_close_errand(job);
    } else {
        errand_end(errand, result->problem);
    }
}

static void on_opened(void *context, const struct file_part *file, const struct problem *problem)
{
    struct errand *errand = context;
    errand->opening = NULL;
    if (!file) {
        errand_end(errand, problem);
        return;
    }
    const struct job_record *record = &errand->job->record;
    struct resources *resources = errand->job->jobs->resources;
    struct transfer_request request = {.method = TRANSFER_PUT,
                                       .url = named_urls_find(&record->urls, URL_RESULT),
                                       .allowed = resources->allowed_urls,
                                       .field = url_field(URL_RESULT),
                                       .type = format_of(&record->settings)->media_type,
                                       .file = *file};
    errand->transfer = transfer_start(resources, &request, on_delivered, errand);
    if (!errand->transfer && !problem_no_memory(&errand->problem))
        errand_end(errand, &errand->problem);
}

bool errand_deliver(struct errand *errand)
{
    struct job *job = errand->job;
    job->eta_seconds = -1;
    if (job->record.state == JOB_QUEUED)
        job_set_state(job, JOB_RUNNING, "its result is being sent");
    errand->opening = job_fetch(job, WHOLE_RESULT, on_opened, errand);
    return errand->opening;
}
