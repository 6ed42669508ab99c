/* Frames go to the child as IVF, the simplest container that gives each its time. So the stream's
 * clock stays right when frames are skipped, and goes on when a new size takes a new child. */
#include "daemon/live/watch/broadcast.h"

#include "daemon/live/scope.h"
#include "daemon/output/video/encoder.h"
#include "daemon/output/video/recipe.h"
#include "proto/base/log.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    PACKET_SIZE = 188,
    READ_PACKETS = 348,
    IVF_HEAD_SIZE = 32,
    IVF_FRAME_HEAD_SIZE = 12,
    THREADS_MAX = 8,
    BYTES_A_PIXEL = 40, /* of the child, and of the frames on their way to it */
};

struct broadcast {
    struct scope *scope;
    struct converter_reader reader;
    int holders;
    enum stream_state state;
    struct problem problem;

    struct child *child; /* NULL until a frame is there for it */
    struct frame_shape shape;
    bool child_has_all;
    int64_t reserved; /* memory */

    struct conversion *frame; /* on its way to the child */
    uint8_t head[IVF_HEAD_SIZE + IVF_FRAME_HEAD_SIZE];
    size_t head_size, written; /* the first is 0 until the frame is begun */

    uint8_t read[READ_PACKETS * PACKET_SIZE];
    size_t read_size;
    TAILQ_HEAD(, ts_block) blocks;
    struct ts_block *latest_key;
    int64_t block_count;
};

/* Out of the child */

void ts_block_release(struct ts_block **holder)
{
    if (*holder && --(*holder)->holders == 0)
        free(*holder);
    *holder = NULL;
}

static void drop_blocks_before(struct broadcast *broadcast, const struct ts_block *kept)
{
    for (struct ts_block *block = TAILQ_FIRST(&broadcast->blocks), *next; block != kept;
         block = next) {
        next = TAILQ_NEXT(block, link);
        TAILQ_REMOVE(&broadcast->blocks, block, link);
        ts_block_release(&block);
    }
}

/* The child writes the table of programs, which has the PID 0, only before each key frame. */
static bool begins_key_frame(const uint8_t *packet)
{
    return (packet[1] & 0x1f) == 0 && packet[2] == 0;
}

static bool add_block(struct broadcast *broadcast, const uint8_t *packets, size_t size)
{
    struct ts_block *block = malloc(sizeof *block + size);
    if (!block)
        return false;
    *block = (struct ts_block){.holders = 1, .number = broadcast->block_count++, .size = size};
    memcpy(block->bytes, packets, size);
    TAILQ_INSERT_TAIL(&broadcast->blocks, block, link);
    if (begins_key_frame(packets)) {
        drop_blocks_before(broadcast, broadcast->latest_key ? broadcast->latest_key : block);
        broadcast->latest_key = block;
    }
    return true;
}

static bool cut_blocks(struct broadcast *broadcast)
{
    size_t whole = broadcast->read_size / PACKET_SIZE * PACKET_SIZE, first = 0;
    for (size_t end = PACKET_SIZE; end <= whole; end += PACKET_SIZE) {
        if (end < whole && !begins_key_frame(broadcast->read + end))
            continue;
        if (!add_block(broadcast, broadcast->read + first, end - first))
            return false;
        first = end;
    }
    broadcast->read_size -= whole;
    memmove(broadcast->read, broadcast->read + whole, broadcast->read_size);
    return true;
}

static void close_child(struct broadcast *broadcast)
{
    if (broadcast->child)
        child_close(broadcast->child);
    broadcast->child = NULL;
    broadcast->child_has_all = false;
}

/* Closes a child that has finished. */
static bool read_child(struct broadcast *broadcast, struct problem *problem)
{
    ssize_t got;
    while ((got = child_read(broadcast->child, broadcast->read + broadcast->read_size,
                             sizeof broadcast->read - broadcast->read_size)) > 0) {
        broadcast->read_size += got;
        if (!cut_blocks(broadcast))
            return problem_no_memory(problem);
    }
    const struct child_end *end = child_end(broadcast->child);
    if (got == 0 || !end)
        return true;
    bool ended_well = encoder_ended_well(end, broadcast->child_has_all, problem);
    close_child(broadcast);
    return ended_well;
}

/* Into the child */

