/* Starts the daemon's parts in order, runs the loop, and stops them. */
#include "api/access/configure.h"
#include "api/access/secrets.h"
#include "api/http/server.h"
#include "api/routes/job_replies.h"
#include "api/routes/routes.h"
#include "daemon/farm/farm.h"
#include "daemon/ffmpeg/ffmpeg.h"
#include "daemon/ffmpeg/launcher.h"
#include "daemon/jobs/jobs.h"
#include "daemon/options.h"
#include "daemon/remote/multi.h"
#include "daemon/service.h"
#include "daemon/system/address.h"
#include "daemon/system/machine.h"
#include "daemon/system/systemd.h"
#include "daemon/system/task.h"
#include "daemon/worker/worker.h"
#include "proto/base/log.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2
};

static const int STOP_SIGNALS[] = {SIGTERM, SIGINT};

struct daemon {
    struct options options;
    struct address address;
    struct access access;
    struct secrets secrets;
    int listener; /* the socket, until the server takes it over */
    uv_loop_t loop;
    uv_signal_t signals[sizeof STOP_SIGNALS / sizeof *STOP_SIGNALS];
    uv_signal_t hang_up;
    uv_timer_t watchdog;
    struct ffmpeg ffmpeg;
    struct service service;
    struct server *server;
    bool stopping;
    int status;
};

static int fail(int status, const struct problem *problem)
{
    log_line("%s", problem->detail);
    return status;
}

/* Whatever is under way winds down, and then the loop runs out. */
static void stop(struct daemon *daemon, int status)
{
    if (daemon->stopping)
        return;
    daemon->stopping = true;
    daemon->status = status;
    systemd_stopping();
    if (daemon->server)
        server_stop(daemon->server);
    farm_stop(daemon->service.resources.farm);
    jobs_stop(daemon->service.jobs);
    scopes_stop(&daemon->service.scopes);
    queue_stop(daemon->service.resources.queue);
}

