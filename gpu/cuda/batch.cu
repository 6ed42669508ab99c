/* One batch's way through the device: its memory, its upload, its kernels and its download. */
#include "gpu/cuda/layers.cuh"

#include <chrono>

/* A wait spins for this long before it sleeps. Waking can cost 0.4 ms, which a preview or a fast
 * GPU's batch would feel. */
constexpr std::chrono::milliseconds SPIN_TIME(3);

struct batch_memory {
    layer_memory *layers;
    sheet *sheets;
    encoder_memory encoder;
};

/* The input and the output, which the other slot's batch must not touch. */
static size_t lay_out_slot(const pass &pass, device_slot &slot, batch_memory &memory, uint8_t *base)
{
    layout layout = {base, 0};
    for (int i = 0; i < pass.layer_count; i++)
        layer_lay_out_input(pass, pass.layers[i], memory.layers[i], layout);
    take(layout, memory.sheets, pass.blends ? (size_t)pass.shown * pass.layer_count : 0);
    take(layout, slot.frames.palettes, pass.palette_count);
    take(layout, slot.frames.output, memory.encoder.output);
    return layout.size;
}

static size_t lay_out_scratch(const pass &pass, device_slot &slot, batch_memory &memory,
                              uint8_t *base)
{
    layout layout = {base, 0};
    device_pixels &pixels = slot.frames.pixels;
    pixels.pitch = padded_pitch(*pass.look);
    take(layout, pixels.bytes, (size_t)pass.shown * pass.look->height * pixels.pitch);
    for (int i = 0; i < pass.layer_count; i++)
        layer_lay_out_scratch(pass, pass.layers[i], pixels, memory.layers[i], layout);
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

static cudaError_t upload(cuda_device &device, const device_slot &slot, const pass &pass,
                          const batch_memory &memory)
{
    buffer_piece pieces[PIECES_OF_A_LAYER * (PASS_LAYERS_MAX + 1)];
    upload_list list = {slot.memory.bytes, 0, pieces};
    RETURN_IF_FAILED(layers_list_input(device, pass, memory.layers, memory.sheets, list));
    if (pass.shown > 0 && pass.cuda_encoder->reads_palettes)
        upload_add(list, slot.frames.palettes, pass.palettes, pass.palette_count);
    RETURN_IF_FAILED(device_upload(device, list));
    RETURN_IF_FAILED(layers_upload_sprites(device, pass, memory.layers));
    RETURN_IF_FAILED(cudaEventRecord(slot.uploaded, device.copying));
    return cudaStreamWaitEvent(device.drawing, slot.uploaded);
}

cudaError_t batch_queue(cuda_device &device, device_slot &slot, const pass &pass)
{
    layer_memory layers[PASS_LAYERS_MAX];
    memset(layers, 0, pass.layer_count * sizeof *layers);
    batch_memory memory = {layers, nullptr, {}};
    RETURN_IF_FAILED(layers_store_sprites(device, pass));
    RETURN_IF_FAILED(arrange(device, slot, pass, memory));
    RETURN_IF_FAILED(upload(device, slot, pass, memory));
    if (pass.still)
        launch_still(*pass.still, slot.frames.pixels, device.drawing);
    else
        RETURN_IF_FAILED(layers_launch(device, pass, layers, memory.sheets, slot.frames.pixels));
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
