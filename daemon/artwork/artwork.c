/* A call waits for its turn, has ffmpeg copy the audio's cover out if a layer shows it, writes an
 * order, and has the painter work that off. Each step is a task or a child, and starts the next. */
#include "daemon/artwork/artwork.h"

#include "daemon/artwork/order_writer.h"
#include "daemon/ffmpeg/child.h"
#include "daemon/input/conversion.h"
#include "daemon/system/task.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    CALLS_AT_ONCE = 4,
    PAINTER_SECONDS = 60,
    CHILD_MEMORY = 1 << 30,
    READ_SIZE = 1 << 20,
};

#ifdef __SANITIZE_ADDRESS__
#define PAINTER_MEMORY 0 /* the sanitizer maps terabytes */
#else
#define PAINTER_MEMORY CHILD_MEMORY
#endif

/* Those that can hold a cover. None of them names other files. */
#define COVERED_CONTAINERS "mp3,flac,ogg,mov,matroska,asf,wav,aiff,aac,ape,wv,tta,dsf"

struct artwork_call {
    struct resources *resources;
    struct artwork_request request;
    artwork_callback *on_done;
    void *context;
    bool has_turn;
    LIST_ENTRY(artwork_call) link; /* the newest is first */

    struct task task;
    struct problem problem; /* the task's while it is busy */
    int descriptor;         /* that the next child reads */
    struct upload *order;
    char painter[PATH_MAX + sizeof PAINTER_NAME];

    struct child *child;
    struct growing_bytes output; /* of the last child */
    size_t output_max;
    struct warnings warnings;
};

bool artwork_is_needed(const struct composition *composition)
{
    for (int i = 0; composition && i < composition->layer_count; i++)
        if (layer_has_artwork(&composition->layers[i]))
            return true;
    return false;
}

/* Steps */

static void give_turns(struct resources *resources);

static void close_child(struct artwork_call *call)
{
    if (call->child)
        child_close(call->child);
    call->child = NULL;
}

static void finish(void *context)
{
    struct artwork_call *call = context;
    if (call->task.cancelled)
        problem_set(&call->problem, PROBLEM_TRANSIENT, NULL, "the request was cancelled");
    close_child(call);
    upload_discard(call->order);
    free(call->output.bytes);
    LIST_REMOVE(call, link);
    give_turns(call->resources);
    call->on_done(call->context, &call->warnings, call->problem.kind ? &call->problem : NULL);
    free(call);
}

/* Finishes the call if its task has failed or was cancelled. */
static bool goes_on(struct artwork_call *call)
{
    if (!call->problem.kind && !call->task.cancelled)
        return true;
    finish(call);
    return false;
}

/* For a task that only defers its end. */
static void do_nothing(void *context)
{
    (void)context;
}

static void start_task(struct artwork_call *call, task_step *run, task_step *on_done)
{
    task_start(&call->task, call->resources->loop, TASK_PROMPT, run, on_done, call);
}

static void start_child(struct artwork_call *call, const struct child_spec *spec, size_t output_max,
                        void (*on_news)(void *context))
{
    call->output.size = 0;
    call->output_max = output_max;
    call->child = child_start(call->resources->ffmpeg, spec, on_news, call, &call->problem);
    if (!call->child)
        finish(call);
}

enum gathering {
    GATHERING,
    GATHERED, /* all of the output, and the child has ended */
    OVERFLOWED,
    OUT_OF_MEMORY,
};

static enum gathering gather_output(struct artwork_call *call)
{
    struct growing_bytes *output = &call->output;
    while (output->size <= call->output_max) {
        if (output->size == output->capacity) {
            size_t capacity = output->size + output->size / 2 + READ_SIZE;
            uint8_t *grown = realloc(output->bytes, capacity);
            if (!grown)
                return OUT_OF_MEMORY;
            *output = (struct growing_bytes){grown, output->size, capacity};
        }
        ssize_t got =
            child_read(call->child, output->bytes + output->size, output->capacity - output->size);
        if (got <= 0)
            return got < 0 && child_end(call->child) ? GATHERED : GATHERING;
        output->size += got;
    }
    return OVERFLOWED;
}

/* The painter */

