#include "daemon/input/container.h"

#include <ctype.h>
#include <endian.h>
#include <string.h>
#include <sys/param.h>

enum {
    CHUNKS_MAX = 1000, /* before the samples */
    ID3_HEADER_SIZE = 10,
    FIRST_CHUNK = 12,
    RF64_DATA_LENGTH = 28, /* offsets of 64-bit lengths */
    WAVE64_FILE_LENGTH = 16,
    OGG_PAGE_MAX = 65307,
    OGG_HEADER_SIZE = 27, /* its last byte counts the lengths that follow it */
    OGG_FLAGS = 5,
    OGG_LAST_PAGE = 4,
    XING_REACH = 64, /* from the first frame's start to past its file length */
    XING_FRAMES_AND_LENGTH = 3,
};

struct chunk {
    char name[4];
    uint32_t length;
};

int64_t container_read(const struct container *container, int64_t offset, void *bytes, int64_t size)
{
    if (offset < 0 || offset >= container->size || size <= 0)
        return 0;
    int64_t count = upload_read(container->upload, container->start + offset, bytes, size);
    if (count <= 0)
        return 0;

    int64_t from = MAX(container->blank_length, offset);
    int64_t to = MIN(container->blank_length + (int64_t)sizeof(uint32_t), offset + count);
    if (container->blank_length && from < to)
        memset((uint8_t *)bytes + (from - offset), 0xff, to - from);
    return count;
}

/* Some taggers put ID3 in front of any file. Its length has seven bits in each byte. */
static int64_t id3_size(const struct upload *upload)
{
    uint8_t header[ID3_HEADER_SIZE];
    if (upload_read(upload, 0, header, sizeof header) != sizeof header ||
        memcmp(header, "ID3", 3) != 0)
        return 0;
    int64_t size = 0;
    for (int i = 6; i < ID3_HEADER_SIZE; i++)
        size = size << 7 | (header[i] & 0x7f);
    bool has_footer = header[5] & 0x10;
    return size + ID3_HEADER_SIZE * (has_footer ? 2 : 1);
}

static bool read_chunk(const struct container *container, int64_t offset, bool big_endian,
                       struct chunk *chunk)
{
    if (container_read(container, offset, chunk, sizeof *chunk) != sizeof *chunk)
        return false;
    chunk->length = big_endian ? be32toh(chunk->length) : le32toh(chunk->length);
    return true;
}

static uint64_t read_long_length(const struct container *container, int64_t offset)
{
    uint64_t length = 0;
    container_read(container, offset, &length, sizeof length);
    return le64toh(length);
}

/* Returns the offset of the chunk's content, or 0. */
static int64_t find_chunk(const struct container *container, const char *name, bool big_endian,
                          struct chunk *chunk)
{
    int64_t offset = FIRST_CHUNK;
    for (int i = 0; i < CHUNKS_MAX && read_chunk(container, offset, big_endian, chunk); i++) {
        offset += sizeof *chunk;
        if (memcmp(chunk->name, name, sizeof chunk->name) == 0)
            return offset;
        offset += (int64_t)chunk->length + chunk->length % 2;
    }
    return 0;
}

static bool chunk_begins_at(const struct container *container, int64_t offset, bool big_endian)
{
    struct chunk chunk;
    if (!read_chunk(container, offset, big_endian, &chunk))
        return false;
    for (size_t i = 0; i < sizeof chunk.name; i++)
        if (!isprint((unsigned char)chunk.name[i]))
            return false;
    return chunk.length <= container->size - offset - (int64_t)sizeof chunk;
}

/* Programs that write to a pipe put down 0, or about 2 or 4 GiB. */
static bool is_placeholder(uint32_t length)
{
    return length == 0 || (length >= 0x7f000000 && length <= 0x80000000) || length >= 0xffff0000;
}

