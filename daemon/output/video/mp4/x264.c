#include "daemon/output/video/mp4/x264.h"

#include "daemon/output/video/encoder.h"
#include "daemon/output/video/mp4/backlog.h"
#include "daemon/output/video/mp4/framing.h"
#include "daemon/output/video/recipe.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    READ_SIZE = 256 << 10,
    KEY_INTERVAL_MAX = 240,

    /* The kinds of NAL unit. */
    PLAIN_SLICE = 1,
    IDR_SLICE = 5,
    SEQUENCE_PARAMETERS = 7,
    PICTURE_PARAMETERS = 8,
};

/* docs/video.md has the measurements behind the qualities. The third AQ mode spends bits on the
 * dark glow, where bands would show. A trace seldom moves as a block does, so `good` hardly
 * searches for motion. */
static const struct picture_recipe X264 = {
    .encoder = "libx264",
    .options = {"-bf", "0", "-sc_threshold", "0"},
    .qualities = {{"-preset", "ultrafast"},
                  {"-preset", "veryfast", "-aq-mode", "3", "-x264-params",
                   "me=dia:subme=1:weightp=0"},
                  {"-preset", "medium", "-aq-mode", "3"}},
    .crfs = {23, 19, 14},
    .bytes_a_pixel = {30, 55, 165},
};

struct x264_stream {
    struct stream stream;
    struct movie *movie;
    struct stream *output; /* the child's */
    struct backlog read, packet;
    size_t searched; /* of what is read */

    struct chunk chunk; /* it has no frames until it is laid out */
    struct iovec part;
    uint8_t flags;
};

int x264_key_interval(const struct settings *settings)
{
    return (int)MIN(2 * settings->fps.numerator / settings->fps.denominator, KEY_INTERVAL_MAX);
}

uint64_t x264_memory(const struct settings *settings, int cores)
{
    return recipe_memory(&X264, settings, cores);
}

static bool make_packet(struct x264_stream *x264, const uint8_t *unit, size_t size,
                        struct problem *problem)
{
    uint32_t length = htobe32(size);
    uint8_t *packet = backlog_room(&x264->packet, sizeof length + size);
    if (!packet)
        return problem_no_memory(problem);
    memcpy(mempcpy(packet, &length, sizeof length), unit, size);
    x264->chunk = (struct chunk){.frames = 1, .flags = &x264->flags};
    chunk_add(&x264->chunk, &x264->part, packet, sizeof length + size);
    return true;
}

/* x264 makes one slice of each frame. Its other units, such as its name, are not needed. */
static bool take_unit(struct x264_stream *x264, const uint8_t *unit, size_t size,
                      struct problem *problem)
{
    struct movie *movie = x264->movie;
    int kind = unit[0] & 0x1f;
    if (kind == SEQUENCE_PARAMETERS || kind == PICTURE_PARAMETERS)
        return movie_keep_set(kind == SEQUENCE_PARAMETERS ? &movie->sps : &movie->pps, unit,
                              size) ||
               encoder_unfinished(problem, "its H.264 has unexpected parameter sets");
    if (kind != PLAIN_SLICE && kind != IDR_SLICE)
        return true;
    bool begins_frame = size > 1 && unit[1] & 0x80; /* first_mb_in_slice is 0 */
    if (!begins_frame || movie->sps.size == 0 || movie->pps.size == 0)
        return encoder_unfinished(problem, "its H.264 has an unexpected slice");
    x264->flags = kind == IDR_SLICE ? PACKET_KEY : 0;
    return make_packet(x264, unit, size, problem);
}

/* Returns whether it is worth another step. If not, it waits, or has a problem or no more. */
static bool take_step(struct x264_stream *x264, struct problem *problem)
{
    struct backlog *read = &x264->read;
    bool has_all = x264->output->state == STREAM_ENDED;
    struct framed unit = framing_annex_b(read->bytes, read->size, x264->searched, has_all);
    if (unit.verdict == FRAMED_WRONGLY)
        return encoder_unfinished(problem, "what it wrote is not H.264");
    if (unit.verdict == FRAMED_WHOLE) {
        bool taken = take_unit(x264, read->bytes + unit.offset, unit.size, problem);
        backlog_take(read, unit.offset + unit.size);
        x264->searched = 0;
        return taken;
    }

    x264->searched = read->size;
    uint8_t *room = backlog_room(read, READ_SIZE);
    if (!room)
        return problem_no_memory(problem);
    ssize_t got = stream_read(x264->output, room, READ_SIZE);
    read->size += MAX(got, 0);
    return got > 0 || (got == READ_END && !has_all);
}

static const struct chunk *peek(struct stream *stream)
{
    struct x264_stream *x264 = (struct x264_stream *)stream;
    /* What is read may be hours of small frames, whose sound is not worth waiting for. */
    if (x264->output->state > STREAM_ENDED)
        return stream_follow(stream, x264->output);
    struct problem problem;
    problem.kind = PROBLEM_NONE;
    while (x264->chunk.frames == 0)
        if (!take_step(x264, &problem))
            return problem.kind ? stream_end(stream, STREAM_FAILED, &problem)
                                : stream_follow(stream, x264->output);
    return &x264->chunk;
}

static void consume(struct stream *stream)
{
    ((struct x264_stream *)stream)->chunk.frames = 0;
}

static void close_x264(struct stream *stream)
{
    struct x264_stream *x264 = (struct x264_stream *)stream;
    stream_close(x264->output);
    free(x264->read.memory);
    free(x264->packet.memory);
    free(x264);
}

struct stream *x264_open(const struct mux_request *request, struct movie *movie,
                         struct problem *problem)
{
    const struct drawing *drawing = &request->spec.drawing;
    struct child_spec child = {.file = TO_SOCKET, .has_turn = true};
    recipe_begin(&child.arguments);
    recipe_add_picture_input(&child.arguments, drawing);
    recipe_add_picture(&child.arguments, &X264, drawing,
                       queue_engine(request->resources->queue)->threads);
    arguments_add_option(&child.arguments, "-g", "%d", x264_key_interval(&drawing->settings));
    ARGUMENTS_ADD(&child.arguments, "-f", "h264", CHILD_OUTPUT);

    struct stream *output = encoder_open(request, &child, false, problem);
    if (!output)
        return NULL;
    struct x264_stream *x264 = calloc(1, sizeof *x264);
    if (!x264) {
        stream_close(output);
        problem_no_memory(problem);
        return NULL;
    }
    x264->stream = (struct stream){.peek = peek, .consume = consume, .close = close_x264};
    x264->movie = movie;
    x264->output = output;
    return &x264->stream;
}
