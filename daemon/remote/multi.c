#include "daemon/remote/multi.h"

#include <linux/close_range.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

struct multi {
    CURLM *curl;
    uv_loop_t *loop;
    uv_timer_t timer;
};

struct watch {
    uv_poll_t poll;
    struct multi *multi;
    curl_socket_t socket;
};

/* libcurl opens its sockets without close-on-exec, and always on this thread. No child of ours may
 * inherit one. */
static void keep_descriptors_from_children(void)
{
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
}

static void drive(struct multi *multi, curl_socket_t socket, int events)
{
    int left;
    curl_multi_socket_action(multi->curl, socket, events, &left);
    keep_descriptors_from_children();
    for (const CURLMsg *message; (message = curl_multi_info_read(multi->curl, &left));) {
        struct exchange *exchange;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange);
        exchange->on_end(exchange->context, message->data.result);
    }
}

static void on_socket_ready(uv_poll_t *poll, int status, int events)
{
    const struct watch *watch = poll->data;
    /* After an error libuv watches no longer. Reading or writing tells libcurl the cause. */
    if (status < 0)
        events = UV_READABLE | UV_WRITABLE;
    drive(watch->multi, watch->socket,
          (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
              (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static void free_watch(uv_handle_t *poll)
{
    free(poll->data);
}

static struct watch *open_watch(struct multi *multi, curl_socket_t socket)
{
    struct watch *watch = malloc(sizeof *watch);
    if (!watch || uv_poll_init_socket(multi->loop, &watch->poll, socket) != 0) {
        free(watch);
        return NULL;
    }
    watch->poll.data = watch;
    watch->multi = multi;
    watch->socket = socket;
    curl_multi_assign(multi->curl, socket, watch);
    return watch;
}

/* A socket that cannot be watched costs its own exchange, which times out. */
static int watch_socket(CURL *easy, curl_socket_t socket, int wanted, void *multi, void *known)
{
    (void)easy;
    struct watch *watch = known;
    if (wanted == CURL_POLL_REMOVE) {
        if (watch)
            uv_close((uv_handle_t *)&watch->poll, free_watch);
    } else if (watch || (watch = open_watch(multi, socket))) {
        uv_poll_start(&watch->poll,
                      (wanted & CURL_POLL_IN ? UV_READABLE : 0) |
                          (wanted & CURL_POLL_OUT ? UV_WRITABLE : 0),
                      on_socket_ready);
    }
    return 0;
}

static void on_timer(uv_timer_t *timer)
{
    drive(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

/* A timer that sets itself again at 0 ms would starve the loop. */
static int set_timer(CURLM *curl, long due_ms, void *context)
{
    (void)curl;
    struct multi *multi = context;
    if (due_ms < 0)
        uv_timer_stop(&multi->timer);
    else
        uv_timer_start(&multi->timer, on_timer, MAX(due_ms, 1), 0);
    return 0;
}

static struct multi *open_multi(uv_loop_t *loop)
{
    struct multi *multi = malloc(sizeof *multi);
    if (!multi || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK ||
        !(multi->curl = curl_multi_init())) {
        free(multi);
        return NULL;
    }
    keep_descriptors_from_children();
    multi->loop = loop;
    uv_timer_init(loop, &multi->timer);
    multi->timer.data = multi;
    curl_multi_setopt(multi->curl, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi->curl, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(multi->curl, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi->curl, CURLMOPT_TIMERDATA, multi);
    return multi;
}

bool multi_prepare(struct resources *resources, struct exchange *exchange)
{
    if (!resources->multi)
        resources->multi = open_multi(resources->loop);
    exchange->easy = resources->multi ? curl_easy_init() : NULL;
    if (!exchange->easy)
        return false;
    curl_easy_setopt(exchange->easy, CURLOPT_PRIVATE, exchange);
    curl_easy_setopt(exchange->easy, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Else giving up on a slow name server would make the loop wait for it. */
    curl_easy_setopt(exchange->easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    return true;
}

bool multi_begin(struct resources *resources, struct exchange *exchange)
{
    return curl_multi_add_handle(resources->multi->curl, exchange->easy) == CURLM_OK;
}

void multi_end(struct resources *resources, struct exchange *exchange)
{
    if (!exchange->easy)
        return;
    curl_multi_remove_handle(resources->multi->curl, exchange->easy);
    curl_easy_cleanup(exchange->easy);
    exchange->easy = NULL;
}

void multi_close(struct resources *resources)
{
    struct multi *multi = resources->multi;
    if (!multi)
        return;
    curl_multi_setopt(multi->curl, CURLMOPT_SOCKETFUNCTION, NULL);
    curl_multi_setopt(multi->curl, CURLMOPT_TIMERFUNCTION, NULL);
    curl_multi_cleanup(multi->curl);
    curl_global_cleanup();
    free(multi);
    resources->multi = NULL;
}
