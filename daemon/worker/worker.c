#include "daemon/worker/worker.h"

#include "gpu/engine.h"
#include "gpu/plan.h"
#include "proto/base/log.h"
#include "proto/worker/message.h"
#include "proto/worker/parcel.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONG_BATCH_SECONDS 0.005
#define ORDER_WAIT_MS 2

/* A canvas under the daemon's number for it. */
struct numbered_canvas {
    uint64_t number;
    struct canvas *canvas;
    struct drawing drawing;
    bool spoiled; /* a change or a batch failed, so the batches ordered after it cannot follow on */
    LIST_ENTRY(numbered_canvas) link;
};

struct worker {
    uint8_t *shared;
    uint64_t shared_size;
    struct engine *engine;
    struct engine_info info;
    LIST_HEAD(, numbered_canvas) canvases;
    struct numbered_canvas *begun[ENGINE_DEPTH]; /* of each unfinished batch, oldest first */
    int begun_count;
    double last_seconds; /* that the last finished batch cost */
};

/* A daemon that has gone is noticed at the next receive. */
static void send_reply(const struct worker_reply *reply)
{
    TEMP_FAILURE_RETRY(send(WORKER_SOCKET_FD, reply, sizeof *reply, MSG_NOSIGNAL));
}

/* A lost device is not this order's fault, so it is answered by dying: the daemon then treats all
 * work alike. Nothing is tidied, because any further call to the driver may hang. */
static void send_failure(const struct worker *worker, const struct problem *problem)
{
    if (worker->engine && engine_lost(worker->engine)) {
        log_line("the worker lost its device: %s", problem->detail);
        _exit(EXIT_FAILURE);
    }
    send_reply(&(struct worker_reply){.kind = REPLY_FAILED, .problem = *problem});
}

static bool refuse(struct problem *problem, const char *what)
{
    return problem_set(problem, PROBLEM_INTERNAL, NULL, "the worker was sent %s", what);
}

static void finish_oldest(struct worker *worker)
{
    struct numbered_canvas *entry = worker->begun[0];
    worker->begun_count--;
    for (int i = 0; i < worker->begun_count; i++)
        worker->begun[i] = worker->begun[i + 1];

    struct batch_result result;
    struct problem problem;
    if (!engine_finish(worker->engine, &result, &problem)) {
        entry->spoiled = true;
        send_failure(worker, &problem);
        return;
    }
    struct worker_reply reply = {.kind = REPLY_DRAWN};
    reply.drawn.frame_count = result.frame_count;
    reply.drawn.seconds = worker->last_seconds = result.seconds;
    memcpy(reply.drawn.frame_size, result.frame_size, result.frame_count * sizeof(uint32_t));
    memcpy(reply.drawn.frame_flags, result.frame_flags, result.frame_count);
    send_reply(&reply);
}

static void finish_all(struct worker *worker)
{
    while (worker->begun_count > 0)
        finish_oldest(worker);
}

static struct numbered_canvas *find_canvas(const struct worker *worker, uint64_t number)
{
    struct numbered_canvas *entry;
    LIST_FOREACH (entry, &worker->canvases, link)
        if (entry->number == number)
            return entry;
    return NULL;
}

/* Finds each source's window, if they all lie within the order's samples. */
static bool find_windows(const struct worker *worker, const struct drawing *drawing,
                         const struct draw_order *draw, struct companion *windows)
{
    const float *samples = (const float *)(worker->shared + draw->samples.offset);
    uint64_t room = draw->samples.size / sizeof *samples;
    for (int i = 0; i < SOURCES_MAX; i++) {
        uint64_t count = draw->windows[i].count, channels = drawing_source(drawing, i).channels;
        if (count > (channels > 0 ? room / channels : 0))
            return false;
        windows[i] = (struct companion){draw->windows[i], samples};
        samples += count * channels;
        room -= count * channels;
    }
    return true;
}

static bool frames_fit(const struct worker *worker, const struct drawing *drawing,
                       const struct draw_order *draw)
{
    return draw->frames.count <= plan_max_batch(drawing, &worker->info) &&
           draw_order_frames_given(draw) * plan_frame_bytes(drawing) <= draw->output.size;
}

static bool begin_batch(struct worker *worker, struct numbered_canvas *entry,
                        const struct draw_order *draw, struct problem *problem)
{
    if (!entry || entry->spoiled)
        return refuse(problem, "a batch for a canvas that has failed");
    struct companion windows[SOURCES_MAX];
    if (!frames_fit(worker, &entry->drawing, draw) ||
        !find_windows(worker, &entry->drawing, draw, windows))
        return refuse(problem, "a batch that does not fit its buffers");

    struct batch batch = {
        .action = draw->action,
        .frames = draw->frames,
        .window = windows[0].window,
        .samples = windows[0].samples,
        .companions = windows + 1,
        .beam_is_off = draw->beam_is_off,
        .output = worker->shared + draw->output.offset,
    };
    if (!engine_begin(worker->engine, entry->canvas, &batch, problem))
        return false;
    worker->begun[worker->begun_count++] = entry;
    return true;
}

/* The result needs drawing_release(). */
static bool read_drawing(const struct worker *worker, const struct order *order,
                         struct drawing *drawing, struct problem *problem)
{
    *drawing = order->drawing;
    if (order->parcel.size == 0)
        return true;
    drawing->composition = parcel_read(worker->shared + order->parcel.offset, order->parcel.size,
                                       &drawing->settings, problem);
    if (drawing->composition)
        drawing->settings = settings_retain(&drawing->composition->settings);
    return drawing->composition;
}

