#include "daemon/ffmpeg/child.h"

#include "daemon/ffmpeg/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* The child's descriptors. All but the last are pipes. */
enum {
    FEED_0,
    OUTPUT,
    LOG,
    FEED_1,
    GIVEN_FILE,
};

enum {
    /* The most that Linux allows by default. A 1080p frame then takes 3 wake-ups, not 48. */
    PIPE_SIZE = 1 << 20,
    /* Patience is counted in ticks, so that a daemon which stood still blames no child for it. */
    TICK_MS = 250,
    EXIT_ON_SIGNAL = 255, /* ffmpeg's answer to SIGTERM and SIGINT */
};

/* With -xerror, what ffmpeg says if such a signal finds it writing; it then exits with 1. */
#define STOPPED_IN_A_WRITE "Immediate exit requested"

static const int FEEDS[] = {FEED_0, FEED_1};

struct pipe_end {
    int descriptor; /* -1 if there is none */
    uv_poll_t poll;
};

struct child {
    struct ffmpeg *ffmpeg;
    struct child_spec spec;
    void (*on_news)(void *context); /* NULL once closed */
    void *context;

    enum {
        WAITING,
        RUNNING,
        ENDED
    } phase;
    struct pipe_end ours[GIVEN_FILE];
    int theirs[LAUNCHER_DESCRIPTORS]; /* until it is launched */
    uv_process_t process;
    uv_timer_t timer;
    int64_t ticks; /* since it began, or if it is fed, since its last progress */
    int handles;   /* not yet closed; the last one frees the child */

    size_t log_size;
    struct child_end end;
    TAILQ_ENTRY(child) link;
};

static void on_handle_closed(uv_handle_t *handle)
{
    struct child *child = handle->data;
    if (--child->handles == 0)
        free(child);
}

static void adopt_handle(struct child *child, void *handle)
{
    ((uv_handle_t *)handle)->data = child;
    child->handles++;
}

static void tell(struct child *child)
{
    if (child->on_news)
        child->on_news(child->context);
}

static void note_progress(struct child *child)
{
    if (child->spec.is_fed)
        child->ticks = 0;
}

/* Pipes */

static void close_ours(struct pipe_end *end)
{
    if (end->descriptor < 0)
        return;
    uv_close((uv_handle_t *)&end->poll, on_handle_closed);
    close(end->descriptor);
    end->descriptor = -1;
}

static void close_theirs(struct child *child)
{
    for (int i = 0; i < LAUNCHER_DESCRIPTORS; i++) {
        if (child->theirs[i] >= 0)
            close(child->theirs[i]);
        child->theirs[i] = -1;
    }
}

static bool open_pipe(struct child *child, int number)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    bool we_write = number == FEED_0 || number == FEED_1;
    struct pipe_end *ours = &child->ours[number];
    child->theirs[number] = ends[!we_write];
    ours->descriptor = ends[we_write];
    if (number == FEED_0 || number == OUTPUT)
        fcntl(ours->descriptor, F_SETPIPE_SZ, PIPE_SIZE); /* a refusal only costs time */
    uv_poll_init(child->ffmpeg->loop, &ours->poll, ours->descriptor); /* makes it non-blocking */
    adopt_handle(child, &ours->poll);
    return true;
}

static void on_pipe_ready(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    uv_poll_stop(poll);
    tell(poll->data);
}

/* vmsplice() spares a copy, but the pipe then refers to our pages. So the last PIPE_SIZE bytes are
 * copied: once the pipe has taken those, the child has read the rest. Some sandboxes forbid it. */
static ssize_t write_some(int pipe, const char *bytes, size_t size)
{
    if (size <= PIPE_SIZE)
        return write(pipe, bytes, size);
    struct iovec pages = {(char *)bytes, size - PIPE_SIZE};
    ssize_t taken = vmsplice(pipe, &pages, 1, SPLICE_F_NONBLOCK);
    return taken >= 0 || errno == EAGAIN ? taken : write(pipe, bytes, size);
}