static void on_signal(uv_signal_t *handle, int number)
{
    log_line("stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    stop(handle->data, EXIT_SUCCESS);
}

static void on_hang_up(uv_signal_t *handle, int number)
{
    (void)number;
    secrets_reload(&((struct daemon *)handle->data)->secrets, handle->loop);
}

static void watch_signal(struct daemon *daemon, uv_signal_t *handle, int number, uv_signal_cb take)
{
    uv_signal_init(&daemon->loop, handle);
    handle->data = daemon;
    uv_signal_start(handle, take, number);
    uv_unref((uv_handle_t *)handle);
}

/* With nothing to read again, SIGHUP means that the terminal has gone, unless systemd sent it. */
static void watch_signals(struct daemon *daemon)
{
    for (size_t i = 0; i < sizeof STOP_SIGNALS / sizeof *STOP_SIGNALS; i++)
        watch_signal(daemon, &daemon->signals[i], STOP_SIGNALS[i], on_signal);
    if (daemon->options.tenants_file || daemon->options.webhook_secret_file ||
        getenv("NOTIFY_SOCKET"))
        watch_signal(daemon, &daemon->hang_up, SIGHUP, on_hang_up);
}

static void on_room(void *daemon)
{
    jobs_wake(((struct daemon *)daemon)->service.jobs);
}

/* Clients that came early have waited in the socket's backlog until now. */
static void open_doors(void *context)
{
    struct daemon *daemon = context;
    struct service *service = &daemon->service;
    const struct engine_info *engine = queue_engine(service->resources.queue);
    if (daemon->stopping)
        return;
    jobs_start(service->jobs);

    struct problem problem;
    daemon->server =
        server_start(service, routes_serve, &daemon->access, daemon->listener, &problem);
    daemon->listener = -1;
    struct farm *farm = service->resources.farm;
    if (!daemon->server ||
        (farm && !farm_start(farm, &service->resources, on_room, daemon, &problem))) {
        stop(daemon, fail(EXIT_FAILURE, &problem));
        return;
    }
    log_line("listening on http://%s", address_format(&daemon->address).text);
    systemd_ready(&daemon->loop, &daemon->watchdog, service_backend(service), engine->device);
}

/* Stored scopes come first, so that no job takes their memory. */
static void on_worker_started(void *context, const struct problem *failure)
{
    struct daemon *daemon = context;
    struct service *service = &daemon->service;
    if (failure) {
        stop(daemon, fail(EXIT_FAILURE, failure));
        return;
    }
    const struct engine_info *engine = queue_engine(service->resources.queue);
    if (!service->resources.limits.max_gpu_memory)
        service->resources.limits.max_gpu_memory = (int64_t)(engine->device_memory / 2);
    if (*engine->fallback_reason)
        log_line("not drawing on a GPU: %s", engine->fallback_reason);
    log_line("version " PHOSPHORD_VERSION ", back end %s: %s", service_backend(service),
             engine->device);
    if (!service->resources.ffmpeg->encoders)
        log_line("no video or compressed audio: %s", service->resources.ffmpeg->absence.detail);

    scopes_restore(&service->scopes, open_doors, daemon);
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static int run_loop(struct daemon *daemon)
{
    static const struct queue_listener QUEUE_LISTENER = {on_worker_started, on_room};
    const struct options *options = &daemon->options;
    struct engine_options engine = {
        .backend = (enum backend_choice)options->backend,
        .device = (int)options->device,
        .threads = options->threads ? (int)options->threads : machine_cores(),
    };
    struct service *service = &daemon->service;
    struct problem problem;
    service->resources.queue =
        queue_start(&daemon->loop, &engine, &service->resources.limits, &service->resources.ledger,
                    &QUEUE_LISTENER, daemon, &problem);
    if (!service->resources.queue)
        return fail(EXIT_FAILURE, &problem);
    watch_signals(daemon);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);

    /* Only handles at rest are left. */
    uv_walk(&daemon->loop, close_handle, NULL);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    multi_close(&service->resources);
    queue_free(service->resources.queue);
    return daemon->status;
}

/* glibc keeps freed blocks of up to 32 MiB for reuse. That saves page faults, but under load they
 * add up to 100 MB that no limit counts, which a small host cannot spare. The worker inherits this.
 */
static void keep_no_freed_memory_if_short(int64_t max_memory)
{
    if (max_memory >= INT64_C(2) << 30)
        return;
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    setenv("MALLOC_MMAP_THRESHOLD_", "131072", false);
}

static int run_service(struct daemon *daemon)
{
    struct service *service = &daemon->service;
    struct limits *limits = &service->resources.limits;
    *limits = daemon->options.limits;
    struct problem problem;
    if (!state_open(&service->resources.state, daemon->options.state_dir, limits->max_state,
                    &problem))
        return fail(EXIT_FAILURE, &problem);
    limits->max_state = service->resources.state.limit;
    if (!limits->max_memory)
        limits->max_memory = machine_memory() / 2;
    keep_no_freed_memory_if_short(limits->max_memory);

    /* First, since a folder of a newer format must stay as it is. */
    service->jobs = jobs_open(&service->resources, daemon->options.keep, job_text, &problem);
    if (!service->jobs) {
        state_close(&service->resources.state);
        return fail(EXIT_FAILURE, &problem);
    }
    state_clear_scratch(&service->resources.state);

    int status = EXIT_FAILURE;
    int error = uv_loop_init(&daemon->loop);
    if (error) {
        log_line("cannot make an event loop: %s", uv_strerror(error));
    } else {
        service->resources.loop = &daemon->loop;
        service->resources.ffmpeg = &daemon->ffmpeg;
        service->scopes.resources = &service->resources;
        ffmpeg_find(service->resources.ffmpeg, &daemon->loop, daemon->options.ffmpeg, limits);
        status = run_loop(daemon);
        ffmpeg_free(service->resources.ffmpeg);
        uv_loop_close(&daemon->loop);
    }
    jobs_close(service->jobs);
    state_close(&service->resources.state);
    return status;
}

static void prepare_process(void)
{
    /* Both become errors of the write that caused them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    machine_allow_descriptors();
    /* With libuv's four threads, a few slow disk writes would hold up every render's samples. */
    char threads[16];
    snprintf(threads, sizeof threads, "%d", TASK_THREADS);
    setenv("UV_THREADPOOL_SIZE", threads, false);
    /* Each arena keeps what an upload once needed, and there would be one for each thread. */
    mallopt(M_ARENA_MAX, 2);
}

static bool choose_address(struct daemon *daemon, struct problem *problem)
{
    if (!systemd_take_socket(&daemon->listener, &daemon->address, problem))
        return false;
    if (daemon->listener >= 0)
        log_line("using the socket from systemd in place of --listen");
    else if (!address_parse(daemon->options.listen, &daemon->address, problem))
        return false;
    return access_configure(&daemon->options, &daemon->address, &daemon->access, problem);
}

/* Once the socket is open, since its port is part of the default name. */
static bool open_farm(struct daemon *daemon, struct problem *problem)
{
    const struct options *options = &daemon->options;
    if (!options->farm)
        return !options->public_url ||
               problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "--public-url needs --farm, which names the broker");
    struct farm_config config = {.brokers = options->farm,
                                 .credentials = options->farm_credentials,
                                 .authority = options->farm_ca,
                                 .public_url = options->public_url,
                                 .version = PHOSPHORD_VERSION,
                                 .slots = (int)options->farm_slots,
                                 .timeout_ms = options->farm_timeout * 1000};
    if (farm_config_finish(&config, options->node_name, address_port(&daemon->address), problem))
        daemon->service.resources.farm = farm_open(&config, problem);
    return daemon->service.resources.farm;
}

static bool configure(struct daemon *daemon, struct problem *problem)
{
    daemon->secrets = (struct secrets){.options = &daemon->options,
                                       .access = &daemon->access,
                                       .tenants = &daemon->service.resources.tenants};
    daemon->service.resources.allowed_urls = &daemon->access.urls;
    return choose_address(daemon, problem) && secrets_load(&daemon->secrets, problem);
}

static int serve(struct daemon *daemon)
{
    struct problem problem;
    if (!configure(daemon, &problem))
        return fail(EXIT_USAGE, &problem);

    prepare_process();
    if (daemon->listener < 0)
        daemon->listener = address_listen(&daemon->address, &problem);
    if (daemon->listener < 0)
        return fail(EXIT_FAILURE, &problem);
    int status = open_farm(daemon, &problem) ? run_service(daemon) : fail(EXIT_USAGE, &problem);
    farm_close(daemon->service.resources.farm);
    if (daemon->listener >= 0)
        close(daemon->listener);
    return status;
}

int main(int argc, char *argv[])
{
    if (argc == 2 && strcmp(argv[1], WORKER_ARGUMENT) == 0)
        return worker_main();
    if (argc >= LAUNCHER_ARGC && strcmp(argv[1], LAUNCHER_ARGUMENT) == 0)
        return launcher_main(argv);

    struct daemon daemon = {0};
    struct problem problem;
    if (!options_parse(argc, argv, &daemon.options, &problem))
        return fail(EXIT_USAGE, &problem);
    if (daemon.options.help) {
        options_print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (daemon.options.version) {
        puts("phosphord " PHOSPHORD_VERSION);
        return EXIT_SUCCESS;
    }
    int status = serve(&daemon);
    url_list_release(&daemon.access.urls);
    tenants_release(&daemon.service.resources.tenants);
    return status;
}
