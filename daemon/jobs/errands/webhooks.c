#include "daemon/jobs/errands/webhooks.h"

#include "daemon/remote/transfer.h"
#include "proto/base/log.h"

#include <inttypes.h>
#include <nettle/base64.h>
#include <nettle/hmac.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define ID_PREFIX "msg_" /* before the job's id, since a job ends only once */

enum {
    HOUR_S = 3600,
    PATIENCE_MS = 30000,
    SPACING_MS = 5, /* between those that are overdue at a start */
    CROWDED_MS = 250,
    STATUS_GONE = 410,
    HEADER_SIZE = 80,
};

static const int PAUSES_S[] = {5,      15,         60,         300,        1800,
                               HOUR_S, 2 * HOUR_S, 4 * HOUR_S, 8 * HOUR_S, 9 * HOUR_S};

enum {
    PAUSE_COUNT = sizeof PAUSES_S / sizeof *PAUSES_S
};

struct webhook {
    struct webhook_record record;
    struct jobs *jobs;
    uv_timer_t timer;
    struct transfer *transfer;
    struct store_change change;
    TAILQ_ENTRY(webhook) link;
};

/* Takes over the record's texts, even when memory has run out and it returns NULL. */
static struct webhook *add(struct jobs *jobs, struct webhook_record record)
{
    struct webhook *webhook =
        record.tenant && record.url && record.body ? malloc(sizeof *webhook) : NULL;
    if (!webhook) {
        free(record.url);
        free(record.body);
        return NULL;
    }
    *webhook = (struct webhook){.record = record, .jobs = jobs};
    TAILQ_INSERT_TAIL(&jobs->webhooks, webhook, link);
    jobs->webhook_counts.pending++;
    return webhook;
}

static void free_webhook(struct webhook *webhook)
{
    TAILQ_REMOVE(&webhook->jobs->webhooks, webhook, link);
    webhook->jobs->webhook_counts.pending--;
    free(webhook->record.url);
    free(webhook->record.body);
    free(webhook);
}

static void on_closed(uv_handle_t *timer)
{
    free_webhook(timer->data);
}

static void try_once(uv_timer_t *timer);

/* The wall clock may have been set back since it was stored. */
static void await_turn(struct webhook *webhook, int64_t soonest_ms)
{
    int64_t wait_ms =
        MIN(webhook->record.due_ms - jobs_now_ms(), PAUSES_S[PAUSE_COUNT - 1] * INT64_C(1000));
    uv_timer_start(&webhook->timer, try_once, MAX(wait_ms, soonest_ms), 0);
}

/* If either of these two changes fails, the next start only sends it once more. */
static void on_put_off(void *webhook, const struct problem *problem)
{
    (void)problem;
    await_turn(webhook, 0);
}

static void on_removed(void *webhook, const struct problem *problem)
{
    (void)problem;
    uv_close((uv_handle_t *)&((struct webhook *)webhook)->timer, on_closed);
}

static void on_tried(void *context, const struct transfer_result *result)
{
    struct webhook *webhook = context;
    struct webhook_record *record = &webhook->record;
    struct jobs *jobs = webhook->jobs;
    record->tenant->webhooks_under_way--;
    webhook->transfer = NULL;
    if (result->problem && result->status != STATUS_GONE && record->tries < PAUSE_COUNT) {
        int pause_s = PAUSES_S[record->tries++];
        record->due_ms = jobs_now_ms() + pause_s * INT64_C(1000);
        log_line("webhook of job %s waits %d s: %s", record->job, pause_s, result->problem->detail);
        webhook->change = (struct store_change){.on_done = on_put_off, .context = webhook};
        store_put_off_webhook(jobs->store, &webhook->change, record);
        return;
    }
    if (result->problem)
        log_line("webhook of job %s given up: %s", record->job, result->problem->detail);
    else
        log_line("webhook of job %s delivered", record->job);
    *(result->problem ? &jobs->webhook_counts.given_up : &jobs->webhook_counts.delivered) += 1;
    webhook->change = (struct store_change){.on_done = on_removed, .context = webhook};
    store_remove_webhook(jobs->store, &webhook->change, record);
}

static void sign(const struct webhook_record *record, const struct webhook_secret *secret,
                 int64_t now_s, char header[HEADER_SIZE])
{
    char head[HEADER_SIZE], text[BASE64_ENCODE_RAW_LENGTH(SHA256_DIGEST_SIZE) + 1] = "";
    snprintf(head, sizeof head, ID_PREFIX "%s.%" PRId64 ".", record->job, now_s);
    struct hmac_sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];
    hmac_sha256_set_key(&hash, secret->size, secret->bytes);
    hmac_sha256_update(&hash, strlen(head), (const uint8_t *)head);
    hmac_sha256_update(&hash, strlen(record->body), (const uint8_t *)record->body);
    hmac_sha256_digest(&hash, sizeof digest, digest);
    base64_encode_raw(text, sizeof digest, digest);
    snprintf(header, HEADER_SIZE, "webhook-signature: v1,%s", text);
}

