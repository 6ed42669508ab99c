#include "daemon/farm/node/drawing.h"

#include "daemon/farm/packing.h"
#include "daemon/input/sources/source_set.h"
#include "daemon/output/file_writer.h"
#include "daemon/pipeline/pipeline.h"
#include "daemon/system/random_id.h"
#include "daemon/system/task.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    WORKER_WAIT_MS = 100
};

struct piece_drawing {
    struct resources *resources;
    const struct checked_work *work;
    struct span frames;
    struct piece_place place;
    const struct muxer *muxer;
    void (*on_end)(void *context);
    void *context;
    struct drawing_status status;

    uv_timer_t step;
    char name[WRITER_NAME_SIZE];
    struct file_writer *writer;
    struct pipeline *pipeline; /* once the writer has opened the file */
    struct crash_record crashes;
    int64_t counted; /* against the state folder */
    bool is_closed;
    struct task removal;
};

static void step(uv_timer_t *timer);

static void on_news(void *context)
{
    uv_timer_start(&((struct piece_drawing *)context)->step, step, 0, 0);
}

static struct stream *open_packed(void *context, const struct mux_request *request,
                                  struct problem *problem)
{
    const struct piece_drawing *drawing = context;
    struct stream *packets = drawing->muxer->piecework->open(request, drawing->place, problem);
    struct stream *packed = packets ? packing_open(packets) : NULL;
    if (packets && !packed)
        problem_no_memory(problem);
    return packed;
}

static bool open_writer(struct piece_drawing *drawing)
{
    struct file_writer_spec spec = {
        .resources = drawing->resources,
        .folder = drawing->resources->state.folder,
        .counted = drawing->counted,
        .muxer_writes = drawing->muxer->writes_file && !drawing->muxer->piecework,
        .is_scratch = true,
        .on_news = on_news,
        .context = drawing,
    };
    snprintf(spec.result_name, sizeof spec.result_name, "%s", drawing->name);
    drawing->writer = file_writer_open(&spec);
    return drawing->writer || problem_no_memory(&drawing->status.problem);
}

static bool open_pipeline(struct piece_drawing *drawing, int file)
{
    struct checked_work work = *drawing->work;
    if (work.spec.source && !(work.spec.source = source_set_duplicate(work.spec.source)))
        return problem_no_memory(&drawing->status.problem);
    struct pipeline_request request = {.checked = &work,
                                       .file = file,
                                       .frames = drawing->frames,
                                       .crashes = &drawing->crashes,
                                       .open = drawing->muxer->piecework ? open_packed : NULL,
                                       .open_context = drawing};
    drawing->pipeline = pipeline_open(drawing->resources, &request, on_news, drawing);
    return drawing->pipeline || problem_no_memory(&drawing->status.problem);
}

/* Only while the writer is not busy. */
static void close_parts(struct piece_drawing *drawing)
{
    if (drawing->pipeline)
        stream_close(&drawing->pipeline->stream);
    if (drawing->writer) {
        drawing->counted = file_writer_status(drawing->writer)->counted;
        file_writer_close(drawing->writer);
    }
    drawing->pipeline = NULL;
    drawing->writer = NULL;
}

/* Returns whether it goes on. After the worker's death it starts over, until the queue blames it.
 */
static bool advance(struct piece_drawing *drawing)
{
    struct drawing_status *status = &drawing->status;
    const struct file_writer_status *writer = file_writer_status(drawing->writer);
    status->frames = writer->written.frames;
    status->file = (struct file_part){writer->file, 0, writer->written.bytes};
    status->is_done = writer->is_done;
    status->problem = writer->problem;
    if (status->is_done || status->problem.kind)
        return false;
    if (writer->file < 0)
        return true;
    if (!drawing->pipeline && !queue_ready(drawing->resources->queue))
        return uv_timer_start(&drawing->step, step, WORKER_WAIT_MS, 0) == 0;
    if (!drawing->pipeline && !open_pipeline(drawing, writer->file))
        return false;

    struct stream *stream = &drawing->pipeline->stream;
    file_writer_advance(drawing->writer, stream);
    if (stream->state == STREAM_FAILED)
        status->problem = stream->problem;
    if (stream->state != STREAM_INTERRUPTED || writer->is_busy)
        return stream->state != STREAM_FAILED;
    close_parts(drawing);
    return open_writer(drawing);
}

/* Thread pool. */
static void remove_file(void *context)
{
    const struct piece_drawing *drawing = context;
    unlinkat(drawing->resources->state.folder, drawing->name, 0);
}

static void free_drawing(uv_handle_t *timer)
{
    free(timer->data);
}

static void on_removed(void *context)
{
    struct piece_drawing *drawing = context;
    state_unreserve(&drawing->resources->state, drawing->counted);
    drawing->resources->clearings++;
    uv_close((uv_handle_t *)&drawing->step, free_drawing);
}

static void step(uv_timer_t *timer)
{
    struct piece_drawing *drawing = timer->data;
    bool has_ended = drawing->status.is_done || drawing->status.problem.kind;
    if (!drawing->is_closed) {
        if (!has_ended && !advance(drawing))
            drawing->on_end(drawing->context);
    } else if (!drawing->writer || !file_writer_status(drawing->writer)->is_busy) {
        close_parts(drawing);
        uv_timer_stop(timer);
        task_start(&drawing->removal, drawing->resources->loop, TASK_CLEANUP, remove_file,
                   on_removed, drawing);
    }
}

struct piece_drawing *drawing_start(struct resources *resources, const struct checked_work *work,
                                    const struct order *order, void (*on_end)(void *context),
                                    void *context)
{
    struct piece_drawing *drawing = malloc(sizeof *drawing);
    if (!drawing)
        return NULL;
    *drawing = (struct piece_drawing){.resources = resources,
                                      .work = work,
                                      .frames = order->frames,
                                      .place = order->place,
                                      .muxer = muxer_of(work->spec.drawing.settings.format),
                                      .on_end = on_end,
                                      .context = context};
    char id[RANDOM_ID_SIZE];
    if (!random_id(id) ||
        snprintf(drawing->name, sizeof drawing->name, SCRATCH_PREFIX "%s", id) < 0 ||
        !open_writer(drawing)) {
        free(drawing);
        return NULL;
    }
    uv_timer_init(resources->loop, &drawing->step);
    drawing->step.data = drawing;
    return drawing;
}

const struct drawing_status *drawing_status(const struct piece_drawing *drawing)
{
    return &drawing->status;
}

void drawing_close(struct piece_drawing *drawing)
{
    if (!drawing)
        return;
    drawing->is_closed = true;
    on_news(drawing);
}
