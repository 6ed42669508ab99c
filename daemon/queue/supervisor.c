#include "daemon/queue/supervisor.h"

#include "daemon/worker/worker.h"
#include "proto/base/log.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SENT_MAX = 16,      /* unanswered orders in the socket: so few that sending never has to wait */
    START_MS = 60000,   /* a driver can take long to wake, whatever the timeout */
    FAREWELL_MS = 3000, /* from being asked to stop to being killed */
    FIRST_RETRY_MS = 50,
    LAST_RETRY_MS = 10000,
};

enum phase {
    ABSENT, /* the timer starts the next worker */
    STARTING,
    READY,
    ENDING, /* the process has yet to exit */
};

struct supervisor {
    uv_loop_t *loop;
    struct supervisor_options options;
    const struct supervisor_listener *listener;
    void *context;
    bool ever_ready, stopped;
    struct engine_info engine;
    uint64_t retry_ms;
    uv_timer_t timer;

    /* The present worker. */
    enum phase phase;
    bool was_ready;
    uv_process_t process;
    int socket;
    uv_poll_t poll;
    struct call start;
    struct problem verdict;    /* why it is ending, if we know better than its exit status */
    STAILQ_HEAD(, call) calls; /* unanswered, oldest first */
    struct call *unsent;       /* the first of them that is not yet sent */
    int sent;
};

static void on_overdue(uv_timer_t *timer);
static void spawn(uv_timer_t *timer);

/* The calls are failed only once the process has exited, since until then it may write frames. */
static void kill_worker(struct supervisor *supervisor)
{
    supervisor->phase = ENDING;
    uv_poll_stop(&supervisor->poll);
    uv_timer_stop(&supervisor->timer);
    if (uv_is_active((uv_handle_t *)&supervisor->process))
        uv_process_kill(&supervisor->process, SIGKILL);
}

static void condemn(struct supervisor *supervisor, const char *reason)
{
    problem_set(&supervisor->verdict, PROBLEM_INTERNAL, NULL, "the worker %s", reason);
    kill_worker(supervisor);
}

static void restart_watchdog(struct supervisor *supervisor)
{
    if (supervisor->phase == ENDING)
        return;
    uint64_t timeout_ms = supervisor->options.limits->worker_timeout * 1000;
    if (supervisor->phase == STARTING)
        timeout_ms = MAX(timeout_ms, START_MS);
    if (STAILQ_EMPTY(&supervisor->calls))
        uv_timer_stop(&supervisor->timer);
    else
        uv_timer_start(&supervisor->timer, on_overdue, timeout_ms, 0);
}

