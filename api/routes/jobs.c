/* /v1/jobs and /v1/jobs/{id}: submitting, listing, looking and deleting. */
#include "api/body/extras.h"
#include "api/body/submission.h"
#include "api/http/reply.h"
#include "api/routes/job_replies.h"
#include "api/routes/routes.h"
#include "proto/base/words.h"
#include "proto/settings/fields.h"
#include "proto/settings/row.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEY_MAX = 255,
    PAGE_DEFAULT = 100,
    PAGE_MAX = 1000,
};

static bool take_name_alone(void *context, const char *name, const char *value,
                            struct problem *problem)
{
    (void)context, (void)value;
    return field_is(name, "name") ||
           problem_set(problem, PROBLEM_BAD_INPUT, name,
                       "this route's query takes name, and no %.64s; a job keeps the settings that "
                       "it was posted with, so post a new one for others",
                       name);
}

/* NULL for another tenant's too. */
static struct job *find_own(const struct request *request, const char *id)
{
    struct job *job = job_find(request_service(request)->jobs, id);
    return job && tenant_sees(request_tenant(request), job_record(job)->tenant) ? job : NULL;
}

/* NULL without an Idempotency-Key, or if it is new. */
static struct job *find_first(const struct request *request)
{
    const char *key = request_header(request, "Idempotency-Key");
    return key ? job_find_by_key(request_service(request)->jobs, request_tenant(request), key)
               : NULL;
}

struct job *job_of_request(struct request *request)
{
    const char *id = request_path_value(request, "id");
    struct job *job = find_own(request, id);
    struct problem problem;
    /* Sites and mail programs add queries of their own to a link that is shared. */
    if (job && (request_is_signed(request) ||
                request_read_query(request, take_name_alone, NULL, &problem)))
        return job;
    if (!job)
        problem_set(&problem, PROBLEM_NOT_FOUND, NULL,
                    "there is no job %s; it may have been deleted or have expired, and /v1/jobs "
                    "lists those that there are",
                    id);
    reply_problem(request, &problem);
    return NULL;
}

/* Submitting */

struct submitting {
    struct request *request;
    struct settings settings;
    json_t *files;
    struct admission *admission; /* until it is done */
};

static bool wants_events(const struct request *request)
{
    return request_accepts(request, "text/event-stream");
}

/* NULL if they are the same, or if it is not known what was `asked`. */
static const char *first_difference(const struct settings *asked, const struct settings *kept)
{
    for (const struct row *row = ROWS; asked && row < ROWS + ROW_COUNT; row++)
        if (!row_equal(row, asked, kept))
            return row->name;
    return NULL;
}

/* A file that the job fetched has no checksum to compare. */
static bool is_same_file(json_t *sent, json_t *stored)
{
    const char *member;
    json_t *value;
    json_object_foreach (stored, member, value)
        if (!json_equal(value, json_object_get(sent, member)))
            return false;
    return stored;
}

/* NULL if they are the same, or if it is not known what was `sent`. */
static const char *first_other_file(json_t *sent, json_t *kept)
{
    for (size_t i = 0; sent && (i < json_array_size(sent) || i < json_array_size(kept)); i++) {
        json_t *file = json_array_get(sent, i), *stored = json_array_get(kept, i);
        if (!is_same_file(file, stored))
            return json_string_value(json_object_get(file ? file : stored, "name"));
    }
    return NULL;
}

static void reply_accepted(struct request *request, struct job *job, const struct settings *asked,
                           json_t *files)
{
    reply_header(request, "Location", "/v1/jobs/%s", job_record(job)->id);
    const char *setting = first_difference(asked, &job_record(job)->settings);
    const char *other = setting ? setting : first_other_file(files, job_record(job)->files);
    char warning[WARNING_SIZE];
    if (other) {
        snprintf(warning, sizeof warning,
                 "this Idempotency-Key belongs to an earlier job with other %s (%s differs); "
                 "send a new key for a new job",
                 setting ? "settings" : "files", other);
        reply_header(request, "Phosphor-Warning", "%s", warning);
    }
    if (wants_events(request)) {
        reply_job_events(request, job);
        return;
    }
    json_t *body = job_describe(job);
    if (other) {
        json_t *warnings = json_copy(json_object_get(body, "warnings")); /* not the job's own */
        json_array_append_new(warnings, json_string(warning));
        json_object_set_new(body, "warnings", warnings);
    }
    reply_json(request, HTTP_ACCEPTED, body);
}

