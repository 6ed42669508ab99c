#include "daemon/system/systemd.h"

#include <fcntl.h>
#include <sys/param.h>
#include <systemd/sd-daemon.h>

enum {
    FEEDS_PER_TIMEOUT = 3
};

bool systemd_take_socket(int *listener, struct address *address, struct problem *problem)
{
    *listener = -1;
    int count = sd_listen_fds(true); /* which also keeps the sockets from our children */
    if (count == 0)
        return true;

    const int inherited = SD_LISTEN_FDS_START;
    address->size = sizeof address->v6;
    if (count != 1 || sd_is_socket_inet(inherited, AF_UNSPEC, SOCK_STREAM, true, 0) <= 0 ||
        getsockname(inherited, &address->any, &address->size) != 0)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "the socket unit must pass one listening TCP socket: give it Accept=no "
                           "and a single ListenStream=HOST:PORT, after an empty ListenStream= in "
                           "a drop-in");
    fcntl(inherited, F_SETFL, O_NONBLOCK);
    *listener = inherited;
    return true;
}

static void feed_watchdog(uv_timer_t *timer)
{
    (void)timer;
    sd_notify(false, "WATCHDOG=1");
}

void systemd_ready(uv_loop_t *loop, uv_timer_t *timer, const char *backend, const char *device)
{
    sd_notifyf(false, "READY=1\nSTATUS=Back end %s: %s", backend, device);

    uint64_t timeout_us;
    if (sd_watchdog_enabled(false, &timeout_us) <= 0)
        return;
    uv_timer_init(loop, timer);
    uv_timer_start(timer, feed_watchdog, 0, MAX(timeout_us / 1000 / FEEDS_PER_TIMEOUT, 1));
    uv_unref((uv_handle_t *)timer);
}

void systemd_stopping(void)
{
    sd_notify(false, "STOPPING=1");
}
