#include "daemon/input/container.h"

#include <ctype.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    CHUNKS_MAX = 1000, /* before the samples */
    ID3_HEADER_SIZE = 10,
    FIRST_CHUNK = 12,
    RF64_DATA_LENGTH = 28, /* offsets of 64-bit lengths */
    WAVE64_FILE_LENGTH = 16,
    WAVE64_FIRST_CHUNK = 40,
    WAVE64_CHUNK_HEADER_SIZE = 24,
    WAVE_EXTENSIBLE = 0xfffe,
    AIFF_BY_MASK = 1, /* a kind of layout */
    OGG_PAGE_MAX = 65307,
    OGG_HEADER_SIZE = 27, /* its last byte counts the lengths that follow it */
    OGG_FLAGS = 5,
    OGG_LAST_PAGE = 4,
    XING_REACH = 64, /* from the first frame's start to past its file length */
    XING_FRAMES_AND_LENGTH = 3,
    FLAC_FIRST_BLOCK = 4,
    FLAC_FORMAT = 18, /* 20 bits of rate, 3 of channels, 5 of depth, and 36 of length */
    FLAC_LENGTH_BITS = 36,
    FLAC_COMMENTS = 4,
    ID3V1_SIZE = 128,
    APE_FOOTER_SIZE = 32,
    PADDING_MAX = 512,
    SEARCH_SIZE = 64 << 10,
};

struct chunk {
    char name[4];
    uint32_t length;
};

static void show_flac_length(int64_t samples, int64_t offset, uint8_t *bytes, int64_t count)
{
    const int64_t last = FLAC_FORMAT + sizeof(uint64_t) - 1;
    for (int64_t at = MAX(offset, FLAC_FORMAT); at <= last && at < offset + count; at++) {
        int shift = 8 * (int)(last - at);
        uint8_t ours = (uint8_t)(((UINT64_C(1) << FLAC_LENGTH_BITS) - 1) >> shift);
        bytes[at - offset] = (bytes[at - offset] & ~ours) | (samples >> shift & ours);
    }
}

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
    if (container->flac.samples)
        show_flac_length(container->flac.samples, offset, bytes, count);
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

static bool has_at(const struct container *container, int64_t offset, const char *words)
{
    char found[sizeof "APETAGEX"];
    int64_t size = (int64_t)strlen(words);
    return container_read(container, offset, found, size) == size && !memcmp(found, words, size);
}

bool container_ends_at(const struct container *container, int64_t offset)
{
    int64_t end = container->size;
    if (has_at(container, end - ID3V1_SIZE, "TAG"))
        end -= ID3V1_SIZE;
    return end - offset <= PADDING_MAX || has_at(container, offset, "ID3") ||
           has_at(container, end - APE_FOOTER_SIZE, "APETAGEX") ||
           has_at(container, end - ID3_HEADER_SIZE, "3DI");
}

/* A recorder that dies leaves the length that it last wrote, and `cat` joins whole files. Writers
 * disagree on whether a chunk of odd length is padded. */
static int64_t find_surplus(const struct container *container, int64_t offset, bool big_endian)
{
    for (int i = 0; i < CHUNKS_MAX; i++) {
        struct chunk chunk;
        if (container_read(container, offset, chunk.name, 1) == 1 && !chunk.name[0] && offset % 2)
            offset++;
        if (container_ends_at(container, offset))
            return 0;
        if (!chunk_begins_at(container, offset, big_endian) || has_at(container, offset, "RIFF") ||
            has_at(container, offset, "FORM") || !read_chunk(container, offset, big_endian, &chunk))
            return container->size - offset;
        offset += (int64_t)sizeof chunk + chunk.length;
    }
    return 0;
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
    if (!container->blank_length)
        container->surplus = find_surplus(container, end, big_endian);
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
    if (content && !container->blank_length && !container->ends_early)
        container->surplus = find_surplus(container, content + (int64_t)length, false);
}

static void read_flac_format(struct container *container)
{
    uint64_t format = 0;
    container_read(container, FLAC_FORMAT, &format, sizeof format);
    format = be64toh(format) >> FLAC_LENGTH_BITS;
    container->flac.bits = (int)(format & 31) + 1;
    container->flac.channels = (int)(format >> 5 & 7) + 1;
}