size_t child_write(struct child *child, int feed, const void *bytes, size_t size)
{
    struct pipe_end *end = &child->ours[FEEDS[feed]];
    if (end->descriptor < 0) /* it could not be started */
        return 0;
    ssize_t written = write_some(end->descriptor, bytes, size);
    if (written > 0)
        note_progress(child);
    /* A broken pipe is no news: the child's end will be. */
    if (written < 0 ? errno == EAGAIN : (size_t)written < size)
        uv_poll_start(&end->poll, UV_WRITABLE, on_pipe_ready);
    return written < 0 ? 0 : written;
}

void child_end_feed(struct child *child, int feed)
{
    close_ours(&child->ours[FEEDS[feed]]);
}

ssize_t child_read(struct child *child, void *bytes, size_t size)
{
    struct pipe_end *end = &child->ours[OUTPUT];
    ssize_t got = read(end->descriptor, bytes, size);
    if (got > 0)
        note_progress(child);
    if (got >= 0 || errno != EAGAIN)
        return got > 0 ? got : -1;
    uv_poll_start(&end->poll, UV_READABLE, on_pipe_ready);
    return 0;
}

static int bytes_in(const struct pipe_end *end)
{
    int size = 0;
    ioctl(end->descriptor, FIONREAD, &size);
    return size;
}

/* What does not fit is read too, or the child would block. Returns whether there was any. */
static bool read_log(struct child *child)
{
    char bytes[CHILD_LOG_SIZE];
    ssize_t got = read(child->ours[LOG].descriptor, bytes, sizeof bytes);
    if (got == 0)
        close_ours(&child->ours[LOG]);
    if (got <= 0)
        return false;
    size_t kept = MIN((size_t)got, sizeof child->end.log - 1 - child->log_size);
    memcpy(child->end.log + child->log_size, bytes, kept);
    child->log_size += kept;
    if (child->spec.on_log)
        child->spec.on_log(child->context, bytes, got);
    return true;
}

static void on_log(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    read_log(poll->data);
}

/* The process */

/* ffmpeg's first complaint names the cause. A part of it may sign as "[mp3 @ 0x55d0c8] ". */
static void quote_log(struct child_end *end)
{
    const char *line = end->log;
    for (const char *after; *line == '[' && (after = strstr(line, "] "));)
        line = after + 2;
    if (strncmp(line, CHILD_FILE ": ", strlen(CHILD_FILE ": ")) == 0)
        line += strlen(CHILD_FILE ": ");
    snprintf(end->reason, sizeof end->reason, "%.*s", (int)strcspn(line, "\n"), line);
}

static void end_turn(struct child *child)
{
    child->ffmpeg->patient -= child->spec.waits;
    if (!child->spec.has_turn)
        ffmpeg_end_turn(child->ffmpeg);
}

static enum problem_kind outside_cause(const struct child_end *end, int64_t status,
                                       int signal_number)
{
    static const int LACKS[] = {ENOMEM, EMFILE, ENFILE, EAGAIN};
    if (signal_number || status == EXIT_ON_SIGNAL || status == LAUNCHER_FAILED ||
        strstr(end->log, STOPPED_IN_A_WRITE))
        return PROBLEM_SYSTEM;
    for (size_t i = 0; status != 0 && i < sizeof LACKS / sizeof *LACKS; i++)
        if (strstr(end->log, strerror(LACKS[i])))
            return problem_kind_of_errno(LACKS[i]);
    return PROBLEM_NONE;
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal_number)
{
    struct child *child = process->data;
    struct child_end *end = &child->end;
    child->phase = ENDED;
    uv_close((uv_handle_t *)process, on_handle_closed);
    if (!child->on_news)
        return;

    uv_timer_stop(&child->timer);
    if (child->ours[LOG].descriptor >= 0)
        while (read_log(child))
            continue;
    end->succeeded = status == 0 && !signal_number;
    end->kind = outside_cause(end, status, signal_number);
    if (signal_number)
        snprintf(end->reason, sizeof end->reason, "it died of signal %d (%s)", signal_number,
                 strsignal(signal_number));
    else if (status == EXIT_ON_SIGNAL)
        snprintf(end->reason, sizeof end->reason, "a signal told it to stop");
    else if (*end->log)
        quote_log(end);
    else
        snprintf(end->reason, sizeof end->reason, "it exited with status %d", (int)status);

    end_turn(child);
    tell(child);
}

