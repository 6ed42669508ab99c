/* One batch's way through the device: its memory, its upload, its kernels and its download. */
#include "gpu/codec/png/deflate.cuh"
#include "gpu/cuda/device.cuh"

struct batch_memory {
    device_trace trace;
    device_lightmaps lightmaps;
    device_deflate deflate;
    device_pixels pixels;
};

template <typename Item> static void take(layout &layout, Item *&array, size_t count)
{
    array = static_cast<Item *>(layout_take(&layout, count * sizeof(Item)));
}

/* The input and the output, which the other slot's batch must not touch. */
static size_t lay_out_slot(const pass &pass, device_slot &slot, batch_memory &memory, uint8_t *base)
{
    const look &look = *pass.look;
    layout layout = {base, 0};
    if (!pass.still) {
        device_trace &trace = memory.trace;
        trace.stroke_count = pass.trace->stroke_count;
        take(layout, trace.tone, 1);
        take(layout, trace.frames, pass.trace->frame_count);
        take(layout, trace.strokes, trace.stroke_count);
        if (pass.trace->weights)
            take(layout, trace.weights, (size_t)trace.stroke_count * look.planes);
    }
    size_t frame = filtered_bytes(&look, look.height);
    if (pass.deflate)
        frame = pass.room_before + deflate_bound(frame) + pass.room_after;
    take(layout, slot.frame_bits, pass.shown);
    take(layout, slot.output, pass.shown * frame);
    return layout.size;
}

static void lay_out_lightmaps(const pass &pass, device_lightmaps &lightmaps, layout &layout)
{
    const look &look = *pass.look;
    lightmaps.frames = pass.trace->frame_count;
    lightmaps.runs = max_int(blocks_for(pass.trace->longest_frame, WARP), 1);
    size_t count = (size_t)lightmaps.frames * look.planes, shown = (size_t)pass.shown * look.planes;
    take(layout, lightmaps.segments, count * lightmaps.runs * WARP);
    take(layout, lightmaps.run_boxes, count * lightmaps.runs);
    take(layout, lightmaps.lit, count * look_tiles(&look));
    take(layout, lightmaps.worklist, count * look_tiles(&look));
    take(layout, lightmaps.worklist_size, 1);
    take(layout, lightmaps.light, count * look_plane_size(&look));
    take(layout, lightmaps.fresh, count * look_plane_size(&look));
    for (int i = 0; i < 2; i++) {
        take(layout, lightmaps.near[i], shown * halo_cells(&look.near));
        take(layout, lightmaps.wide[i], shown * halo_cells(&look.wide));
    }
}

static size_t lay_out_scratch(const pass &pass, const device_slot &slot, batch_memory &memory,
                              uint8_t *base)
{
    const look &look = *pass.look;
    layout layout = {base, 0};
    if (!pass.still)
        lay_out_lightmaps(pass, memory.lightmaps, layout);
    memory.pixels = {slot.output, look_row_bytes(&look)};
    if (!pass.deflate)
        return layout.size;

    memory.pixels.pitch = look.tile_columns * TILE_SIDE * look.pixel_bytes;
    take(layout, memory.pixels.bytes, (size_t)pass.shown * look.height * memory.pixels.pitch);
    device_deflate &job = memory.deflate;
    job.frames = pass.shown;
    job.rows = look.height;
    job.row_bytes = look_row_bytes(&look);
    job.pixels = memory.pixels;
    take(layout, job.tallies, pass.shown);
    take(layout, job.books, pass.shown);
    take(layout, job.row_bits, (size_t)pass.shown * look.height);
    job.frame_bits = slot.frame_bits;
    job.room_before = pass.room_before;
    job.room_after = pass.room_after;
    job.output = reinterpret_cast<uint32_t *>(slot.output);
    return layout.size;
}