static bool open_canvas(struct worker *worker, const struct order *order, struct problem *problem)
{
    struct numbered_canvas *entry = malloc(sizeof *entry);
    if (!entry)
        return problem_no_memory(problem);
    *entry = (struct numbered_canvas){.number = order->canvas};
    if (read_drawing(worker, order, &entry->drawing, problem))
        entry->canvas = canvas_open(worker->engine, &entry->drawing, problem);
    if (!entry->canvas) {
        drawing_release(&entry->drawing);
        free(entry);
        return false;
    }
    LIST_INSERT_HEAD(&worker->canvases, entry, link);
    return true;
}

static bool change_canvas(const struct worker *worker, struct numbered_canvas *entry,
                          const struct order *order, struct problem *problem)
{
    struct drawing drawing;
    bool is_changed = read_drawing(worker, order, &drawing, problem) &&
                      canvas_change(entry->canvas, &drawing, problem);
    drawing_release(is_changed ? &entry->drawing : &drawing);
    if (is_changed)
        entry->drawing = drawing;
    return is_changed;
}

static void close_canvas(struct numbered_canvas *entry)
{
    LIST_REMOVE(entry, link);
    canvas_close(entry->canvas);
    drawing_release(&entry->drawing);
    free(entry);
}

/* Any order but a batch, with the engine at rest. */
static bool arrange(struct worker *worker, struct numbered_canvas *entry, const struct order *order,
                    struct problem *problem)
{
    if (order->kind == ORDER_OPEN && !entry)
        return open_canvas(worker, order, problem);
    if (order->kind == ORDER_CHANGE && entry)
        return change_canvas(worker, entry, order, problem);
    if (order->kind != ORDER_CLOSE)
        return refuse(problem, "an order out of turn");
    if (entry)
        close_canvas(entry);
    return true;
}

static void obey(struct worker *worker, const struct order *order)
{
    struct numbered_canvas *entry = find_canvas(worker, order->canvas);
    struct problem problem;
    if (order->kind == ORDER_DRAW) {
        if (begin_batch(worker, entry, &order->draw, &problem))
            return;
        finish_all(worker); /* the replies to older orders come first */
    } else {
        finish_all(worker);
        if (arrange(worker, entry, order, &problem)) {
            send_reply(&(struct worker_reply){.kind = REPLY_DONE});
            return;
        }
    }
    if (entry)
        entry->spoiled = true;
    send_failure(worker, &problem);
}

enum receipt {
    RECEIVED,
    NONE_WAITING,
    ENDED,
};

static enum receipt receive(const struct worker *worker, bool wait, struct order *order)
{
    uint8_t packet[sizeof *order + 1];
    ssize_t size =
        TEMP_FAILURE_RETRY(recv(WORKER_SOCKET_FD, packet, sizeof packet, wait ? 0 : MSG_DONTWAIT));
    if (size < 0 && errno == EAGAIN)
        return NONE_WAITING;
    if (size <= 0)
        return ENDED;
    if (order_parse(packet, size, worker->shared_size, order))
        return RECEIVED;
    log_line("the worker was sent a malformed order");
    return ENDED;
}

/* The daemon answers a finished batch with the next order, but not at once. Behind long batches a
 * GPU would stand idle if the worker did not wait for it. */
static void await_order(const struct worker *worker)
{
    struct pollfd socket = {.fd = WORKER_SOCKET_FD, .events = POLLIN};
    if (worker->info.backend == BACKEND_CUDA && worker->begun_count > 0 &&
        worker->last_seconds > LONG_BATCH_SECONDS)
        poll(&socket, 1, ORDER_WAIT_MS);
}

/* Begins a waiting batch before finishing the last, so that the device always has the next one,
 * but hardly sleeps on the socket while a batch is unfinished. */
static void serve(struct worker *worker)
{
    for (;;) {
        struct order order;
        enum receipt receipt = worker->begun_count == ENGINE_DEPTH
                                   ? NONE_WAITING
                                   : receive(worker, worker->begun_count == 0, &order);
        if (receipt == ENDED)
            break;
        if (receipt == RECEIVED) {
            obey(worker, &order);
        } else if (worker->begun_count > 0) {
            finish_oldest(worker);
            await_order(worker);
        }
    }
    finish_all(worker);
    for (struct numbered_canvas *entry = LIST_FIRST(&worker->canvases), *next; entry;
         entry = next) {
        next = LIST_NEXT(entry, link);
        close_canvas(entry);
    }
}

static bool map_shared(struct worker *worker)
{
    struct stat status;
    if (fstat(WORKER_MEMORY_FD, &status) != 0)
        return false;
    worker->shared_size = status.st_size;
    worker->shared = mmap(NULL, worker->shared_size, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_NORESERVE, WORKER_MEMORY_FD, 0);
    if (worker->shared == MAP_FAILED)
        return false;
    madvise(worker->shared, worker->shared_size, MADV_DONTDUMP);
    return true;
}

static bool start(struct worker *worker)
{
    struct order order;
    if (receive(worker, true, &order) != RECEIVED || order.kind != ORDER_START)
        return false;
    struct problem problem;
    worker->engine = engine_open(&order.options, &worker->info, &problem);
    if (!worker->engine) {
        send_failure(worker, &problem);
        return false;
    }
    send_reply(&(struct worker_reply){.kind = REPLY_STARTED, .engine = worker->info});
    return true;
}

int worker_main(void)
{
    /* Ctrl-C reaches the whole process group, but it is for the daemon to stop us. */
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "phosphor-worker");

    struct worker worker = {0};
    if (!map_shared(&worker)) {
        log_line("the worker, which only the daemon can start, cannot map its memory: %s",
                 strerror(errno));
        return EXIT_FAILURE;
    }
    if (!start(&worker))
        return EXIT_FAILURE;
    serve(&worker);
    engine_close(worker.engine);
    return EXIT_SUCCESS;
}