/* Returns false if there is no such tag. */
static bool read_flac_mask(const struct container *container, uint32_t *mask)
{
    static const char TAG[] = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK=";
    uint32_t header = 0; /* a bit for the last block, 7 of its kind, and 24 of its length */
    int64_t offset = FLAC_FIRST_BLOCK;
    for (int i = 0; i < CHUNKS_MAX && !(header >> 31); i++) {
        if (container_read(container, offset, &header, sizeof header) != sizeof header)
            return false;
        header = be32toh(header);
        int64_t length = header & 0xffffff, content = offset + (int64_t)sizeof header;
        offset = content + length;
        if ((header >> 24 & 0x7f) != FLAC_COMMENTS)
            continue;
        char text[SEARCH_SIZE + 1] = "";
        int64_t size = container_read(container, content, text, MIN(length, SEARCH_SIZE));
        const char *tag = memmem(text, size, TAG, strlen(TAG));
        if (tag)
            *mask = strtoul(tag + strlen(TAG), NULL, 16);
        return tag;
    }
    return false;
}

/* FLAC implies speakers for five channels too, but those are far more often x, y, r, g and b. */
static struct speakers flac_speakers(const struct container *container)
{
    static const uint32_t IMPLIED[] = {[4] = 0x33, [6] = 0x3f, [7] = 0x70f, [8] = 0x63f};
    uint32_t mask = IMPLIED[container->flac.channels];
    if (container->flac.channels > 2)
        read_flac_mask(container, &mask);
    return speakers_from_mask(mask);
}

static struct speakers wav_speakers(const struct container *container)
{
    struct {
        uint16_t kind;
        uint8_t other[18];
        uint32_t mask;
    } format = {0};
    struct chunk chunk;
    int64_t content = has_at(container, 0, "riff") && has_at(container, WAVE64_FIRST_CHUNK, "fmt ")
                          ? WAVE64_FIRST_CHUNK + WAVE64_CHUNK_HEADER_SIZE
                          : find_chunk(container, "fmt ", false, &chunk);
    if (content)
        container_read(container, content, &format, sizeof format);
    return speakers_from_mask(le16toh(format.kind) == WAVE_EXTENSIBLE ? le32toh(format.mask) : 0);
}

/* Core Audio's layout has its kind in the upper half of a tag. */
static struct speakers aiff_speakers(const struct container *container)
{
    static const struct {
        uint32_t kind;
        struct speakers speakers;
    } KINDS[] = {{108, {"LRlr"}},     {115, {"LRCc"}},    {117, {"LRClr"}},  {121, {"LRCWlr"}},
                 {122, {"LRlrCW"}},   {123, {"LCRlrW"}},  {124, {"CLRlrW"}}, {125, {"LRCWlrc"}},
                 {126, {"LRCWlrLR"}}, {128, {"LRCWlrlr"}}};
    struct {
        uint32_t tag, mask;
    } layout = {0};
    struct chunk chunk;
    int64_t content = find_chunk(container, "CHAN", true, &chunk);
    if (content)
        container_read(container, content, &layout, sizeof layout);
    uint32_t kind = be32toh(layout.tag) >> 16;
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++)
        if (KINDS[i].kind == kind)
            return KINDS[i].speakers;
    return speakers_from_mask(kind == AIFF_BY_MASK ? be32toh(layout.mask) : 0);
}

struct speakers container_speakers(const struct container *container)
{
    if (container->kind == CONTAINER_FLAC)
        return flac_speakers(container);
    return container->kind == CONTAINER_AIFF ? aiff_speakers(container) : wav_speakers(container);
}

bool container_opus_widens(const struct container *container, const atomic_bool *cancelled)
{
    static const char HEAD[] = "OpusHead\1"; /* and then the number of channels */
    if (!has_at(container, 0, "OggS") || !has_at(container, OGG_HEADER_SIZE + 1, "OpusHead") ||
        !has_at(container, OGG_HEADER_SIZE + 1 + (int64_t)strlen(HEAD), "\1"))
        return false;
    for (int64_t offset = 0; offset < container->size && !atomic_load(cancelled);
         offset += SEARCH_SIZE) {
        uint8_t block[SEARCH_SIZE + sizeof HEAD];
        const uint8_t *end = block + container_read(container, offset, block, sizeof block);
        for (const uint8_t *at = block;
             at < end && (at = memmem(at, end - at - 1, HEAD, strlen(HEAD))); at++)
            if (at[strlen(HEAD)] > 1)
                return true;
    }
    return false;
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
        read_flac_format(&container);
    } else if (memcmp(head, "OggS", 4) == 0) {
        container.ends_early = !ogg_has_end(&container);
    } else if (head[0] == '\xff') {
        int64_t length = mp3_length(&container);
        container.ends_early = length > container.size;
        container.has_trailer = length > 0 && length < container.size;
    }
    return container;
}
