#include "daemon/queue/work.h"

#include "proto/worker/parcel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct input_slot *work_input(struct work *work, int64_t number)
{
    return &work->inputs[number % work->budget.extent.inputs];
}

static int output_index(const struct work *work, int64_t number)
{
    return (int)(number % work->budget.extent.outputs);
}

void work_end(struct work *work, enum work_state state, const struct problem *problem)
{
    if (work->state != WORK_RUNNING)
        return;
    work->state = state;
    if (problem)
        work->problem = *problem;
    work->has_news = true;
    queue_wake(work->queue);
}

/* Leaves a buffer of at least `size` bytes in `*buffer`, or fails the work. */
static bool provide(struct work *work, struct shared_buffer **buffer, size_t size)
{
    if (*buffer && (*buffer)->region.size >= size)
        return true;
    shared_memory_release(buffer);
    *buffer = shared_memory_take(work->queue->memory, size);
    if (*buffer)
        return true;
    struct problem problem;
    problem_no_memory(&problem);
    work_end(work, WORK_FAILED, &problem);
    return false;
}

/* Planning */

/* The frame after the last that can be drawn from what the source holds now. */
static int64_t drawable_end(const struct work *work)
{
    const struct source *source = work->spec.source;
    const struct drawing *drawing = &work->spec.drawing;
    int64_t end = span_end(work->spec.frames);
    if (!source)
        return end;
    int64_t held = source->ended ? timing_frame_count(source->samples, drawing->audio.rate,
                                                      drawing->settings.fps)
                                 : plan_frames_ready(drawing, source->samples);
    return MIN(end, held);
}

/* The beam is on or off for a whole batch, which therefore ends where that changes. */
static void plan_beam(const struct source *source, struct draw_order *draw)
{
    draw->beam_is_off = source->is_dark(source, draw->frames.first);
    for (int64_t i = 1; i < draw->frames.count; i++)
        if (source->is_dark(source, draw->frames.first + i) != draw->beam_is_off)
            draw->frames.count = i;
}

static struct draw_order plan_batch(const struct work *work, int64_t end)
{
    const struct work_spec *spec = &work->spec;
    int64_t first = work->next_frame;
    struct draw_order draw = {.action = spec->exposure ? BATCH_EXPOSE : BATCH_SHOW};
    if (first < spec->frames.first) {
        draw.action = BATCH_PREROLL;
        end = MIN(end, spec->frames.first);
    }

    /* The first frame goes alone: an answer waits for it, and it measures the rest. */
    bool opening = draw.action == BATCH_SHOW && first == spec->frames.first;
    int64_t count =
        opening ? 1 : budget_frames(&work->budget, draw.action, queue_is_live(work->queue));
    draw.frames = (struct span){first, MIN(count, blame_batch_end(work, first, end) - first)};
    if (spec->source && spec->source->is_dark)
        plan_beam(spec->source, &draw);
    if (draw.action == BATCH_EXPOSE && span_end(draw.frames) == end)
        draw.action = BATCH_DEVELOP;

    for (int i = 0; i < work->source_count; i++) {
        struct span wanted = plan_source_samples(&spec->drawing, i, draw.frames);
        int64_t held = work_source(work, i)->samples;
        draw.windows[i] = span_between(MIN(wanted.first, held), MIN(span_end(wanted), held));
    }
    return draw;
}

static void on_answered(void *context, const struct worker_reply *reply);
static void on_drawn(void *context, const struct worker_reply *reply);

static void on_set_up(void *context, const struct worker_reply *reply)
{
    struct input_slot *input = context;
    shared_memory_release(&input->parcel);
    on_answered(input->work, reply);
}

static bool plan_setup(struct work *work, struct input_slot *input)
{
    struct composition *composition = work->spec.drawing.composition;
    input->setup = (struct call){
        .order = {.kind = work->planned == 0 ? ORDER_OPEN : ORDER_CHANGE,
                  .canvas = work->canvas,
                  .drawing = work->spec.drawing},
        .on_reply = on_set_up,
        .context = input,
    };
    if (!composition)
        return true;
    size_t size = parcel_size(composition);
    if (!provide(work, &input->parcel, size))
        return false;
    shared_memory_touch(input->parcel, size);
    input->setup.order.parcel = (struct region){input->parcel->region.offset, size};
    input->composition = composition_retain(composition);
    return true;
}

