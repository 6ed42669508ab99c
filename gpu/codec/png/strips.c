#include "gpu/codec/png/strips.h"

#include "gpu/codec/png/chunks.h"
#include "gpu/codec/png/stream.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>

enum {
    STREAM_PLACES = 4,
    PLACE_STEP = 1 << 16,
};

/* What a thread works in. `rows` holds a filtered strip, and then two rows of pixels. */
struct deflater {
    uint8_t stream_places[sizeof(struct isal_zstream) + (STREAM_PLACES - 1) * PLACE_STEP];
    uint8_t level_memory[ISAL_DEF_LVL1_DEFAULT];
    uint8_t rows[];
};

struct deflated_strip {
    uint32_t size, plain_size, adler;
    uint8_t bytes[];
};

/* The encoder's scratch: a deflater for each thread, and then each strip of each frame. */
struct strip_memory {
    uint8_t *deflaters, *strips;
    size_t deflater_size, strip_size, size;
    int strips_a_frame;
};

static struct strip_memory lay_out(const struct look *look, int frames, int threads, void *base)
{
    const size_t line = 64;
    size_t filtered = filtered_bytes(look, STRIP_ROWS);
    struct strip_memory memory = {
        .deflater_size =
            roundup(sizeof(struct deflater) + filtered_bytes(look, STRIP_ROWS + 2), line),
        .strip_size = roundup(sizeof(struct deflated_strip) + deflate_bound(filtered), line),
        .strips_a_frame = (look->height + STRIP_ROWS - 1) / STRIP_ROWS,
    };
    struct layout layout = {base, 0};
    memory.deflaters = layout_take(&layout, threads * memory.deflater_size);
    memory.strips = layout_take(&layout, memory.strip_size * frames * memory.strips_a_frame);
    memory.size = layout.size;
    return memory;
}

static struct deflated_strip *strip_at(const struct strip_memory *memory, int frame, int strip)
{
    return (void *)(memory->strips + (frame * memory->strips_a_frame + strip) * memory->strip_size);
}

/* Whether one of the first three bytes of any window is filed under `hash`. The table holds offsets
 * within a window, so an entry that is never replaced stands for those bytes in each. */
static bool meets_start_of_window(unsigned hash, uint8_t *rows, size_t size)
{
    /* A short input gets a smaller table. */
    unsigned compared = size > ISAL_DEF_HIST_SIZE ? IGZIP_LVL1_HASH_SIZE - 1 : 0xff;
    for (size_t window = 0; window < size; window += ISAL_DEF_HIST_SIZE)
        for (size_t at = window; at < window + 3 && at + sizeof(uint32_t) <= size; at++)
            if (((hash ^ crc32_iscsi(rows + at, sizeof(uint32_t), 0)) & compared) == 0)
                return true;
    return false;
}

/* ISA-L's x86 code files the third byte under a hash of the stream's own address from bit 16 up,
 * in place of a hash of the data. If that meets the true hash of one of the first three bytes,
 * other matches are found, and the output would depend on the thread. So the stream lies where it
 * does not. */
static struct isal_zstream *place_stream(struct deflater *deflater, size_t size)
{
    uint8_t *place = deflater->stream_places;
    for (int tried = 1; tried < STREAM_PLACES; tried++) {
        uint32_t address = (uint32_t)((uintptr_t)place / PLACE_STEP);
        unsigned hash = crc32_iscsi((uint8_t *)&address, sizeof address, 0);
        if (!meets_start_of_window(hash, deflater->rows, size))
            break;
        place += PLACE_STEP;
    }
    return (struct isal_zstream *)place;
}

