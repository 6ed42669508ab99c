/* The service's part of /metrics. Nothing here asks the GPU or the disk: it is all the daemon's own
 * book-keeping. */
#include "daemon/system/prometheus.h"

#include "daemon/farm/farm.h"
#include "daemon/ffmpeg/ffmpeg.h"
#include "daemon/options.h"
#include "daemon/service.h"

static void write_worker(const struct service *service, const struct queue_census *census,
                         FILE *out)
{
    metric_begin(out, "build_info", "gauge", "Always 1; the label is the version.");
    metric_value(out, "build_info", "version", PHOSPHORD_VERSION, 1);
    metric_begin(out, "backend_info", "gauge", "Always 1; the label is what draws, cuda or cpu.");
    metric_value(out, "backend_info", "backend", service_backend(service), 1);
    metric_gauge(out, "worker_ready", service_healthy(service),
                 "1 while a worker is ready to draw.");
    metric_counter(out, "worker_restarts_total", (double)census->totals.workers_lost,
                   "Workers that died or hung, and were replaced.");
    metric_counter(out, "worker_busy_seconds_total", census->totals.busy_seconds,
                   "Time in which the worker held a batch. Its rate is the GPU's use, or the CPU "
                   "back end's.");
    metric_counter(out, "frames_total", (double)census->totals.frames,
                   "Frames drawn for renders, jobs and scopes.");
}

static void write_stages(const struct service *service, const struct queue_totals *totals,
                         FILE *out)
{
    const struct {
        const char *name;
        struct stage_time time;
    } stages[] = {{"check", service->resources.checking},
                  {"decode", totals->decoding},
                  {"wait", totals->waiting},
                  {"draw", totals->drawing}};

    metric_begin(out, "stage_seconds", "summary",
                 "Time to check each upload; and for each batch, to decode its samples, to wait "
                 "for its turn, and to draw and encode it.");
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
        struct stage_time time = stages[i].time;
        metric_value(out, "stage_seconds_sum", "stage", stages[i].name, time.seconds);
        metric_value(out, "stage_seconds_count", "stage", stages[i].name, (double)time.count);
    }
}

static void write_work(const struct service *service, const struct queue_census *census, FILE *out)
{
    metric_gauge(out, "queue_depth", census->running,
                 "Renders, jobs and scopes that take turns at the worker.");
    struct job_counts jobs = jobs_count(service->jobs, NULL);
    metric_begin(out, "jobs", "gauge", "Jobs that have not ended, by state.");
    metric_value(out, "jobs", "state", job_state_name(JOB_QUEUED), (double)jobs.waiting);
    metric_value(out, "jobs", "state", job_state_name(JOB_RUNNING), (double)jobs.running);
    metric_gauge(out, "scopes", service->scopes.count, "Live scopes.");
    metric_gauge(out, "ffmpeg_children", service->resources.ffmpeg->running,
                 "Running ffmpeg children.");
}

static void write_scopes(const struct scope_counts *counts, FILE *out)
{
    static const char *const FORMATS[VIEWS] = VIEW_NAMES;
    metric_begin(out, "scope_viewers", "gauge", "Open streams of live scopes, by format.");
    for (int view = 0; view < VIEWS; view++)
        metric_value(out, "scope_viewers", "format", FORMATS[view], counts->viewers[view]);
    metric_counter(out, "scope_conversions_total", (double)counts->converted,
                   "Frames converted to rgb, mjpeg or ts, each once for all its viewers.");
    metric_counter(out, "scope_dark_frames_total", (double)counts->dark,
                   "Frames that paced scopes drew with the beam off, for want of samples.");
    metric_counter(out, "scope_skipped_frames_total", (double)counts->skipped,
                   "Frames of samples that paced scopes threw away to stay in time.");
}

static void write_room(const struct service *service, const struct queue_census *census, FILE *out)
{
    const struct limits *limits = &service->resources.limits;
    metric_gauge(out, "memory_reserved_bytes", (double)census->host_reserved,
                 "Memory that running work has reserved.");
    metric_gauge(out, "memory_limit_bytes", (double)limits->max_memory, "--max-memory.");
    metric_gauge(out, "gpu_memory_reserved_bytes", (double)census->device_reserved,
                 "GPU memory that running work has reserved.");
    metric_gauge(out, "gpu_memory_limit_bytes", (double)limits->max_gpu_memory,
                 "--max-gpu-memory.");
    metric_gauge(out, "state_used_bytes", (double)atomic_load(&service->resources.state.used),
                 "Uploads and results in the state folder.");
    metric_gauge(out, "state_limit_bytes", (double)limits->max_state, "--max-state.");
}

static void write_transfers(const struct service *service, FILE *out)
{
    const struct transfer_counts *counts = &service->resources.transfers;
    metric_begin(out, "transfers_total", "counter", "Requests to other servers, by outcome.");
    metric_value(out, "transfers_total", "outcome", "done", (double)counts->done);
    metric_value(out, "transfers_total", "outcome", "failed", (double)counts->failed);
    metric_value(out, "transfers_total", "outcome", "retried", (double)counts->retried);
    metric_begin(out, "transfer_bytes_total", "counter", "Bytes of files in those, by direction.");
    metric_value(out, "transfer_bytes_total", "direction", "in", (double)counts->received);
    metric_value(out, "transfer_bytes_total", "direction", "out", (double)counts->sent);

    struct webhook_counts webhooks = jobs_count_webhooks(service->jobs);
    metric_gauge(out, "webhooks_pending", (double)webhooks.pending,
                 "Webhooks that their receivers have not yet taken.");
    metric_begin(out, "webhooks_total", "counter", "Webhooks that have ended, by outcome.");
    metric_value(out, "webhooks_total", "outcome", "delivered", (double)webhooks.delivered);
    metric_value(out, "webhooks_total", "outcome", "given_up", (double)webhooks.given_up);
}

static void write_tenants(const struct service *service, const struct tenant *viewer, FILE *out)
{
    static const char *const METRICS[][2] = {
        {"tenant_queued_jobs", "A tenant's jobs that are queued."},
        {"tenant_running_jobs", "A tenant's jobs that are running."},
        {"tenant_scopes", "A tenant's live scopes."},
        {"tenant_state_used_bytes", "A tenant's uploads and results in the state folder."},
    };
    for (size_t i = 0; i < sizeof METRICS / sizeof *METRICS; i++) {
        metric_begin(out, METRICS[i][0], "gauge", METRICS[i][1]);
        for (const struct tenant *tenant = service->resources.tenants.first; tenant;
             tenant = tenant->next) {
            if (!tenant_sees(viewer, tenant))
                continue;
            struct job_counts jobs = jobs_count(service->jobs, tenant);
            int64_t values[] = {jobs.waiting, jobs.running,
                                scopes_count_of(&service->scopes, tenant), tenant->state_used};
            metric_value(out, METRICS[i][0], "tenant", tenant->name, (double)values[i]);
        }
    }
}

void service_write_metrics(const struct service *service, const struct tenant *viewer, FILE *out)
{
    struct queue_census census = queue_census(service->resources.queue);
    write_worker(service, &census, out);
    write_stages(service, &census.totals, out);
    write_work(service, &census, out);
    write_scopes(&service->scopes.counts, out);
    write_room(service, &census, out);
    write_transfers(service, out);
    write_tenants(service, viewer, out);
    if (service->resources.farm)
        farm_write_metrics(service->resources.farm, out);
}