static void send_orders(struct supervisor *supervisor)
{
    while (supervisor->unsent && supervisor->sent < SENT_MAX && supervisor->phase != ENDING) {
        const struct order *order = &supervisor->unsent->order;
        if (send(supervisor->socket, order, sizeof *order, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
            kill_worker(supervisor);
            return;
        }
        supervisor->unsent = STAILQ_NEXT(supervisor->unsent, link);
        supervisor->sent++;
    }
}

void supervisor_call(struct supervisor *supervisor, struct call *call)
{
    bool was_idle = STAILQ_EMPTY(&supervisor->calls);
    STAILQ_INSERT_TAIL(&supervisor->calls, call, link);
    if (!supervisor->unsent)
        supervisor->unsent = call;
    if (was_idle)
        restart_watchdog(supervisor);
    send_orders(supervisor);
}

static void answer_oldest(struct supervisor *supervisor, const struct worker_reply *reply)
{
    struct call *call = STAILQ_FIRST(&supervisor->calls);
    STAILQ_REMOVE_HEAD(&supervisor->calls, link);
    call->on_reply(call->context, reply);
}

/* Returns whether a reply had come. */
static bool receive_reply(struct supervisor *supervisor)
{
    uint8_t packet[sizeof(struct worker_reply) + 1];
    ssize_t size = recv(supervisor->socket, packet, sizeof packet, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN)
        return false;
    if (size <= 0) {
        if (supervisor->stopped)
            uv_poll_stop(&supervisor->poll);
        else
            kill_worker(supervisor);
        return false;
    }

    struct worker_reply reply;
    if (supervisor->sent == 0 ||
        !worker_reply_parse(packet, size, &STAILQ_FIRST(&supervisor->calls)->order, &reply)) {
        supervisor->sent = 0; /* nothing after this can be believed */
        condemn(supervisor, "sent a malformed reply");
        return false;
    }
    supervisor->sent--;
    answer_oldest(supervisor, &reply);
    return true;
}

/* Returns whether the worker had made progress. */
static bool receive_replies(struct supervisor *supervisor)
{
    bool progress = false;
    while (receive_reply(supervisor))
        progress = true;
    if (progress) {
        restart_watchdog(supervisor);
        send_orders(supervisor);
    }
    return progress;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    receive_replies(poll->data);
}

static void on_overdue(uv_timer_t *timer)
{
    struct supervisor *supervisor = timer->data;
    /* It may be the daemon that stood still, with the replies waiting. */
    if (supervisor->stopped || !receive_replies(supervisor))
        condemn(supervisor, "made no progress within --worker-timeout");
}

static void on_started(void *context, const struct worker_reply *reply)
{
    struct supervisor *supervisor = context;
    if (reply && reply->kind == REPLY_FAILED)
        supervisor->verdict = reply->problem; /* and it exits */
    if (!reply || reply->kind == REPLY_FAILED || supervisor->phase != STARTING)
        return;

    if (supervisor->ever_ready) {
        log_line("a new worker is ready");
    } else {
        supervisor->engine = reply->engine;
        supervisor->options.engine.backend = reply->engine.backend;
    }
    supervisor->phase = READY;
    supervisor->ever_ready = supervisor->was_ready = true;
    supervisor->retry_ms = FIRST_RETRY_MS;
    supervisor->listener->on_ready(supervisor->context);
}

/* What follows any worker's end, for the reason in `verdict`. */
static void replace(struct supervisor *supervisor)
{
    supervisor->phase = ABSENT;
    if (supervisor->stopped)
        return;
    if (!supervisor->ever_ready) {
        supervisor->listener->on_failed(supervisor->context, &supervisor->verdict);
        return;
    }
    log_line("%s; starting another worker in %g s", supervisor->verdict.detail,
             (double)supervisor->retry_ms / 1000);
    uv_timer_start(&supervisor->timer, spawn, supervisor->retry_ms, 0);
    supervisor->retry_ms = MIN(2 * supervisor->retry_ms, LAST_RETRY_MS);
}

static void on_process_closed(uv_handle_t *process)
{
    replace(process->data);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal_number)
{
    struct supervisor *supervisor = process->data;
    supervisor->phase = ENDING;
    receive_replies(supervisor); /* its last words may say why */
    uv_timer_stop(&supervisor->timer);
    uv_close((uv_handle_t *)&supervisor->poll, NULL);
    uv_close((uv_handle_t *)process, on_process_closed);
    close(supervisor->socket);

    struct problem *verdict = &supervisor->verdict;
    if (!verdict->kind && signal_number)
        problem_set(verdict, PROBLEM_INTERNAL, NULL, "the worker died of signal %d (%s)",
                    signal_number, strsignal(signal_number));
    else if (!verdict->kind)
        problem_set(verdict, PROBLEM_INTERNAL, NULL, "the worker exited with status %d",
                    (int)status);

    while (!STAILQ_EMPTY(&supervisor->calls))
        answer_oldest(supervisor, NULL);
    supervisor->unsent = NULL;
    supervisor->sent = 0;
    if (supervisor->was_ready)
        supervisor->listener->on_lost(supervisor->context, verdict);
}

/* /proc/self/exe is this very program, even after an upgrade has replaced its file. */
static int spawn_process(struct supervisor *supervisor, int worker_socket)
{
    uv_stdio_container_t descriptors[] = {
        [STDOUT_FILENO] = {.flags = UV_INHERIT_FD, .data.fd = STDOUT_FILENO},
        [STDERR_FILENO] = {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        [WORKER_SOCKET_FD] = {.flags = UV_INHERIT_FD, .data.fd = worker_socket},
        [WORKER_MEMORY_FD] = {.flags = UV_INHERIT_FD, .data.fd = supervisor->options.memory_fd},
    };
    uv_process_options_t options = {
        .file = "/proc/self/exe",
        .args = (char *[]){"phosphord", WORKER_ARGUMENT, NULL},
        .stdio = descriptors,
        .stdio_count = sizeof descriptors / sizeof *descriptors,
        .exit_cb = on_process_exit,
    };
    supervisor->process.data = supervisor;
    return uv_spawn(supervisor->loop, &supervisor->process, &options);
}

static void spawn(uv_timer_t *timer)
{
    struct supervisor *supervisor = timer->data;
    supervisor->verdict = (struct problem){0};
    supervisor->was_ready = false;

    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        problem_set(&supervisor->verdict, PROBLEM_INTERNAL, NULL,
                    "cannot make a socket for the worker: %s", strerror(errno));
        replace(supervisor);
        return;
    }
    int error = spawn_process(supervisor, sockets[1]);
    close(sockets[1]);
    if (error) {
        close(sockets[0]);
        problem_set(&supervisor->verdict, PROBLEM_INTERNAL, NULL, "cannot start the worker: %s",
                    uv_strerror(error));
        uv_close((uv_handle_t *)&supervisor->process, on_process_closed);
        return;
    }

    supervisor->phase = STARTING;
    supervisor->socket = sockets[0];
    uv_poll_init(supervisor->loop, &supervisor->poll, supervisor->socket);
    supervisor->poll.data = supervisor;
    uv_poll_start(&supervisor->poll, UV_READABLE, on_readable);
    supervisor->start = (struct call){
        .order = {.kind = ORDER_START, .options = supervisor->options.engine},
        .on_reply = on_started,
        .context = supervisor,
    };
    supervisor_call(supervisor, &supervisor->start);
}

struct supervisor *supervisor_start(uv_loop_t *loop, const struct supervisor_options *options,
                                    const struct supervisor_listener *listener, void *context)
{
    struct supervisor *supervisor = malloc(sizeof *supervisor);
    if (!supervisor)
        return NULL;
    *supervisor = (struct supervisor){
        .loop = loop, .options = *options, .listener = listener, .context = context};
    STAILQ_INIT(&supervisor->calls);

    /* The worker inherits this. Spinning between batches would take the cores from the daemon. */
    setenv("OMP_WAIT_POLICY", "passive", false);
    uv_timer_init(loop, &supervisor->timer);
    supervisor->timer.data = supervisor;
    uv_timer_start(&supervisor->timer, spawn, 0, 0);
    return supervisor;
}

void supervisor_stop(struct supervisor *supervisor)
{
    supervisor->stopped = true;
    if (supervisor->phase == ABSENT) {
        uv_timer_stop(&supervisor->timer);
    } else if (supervisor->phase != ENDING) {
        supervisor->phase = ENDING;
        shutdown(supervisor->socket, SHUT_WR);
        uv_timer_start(&supervisor->timer, on_overdue, FAREWELL_MS, 0);
    }
}

void supervisor_free(struct supervisor *supervisor)
{
    free(supervisor);
}

bool supervisor_ready(const struct supervisor *supervisor)
{
    return supervisor->phase == READY;
}

const struct engine_info *supervisor_engine(const struct supervisor *supervisor)
{
    return &supervisor->engine;
}