static void deflate_rows(struct deflater *deflater, size_t size, bool is_last,
                         struct deflated_strip *strip)
{
    struct isal_zstream *stream = place_stream(deflater, size);
    isal_deflate_stateless_init(stream);
    /* ISA-L 2.30 leaves this as it finds it. 2 would save up to 9% of the bytes, for 5% more work.
     */
    stream->hist_bits = ISAL_DEF_MAX_HIST_BITS;
    stream->level = 1;
    stream->level_buf = deflater->level_memory;
    stream->level_buf_size = sizeof deflater->level_memory;
    stream->next_in = deflater->rows;
    stream->avail_in = size;
    stream->next_out = strip->bytes;
    stream->avail_out = deflate_bound(size);
    /* A full flush ends on a byte and refers to nothing before it, so strips can be joined. */
    stream->flush = is_last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = is_last;
    if (isal_deflate_stateless(stream) != COMP_OK)
        abort(); /* it stores what it cannot shrink, and there is room for that */

    strip->size = stream->total_out;
    strip->plain_size = size;
    strip->adler = isal_adler32(1, deflater->rows, size);
}

static void encode_strip(const struct strip *strip, void *context)
{
    const struct strip_memory *memory = context;
    const struct look *look = strip->frames->pass->look;
    struct deflater *deflater = (void *)(memory->deflaters + strip->thread * memory->deflater_size);
    int row_bytes = look_row_bytes(look);
    uint8_t *even_row = deflater->rows + filtered_bytes(look, STRIP_ROWS);
    uint8_t *rows[2] = {even_row, even_row + row_bytes};

    /* A strip begins on an even row. */
    if (strip->top > 0)
        strip_paint_row(strip, strip->top - 1, rows[1]);
    else
        memset(rows[1], 0, row_bytes);
    for (int y = strip->top; y < strip->bottom; y++) {
        uint8_t *filtered = deflater->rows + filtered_bytes(look, y - strip->top);
        strip_paint_row(strip, y, rows[y % 2]);
        filtered[0] = PNG_ROW_FILTER_UP;
        strip->frames->kernels->subtract_row(rows[y % 2], rows[1 - y % 2], row_bytes, filtered + 1);
    }
    deflate_rows(deflater, filtered_bytes(look, strip->bottom - strip->top),
                 strip->bottom == look->height,
                 strip_at(memory, strip->frame, strip->top / STRIP_ROWS));
}

/* Returns the stream's size. */
static uint32_t join_strips(const struct strip_memory *memory, int frame, uint8_t *stream)
{
    uint16_t header = htobe16(ZLIB_HEADER);
    uint8_t *at = mempcpy(stream, &header, sizeof header);
    uint32_t adler = 1;
    for (int i = 0; i < memory->strips_a_frame; i++) {
        const struct deflated_strip *strip = strip_at(memory, frame, i);
        at = mempcpy(at, strip->bytes, strip->size);
        adler = adler32_combine(adler, strip->adler, strip->plain_size);
    }
    adler = htobe32(adler);
    return (uint8_t *)mempcpy(at, &adler, sizeof adler) - stream;
}

static size_t scratch_bytes(const struct pass *pass, int frames, int threads)
{
    return lay_out(pass->look, frames, threads, NULL).size;
}

static bool encode(const struct cpu_frames *frames, struct packets packets)
{
    const struct pass *pass = frames->pass;
    struct strip_memory memory =
        lay_out(pass->look, frames->most, frames->threads, frames->scratch);
    cpu_for_each_strip(frames, STRIP_ROWS, encode_strip, &memory);

    uint32_t head_size = png_head_size(pass);
    uint8_t *file = pass->output;
    for (int i = 0; i < frames->first; i++)
        file += head_size + packets.sizes[i] + PNG_TAIL_SIZE;
    for (int i = 0; i < frames->count; i++) {
        uint32_t size = packets.sizes[frames->first + i] =
            join_strips(&memory, i, file + head_size);
        file += head_size + size + PNG_TAIL_SIZE;
    }
    if (frames->first + frames->count == pass->shown)
        png_wrap_streams(pass, frames->threads, packets);
    return true;
}

const struct cpu_encoder FAST_PNG_ON_CPU = {scratch_bytes, encode};