static void check_length(struct container *container, const char *name, bool big_endian)
{
    struct chunk chunk;
    int64_t content = find_chunk(container, name, big_endian, &chunk);
    if (!content)
        return;
    int64_t end = content + chunk.length;
    /* A length that leads straight to another chunk is true, whatever it looks like. */
    if (is_placeholder(chunk.length) && !chunk_begins_at(container, end, big_endian))
        container->blank_length = content - (int64_t)sizeof chunk.length;
    else
        container->ends_early = end > container->size;
}

static void check_rf64_length(struct container *container)
{
    struct chunk chunk;
    int64_t content = find_chunk(container, "data", false, &chunk);
    uint64_t length = read_long_length(container, RF64_DATA_LENGTH);
    if (length == 0 && !chunk_begins_at(container, content, false))
        container->blank_length = RF64_DATA_LENGTH;
    else
        container->ends_early = length > (uint64_t)(container->size - content);
}

/* Whether a page that closes a stream lies whole in the file's tail. */
static bool ogg_has_end(const struct container *container)
{
    uint8_t tail[OGG_PAGE_MAX + OGG_HEADER_SIZE];
    int64_t size = container_read(container, MAX(container->size - (int64_t)sizeof tail, 0), tail,
                                  sizeof tail);
    for (int64_t page = size - OGG_HEADER_SIZE; page >= 0; page--) {
        if (memcmp(tail + page, "OggS", sizeof "OggS") != 0) /* with version 0 */
            continue;
        int64_t lengths = page + OGG_HEADER_SIZE, content = lengths + tail[lengths - 1];
        int64_t end = content;
        for (int64_t at = lengths; at < MIN(content, size); at++)
            end += tail[at];
        return end <= size && (tail[page + OGG_FLAGS] & OGG_LAST_PAGE);
    }
    return false;
}

/* What the Xing or Info header in the first frame gives as the file's length, or 0. */
static int64_t mp3_length(const struct container *container)
{
    char head[XING_REACH] = {0};
    struct {
        char name[4];
        uint32_t flags, frames, length;
    } xing;
    container_read(container, 0, head, sizeof head);
    for (size_t at = 0; at + sizeof xing <= sizeof head; at++) {
        memcpy(&xing, head + at, sizeof xing);
        if ((memcmp(xing.name, "Xing", 4) == 0 || memcmp(xing.name, "Info", 4) == 0) &&
            (be32toh(xing.flags) & XING_FRAMES_AND_LENGTH) == XING_FRAMES_AND_LENGTH)
            return be32toh(xing.length);
    }
    return 0;
}

struct container container_examine(const struct upload *upload)
{
    struct container container = {.upload = upload, .start = id3_size(upload)};
    container.size = upload_size(upload) - container.start;
    char head[FIRST_CHUNK] = {0};
    container_read(&container, 0, head, sizeof head);
    bool wave = memcmp(head + 8, "WAVE", 4) == 0;

    if (wave && (memcmp(head, "RIFF", 4) == 0 || memcmp(head, "RIFX", 4) == 0)) {
        container.kind = CONTAINER_WAV;
        check_length(&container, "data", head[3] == 'X');
    } else if (wave && memcmp(head, "RF64", 4) == 0) {
        container.kind = CONTAINER_WAV;
        check_rf64_length(&container);
    } else if (memcmp(head, "riff", 4) == 0) {
        container.kind = CONTAINER_WAV;
        uint64_t length = read_long_length(&container, WAVE64_FILE_LENGTH);
        container.ends_early = length > (uint64_t)container.size && length < INT64_MAX;
    } else if (memcmp(head, "FORM", 4) == 0 && memcmp(head + 8, "AIF", 3) == 0) {
        container.kind = CONTAINER_AIFF;
        check_length(&container, "SSND", true);
    } else if (memcmp(head, "fLaC", 4) == 0) {
        container.kind = CONTAINER_FLAC;
    } else if (memcmp(head, "OggS", 4) == 0) {
        container.ends_early = !ogg_has_end(&container);
    } else if (head[0] == '\xff') {
        container.ends_early = mp3_length(&container) > container.size;
    }
    return container;
}
