#include "daemon/output/animation/animation.h"

#include "daemon/output/raw.h"
#include "daemon/system/task.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    SLOTS_MAX = TASK_ENCODERS,
    SLOTS_PIXELS = 8 << 20, /* that all slots hold together, unless there is only one */
    SLOT_BYTES = 4 << 20,   /* for an encoder's tables */
};

/* A frame on its way, from the comparison until its chunk is consumed. */
struct slot {
    struct animation *animation;
    struct task task;
    struct animation_frame frame;
    bool succeeded, is_ready;
    struct problem problem;
};

struct animation {
    struct stream stream;
    const struct animator *animator;
    struct settings settings;
    uv_loop_t *loop;
    void (*on_news)(void *context);
    void *context;
    struct stream *pictures; /* NULL once the animation is closed */
    int batch_taken;         /* frames of the pictures' oldest chunk */

    /* Frame n has slot n % slot_count. */
    int64_t count, begun, consumed;
    int slot_count;
    struct slot slots[SLOTS_MAX];

    /* The comparison holds the lock while it reads the pictures' memory. */
    pthread_mutex_t reading;
    const uint8_t *compared; /* the frame that is being compared, or NULL */
    struct changes changes;

    int64_t size; /* of the chunks that were consumed */
    struct chunk chunk;
    struct iovec part;
    struct patch patch;
    uint8_t head[SPOOL_HEAD_SIZE];
};

int animation_delay(const struct animation_frame *frame, int rate)
{
    struct fraction fps = frame->settings->fps;
    int64_t begins = timing_first_sample(frame->number, 2 * rate, fps) / 2;
    return (int)(timing_first_sample(frame->number + 1, 2 * rate, fps) / 2 - begins);
}

uint8_t *animation_put(uint8_t *at, int size, uint32_t number)
{
    for (int i = 0; i < size; i++)
        *at++ = (uint8_t)(number >> 8 * i);
    return at;
}

static int64_t pixel_count(const struct settings *settings)
{
    return (int64_t)settings->width * settings->height;
}

static int slot_count(const struct resources *resources, const struct settings *settings)
{
    int wanted = MIN(queue_engine(resources->queue)->threads + 1, SLOTS_MAX);
    return (int)MAX(MIN(wanted, SLOTS_PIXELS / pixel_count(settings)), 1);
}

void animation_prepare(const struct animator *animator, const struct resources *resources,
                       struct work_spec *spec)
{
    const struct settings *settings = &spec->drawing.settings;
    int64_t frame = 4 * pixel_count(settings);
    int64_t slot = frame + animator->bytes_a_pixel * pixel_count(settings) + SLOT_BYTES;
    spec->sink_memory = 2 * frame + slot_count(resources, settings) * slot;
}

/* Thread pool */

static void compare(void *context)
{
    struct slot *slot = context;
    struct animation *animation = slot->animation;
    struct change *change = &slot->frame.change;
    if (!change->pixels)
        change->pixels = malloc(4 * pixel_count(&animation->settings));
    pthread_mutex_lock(&animation->reading);
    slot->succeeded = (change->pixels && changes_find(&animation->changes, animation->compared,
                                                      change, &slot->task.cancelled)) ||
                      problem_no_memory(&slot->problem);
    pthread_mutex_unlock(&animation->reading);
}

static void encode(void *context)
{
    struct slot *slot = context;
    slot->succeeded = slot->animation->animator->encode(&slot->frame, &slot->problem);
}

/* Loop thread */

static void free_if_idle(struct animation *animation)
{
    for (int i = 0; i < animation->slot_count; i++)
        if (animation->slots[i].task.busy)
            return;
    for (int i = 0; i < animation->slot_count; i++) {
        free(animation->slots[i].frame.change.pixels);
        free(animation->slots[i].frame.bytes);
    }
    changes_free(&animation->changes);
    free(animation);
}

static void on_compared(void *context);

static void begin_next_frame(struct animation *animation)
{
    if (animation->compared || animation->begun - animation->consumed == animation->slot_count)
        return;
    const struct chunk *batch = stream_peek(animation->pictures);
    if (!batch)
        return;
    struct slot *slot = &animation->slots[animation->begun % animation->slot_count];
    slot->frame.number = animation->begun++;
    animation->compared = batch->parts[animation->batch_taken].iov_base;
    task_start(&slot->task, animation->loop, TASK_ENCODING, compare, on_compared, slot);
}

/* The owner's call comes last, since it may close us. */
static void advance(void *context)
{
    struct animation *animation = context;
    if (!animation->pictures) {
        free_if_idle(animation);
        return;
    }
    begin_next_frame(animation);
    animation->on_news(animation->context);
}

