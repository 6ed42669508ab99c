/* A job's server-sent events. Only the latest news waits for a slow client, so a stream's memory is
 * bounded. */
#include "api/http/reply.h"
#include "api/routes/job_replies.h"
#include "api/routes/routes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    HEARTBEAT_MS = 15000 /* keeps proxies from closing a quiet stream, and finds dead clients */
};

struct event_stream {
    struct request *request;
    struct job_watch watch;
    uv_timer_t heartbeat;
    char *sending, *waiting; /* whole events, or NULL */
    size_t sent;
    ssize_t ending; /* what follows those: READ_WAIT until the last event is among them */
};

static void post(struct event_stream *stream, char *event)
{
    char **place = stream->sending ? &stream->waiting : &stream->sending;
    free(*place);
    *place = event;
    if (!event)
        stream->ending = READ_BROKEN;
    uv_timer_again(&stream->heartbeat);
    request_wake(stream->request);
}

static void post_event(struct event_stream *stream, const char *name, const char *text)
{
    char *event;
    post(stream,
         text && asprintf(&event, "event: %s\ndata: %s\n\n", name, text) > 0 ? event : NULL);
}

static void on_change(void *context, const struct job *job, char **text)
{
    struct event_stream *stream = context;
    enum job_state state = job_record(job)->state;
    if (!*text)
        *text = job_text(job);
    if (state >= JOB_DONE)
        stream->ending = READ_END;
    post_event(stream, state >= JOB_DONE ? job_state_name(state) : "progress", *text);
}

static void on_heartbeat(uv_timer_t *heartbeat)
{
    struct event_stream *stream = heartbeat->data;
    if (!stream->sending && !stream->ending)
        post(stream, strdup(":\n\n"));
}

static ssize_t read_events(void *context, uint8_t *buffer, size_t size)
{
    struct event_stream *stream = context;
    if (!stream->sending)
        return stream->ending;
    size_t left = strlen(stream->sending + stream->sent);
    size = MIN(size, left);
    memcpy(buffer, stream->sending + stream->sent, size);
    stream->sent += size;
    if (size == left) {
        free(stream->sending);
        stream->sending = stream->waiting;
        stream->waiting = NULL;
        stream->sent = 0;
    }
    return (ssize_t)size;
}

static void free_stream(uv_handle_t *heartbeat)
{
    struct event_stream *stream = heartbeat->data;
    free(stream->sending);
    free(stream->waiting);
    free(stream);
}

static void close_stream(void *context)
{
    struct event_stream *stream = context;
    job_unwatch(&stream->watch);
    uv_close((uv_handle_t *)&stream->heartbeat, free_stream);
}

void reply_job_events(struct request *request, struct job *job)
{
    struct event_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        reply_no_memory(request);
        return;
    }
    *stream = (struct event_stream){.request = request,
                                    .watch = {.on_change = on_change, .context = stream}};
    /* A proxy's patience is likely to be like our own. */
    int64_t period_ms =
        MIN(HEARTBEAT_MS, service_limits(request_service(request))->client_timeout * 1000 / 2);
    uv_timer_init(request_loop(request), &stream->heartbeat);
    stream->heartbeat.data = stream;
    uv_timer_start(&stream->heartbeat, on_heartbeat, period_ms, period_ms);
    request_add_cleanup(request, close_stream, stream);

    char *text = job_text(job);
    post_event(stream, "progress", text);
    if (record_has_ended(job_record(job)))
        on_change(stream, job, &text);
    else
        job_watch(job, &stream->watch);
    free(text);

    reply_header(request, "Cache-Control", "no-store");
    reply_header(request, "X-Accel-Buffering", "no"); /* else nginx holds the events back */
    reply_keep_fresh(request);
    reply_stream(request, "text/event-stream", read_events, stream);
}

void route_job_events(struct request *request)
{
    struct problem problem;
    struct job *job = job_of_request(request);
    if (job && request_can_stream(request, &problem))
        reply_job_events(request, job);
    else if (job)
        reply_problem(request, &problem);
}
