#include "daemon/output/tar.h"

#include "daemon/output/raw.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TAR_BLOCK = 512,
    TAR_END_SIZE = 2 * TAR_BLOCK, /* zeros after the last member */
};

static const uint8_t ZEROS[TAR_END_SIZE];

/* Numbers are octal text. */
struct ustar_header {
    char name[100], mode[8], owner[8], group[8], size[12], modified[12], checksum[8];
    char type, link[100], magic[6], version[2], unused[247];
};

_Static_assert(sizeof(struct ustar_header) == TAR_BLOCK, "a header fills one block");

static void write_header(uint8_t header[TAR_BLOCK], int64_t index, size_t size)
{
    struct ustar_header made = {
        .mode = "0000644",
        .owner = "0000000",
        .group = "0000000",
        .modified = "07033241600", /* 2000-01-01, since GNU tar warns of a time of 0 */
        .type = '0',
        .magic = "ustar",
        .version = {'0', '0'},
    };
    snprintf(made.name, sizeof made.name, "frame-%06" PRId64 ".png", index);
    snprintf(made.size, sizeof made.size, "%011" PRIo32, (uint32_t)size);

    memset(made.checksum, ' ', sizeof made.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof made; i++)
        sum += ((const uint8_t *)&made)[i];
    snprintf(made.checksum, sizeof made.checksum, "%06o", sum & 0777777);
    memcpy(header, &made, sizeof made);
}

struct tar_stream {
    struct stream stream;
    struct stream *frames;
    int64_t number; /* of the next member */
    bool for_socket;
    bool has_begun, has_ending;
    bool holds_byte;
    uint8_t held_byte;

    struct chunk chunk; /* it has no parts until it is laid out */
    uint8_t first_byte;
    struct iovec parts[3 * BATCH_MAX_FRAMES + 2];
    struct frame_place places[BATCH_MAX_FRAMES];
    uint8_t headers[BATCH_MAX_FRAMES][TAR_BLOCK];
};

static void add(struct tar_stream *tar, const void *bytes, size_t size)
{
    if (size > 0)
        chunk_add(&tar->chunk, tar->parts, bytes, size);
}

static void begin_chunk(struct tar_stream *tar)
{
    tar->chunk = (struct chunk){.places = tar->places};
    tar->first_byte = tar->held_byte;
    add(tar, &tar->first_byte, tar->holds_byte);
    tar->holds_byte = false;
}

static void add_header(struct tar_stream *tar, int index, size_t size)
{
    write_header(tar->headers[index], tar->number++, size);
    add(tar, tar->headers[index], TAR_BLOCK);
}

static void hold_last_byte(struct tar_stream *tar)
{
    struct iovec *last = &tar->parts[tar->chunk.part_count - 1];
    tar->held_byte = ((const uint8_t *)last->iov_base)[--last->iov_len];
    tar->holds_byte = true;
    tar->chunk.size--;
}

static void add_members(struct tar_stream *tar, const struct chunk *frames)
{
    for (int i = 0; i < frames->part_count; i++) {
        size_t size = frames->parts[i].iov_len;
        add_header(tar, i, size);
        tar->places[i] = (struct frame_place){tar->chunk.size, size};
        add(tar, frames->parts[i].iov_base, size);
        add(tar, ZEROS, (TAR_BLOCK - size % TAR_BLOCK) % TAR_BLOCK);
    }
    tar->has_begun = true;
    tar->chunk.frames = frames->frames;
    tar->chunk.is_mark = frames->is_mark;
}

static void add_ending(struct tar_stream *tar, bool is_whole)
{
    if (is_whole)
        add(tar, ZEROS, TAR_END_SIZE);
    else
        add_header(tar, 0, TAR_BLOCK);
    tar->chunk.is_last = is_whole;
    tar->has_ending = true;
}

static const struct chunk *peek(struct stream *stream)
{
    struct tar_stream *tar = (struct tar_stream *)stream;
    if (tar->chunk.part_count > 0)
        return &tar->chunk;

    const struct chunk *frames = stream_peek(tar->frames);
    enum stream_state state = tar->frames->state;
    bool needs_ending = state == STREAM_ENDED || (tar->for_socket && tar->has_begun);
    if (!frames && (state == STREAM_OPEN || tar->has_ending || !needs_ending))
        return stream_follow(stream, tar->frames);

    begin_chunk(tar);
    if (frames)
        add_members(tar, frames);
    if (!frames || frames->is_last)
        add_ending(tar, frames || state == STREAM_ENDED);
    else if (tar->for_socket)
        hold_last_byte(tar);
    return &tar->chunk;
}

static void consume(struct stream *stream)
{
    struct tar_stream *tar = (struct tar_stream *)stream;
    if (tar->chunk.frames > 0)
        stream_consume(tar->frames);
    tar->chunk.part_count = 0;
}

static void close_tar(struct stream *stream)
{
    stream_close(((struct tar_stream *)stream)->frames);
    free(stream);
}

struct stream *tar_open(struct stream *frames, int64_t first_number, bool for_socket)
{
    struct tar_stream *tar = calloc(1, sizeof *tar);
    if (!tar) {
        stream_close(frames);
        return NULL;
    }
    tar->stream = (struct stream){.peek = peek, .consume = consume, .close = close_tar};
    tar->frames = frames;
    tar->number = first_number;
    tar->for_socket = for_socket;
    return &tar->stream;
}

static struct stream *join_frames(const struct mux_request *request, struct stream *frames,
                                  struct problem *problem)
{
    struct stream *tar = tar_open(frames, request->frames_before, request->file == TO_SOCKET);
    if (!tar)
        problem_no_memory(problem);
    return tar;
}

static struct stream *open_muxer(const struct mux_request *request, struct problem *problem)
{
    struct stream *frames = raw_open(request, problem);
    return frames ? join_frames(request, frames, problem) : NULL;
}

static const struct piecework PIECEWORK = {.open = raw_open_piece, .join = join_frames};

const struct muxer TAR_MUXER = {.open = open_muxer, .piecework = &PIECEWORK};