static void on_encoded(void *context)
{
    struct slot *slot = context;
    slot->is_ready = true;
    advance(slot->animation);
}

/* After a failure `compared` stays, so that no further frame is begun. */
static void on_compared(void *context)
{
    struct slot *slot = context;
    struct animation *animation = slot->animation;
    if (!animation->pictures || !slot->succeeded) {
        on_encoded(slot);
        return;
    }
    animation->compared = NULL;
    if (++animation->batch_taken == stream_peek(animation->pictures)->frames) {
        animation->batch_taken = 0;
        stream_consume(animation->pictures);
    }
    task_start(&slot->task, animation->loop, TASK_ENCODING, encode, on_encoded, slot);
    begin_next_frame(animation);
}

static struct slot *oldest_slot(struct animation *animation)
{
    return &animation->slots[animation->consumed % animation->slot_count];
}

static const struct chunk *peek(struct stream *stream)
{
    struct animation *animation = (struct animation *)stream;
    struct chunk *chunk = &animation->chunk;
    if (chunk->frames > 0)
        return chunk;
    if (animation->consumed == animation->begun)
        return stream_follow(stream, animation->pictures);
    struct slot *slot = oldest_slot(animation);
    if (!slot->is_ready)
        return NULL;
    if (!slot->succeeded)
        return stream_end(stream, STREAM_FAILED, &slot->problem);

    *chunk = (struct chunk){.frames = 1, .is_last = animation->consumed + 1 == animation->count};
    chunk_add(chunk, &animation->part, slot->frame.bytes, slot->frame.size);
    if (animation->animator->make_head) {
        int64_t size = animation->size + (int64_t)chunk->size;
        if (!animation->animator->make_head(size, animation->head, &slot->problem))
            return stream_end(stream, STREAM_FAILED, &slot->problem);
        animation->patch = (struct patch){.bytes = animation->head, .size = SPOOL_HEAD_SIZE};
        chunk->patches = &animation->patch;
        chunk->patch_count = chunk->is_last;
    }
    return chunk;
}

static void consume(struct stream *stream)
{
    struct animation *animation = (struct animation *)stream;
    struct slot *slot = oldest_slot(animation);
    free(slot->frame.bytes);
    slot->frame.bytes = NULL;
    slot->is_ready = false;
    animation->size += (int64_t)animation->chunk.size;
    animation->chunk.frames = 0;
    animation->consumed++;
    begin_next_frame(animation);
}

/* A comparison that is cancelled lets go of the lock within one row. */
static void close_animation(struct stream *stream)
{
    struct animation *animation = (struct animation *)stream;
    for (int i = 0; i < animation->slot_count; i++)
        task_cancel(&animation->slots[i].task);
    pthread_mutex_lock(&animation->reading);
    stream_close(animation->pictures);
    animation->pictures = NULL;
    pthread_mutex_unlock(&animation->reading);
    free_if_idle(animation);
}

static struct stream *open_frames(const struct mux_request *request, const void *animator,
                                  struct problem *problem)
{
    const struct settings *settings = &request->spec.drawing.settings;
    struct animation *animation = calloc(1, sizeof *animation);
    if (!animation) {
        source_release(request->spec.source);
        problem_no_memory(problem);
        return NULL;
    }
    animation->stream = (struct stream){.peek = peek, .consume = consume, .close = close_animation};
    animation->animator = animator;
    animation->settings = *settings;
    animation->loop = request->resources->loop;
    animation->on_news = request->on_news;
    animation->context = request->context;
    animation->count = request->spec.frames.count;
    animation->reading = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    animation->changes = (struct changes){.width = settings->width,
                                          .height = settings->height,
                                          .pixel_bytes = settings->background.transparent ? 4 : 3,
                                          .rules = animation->animator->rules(settings)};
    animation->slot_count = slot_count(request->resources, settings);
    for (struct slot *slot = animation->slots; slot < animation->slots + SLOTS_MAX; slot++) {
        slot->animation = animation;
        slot->frame = (struct animation_frame){.settings = &animation->settings,
                                               .count = animation->count,
                                               .cancelled = &slot->task.cancelled};
    }

    struct mux_request pictures = *request;
    pictures.on_news = advance;
    pictures.context = animation;
    animation->pictures = raw_open(&pictures, problem);
    if (animation->pictures)
        return &animation->stream;
    free(animation);
    return NULL;
}

struct stream *animation_open(const struct animator *animator, const struct mux_request *request,
                              struct problem *problem)
{
    return animator->make_head && request->file == TO_SOCKET
               ? spool_open(request, open_frames, animator, problem)
               : open_frames(request, animator, problem);
}