static cudaError_t arrange(cuda_device &device, device_slot &slot, const pass &pass,
                           batch_memory &memory)
{
    RETURN_IF_FAILED(device_buffer_reserve(slot.memory, lay_out_slot(pass, slot, memory, nullptr)));
    lay_out_slot(pass, slot, memory, slot.memory.bytes);
    RETURN_IF_FAILED(
        device_buffer_reserve(device.scratch, lay_out_scratch(pass, slot, memory, nullptr)));
    lay_out_scratch(pass, slot, memory, device.scratch.bytes);
    return cudaSuccess;
}

template <typename Item>
static cudaError_t copy(const cuda_device &device, Item *to, const Item *from, size_t count)
{
    return cudaMemcpyAsync(to, from, count * sizeof(Item), cudaMemcpyDefault, device.copying);
}

static cudaError_t upload(const cuda_device &device, const device_slot &slot, const pass &pass,
                          const device_trace &to)
{
    const trace &from = *pass.trace;
    RETURN_IF_FAILED(copy(device, to.tone, pass.tone, 1));
    RETURN_IF_FAILED(copy(device, to.frames, from.frames, from.frame_count));
    RETURN_IF_FAILED(copy(device, to.strokes, from.strokes, from.stroke_count));
    if (from.weights)
        RETURN_IF_FAILED(
            copy(device, to.weights, from.weights, (size_t)from.stroke_count * pass.look->planes));
    RETURN_IF_FAILED(cudaEventRecord(slot.uploaded, device.copying));
    return cudaStreamWaitEvent(device.drawing, slot.uploaded);
}

static void launch_scope(const pass &pass, const batch_memory &memory, cudaStream_t stream)
{
    const look &look = *pass.look;
    launch_beam(look, memory.trace, memory.lightmaps, stream);
    launch_phosphor(pass, *static_cast<device_canvas *>(pass.canvas), memory.lightmaps, stream);
    if (pass.shown == 0)
        return;
    if (look.glows)
        launch_glow(look, memory.lightmaps, pass.shown, stream);
    launch_shade(look, memory.trace.tone, memory.lightmaps, pass.shown, memory.pixels, stream);
}

cudaError_t batch_queue(cuda_device &device, device_slot &slot, const pass &pass)
{
    batch_memory memory = {};
    RETURN_IF_FAILED(arrange(device, slot, pass, memory));
    if (pass.still) {
        launch_still(*pass.still, memory.pixels, device.drawing);
    } else {
        RETURN_IF_FAILED(upload(device, slot, pass, memory.trace));
        launch_scope(pass, memory, device.drawing);
    }
    if (pass.deflate && pass.shown > 0)
        launch_deflate(memory.deflate, device.drawing);
    RETURN_IF_FAILED(cudaGetLastError());
    return cudaEventRecord(slot.drawn, device.drawing);
}

/* The output is shared with the daemon and mostly untouched, so it is not pinned. The driver would
 * stage the copy too, but on one thread. */
static cudaError_t download(const cuda_device &device, uint8_t *to, const uint8_t *from,
                            size_t size)
{
    for (size_t done = 0; done < size; done += STAGING_BYTES) {
        size_t part = size - done < STAGING_BYTES ? size - done : STAGING_BYTES;
        RETURN_IF_FAILED(copy(device, device.staging, from + done, part));
        RETURN_IF_FAILED(cudaStreamSynchronize(device.copying));
        buffer_copy(to + done, device.staging, part, part > THREADS_PAY_BYTES ? device.threads : 1);
    }
    return cudaSuccess;
}

cudaError_t batch_collect(cuda_device &device, device_slot &slot, const pass &pass, uint32_t *sizes)
{
    RETURN_IF_FAILED(cudaEventSynchronize(slot.drawn));
    size_t bytes = (size_t)pass.shown * pass.look->height * look_row_bytes(pass.look);
    if (pass.deflate) {
        RETURN_IF_FAILED(copy(device, sizes, slot.frame_bits, pass.shown));
        RETURN_IF_FAILED(cudaStreamSynchronize(device.copying));
        bytes = 0;
        for (int i = 0; i < pass.shown; i++) {
            sizes[i] = deflate_stream_bytes(sizes[i]);
            bytes += pass.room_before + sizes[i] + pass.room_after;
        }
    }
    return download(device, pass.output, slot.output, bytes);
}