static void on_admitted(void *context, struct job *job, const struct problem *problem)
{
    struct submitting *submitting = context;
    submitting->admission = NULL;
    if (job)
        reply_accepted(submitting->request, job, &submitting->settings, submitting->files);
    else
        reply_problem(submitting->request, problem);
}

static void close_submitting(void *context)
{
    struct submitting *submitting = context;
    if (submitting->admission)
        admission_cancel(submitting->admission);
    settings_release(&submitting->settings);
    json_decref(submitting->files);
    free(submitting);
}

static void submit(struct request *request, const struct submission *submission)
{
    struct submitting *submitting = malloc(sizeof *submitting);
    if (!submitting) {
        work_request_discard(&submission->work);
        reply_no_memory(request);
        return;
    }
    struct job_request wanted = {.work = submission->work,
                                 .tenant = request_tenant(request),
                                 .name = submission->name,
                                 .urls = submission->urls,
                                 .metadata = submission->metadata,
                                 .idempotency_key = request_header(request, "Idempotency-Key"),
                                 .warning = submission->warning};
    submitting->request = request;
    submitting->settings = settings_retain(&submission->work.settings);
    /* What lies behind a URL cannot be compared with a job's files. */
    submitting->files = named_urls_have_input(submission->urls)
                            ? NULL
                            : file_list_describe(&submission->work.files);
    submitting->admission =
        job_submit(request_service(request)->jobs, &wanted, on_admitted, submitting);
    request_add_cleanup(request, close_submitting, submitting);
    if (!submitting->admission)
        reply_no_memory(request);
}

static void take_repeat(struct request *request, const struct submission *submission)
{
    struct job *first = find_first(request);
    struct problem problem;
    if (submission)
        submit(request, submission);
    else if (first)
        reply_accepted(request, first, NULL, NULL);
    else if (!problem_set(&problem, PROBLEM_CONFLICT, NULL,
                          "the job with this Idempotency-Key was deleted meanwhile; send it again"))
        reply_problem(request, &problem);
}

static bool take_setting(void *fields, const char *name, const char *value, struct problem *problem)
{
    return extras_have(name) || fields_set(fields, name, value, problem);
}

/* The body is read only if it may hold settings, and is small. */
static void answer_repeat(struct request *request, struct job *first)
{
    bool holds_settings = request_has_type(request, "application/json") ||
                          request_has_type(request, "multipart/form-data");
    if (holds_settings &&
        request_length(request) <= service_limits(request_service(request))->max_json) {
        submission_read(request, FOR_REPEAT, take_repeat);
        return;
    }
    struct fields query = {0};
    struct settings asked;
    struct problem ignored;
    bool is_known = !holds_settings &&
                    request_read_query(request, take_setting, &query, &ignored) &&
                    settings_resolve(&query.settings, &asked, &ignored);
    reply_accepted(request, first, is_known ? &asked : NULL, NULL);
    settings_draft_release(&query.settings);
}

static bool check_key(const char *key, struct problem *problem)
{
    return !key || (*key && strlen(key) <= KEY_MAX) ||
           problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                       "Idempotency-Key has %zu bytes; it must have from 1 to %d, such as a UUID",
                       strlen(key), KEY_MAX);
}

/* A repeat and a full queue are answered before the body, which spares the client its upload. But
 * a request with a key may repeat one that is just now taking the last place. */