static void begin_input(struct work *work, int64_t end)
{
    struct input_slot *input = work_input(work, work->planned);
    if (work->spec.source && !provide(work, &input->samples, work->budget.input_size))
        return;

    struct draw_order draw = plan_batch(work, end);
    input->work = work;
    input->since_ns = uv_hrtime();
    input->output_size = draw_order_frames_given(&draw) ? work->budget.output_size : 0;
    input->draw = (struct call){
        .order = {.kind = ORDER_DRAW, .canvas = work->canvas, .draw = draw},
        .on_reply = on_drawn,
        .context = input,
    };
    input->setup.on_reply = NULL;
    if (work->drawing_is_new && !plan_setup(work, input))
        return;
    work->drawing_is_new = false;
    work->next_frame = span_end(draw.frames);
    work->planned++;
    work_read(work, input);
}

/* Drawing */

static void call_worker(struct work *work, struct call *call)
{
    work->calls++;
    supervisor_call(work->queue->supervisor, call);
}

static void count_sent(struct queue *queue, const struct input_slot *input)
{
    if (queue->batches_sent++ == 0)
        queue->busy_since_ns = uv_hrtime();
    queue->seconds_sent += input->seconds;
    stage_time_add(&queue->totals.waiting, seconds_since(input->since_ns));
}

static void count_answered(struct queue *queue, const struct input_slot *input,
                           const struct worker_reply *reply)
{
    if (--queue->batches_sent == 0)
        queue->totals.busy_seconds += seconds_since(queue->busy_since_ns);
    queue->seconds_sent -= input->seconds;
    if (reply && reply->kind == REPLY_DRAWN) {
        queue->totals.frames += reply->drawn.frame_count;
        stage_time_add(&queue->totals.drawing, reply->drawn.seconds);
    }
}

bool work_can_send(const struct work *work)
{
    return work->state == WORK_RUNNING && work->sent < work->read &&
           work->outputs_sent - work->outputs_taken < work->budget.extent.outputs &&
           work->backlog < BACKLOG_BYTES;
}

int64_t work_next_end(const struct work *work)
{
    return span_end(work->inputs[work->sent % work->budget.extent.inputs].draw.order.draw.frames);
}

void work_send(struct work *work)
{
    struct input_slot *input = work_input(work, work->sent);
    struct draw_order *draw = &input->draw.order.draw;
    input->output = NULL;
    if (input->output_size > 0) {
        input->output = &work->outputs[output_index(work, work->outputs_sent)];
        if (!provide(work, &input->output->buffer, input->output_size))
            return;
        draw->output = input->output->buffer->region;
        work->outputs_sent++;
    }
    work->sent++;
    work->sent_end = span_end(draw->frames);
    input->seconds = budget_seconds(&work->budget, draw);
    count_sent(work->queue, input);

    if (input->setup.on_reply)
        call_worker(work, &input->setup);
    work->canvas_open = true;
    call_worker(work, &input->draw);
}

/* Forgets the batches that were not drawn, so that they are planned again on a new canvas. */
static void rewind_work(struct work *work)
{
    work->next_frame = work->drawn_end;
    work->planned = work->read = work->sent = work->drawn = 0;
    work->outputs_sent = work->outputs_drawn;
    work->drawing_is_new = true;
}

void work_interrupt(struct work *work)
{
    work->canvas_open = false;
    if (work->spec.outlives_worker && work->state == WORK_RUNNING) {
        rewind_work(work);
        return;
    }
    struct problem problem;
    problem_set(&problem, PROBLEM_TRANSIENT, NULL,
                "the worker stopped while drawing; send the request again");
    work_end(work, WORK_INTERRUPTED, &problem);
}

static void on_answered(void *context, const struct worker_reply *reply)
{
    struct work *work = context;
    work->calls--;
    if (reply && reply->kind == REPLY_FAILED)
        work_end(work, WORK_FAILED, &reply->problem);
    queue_wake(work->queue);
}

static void offer_frames(struct work *work, const struct input_slot *input,
                         const struct drawn *drawn)
{
    struct frames *frames = &input->output->frames;
    frames->first =
        work->spec.exposure ? work->spec.frames.first : input->draw.order.draw.frames.first;
    frames->count = drawn->frame_count;
    memcpy(frames->sizes, drawn->frame_size, frames->count * sizeof *frames->sizes);
    memcpy(frames->flags, drawn->frame_flags, frames->count);
    frames->bytes = input->output->buffer->bytes;
    frames->size = drawn_size(drawn);
    work->outputs_drawn++;
    work->backlog += frames->size;
    work->has_news = true;
}