/* It has no frames to read, or a slow client has not taken its output. */
static bool waits_for_us(const struct child *child)
{
    const struct pipe_end *feed = &child->ours[FEED_0];
    return (feed->descriptor >= 0 && bytes_in(feed) == 0) || bytes_in(&child->ours[OUTPUT]) > 0;
}

static void on_tick(uv_timer_t *timer)
{
    struct child *child = timer->data;
    if (child->spec.is_fed && waits_for_us(child))
        child->ticks = 0;
    if (++child->ticks * TICK_MS <= child->spec.seconds * 1000)
        return;
    child->end.timed_out = true;
    uv_process_kill(&child->process, SIGKILL);
}

static void on_not_launched(uv_timer_t *timer)
{
    tell(timer->data);
}

static int spawn(struct child *child)
{
    char parent[24], memory[24];
    snprintf(parent, sizeof parent, "%d", getpid());
    snprintf(memory, sizeof memory, "%" PRId64, child->spec.memory ? child->spec.memory : -1);
    char *arguments[LAUNCHER_ARGC + ARGUMENTS_MAX + 1] = {
        "phosphord",
        LAUNCHER_ARGUMENT,
        parent,
        memory,
        child->spec.writes_file ? "-1" : "0",
        child->ffmpeg->sandboxed && !child->spec.program ? LAUNCHER_SANDBOXED : "open",
        (char *)(child->spec.program ? child->spec.program : child->ffmpeg->program),
        "-nostdin",
        "-nostats"};
    arguments_list(&child->spec.arguments, arguments + LAUNCHER_ARGC);

    /* Each number is filled, so that nothing that the daemon inherited shows through. */
    uv_stdio_container_t descriptors[LAUNCHER_DESCRIPTORS];
    for (int i = 0; i < LAUNCHER_DESCRIPTORS; i++)
        descriptors[i] = (uv_stdio_container_t){
            .flags = UV_INHERIT_FD, .data.fd = child->theirs[child->theirs[i] >= 0 ? i : LOG]};
    uv_process_options_t options = {
        .file = "/proc/self/exe",
        .args = arguments,
        .stdio = descriptors,
        .stdio_count = LAUNCHER_DESCRIPTORS,
        .exit_cb = on_process_exit,
    };
    adopt_handle(child, &child->process);
    return uv_spawn(child->ffmpeg->loop, &child->process, &options);
}

static bool open_descriptors(struct child *child)
{
    if (child->spec.is_fed && !(open_pipe(child, FEED_0) && open_pipe(child, FEED_1)))
        return false;
    if (child->spec.file >= 0 &&
        (child->theirs[GIVEN_FILE] = fcntl(child->spec.file, F_DUPFD_CLOEXEC, 0)) < 0)
        return false;
    return open_pipe(child, OUTPUT) && open_pipe(child, LOG);
}

/* The pipes are made only now, so that a child which waits holds no descriptor. */
static void launch(struct child *child)
{
    bool has_pipes = open_descriptors(child);
    int error = has_pipes ? spawn(child) : uv_translate_sys_error(errno);
    close_theirs(child);
    if (error) {
        child->phase = ENDED;
        snprintf(child->end.reason, sizeof child->end.reason, "it cannot be started: %s",
                 uv_strerror(error));
        child->end.kind = problem_kind_of_errno(-error);
        if (has_pipes)
            uv_close((uv_handle_t *)&child->process, on_handle_closed);
        uv_timer_start(&child->timer, on_not_launched, 0, 0);
        return;
    }
    child->phase = RUNNING;
    child->ffmpeg->patient += child->spec.waits;
    child->ffmpeg->running += !child->spec.has_turn;
    uv_poll_start(&child->ours[LOG].poll, UV_READABLE, on_log);
    uv_poll_start(&child->ours[OUTPUT].poll, UV_READABLE, on_pipe_ready);
    uv_timer_start(&child->timer, on_tick, TICK_MS, TICK_MS);
}