void route_job_submit(struct request *request)
{
    struct service *service = request_service(request);
    const char *key = request_header(request, "Idempotency-Key");
    struct job *first = find_first(request);
    struct problem problem;
    if (!check_key(key, &problem) ||
        (wants_events(request) && !request_can_stream(request, &problem)) ||
        (!key && !jobs_take_more(service->jobs, request_tenant(request), &problem)))
        reply_problem(request, &problem);
    else if (first)
        answer_repeat(request, first);
    else
        submission_read(request, FOR_JOB, submit);
}

/* Listing */

struct page {
    const struct request *request;
    const char *named, *tenant; /* or NULL */
    double limit;
    double below; /* the number of a job */
    bool has_state;
    enum job_state state;
};

/* `next` is a job's number rather than its id, so that it outlasts the job. */
static bool read_after(struct page *page, const char *word)
{
    const struct job *job = find_own(page->request, word);
    if (job)
        page->below = (double)job_record(job)->number;
    return job || word_whole(word, 1, 1e15, &page->below);
}

static bool take_page_member(void *context, const char *name, const char *value,
                             struct problem *problem)
{
    struct page *page = context;
    struct word word = word_from(value ? value : "");
    if (field_is(name, "limit"))
        return word_whole(word.text, 1, PAGE_MAX, &page->limit) ||
               word_refuse(problem, "limit", value, "a whole number from 1 to 1000");
    if (field_is(name, "after"))
        return read_after(page, word.text) ||
               word_refuse(problem, "after", value, "the last page's next, or the id of a job");
    if (field_is(name, "state")) {
        page->has_state = true;
        return job_state_from_name(word.text, &page->state) ||
               word_refuse(problem, "state", value, "queued, running, done or failed");
    }
    if (field_is(name, "named") || field_is(name, "tenant")) {
        *(field_is(name, "named") ? &page->named : &page->tenant) = value ? value : "";
        return true;
    }
    return field_is(name, "name") ||
           problem_set(problem, PROBLEM_BAD_INPUT, name,
                       "the list of jobs does not take %.64s; it takes limit, after and state, "
                       "and named and tenant",
                       name);
}

static bool belongs_on(const struct page *page, const struct job_record *record)
{
    return tenant_sees(request_tenant(page->request), record->tenant) &&
           (double)record->number < page->below &&
           (!page->has_state || record->state == page->state) &&
           (!page->named || strcmp(record->name, page->named) == 0) &&
           (!page->tenant || strcmp(record->tenant->name, page->tenant) == 0);
}

void route_job_list(struct request *request)
{
    struct page page = {.request = request, .limit = PAGE_DEFAULT, .below = 1e18};
    struct problem problem;
    if (!request_read_query(request, take_page_member, &page, &problem)) {
        reply_problem(request, &problem);
        return;
    }
    json_t *jobs = json_array(), *next = NULL;
    int64_t last = 0;
    for (const struct job *job = job_newest(request_service(request)->jobs); job && !next;
         job = job_older(job)) {
        const struct job_record *record = job_record(job);
        if (!belongs_on(&page, record))
            continue;
        if ((double)json_array_size(jobs) == page.limit)
            next = json_sprintf("%" PRId64, last);
        else
            json_array_append_new(jobs, job_describe(job));
        last = record->number;
    }
    reply_json(request, HTTP_OK, json_pack("{so so?}", "jobs", jobs, "next", next));
}

/* One job */

void route_job(struct request *request)
{
    const struct job *job = job_of_request(request);
    if (job)
        reply_json(request, HTTP_OK, job_describe(job));
}

static void on_gone(void *request, const struct problem *problem)
{
    if (problem)
        reply_problem(request, problem);
    else
        reply_bytes(request, HTTP_NO_CONTENT, NULL, NULL, 0);
}

static void close_watch(void *watch)
{
    job_unwatch(watch);
    free(watch);
}

void route_job_delete(struct request *request)
{
    struct job *job = job_of_request(request);
    if (!job)
        return;
    struct job_watch *watch = malloc(sizeof *watch);
    if (!watch) {
        reply_no_memory(request);
        return;
    }
    *watch = (struct job_watch){.on_gone = on_gone, .context = request};
    request_add_cleanup(request, close_watch, watch);
    job_watch(job, watch);
    job_delete(job);
}
