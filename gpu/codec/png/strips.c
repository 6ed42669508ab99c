#include "gpu/codec/png/strips.h"

#include "gpu/codec/png/chunks.h"
#include "gpu/codec/png/deflater.h"
#include "gpu/codec/png/stream.h"

#include <endian.h>
#include <sys/param.h>
#include <zlib.h>

/* What a thread works in. `rows` holds a filtered strip, and then two rows of pixels. */
struct strip_workspace {
    struct deflater deflater;
    uint8_t rows[];
};

struct deflated_strip {
    uint32_t size, plain_size, adler;
    uint8_t bytes[];
};

/* The encoder's scratch: a workspace for each thread, and then each strip of each frame. */
struct strip_memory {
    uint8_t *workspaces, *strips;
    size_t workspace_size, strip_size, size;
    int strips_a_frame;
};

static struct strip_memory lay_out(const struct look *look, int frames, int threads, void *base)
{
    const size_t line = 64;
    size_t filtered = filtered_bytes(look, STRIP_ROWS);
    struct strip_memory memory = {
        .workspace_size =
            roundup(sizeof(struct strip_workspace) + filtered_bytes(look, STRIP_ROWS + 2), line),
        .strip_size = roundup(sizeof(struct deflated_strip) + deflate_bound(filtered), line),
        .strips_a_frame = (look->height + STRIP_ROWS - 1) / STRIP_ROWS,
    };
    struct layout layout = {base, 0};
    memory.workspaces = layout_take(&layout, threads * memory.workspace_size);
    memory.strips = layout_take(&layout, memory.strip_size * frames * memory.strips_a_frame);
    memory.size = layout.size;
    return memory;
}

static struct deflated_strip *strip_at(const struct strip_memory *memory, int frame, int strip)
{
    return (void *)(memory->strips + (frame * memory->strips_a_frame + strip) * memory->strip_size);
}

static void encode_strip(const struct strip *strip, void *context)
{
    const struct strip_memory *memory = context;
    const struct look *look = strip->frames->pass->look;
    struct strip_workspace *work =
        (void *)(memory->workspaces + strip->thread * memory->workspace_size);
    int row_bytes = look_row_bytes(look);
    uint8_t *even_row = work->rows + filtered_bytes(look, STRIP_ROWS);
    uint8_t *rows[2] = {even_row, even_row + row_bytes};

    /* A strip begins on an even row. */
    if (strip->top > 0)
        strip_paint_row(strip, strip->top - 1, rows[1]);
    else
        memset(rows[1], 0, row_bytes);
    for (int y = strip->top; y < strip->bottom; y++) {
        uint8_t *filtered = work->rows + filtered_bytes(look, y - strip->top);
        strip_paint_row(strip, y, rows[y % 2]);
        filtered[0] = PNG_ROW_FILTER_UP;
        strip->frames->kernels->subtract_row(rows[y % 2], rows[1 - y % 2], row_bytes, filtered + 1);
    }

    struct deflated_strip *done = strip_at(memory, strip->frame, strip->top / STRIP_ROWS);
    done->plain_size = filtered_bytes(look, strip->bottom - strip->top);
    done->adler = isal_adler32(1, work->rows, done->plain_size);
    done->size = deflater_run(&work->deflater, work->rows, done->plain_size,
                              strip->bottom == look->height, done->bytes);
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