static bool has_room(const struct ffmpeg *ffmpeg)
{
    return ffmpeg->running < ffmpeg->limits->max_ffmpeg;
}

/* Videos hold their turns for as long as their clients like. So that they cannot keep a job from
 * being accepted, one child that waits may always run. */
static bool may_launch(const struct ffmpeg *ffmpeg)
{
    return has_room(ffmpeg) || ffmpeg->patient == 0;
}

static bool refuse_as_busy(const struct ffmpeg *ffmpeg, struct problem *problem)
{
    return problem_set(
        problem, PROBLEM_BUSY, NULL,
        "this needs ffmpeg, and the server already runs it for %" PRId64
        " requests (--max-ffmpeg); try again soon, or send a job, which waits its turn",
        ffmpeg->limits->max_ffmpeg);
}

bool ffmpeg_has_room(const struct ffmpeg *ffmpeg, struct problem *problem)
{
    return has_room(ffmpeg) || refuse_as_busy(ffmpeg, problem);
}

bool ffmpeg_take_turn(struct ffmpeg *ffmpeg, struct problem *problem)
{
    if (!ffmpeg_has_room(ffmpeg, problem))
        return false;
    ffmpeg->running++;
    return true;
}

void ffmpeg_end_turn(struct ffmpeg *ffmpeg)
{
    ffmpeg->running--;
    for (struct child *child; may_launch(ffmpeg) && (child = TAILQ_FIRST(&ffmpeg->waiting));) {
        TAILQ_REMOVE(&ffmpeg->waiting, child, link);
        launch(child);
    }
}

struct child *child_start(struct ffmpeg *ffmpeg, const struct child_spec *spec,
                          void (*on_news)(void *context), void *context, struct problem *problem)
{
    bool may_start = spec->has_turn || has_room(ffmpeg);
    if (!may_start && !spec->waits) {
        refuse_as_busy(ffmpeg, problem);
        return NULL;
    }
    struct child *child = malloc(sizeof *child);
    if (!child) {
        problem_no_memory(problem);
        return NULL;
    }
    *child = (struct child){
        .ffmpeg = ffmpeg, .spec = *spec, .on_news = on_news, .context = context, .phase = ENDED};
    for (int i = 0; i < GIVEN_FILE; i++)
        child->ours[i].descriptor = child->theirs[i] = -1;
    child->theirs[GIVEN_FILE] = -1;
    uv_timer_init(ffmpeg->loop, &child->timer);
    adopt_handle(child, &child->timer);

    child->phase = WAITING;
    if (may_start || may_launch(ffmpeg))
        launch(child);
    else
        TAILQ_INSERT_TAIL(&ffmpeg->waiting, child, link);
    return child;
}

const struct child_end *child_end(const struct child *child)
{
    return child->phase == ENDED ? &child->end : NULL;
}

void child_close(struct child *child)
{
    child->on_news = NULL;
    if (child->phase == WAITING)
        TAILQ_REMOVE(&child->ffmpeg->waiting, child, link);
    if (child->phase == RUNNING) {
        /* Its turn is free at once, for a client that hangs up and asks again. */
        uv_process_kill(&child->process, SIGKILL);
        end_turn(child);
    }
    for (int i = 0; i < GIVEN_FILE; i++)
        close_ours(&child->ours[i]);
    close_theirs(child);
    uv_close((uv_handle_t *)&child->timer, on_handle_closed);
}