static bool reserve(struct broadcast *broadcast, struct frame_shape shape, struct problem *problem)
{
    struct resources *resources = broadcast->scope->resources;
    int64_t more = (int64_t)shape.width * shape.height * BYTES_A_PIXEL - broadcast->reserved;
    if (more > 0 && !ledger_take(&resources->ledger, &resources->limits, more))
        return problem_set(problem, PROBLEM_BUSY, NULL,
                           "other work holds the memory that the encoder needs (--max-memory); try "
                           "again shortly, or use format=mjpeg");
    broadcast->reserved += MAX(more, 0);
    return true;
}

static void on_child_news(void *context);

static bool start_child(struct broadcast *broadcast, struct problem *problem)
{
    struct resources *resources = broadcast->scope->resources;
    struct fraction fps = broadcast->scope->setup.drawing.settings.fps;
    broadcast->shape = broadcast->frame->picture.shape;
    if (!reserve(broadcast, broadcast->shape, problem))
        return false;

    struct child_spec spec = {
        .is_fed = true, .file = -1, .has_turn = true, .seconds = resources->limits.ffmpeg_timeout};
    struct arguments *arguments = &spec.arguments;
    recipe_begin(arguments);
    ARGUMENTS_ADD(arguments, "-copyts", NO_PROBING, "-f", "ivf", COLOURS, "-i", CHILD_FEED_0,
                  "-c:v", "libx264", "-preset", "superfast", "-tune", "zerolatency", "-crf", "19",
                  "-aq-mode", "3", "-sc_threshold", "0", "-pix_fmt", "+yuv420p", COLOURS);
    /* A late viewer begins at most half a second in the past. */
    arguments_add_option(arguments, "-g", "%d", (int)MAX(fps.numerator / fps.denominator / 2, 2));
    arguments_add_option(arguments, "-threads:v", "%d",
                         MIN(queue_engine(resources->queue)->threads, THREADS_MAX));
    ARGUMENTS_ADD(arguments, "-f", "mpegts", "-pat_period", "86400", "-sdt_period", "86400",
                  "-mpegts_flags", "initial_discontinuity", "-omit_video_pes_length", "0",
                  "-muxdelay", "0.05", "-flush_packets", "1", CHILD_OUTPUT);
    broadcast->child = child_start(resources->ffmpeg, &spec, on_child_news, broadcast, problem);
    return broadcast->child;
}

static void add_number(struct broadcast *broadcast, uint64_t number, size_t size)
{
    number = htole64(number);
    memcpy(broadcast->head + broadcast->head_size, &number, size);
    broadcast->head_size += size;
}

static void add_stream_head(struct broadcast *broadcast)
{
    static const char OPENING[] = "DKIF\0\0\x20\0I420"; /* version 0, and IVF_HEAD_SIZE */
    struct fraction fps = broadcast->scope->setup.drawing.settings.fps;
    while (fps.numerator > INT32_MAX)
        fps = (struct fraction){fps.numerator / 2, fps.denominator / 2};
    broadcast->head_size = sizeof OPENING - 1;
    memcpy(broadcast->head, OPENING, broadcast->head_size);
    add_number(broadcast, broadcast->shape.width, 2);
    add_number(broadcast, broadcast->shape.height, 2);
    add_number(broadcast, fps.numerator, 4);
    add_number(broadcast, fps.denominator, 4);
    add_number(broadcast, 0, 8);
}

/* Returns whether the child has taken all of it. */
static bool write_frame(struct broadcast *broadcast)
{
    const struct picture *picture = &broadcast->frame->picture;
    size_t head_size = broadcast->head_size, *written = &broadcast->written;
    if (*written < head_size)
        *written +=
            child_write(broadcast->child, 0, broadcast->head + *written, head_size - *written);
    if (*written >= head_size)
        *written += child_write(broadcast->child, 0, picture->bytes + (*written - head_size),
                                head_size + picture->size - *written);
    return *written == head_size + picture->size;
}

static void end_feed(struct broadcast *broadcast)
{
    if (broadcast->child)
        child_end_feed(broadcast->child, 0);
    broadcast->child_has_all = broadcast->child;
}

/* Until it has to wait for a frame or for the child. */
static bool feed_child(struct broadcast *broadcast, struct problem *problem)
{
    while (!broadcast->child_has_all) {
        if (!broadcast->frame)
            broadcast->frame = converter_take(&broadcast->reader);
        const struct conversion *frame = broadcast->frame;
        if (!frame) {
            if (converter_is_over(&broadcast->reader))
                end_feed(broadcast);
            break;
        }
        if (frame->failed)
            return problem_no_memory(problem);
        if (broadcast->head_size == 0) {
            if (!broadcast->child) {
                if (!start_child(broadcast, problem))
                    return false;
                add_stream_head(broadcast);
            } else if (memcmp(&frame->picture.shape, &broadcast->shape, sizeof broadcast->shape) !=
                       0) {
                end_feed(broadcast);
                break;
            }
            add_number(broadcast, frame->picture.size, 4);
            add_number(broadcast, frame->frame->number + broadcast->scope->pace.left_out, 8);
        }
        if (!write_frame(broadcast))
            break;
        conversion_release(&broadcast->frame);
        broadcast->head_size = broadcast->written = 0;
    }
    return true;
}

