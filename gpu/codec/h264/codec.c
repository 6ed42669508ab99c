/* H.264 as a codec of the engine, and its half for the CPU. */
#include "gpu/codec/codec.h"
#include "gpu/codec/h264/encoder.h"
#include "gpu/codec/h264/model/source.h"
#include "gpu/codec/h264/packet.h"
#include "gpu/cpu/encoder.h"

enum {
    ROW_BYTES_MAX = 4 * 8192,

    /* A wavefront takes milliseconds however few frames it holds, so a GPU wants as many as it can
     * have. It may spend this part of its memory on them. */
    DEVICE_SHARE_DIVISOR = 4,
};

static size_t frame_bytes(const struct drawing *drawing, const struct look *look)
{
    (void)look;
    struct h264_shape shape = h264_shape_of(drawing);
    return h264_packet_bytes_max(&shape);
}

static struct codec_needs needs(const struct drawing *drawing, const struct look *look,
                                const struct engine_info *engine)
{
    struct h264_batch frame = h264_batch_of(h264_shape_of(drawing), 0, 0, 1);
    struct layout early = {0}, late = {0};
    h264_lay_out(&frame, &early, &late);
    bool on_gpu = engine->backend == BACKEND_CUDA;
    return (struct codec_needs){
        .state_bytes = h264_state_bytes(&frame.shape),
        .frame_scratch =
            late.size +
            (on_gpu ? ENGINE_DEPTH * (early.size + frame_bytes(drawing, look)) : early.size),
        .batch_scratch = engine->device_memory / DEVICE_SHARE_DIVISOR,
        .frames_at_once = on_gpu ? BATCH_MAX_FRAMES : 1,
        .most_frames = BATCH_MAX_FRAMES,
    };
}

/* `first` counts from the pass's first frame. */
static struct h264_batch batch_in(const struct pass *pass, int first, int frames,
                                  struct layout *layout)
{
    struct h264_batch batch = h264_batch_of(h264_shape_of(pass->drawing), pass->first_frame + first,
                                            pass->shown_before + first, frames);
    h264_lay_out(&batch, layout, layout);
    return batch;
}

static size_t scratch_bytes(const struct pass *pass, int frames, int threads)
{
    (void)threads;
    struct layout layout = {0};
    batch_in(pass, 0, frames, &layout);
    return layout.size;
}

static void convert_strip(const struct strip *strip, void *context)
{
    const struct h264_batch *batch = context;
    const struct h264_shape *shape = &batch->shape;
    const struct pass *pass = strip->frames->pass;
    const struct palette *palette = pass_palette(pass, strip->frames->first + strip->frame);
    struct yuva table[PALETTE_MAX] = {0};
    for (int i = 0; i < palette->size; i++)
        table[i] = yuva_of(palette->entry[i]);

    uint8_t pixels[2][ROW_BYTES_MAX];
    struct pixel_rows rows = {{pixels[0], pixels[1]}, pass->look->pixel_bytes, table};
    struct mb_pixels *frame = batch->source + strip->frame * frame_macroblocks(shape);
    for (int y = strip->top; y < strip->bottom || y % MB_SIDE; y += 2) {
        for (int i = 0; i < 2; i++)
            strip_paint_row(strip, min_int(y, shape->height - 2) + i, pixels[i]);
        for (int x = 0; x < shape->columns * MB_SIDE; x += 8)
            convert_cell(shape, rows, x, y, frame);
    }
}

static bool encode(const struct cpu_frames *frames, struct packets packets)
{
    const struct pass *pass = frames->pass;
    struct layout layout = {frames->scratch, 0};
    struct h264_batch batch = batch_in(pass, frames->first, frames->count, &layout);
    cpu_for_each_strip(frames, STRIP_ROWS, convert_strip, &batch);
    h264_encode(&batch, pass->codec_state, frames->threads);

    uint8_t *output = pass->output;
    for (int i = 0; i < frames->first; i++)
        output += packets.sizes[i];
    struct h264_slices slices = {batch.slice_sizes, batch.slice_bytes,
                                 slice_bytes_max(&batch.shape)};
    h264_write_packets(
        &batch, slices, output,
        (struct packets){packets.sizes + frames->first, packets.flags + frames->first});
    return true;
}

static const struct cpu_encoder ON_CPU = {scratch_bytes, encode};

const struct codec H264_CODEC = {frame_bytes, needs, &ON_CPU, NULL};
