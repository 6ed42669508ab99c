#include "gpu/codec/png/strips.h"

#include <endian.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zlib.h>

struct deflater {
    struct isal_zstream stream;
    uint8_t level_memory[ISAL_DEF_LVL1_DEFAULT];
};

int strip_count(const struct look *look)
{
    return (look->height + STRIP_ROWS - 1) / STRIP_ROWS;
}

size_t strip_room(const struct look *look)
{
    return deflate_bound(filtered_bytes(look, STRIP_ROWS));
}

size_t strip_work_bytes(void)
{
    return sizeof(struct deflater);
}

void strip_deflate(struct strip *strip, uint8_t *filtered, size_t size, bool is_last, void *work)
{
    struct deflater *deflater = work;
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->level_memory;
    stream->level_buf_size = sizeof deflater->level_memory;
    stream->next_in = filtered;
    stream->avail_in = size;
    stream->next_out = strip->deflated;
    stream->avail_out = deflate_bound(size);
    /* A full flush ends on a byte and refers to nothing before it, so strips can be joined. */
    stream->flush = is_last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = is_last;
    if (isal_deflate_stateless(stream) != COMP_OK)
        abort(); /* it stores what it cannot shrink, and there is room for that */

    strip->size = stream->total_out;
    strip->plain_size = size;
    strip->adler = isal_adler32(1, filtered, size);
}

uint32_t strips_join(const struct strip *strips, int count, uint8_t *stream)
{
    uint16_t header = htobe16(ZLIB_HEADER);
    uint8_t *at = mempcpy(stream, &header, sizeof header);
    uint32_t adler = 1;
    for (int i = 0; i < count; i++) {
        at = mempcpy(at, strips[i].deflated, strips[i].size);
        adler = adler32_combine(adler, strips[i].adler, strips[i].plain_size);
    }
    adler = htobe32(adler);
    return (uint8_t *)mempcpy(at, &adler, sizeof adler) - stream;
}