static bool blame_painter(struct artwork_call *call, const struct child_end *end)
{
    const struct composition *composition = call->request.composition;
    struct ordered_layer blamed = {.subject = "the pictures and text"};
    for (const char *at = end->log; (at = strstr(at, PAINTER_PROGRESS));) {
        at += strlen(PAINTER_PROGRESS);
        long index = strtol(at, NULL, 10);
        if (index >= 0 && index < composition->layer_count &&
            layer_has_artwork(&composition->layers[index]))
            order_name_layer(composition, &composition->layers[index], &blamed);
    }
    if (end->timed_out)
        return problem_set(&call->problem, PROBLEM_TOO_LARGE, blamed.field,
                           "the limit of %d s for all pictures and text ran out while drawing %s",
                           PAINTER_SECONDS, blamed.subject);
    return problem_set(&call->problem, end->kind ? end->kind : PROBLEM_SYSTEM, blamed.field,
                       PAINTER_NAME " did not finish %s: %s", blamed.subject, end->reason);
}

/* A crafted file may have taken the painter over, so none of its words are taken on trust. */
static bool take_outcome(struct artwork_call *call)
{
    struct outcome outcome;
    call->output.size -= sizeof outcome;
    memcpy(&outcome, call->output.bytes + call->output.size, sizeof outcome);
    for (int i = 0; i < MIN(outcome.warnings.count, WARNINGS_MAX); i++)
        warnings_add(&call->warnings, "%.*s", WARNING_SIZE - 1, outcome.warnings.text[i]);
    enum problem_kind kind = outcome.problem.kind;
    if (kind == PROBLEM_NONE)
        return true;
    bool is_known = kind == PROBLEM_BAD_INPUT || kind == PROBLEM_TOO_LARGE;
    outcome.problem.field[PROBLEM_FIELD_SIZE - 1] = '\0';
    return problem_set(&call->problem, is_known ? kind : PROBLEM_SYSTEM, outcome.problem.field,
                       "%.*s", PROBLEM_DETAIL_SIZE - 1, outcome.problem.detail);
}

static void take_artwork(struct artwork_call *call)
{
    const struct child_end *end = child_end(call->child);
    if (!upload_is_intact(call->order, &call->problem))
        return;
    if (!end->succeeded || call->output.size < sizeof(struct outcome)) {
        blame_painter(call, end);
    } else if (take_outcome(call)) {
        struct growing_bytes block = call->output;
        uint8_t *shrunk = realloc(block.bytes, block.size + 1);
        call->output.bytes = NULL;
        artwork_attach(call->request.composition, shrunk ? shrunk : block.bytes, block.size,
                       &call->problem);
    }
}

static void on_painter_news(void *context)
{
    struct artwork_call *call = context;
    enum gathering state = gather_output(call);
    if (state == GATHERING)
        return;
    if (state == GATHERED)
        take_artwork(call);
    else if (state == OUT_OF_MEMORY)
        problem_no_memory(&call->problem);
    else
        problem_set(&call->problem, PROBLEM_TOO_LARGE, NULL,
                    "the pictures and text need more than the %zu MiB that the server has for them "
                    "(--max-memory); use fewer or smaller layers",
                    call->output_max >> 20);
    finish(call);
}

static void start_painter(void *context)
{
    struct artwork_call *call = context;
    if (!goes_on(call))
        return;
    struct child_spec spec = {.program = call->painter,
                              .file = call->descriptor,
                              .has_turn = true,
                              .seconds = PAINTER_SECONDS,
                              .memory = PAINTER_MEMORY};
    size_t most = MIN(ARTWORK_BYTES_MAX, call->resources->limits.max_memory);
    start_child(call, &spec, most + sizeof(struct outcome), on_painter_news);
}

/* Thread pool. The painter lies beside the daemon. */
static void write_order(void *context)
{
    struct artwork_call *call = context;
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        problem_set(&call->problem, PROBLEM_SYSTEM, NULL, "cannot find " PAINTER_NAME ": %m");
    else if (order_write(&call->request, &call->output, call->order, &call->problem))
        call->descriptor = upload_file(call->order, &call->problem);
    snprintf(call->painter, sizeof call->painter, "%s/" PAINTER_NAME, dirname(self));
}

static void start_order(struct artwork_call *call)
{
    call->order = upload_make(call->resources);
    if (call->order) {
        start_task(call, write_order, start_painter);
    } else {
        problem_no_memory(&call->problem);
        start_task(call, do_nothing, finish);
    }
}