static void on_drawn(void *context, const struct worker_reply *reply)
{
    struct input_slot *input = context;
    struct work *work = input->work;
    work->drawn++;
    work->left_unanswered = !reply; /* blame_death() then follows */
    count_answered(work->queue, input, reply);
    on_answered(work, reply);

    bool drew = reply && reply->kind == REPLY_DRAWN;
    size_t size = drew ? drawn_size(&reply->drawn) : input->output_size;
    if (input->output)
        shared_memory_touch(input->output->buffer, size);
    if (!drew || work->state != WORK_RUNNING)
        return;
    work->drawn_end = span_end(input->draw.order.draw.frames);
    blame_note_progress(work);
    budget_learn(&work->budget, &input->draw.order.draw, reply->drawn.seconds, size);
    if (input->output)
        offer_frames(work, input, &reply->drawn);
}

/* Ending */

/* The worker obeys in order, so the canvas's memory is free for any work that is admitted now. */
static void close_canvas(struct work *work)
{
    if (work->canvas_open) {
        work->canvas_open = false;
        work->close = (struct call){
            .order = {.kind = ORDER_CLOSE, .canvas = work->canvas},
            .on_reply = on_answered,
            .context = work,
        };
        call_worker(work, &work->close);
    }
    queue_unreserve(work, (struct memory_need){.host = work->budget.buffers});
}

static void release_inputs(struct work *work)
{
    if (work->spec.source)
        work->spec.source->release(work->spec.source);
    work->spec.source = NULL;
    work->source_count = 0;
    for (int i = 0; i < INPUTS_MAX; i++) {
        shared_memory_release(&work->inputs[i].samples);
        shared_memory_release(&work->inputs[i].parcel);
    }
}

void work_advance(struct work *work)
{
    if (work->state == WORK_RUNNING && work->planned == work->read) {
        const struct source *source = work->spec.source;
        int64_t end = drawable_end(work);
        bool end_is_final = !source || source->ended || end == span_end(work->spec.frames);
        if (work->next_frame < end) {
            if (work->planned - work->drawn < work->budget.extent.inputs)
                begin_input(work, end);
        } else if (end_is_final && work->drawn == work->planned) {
            work_end(work, WORK_DONE, NULL);
        }
    }
    if (work->state != WORK_RUNNING) {
        close_canvas(work);
        if (work->planned == work->read && work->sent == work->drawn)
            release_inputs(work);
    }
}

bool work_is_spent(const struct work *work)
{
    return !work->on_news && work->planned == work->read && work->calls == 0;
}

void work_free(struct work *work)
{
    release_inputs(work);
    for (int i = 0; i < OUTPUTS_MAX; i++)
        shared_memory_release(&work->outputs[i].buffer);
    drawing_release(&work->spec.drawing);
    free(work);
}

/* The sink's side */

enum work_state work_state(const struct work *work)
{
    return work->state;
}

const struct problem *work_problem(const struct work *work)
{
    return &work->problem;
}

const struct frames *work_peek(const struct work *work)
{
    if (work->outputs_taken == work->outputs_drawn)
        return NULL;
    return &work->outputs[output_index(work, work->outputs_taken)].frames;
}

void work_take(struct work *work)
{
    struct output_slot *output = &work->outputs[output_index(work, work->outputs_taken++)];
    work->backlog -= output->frames.size;
    /* A batch that came out far larger than expected must not hold its pages for good. */
    if (output->buffer->touched > 2 * work->budget.output_share)
        shared_memory_release(&output->buffer);
    queue_wake(work->queue);
}

void work_repeat_news(struct work *work)
{
    work->has_news = true;
    queue_wake(work->queue);
}

void work_wake(struct work *work)
{
    queue_wake(work->queue);
}

void work_close(struct work *work)
{
    work->on_news = NULL;
    for (int i = 0; i < work->source_count; i++)
        work_source(work, i)->abandoned = true;
    work->spec.crashes = &work->own_crashes;
    work_end(work, WORK_DONE, NULL);
    close_canvas(work);
    queue_unreserve(work, (struct memory_need){0});
    queue_wake(work->queue);
}
