#include "gpu/cuda/layers.cuh"

static size_t sprite_bytes(const sprite &sprite)
{
    return rect_pixels(sprite.box) * sizeof(uint32_t);
}

/* A copy from the host's pages has left them when the call returns. */
static cudaError_t upload_sprite(cuda_device &device, const pass &pass, const sprite &sprite,
                                 void *to, cudaStream_t stream)
{
    const uint8_t *rows = pass.artwork->bytes + sprite.offset;
    if (sprite.is_stamped) {
        if (!buffer_reserve(&device.unpacked, sprite_bytes(sprite)))
            return cudaErrorMemoryAllocation;
        sprite_unpack(pass.artwork, &sprite, device.unpacked.bytes);
        rows = device.unpacked.bytes;
    }
    return cudaMemcpyAsync(to, rows, sprite_bytes(sprite), cudaMemcpyHostToDevice, stream);
}

cudaError_t layers_store_sprites(cuda_device &device, const pass &pass)
{
    for (const layer_pass *layer = pass.layers; layer < pass.layers + pass.layer_count; layer++)
        for (int i = 0; layer->role == ROLE_SPRITE && !layer->store->held && i < pass.shown; i++) {
            if (layer->cues[i].tint == 0)
                continue;
            const sprite &first = *layer->cues[i].sprite;
            RETURN_IF_FAILED(
                upload_sprite(device, pass, first, layer->store->pixels, device.drawing));
            layer->store->held = &first;
        }
    return cudaSuccess;
}

/* Follows a layer's sprites through a batch. Those that its store does not hold lie back to back in
 * its input. */
struct sprite_walk {
    const sprite *last;
    size_t offset, end;
};

/* Whether the cue brings one more of those. */
static bool walk_on(sprite_walk &walk, const layer_pass &layer, const cue &cue)
{
    if (cue.tint == 0 || cue.sprite == layer.store->held || cue.sprite == walk.last)
        return false;
    walk = {cue.sprite, walk.end, walk.end + sprite_bytes(*cue.sprite)};
    return true;
}

static void lay_out_trace(const scope_pass &scope, layer_memory &memory, layout &layout)
{
    device_trace &trace = memory.trace;
    trace.stroke_count = scope.trace->stroke_count;
    take(layout, trace.tone, 1);
    take(layout, trace.frames, scope.trace->frame_count);
    take(layout, trace.strokes, trace.stroke_count);
    if (scope.trace->looks)
        take(layout, memory.lightmaps.looks, scope.trace->frame_count);
    if (scope.trace->weights)
        take(layout, trace.weights, (size_t)trace.stroke_count * scope.look->planes);
}

void layer_lay_out_input(const pass &pass, const layer_pass &layer, layer_memory &memory,
                         layout &layout)
{
    if (layer.role == ROLE_SCOPE) {
        lay_out_trace(layer.scope, memory, layout);
        take(layout, memory.palettes, pass.blends ? layer.scope.palette_count : 0);
    } else if (layer.role == ROLE_PAINTED) {
        take(layout, memory.input, layer.painted.input_bytes);
    } else if (layer.role == ROLE_SPRITE) {
        sprite_walk walk = {};
        for (int i = 0; i < pass.shown; i++)
            walk_on(walk, layer, layer.cues[i]);
        take(layout, memory.input, walk.end);
    }
}