static bool post(struct webhook *webhook, struct problem *problem)
{
    const struct webhook_record *record = &webhook->record;
    struct resources *resources = webhook->jobs->resources;
    const struct webhook_secret *secret = tenant_secret(&resources->tenants, record->tenant);
    if (!secret)
        return problem_set(problem, PROBLEM_FORBIDDEN, NULL, "there is no secret to sign it with");
    int64_t now_s = jobs_now_ms() / 1000;
    char id[HEADER_SIZE], timestamp[HEADER_SIZE], signature[HEADER_SIZE];
    snprintf(id, sizeof id, "webhook-id: " ID_PREFIX "%s", record->job);
    snprintf(timestamp, sizeof timestamp, "webhook-timestamp: %" PRId64, now_s);
    sign(record, secret, now_s, signature);
    struct transfer_request request = {.method = TRANSFER_POST,
                                       .url = record->url,
                                       .allowed = resources->allowed_urls,
                                       .field = url_field(URL_WEBHOOK),
                                       .type = "application/json",
                                       .headers = {id, timestamp, signature},
                                       .whole_ms = PATIENCE_MS,
                                       .body = record->body};
    webhook->transfer = transfer_start(resources, &request, on_tried, webhook);
    return webhook->transfer || problem_no_memory(problem);
}

static void try_once(uv_timer_t *timer)
{
    struct webhook *webhook = timer->data;
    struct tenant *tenant = webhook->record.tenant;
    if (webhook->jobs->stopping)
        return;
    /* Each holds a socket, so a receiver that never answers could take all descriptors. */
    if (tenant->webhooks_under_way >= sysconf(_SC_OPEN_MAX) / 8) {
        await_turn(webhook, CROWDED_MS);
        return;
    }
    tenant->webhooks_under_way++;
    struct problem problem;
    if (!post(webhook, &problem))
        on_tried(webhook, &(struct transfer_result){.problem = &problem});
}

/* Its timer keeps no stop waiting. */
static void launch(struct webhook *webhook, int64_t soonest_ms)
{
    uv_timer_init(webhook->jobs->resources->loop, &webhook->timer);
    uv_unref((uv_handle_t *)&webhook->timer);
    webhook->timer.data = webhook;
    await_turn(webhook, soonest_ms);
}

void webhook_send(struct webhook *webhook)
{
    if (webhook)
        launch(webhook, 0);
}

/* It tells of the state that the job is about to be in. NULL if memory has run out. */
static char *write_body(struct job *job)
{
    enum job_state present = job->record.state;
    job->record.state = job->verdict;
    char *data = job->jobs->describe(job), *body, moment[32];
    job->record.state = present;
    time_t ended = job->record.ended_ms / 1000;
    strftime(moment, sizeof moment, "%FT%TZ", gmtime_r(&ended, &(struct tm){0}));
    if (!data || asprintf(&body, "{\"type\": \"job.%s\", \"timestamp\": \"%s\", \"data\": %s}",
                          job_state_name(job->verdict), moment, data) < 0)
        body = NULL;
    free(data);
    return body;
}

struct webhook *webhook_make(struct job *job)
{
    const char *url = named_urls_find(&job->record.urls, URL_WEBHOOK);
    if (!url)
        return NULL;
    struct webhook_record record = {
        .tenant = job->record.tenant, .url = strdup(url), .body = write_body(job)};
    memcpy(record.job, job->record.id, sizeof record.job);
    return add(job->jobs, record);
}

const struct webhook_record *webhook_record(const struct webhook *webhook)
{
    return webhook ? &webhook->record : NULL;
}

static bool take_stored(void *jobs, struct webhook_record record)
{
    return add(jobs, record);
}

bool webhooks_load(struct jobs *jobs, struct problem *problem)
{
    return store_load_webhooks(jobs->store, take_stored, jobs, problem);
}

void webhooks_start(struct jobs *jobs)
{
    int64_t place = 0;
    struct webhook *webhook;
    TAILQ_FOREACH (webhook, &jobs->webhooks, link)
        launch(webhook, SPACING_MS * place++);
}

void webhooks_stop(struct jobs *jobs)
{
    struct webhook *webhook;
    TAILQ_FOREACH (webhook, &jobs->webhooks, link) {
        if (webhook->transfer)
            transfer_cancel(webhook->transfer);
        webhook->transfer = NULL;
    }
}

void webhooks_close(struct jobs *jobs)
{
    for (struct webhook *webhook = TAILQ_FIRST(&jobs->webhooks), *next; webhook; webhook = next) {
        next = TAILQ_NEXT(webhook, link);
        free_webhook(webhook);
    }
}