/* The audio's cover */

static const struct layer *layer_with_cover(const struct composition *composition)
{
    for (int i = 0; i < composition->layer_count; i++)
        if (composition->layers[i].type == LAYER_IMAGE &&
            composition->layers[i].file == FILE_OF_AUDIO)
            return &composition->layers[i];
    return NULL;
}

static bool refuse_cover(struct artwork_call *call, enum problem_kind kind, const char *reason)
{
    return problem_set(&call->problem, kind, layer_with_cover(call->request.composition)->origin,
                       "the audio file's cover cannot be used: %.300s%s", reason,
                       kind == PROBLEM_BAD_INPUT ? "; send a picture, as in image=@cover.jpg" : "");
}

static void on_cover_news(void *context)
{
    struct artwork_call *call = context;
    enum gathering state = gather_output(call);
    const struct child_end *end = child_end(call->child);
    if (state == GATHERING)
        return;
    if (state == OUT_OF_MEMORY)
        problem_no_memory(&call->problem);
    else if (state == OVERFLOWED || end->timed_out)
        refuse_cover(call, PROBLEM_TOO_LARGE, "it is too large");
    else if (end->kind)
        refuse_cover(call, end->kind, end->reason);
    else if (upload_is_intact(call->request.audio, &call->problem) && call->output.size == 0)
        refuse_cover(call, PROBLEM_BAD_INPUT, "the file has none");
    close_child(call);
    if (goes_on(call))
        start_order(call);
}

/* ffmpeg copies the front cover out, and then every picture, of which the painter reads the first.
 * V is a stream of video that is no cover. */
static void start_cover(void *context)
{
    struct artwork_call *call = context;
    if (!goes_on(call))
        return;
    struct child_spec spec = {.file = call->descriptor,
                              .waits = call->request.waits,
                              .seconds = PAINTER_SECONDS,
                              .memory = CHILD_MEMORY};
    ARGUMENTS_ADD(&spec.arguments, "-v", "error", "-threads", "1", "-protocol_whitelist", "file",
                  "-format_whitelist", COVERED_CONTAINERS, "-i", CHILD_FILE);
    ARGUMENTS_ADD(&spec.arguments, "-map", "0:v:m:comment:Cover (front)?", "-map", "0:v?", "-map",
                  "-0:V?", "-an", "-sn", "-c", "copy", "-f", "image2pipe", CHILD_OUTPUT);
    start_child(call, &spec, PICTURE_BYTES_MAX, on_cover_news);
}

/* Thread pool. */
static void open_audio(void *context)
{
    struct artwork_call *call = context;
    struct problem lack;
    if (!call->request.audio)
        refuse_cover(call, PROBLEM_BAD_INPUT, "no audio file was sent");
    else if (!conversion_possible(call->resources->ffmpeg, &lack))
        refuse_cover(call, lack.kind, lack.detail);
    else if (upload_load(call->request.audio, &call->problem))
        call->descriptor = upload_file(call->request.audio, &call->problem);
}

/* Turns */

static void give_turns(struct resources *resources)
{
    int running = 0;
    struct artwork_call *call, *oldest = NULL;
    LIST_FOREACH (call, &resources->artwork_calls, link) {
        running += call->has_turn;
        if (!call->has_turn && !call->task.cancelled)
            oldest = call;
    }
    if (!oldest || running >= CALLS_AT_ONCE)
        return;
    oldest->has_turn = true;
    if (layer_with_cover(oldest->request.composition))
        start_task(oldest, open_audio, start_cover);
    else
        start_order(oldest);
}

struct artwork_call *artwork_start(struct resources *resources,
                                   const struct artwork_request *request, artwork_callback *on_done,
                                   void *context)
{
    struct artwork_call *call = calloc(1, sizeof *call);
    if (!call)
        return NULL;
    call->resources = resources;
    call->request = *request;
    call->on_done = on_done;
    call->context = context;
    LIST_INSERT_HEAD(&resources->artwork_calls, call, link);
    give_turns(resources);
    return call;
}

void artwork_cancel(struct artwork_call *call)
{
    task_cancel(&call->task);
    close_child(call);
    if (!call->task.busy)
        start_task(call, do_nothing, finish);
}