static void lay_out_lightmaps(const pass &pass, const scope_pass &scope,
                              device_lightmaps &lightmaps, layout &layout)
{
    const look &look = *scope.look;
    lightmaps.frames = pass.frame_count;
    lightmaps.runs = max_int(blocks_for(scope.trace->longest_frame, WARP), 1);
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

static device_target take_target(const pass &pass, int pitch, int height, layout &layout)
{
    device_target target = {nullptr, (size_t)height * pitch, pitch, pitch};
    take(layout, target.bytes, pass.shown * target.frame_step);
    return target;
}

static device_target box_in_frames(const pass &pass, rect box, device_pixels frames)
{
    return {frames.bytes ? frames.bytes + (size_t)box.top * frames.pitch + box.left : nullptr,
            (size_t)pass.look->height * frames.pitch, frames.pitch,
            pass_is_one_scope(&pass) ? frames.pitch : box.width};
}

void layer_lay_out_scratch(const pass &pass, const layer_pass &layer, device_pixels frames,
                           layer_memory &memory, layout &layout)
{
    if (layer.role == ROLE_SCOPE) {
        const look &look = *layer.scope.look;
        lay_out_lightmaps(pass, layer.scope, memory.lightmaps, layout);
        memory.target = pass.blends ? take_target(pass, padded_pitch(look), look.height, layout)
                                    : box_in_frames(pass, layer.box, frames);
    } else if (layer.role == ROLE_PAINTED) {
        memory.target =
            take_target(pass, layer.box.width * (int)sizeof(uint32_t), layer.box.height, layout);
        take(layout, memory.scratch, layer.painted.scratch_bytes);
    }
}

static void list_scope(const pass &pass, const scope_pass &scope, const layer_memory &memory,
                       upload_list &list)
{
    const device_trace &to = memory.trace;
    const trace &from = *scope.trace;
    upload_add(list, to.tone, scope.tone, 1);
    upload_add(list, to.frames, from.frames, from.frame_count);
    upload_add(list, to.strokes, from.strokes, from.stroke_count);
    if (from.looks)
        upload_add(list, memory.lightmaps.looks, from.looks, from.frame_count);
    if (from.weights)
        upload_add(list, to.weights, from.weights, (size_t)from.stroke_count * scope.look->planes);
    if (pass.blends)
        upload_add(list, memory.palettes, scope.palettes, scope.palette_count);
}

cudaError_t layers_upload_sprites(cuda_device &device, const pass &pass, const layer_memory *memory)
{
    for (int i = 0; i < pass.layer_count; i++) {
        const layer_pass &layer = pass.layers[i];
        sprite_walk walk = {};
        for (int frame = 0; layer.role == ROLE_SPRITE && frame < pass.shown; frame++)
            if (walk_on(walk, layer, layer.cues[frame]))
                RETURN_IF_FAILED(upload_sprite(device, pass, *walk.last,
                                               memory[i].input + walk.offset, device.copying));
    }
    return cudaSuccess;
}

/* Called for each shown frame in order, with one `walk`. */
static sheet sheet_of(const layer_pass &layer, const layer_memory &memory, int frame,
                      sprite_walk &walk)
{
    if (layer.role == ROLE_IDLE || layer.cues[frame].tint == 0)
        return {};
    const cue &cue = layer.cues[frame];
    sheet own = {nullptr, nullptr, cue.box, memory.target.pitch, sizeof(uint32_t), cue.tint};
    if (layer.role == ROLE_SPRITE) {
        walk_on(walk, layer, cue);
        own.bytes = cue.sprite == layer.store->held
                        ? reinterpret_cast<const uint8_t *>(layer.store->pixels)
                        : memory.input + walk.offset;
        own.pitch = cue.box.width * own.pixel_bytes;
        return own;
    }
    own.bytes = memory.target.bytes + frame * memory.target.frame_step;
    if (layer.role == ROLE_SCOPE) {
        own.pixel_bytes = layer.scope.look->pixel_bytes;
        own.palette = reinterpret_cast<const uint32_t *>(
            memory.palettes[layer.scope.palette_count > 1 ? frame : 0].entry);
    }
    return own;
}

cudaError_t layers_list_input(cuda_device &device, const pass &pass, const layer_memory *memory,
                              sheet *sheets, upload_list &list)
{
    for (int i = 0; i < pass.layer_count; i++) {
        const layer_pass &layer = pass.layers[i];
        if (layer.role == ROLE_SCOPE)
            list_scope(pass, layer.scope, memory[i], list);
        else if (layer.role == ROLE_PAINTED)
            upload_add(list, memory[i].input, layer.painted.whole.input, layer.painted.input_bytes);
    }

    size_t count = pass.blends ? (size_t)pass.shown * pass.layer_count : 0;
    if (count == 0)
        return cudaSuccess;
    if (!buffer_reserve(&device.sheets, count * sizeof(sheet)))
        return cudaErrorMemoryAllocation;
    auto *table = reinterpret_cast<sheet *>(device.sheets.bytes);
    for (int i = 0; i < pass.layer_count; i++) {
        sprite_walk walk = {};
        for (int frame = 0; frame < pass.shown; frame++)
            table[frame * pass.layer_count + i] = sheet_of(pass.layers[i], memory[i], frame, walk);
    }
    upload_add(list, sheets, table, count);
    return cudaSuccess;
}

static void launch_scope(const pass &pass, const scope_pass &scope, const layer_memory &memory,
                         cudaStream_t stream)
{
    const look &look = *scope.look;
    launch_beam(look, memory.trace, memory.lightmaps, stream);
    launch_phosphor(pass, look, *static_cast<device_canvas *>(scope.canvas), memory.lightmaps,
                    stream);
    if (pass.shown == 0)
        return;
    if (look.glows)
        launch_glow(look, memory.lightmaps, pass.shown, stream);
    launch_shade(look, memory.trace.tone, memory.lightmaps, pass.shown, memory.target, stream);
}

static void launch_layer(const pass &pass, const layer_pass &layer, const layer_memory &memory,
                         cudaStream_t stream)
{
    if (layer.role == ROLE_SCOPE) {
        launch_scope(pass, layer.scope, memory, stream);
        return;
    }
    paint_job job = layer.painted.whole;
    job.input = memory.input;
    job.scratch = memory.scratch;
    job.pixels = reinterpret_cast<uint32_t *>(memory.target.bytes);
    job.stream = stream;
    pass_paint(&pass, &layer, job, layer.painted.painter->paint_on_cuda);
}

static bool has_kernels(const layer_pass &layer)
{
    return layer.role == ROLE_SCOPE || layer.role == ROLE_PAINTED;
}

/* A small layer cannot fill the chip, least of all its phosphor, whose frames wait for each other.
 * So layers take turns on the drawing stream and on branches of it. */
cudaError_t layers_launch(const cuda_device &device, const pass &pass, const layer_memory *memory,
                          const sheet *sheets, device_pixels frames)
{
    if (!pass.blends && !pass_is_one_scope(&pass))
        RETURN_IF_FAILED(cudaMemsetAsync(frames.bytes, 0,
                                         (size_t)pass.shown * pass.look->height * frames.pitch,
                                         device.drawing));

    int drawn = 0;
    for (int i = 0; i < pass.layer_count; i++)
        drawn += has_kernels(pass.layers[i]);
    int branches = min_int(max_int(drawn - 1, 0), BRANCHES);
    if (branches > 0)
        RETURN_IF_FAILED(cudaEventRecord(device.branched, device.drawing));
    for (int i = 0; i < branches; i++)
        RETURN_IF_FAILED(cudaStreamWaitEvent(device.branches[i], device.branched));

    for (int i = 0, turn = 0; i < pass.layer_count; i++) {
        if (!has_kernels(pass.layers[i]))
            continue;
        launch_layer(pass, pass.layers[i], memory[i],
                     turn == 0 ? device.drawing : device.branches[turn - 1]);
        turn = (turn + 1) % (branches + 1);
    }

    for (int i = 0; i < branches; i++) {
        RETURN_IF_FAILED(cudaEventRecord(device.branched, device.branches[i]));
        RETURN_IF_FAILED(cudaStreamWaitEvent(device.drawing, device.branched));
    }
    if (pass.blends && pass.shown > 0)
        launch_compose(pass, sheets, frames, device.drawing);
    return cudaSuccess;
}