/* Life */

/* Its viewers may still read what is left, and a new one gets a new broadcast. */
static void stop(struct broadcast *broadcast, enum stream_state state)
{
    struct resources *resources = broadcast->scope->resources;
    broadcast->state = state;
    broadcast->scope->broadcast = NULL;
    close_child(broadcast);
    conversion_release(&broadcast->frame);
    converter_leave(&broadcast->reader);
    ledger_give_back(&resources->ledger, broadcast->reserved);
    ffmpeg_end_turn(resources->ffmpeg);
    broadcast->scope->identity.tenant->ffmpeg_turns--;
}

void broadcast_advance(struct broadcast *broadcast)
{
    struct problem *problem = &broadcast->problem;
    if (broadcast->state != STREAM_OPEN)
        return;
    if ((broadcast->child && !read_child(broadcast, problem)) || !feed_child(broadcast, problem)) {
        log_line("a live scope's ts stream has failed: %s", problem->detail);
        stop(broadcast, STREAM_FAILED);
    } else if (!broadcast->child && converter_is_over(&broadcast->reader)) {
        stop(broadcast, STREAM_ENDED);
    }
}

static void on_child_news(void *context)
{
    scope_tell(((struct broadcast *)context)->scope);
}

struct ts_block *broadcast_take(const struct broadcast *broadcast, int64_t number)
{
    struct ts_block *block = TAILQ_FIRST(&broadcast->blocks);
    if (!broadcast->latest_key || number < block->number)
        block = broadcast->latest_key;
    while (block && block->number < number)
        block = TAILQ_NEXT(block, link);
    if (block)
        block->holders++;
    return block;
}

enum stream_state broadcast_state(const struct broadcast *broadcast, struct problem *problem)
{
    *problem = broadcast->problem;
    return broadcast->state;
}

/* A viewer may stay for days, so the turn counts against its tenant's share. */
static bool take_turn(struct scope *scope, struct problem *problem)
{
    struct tenant *tenant = scope->identity.tenant;
    if (tenant->ffmpeg_turns >= tenant_part(tenant, scope->resources->limits.max_ffmpeg))
        return problem_set(problem, PROBLEM_BUSY, NULL,
                           "other requests of the tenant %s hold its part of --max-ffmpeg "
                           "(--tenant-share); close one, or use format=mjpeg",
                           tenant->name);
    if (!ffmpeg_take_turn(scope->resources->ffmpeg, problem))
        return false;
    tenant->ffmpeg_turns++;
    return true;
}

struct broadcast *broadcast_join(struct scope *scope, struct problem *problem)
{
    struct ffmpeg *ffmpeg = scope->resources->ffmpeg;
    struct problem lack;
    if (scope->broadcast) {
        scope->broadcast->holders++;
        return scope->broadcast;
    }
    if (!ffmpeg_has(ffmpeg, "libx264", &lack)) {
        problem_set(problem, lack.kind, "format", "format is ts, and %.400s; or use format=mjpeg",
                    lack.detail);
        return NULL;
    }
    struct broadcast *broadcast = calloc(1, sizeof *broadcast);
    if (!broadcast) {
        problem_no_memory(problem);
        return NULL;
    }
    if (!take_turn(scope, problem)) {
        free(broadcast);
        return NULL;
    }
    broadcast->scope = scope;
    broadcast->holders = 1;
    TAILQ_INIT(&broadcast->blocks);
    converter_join(&broadcast->reader, scope, FORM_YUV);
    scope->broadcast = broadcast;
    if (!reserve(broadcast, scope_shape(scope), problem)) {
        broadcast_leave(broadcast);
        return NULL;
    }
    broadcast_advance(broadcast);
    return broadcast;
}

void broadcast_leave(struct broadcast *broadcast)
{
    if (--broadcast->holders > 0)
        return;
    if (broadcast->state == STREAM_OPEN)
        stop(broadcast, STREAM_ENDED);
    drop_blocks_before(broadcast, NULL);
    free(broadcast);
}
