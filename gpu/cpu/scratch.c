#include "gpu/cpu/scratch.h"

#include "gpu/cpu/encoder.h"

/* A group gives the threads enough tasks between barriers; a larger one only leaves the cache. */
enum {
    GROUP_MIN_FRAMES = 4,
    GROUP_MIN_PIXELS = 1 << 23,
};

static float *take_row(struct layout *layout, const struct look *look)
{
    size_t count = (size_t)look->tile_columns * TILE_SIDE + 2 * (size_t)ROW_MARGIN;
    float *row = layout_take(layout, count * sizeof *row);
    return row ? row + ROW_MARGIN : NULL;
}

static struct workbench take_bench(struct layout *layout, const struct look *look)
{
    struct workbench own = {0};
    size_t width = (size_t)look->tile_columns * TILE_SIDE;
    own.fresh = layout_take(layout, width * TILE_SIDE * sizeof(float));
    for (int i = 0; i < 3; i++)
        own.rows[i] = take_row(layout, look);
    for (int plane = 0; plane < look->planes; plane++) {
        own.drive[plane] = take_row(layout, look);
        own.cells[plane] = layout_take(layout, width * sizeof(uint16_t));
        own.glow[plane][0].values = take_row(layout, look);
        own.glow[plane][1].values = take_row(layout, look);
    }
    return own;
}

static struct lightmap take_lightmap(struct layout *layout, const struct look *look,
                                     size_t segments)
{
    struct lightmap lightmap = {0};
    lightmap.drive = layout_take(layout, look_plane_size(look) * sizeof(float));
    lightmap.lit = layout_take(layout, look_tiles(look));
    lightmap.near_source = layout_take(layout, halo_cells(&look->near) * sizeof(float));
    lightmap.wide_source = layout_take(layout, halo_cells(&look->wide) * sizeof(float));
    lightmap.wide_glow = layout_take(layout, halo_cells(&look->wide) * sizeof(float));
    lightmap.segments = layout_take(layout, segments * sizeof(struct segment));
    lightmap.run_boxes = layout_take(layout, (segments / RUN_LENGTH + 1) * sizeof(struct box));
    return lightmap;
}

static struct layer_scratch take_scope(struct layout *layout, const struct scope_pass *scope,
                                       int frames, int threads)
{
    const struct look *look = scope->look;
    struct layer_scratch own = {0};
    int lightmaps = frames * look->planes;
    own.lightmaps = layout_take(layout, lightmaps * sizeof(struct lightmap));
    own.benches = layout_take(layout, threads * sizeof(struct workbench));

    for (int i = 0; i < threads; i++) {
        struct workbench bench = take_bench(layout, look);
        if (layout->base)
            own.benches[i] = bench;
    }
    for (int i = 0; i < lightmaps; i++) {
        struct lightmap lightmap = take_lightmap(layout, look, scope->trace->longest_frame);
        if (layout->base)
            own.lightmaps[i] = lightmap;
    }
    return own;
}

static size_t lay_out(struct scratch *scratch, const struct pass *pass, int threads, void *base)
{
    struct layout layout = {base, 0};
    int shown = min_int(scratch->frames, pass->shown);
    for (int i = 0; i < pass->layer_count; i++) {
        const struct layer_pass *layer = &pass->layers[i];
        struct layer_scratch *own = &scratch->layers[i];
        if (layer->role == ROLE_SCOPE)
            *own = take_scope(&layout, &layer->scope, scratch->frames, threads);
        if (layer->role == ROLE_PAINTED) {
            own->painted = layout_take(&layout, shown * rect_pixels(layer->box) * sizeof(uint32_t));
            own->for_painter = layout_take(&layout, layer->painted.scratch_bytes);
        }
    }
    if (pass->shown > 0)
        scratch->for_encoder =
            layout_take(&layout, pass->cpu_encoder->scratch_bytes(pass, shown, threads));
    return layout.size;
}

bool scratch_arrange(struct scratch *scratch, const struct pass *pass, int threads)
{
    int wanted = max_int(max_int(threads, GROUP_MIN_FRAMES),
                         (int)(GROUP_MIN_PIXELS / look_plane_size(pass->look)));
    scratch->frames = min_int(wanted, pass->frame_count);
    size_t size = lay_out(scratch, pass, threads, NULL);
    while (size > CPU_SCRATCH_BYTES && scratch->frames > 1) {
        scratch->frames--;
        size = lay_out(scratch, pass, threads, NULL);
    }
    if (!buffer_reserve(&scratch->memory, size > CPU_SCRATCH_BYTES ? size : CPU_SCRATCH_BYTES))
        return false;
    lay_out(scratch, pass, threads, scratch->memory.bytes);
    return true;
}
