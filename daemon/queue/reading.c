/* Fills a batch's input: the samples of each source, and the composition if it is new. Sources are
 * shared out among a few readers, so that many stems do not take many times as long. */
#include "daemon/queue/work.h"

#include "proto/worker/parcel.h"

#include <string.h>
#include <sys/param.h>

struct source *work_source(const struct work *work, int index)
{
    return index == 0 ? work->spec.source : work->spec.source->companions[index - 1];
}

/* Where a source's window begins in the input. They lie back to back. */
static float *window_values(const struct input_slot *input, int index)
{
    float *values = (float *)input->samples->bytes;
    for (int i = 0; i < index; i++)
        values += input->draw.order.draw.windows[i].count * input->work->channels[i];
    return values;
}

/* What a window shares with the one before is copied, not decoded again. */
static bool read_window(struct input_slot *input, int index, struct problem *problem)
{
    struct work *work = input->work;
    float *values = window_values(input, index);
    struct span rest = input->draw.order.draw.windows[index];
    int channels = work->channels[index];

    if (work->read > 0) {
        const struct input_slot *before = work_input(work, work->read - 1);
        struct span held = before->draw.order.draw.windows[index];
        if (rest.first >= held.first && rest.first < span_end(held)) {
            int64_t shared = MIN(span_end(held) - rest.first, rest.count);
            memcpy(values, window_values(before, index) + (rest.first - held.first) * channels,
                   shared * channels * sizeof(float));
            values += shared * channels;
            rest = (struct span){rest.first + shared, rest.count - shared};
        }
    }
    struct source *source = work_source(work, index);
    return rest.count == 0 || source->read(source, rest, values, problem);
}

/* Any thread. */
static void read_share(void *context)
{
    struct reader *reader = context;
    struct input_slot *input = reader->input;
    struct work *work = input->work;
    if (reader == work->readers && input->composition)
        parcel_write(input->composition, input->parcel->bytes);
    reader->read_well = true;
    for (int index; reader->read_well && (index = work->next_source++) < work->source_count;)
        reader->read_well = read_window(input, index, &reader->problem);
}

static void on_share_read(void *context)
{
    struct reader *reader = context;
    struct input_slot *input = reader->input;
    struct work *work = input->work;
    if (!reader->read_well)
        work_end(work, WORK_FAILED, &reader->problem);
    if (--work->readers_busy > 0)
        return;
    composition_release(input->composition);
    input->composition = NULL;
    stage_time_add(&work->queue->totals.decoding, seconds_since(input->since_ns));
    input->since_ns = uv_hrtime();
    work->read++;
    queue_wake(work->queue);
}

void work_read(struct work *work, struct input_slot *input)
{
    const struct source *source = work->spec.source;
    if (source) {
        uint8_t *end = (uint8_t *)window_values(input, work->source_count);
        shared_memory_touch(input->samples, end - input->samples->bytes);
        input->draw.order.draw.samples = input->samples->region;
    }
    bool may_block = source ? source->may_block : input->composition && !work->spec.outlives_worker;
    int count = may_block ? MAX(MIN(work->source_count, READERS_MAX), 1) : 1;
    work->next_source = 0;
    work->readers_busy = count;
    for (struct reader *reader = work->readers; reader < work->readers + count; reader++) {
        reader->input = input;
        if (may_block) {
            task_start(&reader->task, work->queue->loop, TASK_PROMPT, read_share, on_share_read,
                       reader);
        } else {
            read_share(reader);
            on_share_read(reader);
        }
    }
}
