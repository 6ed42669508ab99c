#include "gpu/codec/png/deflater.h"

#include "gpu/codec/png/stream.h"

#include <stdlib.h>
#include <string.h>

size_t deflater_run(struct deflater *deflater, uint8_t *plain, size_t size, bool is_last,
                    uint8_t *out)
{
    /* ISA-L's x86 code for the first byte of a stream without history hashes the stream's own
     * address in place of the data, so the matches that it finds vary from thread to thread.
     * That code never runs here: the first byte goes out as a stored block (RFC 1951, 3.2.4), and
     * is the dictionary for the rest. */
    const uint8_t first_block[] = {0, 0x01, 0x00, 0xfe, 0xff, plain[0]};
    memcpy(out, first_block, sizeof first_block);

    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_init(stream);
    /* 2 would save up to 9% of the bytes, for 5% more work. */
    stream->level = 1;
    stream->level_buf = deflater->level_memory;
    stream->level_buf_size = sizeof deflater->level_memory;
    stream->next_in = plain + 1;
    stream->avail_in = size - 1;
    stream->next_out = out + sizeof first_block;
    stream->avail_out = deflate_bound(size) - sizeof first_block;
    stream->flush = is_last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = is_last;
    if (isal_deflate_set_dict(stream, plain, 1) != COMP_OK || isal_deflate(stream) != COMP_OK ||
        stream->avail_in > 0 || stream->avail_out == 0)
        abort(); /* there is room for whatever it writes */
    return sizeof first_block + stream->total_out;
}
