/* One batch's way through the device: its memory, its upload, its kernels and its download. */
#include "gpu/cuda/device.cuh"

#include <chrono>

/* A wait spins for this long before it sleeps. Waking can cost 0.4 ms, which a preview or a fast
 * GPU's batch would feel. */
constexpr std::chrono::milliseconds SPIN_TIME(3);

struct batch_memory {
    device_trace trace;
    device_lightmaps lightmaps;
    encoder_memory encoder;
};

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
        if (pass.trace->looks)
            take(layout, memory.lightmaps.looks, pass.trace->frame_count);
        if (pass.trace->weights)
            take(layout, trace.weights, (size_t)trace.stroke_count * look.planes);
    }
    take(layout, slot.frames.palettes, pass.palette_count);
    take(layout, slot.frames.output, memory.encoder.output);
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

static size_t lay_out_scratch(const pass &pass, device_slot &slot, batch_memory &memory,
                              uint8_t *base)
{
    const look &look = *pass.look;
    layout layout = {base, 0};
    if (!pass.still)
        lay_out_lightmaps(pass, memory.lightmaps, layout);
    device_pixels &pixels = slot.frames.pixels;
    pixels.pitch = look.tile_columns * TILE_SIDE * look.pixel_bytes;
    take(layout, pixels.bytes, (size_t)pass.shown * look.height * pixels.pitch);
    take(layout, slot.frames.scratch, memory.encoder.scratch);
    return layout.size;
}

static cudaError_t arrange(cuda_device &device, device_slot &slot, const pass &pass,
                           batch_memory &memory)
{
    slot.frames.palette_step = pass.palette_count > 1;
    if (pass.shown > 0)
        memory.encoder = pass.cuda_encoder->memory(pass);
    RETURN_IF_FAILED(device_buffer_reserve(slot.memory, lay_out_slot(pass, slot, memory, nullptr)));
    lay_out_slot(pass, slot, memory, slot.memory.bytes);
    RETURN_IF_FAILED(
        device_buffer_reserve(device.scratch, lay_out_scratch(pass, slot, memory, nullptr)));
    lay_out_scratch(pass, slot, memory, device.scratch.bytes);
    RETURN_IF_FAILED(device_buffer_reserve(device.late_scratch, memory.encoder.late_scratch));
    slot.frames.late_scratch = device.late_scratch.bytes;
    return cudaSuccess;
}

template <typename Item>
static cudaError_t copy(const cuda_device &device, Item *to, const Item *from, size_t count)
{
    return cudaMemcpyAsync(to, from, count * sizeof(Item), cudaMemcpyDefault, device.copying);
}

static cudaError_t upload_trace(const cuda_device &device, const pass &pass,
                                const batch_memory &memory)
{
    const device_trace &to = memory.trace;
    const trace &from = *pass.trace;
    RETURN_IF_FAILED(copy(device, to.tone, pass.tone, 1));
    RETURN_IF_FAILED(copy(device, to.frames, from.frames, from.frame_count));
    RETURN_IF_FAILED(copy(device, to.strokes, from.strokes, from.stroke_count));
    if (from.looks)
        RETURN_IF_FAILED(copy(device, memory.lightmaps.looks, from.looks, from.frame_count));
    if (from.weights)
        RETURN_IF_FAILED(
            copy(device, to.weights, from.weights, (size_t)from.stroke_count * pass.look->planes));
    return cudaSuccess;
}

static cudaError_t upload(const cuda_device &device, const device_slot &slot, const pass &pass,
                          const batch_memory &memory)
{
    if (!pass.still)
        RETURN_IF_FAILED(upload_trace(device, pass, memory));
    if (pass.shown > 0 && pass.cuda_encoder->reads_palettes)
        RETURN_IF_FAILED(copy(device, slot.frames.palettes, pass.palettes, pass.palette_count));
    RETURN_IF_FAILED(cudaEventRecord(slot.uploaded, device.copying));
    return cudaStreamWaitEvent(device.drawing, slot.uploaded);
}

static void launch_scope(const pass &pass, const batch_memory &memory, device_pixels pixels,
                         cudaStream_t stream)
{
    const look &look = *pass.look;
    launch_beam(look, memory.trace, memory.lightmaps, stream);
    launch_phosphor(pass, *static_cast<device_canvas *>(pass.canvas), memory.lightmaps, stream);
    if (pass.shown == 0)
        return;
    if (look.glows)
        launch_glow(look, memory.lightmaps, pass.shown, stream);
    launch_shade(look, memory.trace.tone, memory.lightmaps, pass.shown, pixels, stream);
}

cudaError_t batch_queue(cuda_device &device, device_slot &slot, const pass &pass)
{
    batch_memory memory = {};
    RETURN_IF_FAILED(arrange(device, slot, pass, memory));
    RETURN_IF_FAILED(upload(device, slot, pass, memory));
    if (pass.still)
        launch_still(*pass.still, slot.frames.pixels, device.drawing);
    else
        launch_scope(pass, memory, slot.frames.pixels, device.drawing);
    if (pass.shown > 0)
        pass.cuda_encoder->launch(pass, slot.frames, device.drawing);
    RETURN_IF_FAILED(cudaGetLastError());
    RETURN_IF_FAILED(cudaEventRecord(slot.drawn, device.drawing));
    if (pass.shown == 0 || !pass.cuda_encoder->launch_late)
        return cudaSuccess;

    RETURN_IF_FAILED(cudaStreamWaitEvent(device.late, slot.drawn));
    pass.cuda_encoder->launch_late(pass, slot.frames, device.late);
    RETURN_IF_FAILED(cudaGetLastError());
    return cudaEventRecord(slot.drawn, device.late);
}

/* The output is shared with the daemon and mostly untouched, so it is not pinned. The driver would
 * stage the copy too, but on one thread. Each part is copied out while the next comes in. */
cudaError_t device_download(const cuda_device &device, void *to, const void *from, size_t size)
{
    auto part_at = [&](size_t at) { return size - at < STAGING_BYTES ? size - at : STAGING_BYTES; };
    auto staging_for = [&](size_t at) { return device.staging[at / STAGING_BYTES % 2]; };
    auto fetch = [&](size_t at) {
        return copy(device, staging_for(at), static_cast<const uint8_t *>(from) + at, part_at(at));
    };
    RETURN_IF_FAILED(fetch(0));
    for (size_t at = 0; at < size; at += STAGING_BYTES) {
        RETURN_IF_FAILED(cudaStreamSynchronize(device.copying));
        if (at + STAGING_BYTES < size)
            RETURN_IF_FAILED(fetch(at + STAGING_BYTES));
        buffer_copy(static_cast<uint8_t *>(to) + at, staging_for(at), part_at(at),
                    part_at(at) > THREADS_PAY_BYTES ? device.threads : 1);
    }
    return cudaSuccess;
}

int device_host_threads(const cuda_device &device)
{
    return device.threads;
}

static cudaError_t wait_for(cudaEvent_t event)
{
    using clock = std::chrono::steady_clock;
    for (auto until = clock::now() + SPIN_TIME; clock::now() < until;) {
        cudaError_t error = cudaEventQuery(event);
        if (error != cudaErrorNotReady)
            return error;
    }
    return cudaEventSynchronize(event);
}

cudaError_t batch_collect(cuda_device &device, device_slot &slot, const pass &pass, packets packets)
{
    RETURN_IF_FAILED(wait_for(slot.drawn));
    return pass.shown > 0 ? pass.cuda_encoder->collect(device, pass, slot.frames, packets)
                          : cudaSuccess;
}
