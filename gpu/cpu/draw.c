/* How the threads share a pass. It is drawn a group of frames at a time, in four steps with a
 * barrier after each. A step takes all scopes together.
 *
 *   1. for each frame        its segments
 *   2. for each band         beam and phosphor through the frames in order, and the glow's source
 *   3. for each frame        the wide halo
 *   4. for each strip        the near halo, tone and blending, as the encoder asks for the rows
 *
 * A pixel's sums are made by one thread in the order of the samples, so the result does not depend
 * on the threads or the grouping. */
#include "gpu/cpu/draw.h"

#include "gpu/base/subnormals.h"
#include "gpu/cpu/canvas.h"
#include "gpu/cpu/encoder.h"

#include <limits.h>
#include <omp.h>

struct group {
    const struct pass *pass;
    const struct kernels *kernels;
    const struct scratch *scratch;
    int first, count; /* frames of the pass */
    int shown;        /* of them, from the group's first lightmap on */
};

static void draw_band(const struct group *group, int layer, int plane, int band)
{
    const struct pass *pass = group->pass;
    const struct scope_pass *scope = &pass->layers[layer].scope;
    const struct look *look = scope->look;
    const struct plane *own = &((const struct cpu_canvas *)scope->canvas)->planes[plane];
    const struct lightmap *lightmaps = group->scratch->layers[layer].lightmaps + plane;
    struct workbench *bench = &group->scratch->layers[layer].benches[omp_get_thread_num()];

    for (int frame = 0; frame < group->count; frame++) {
        const struct lightmap *lightmap = &lightmaps[frame * look->planes];
        group->kernels->draw_band(look, band, own, lightmap, bench);
        if (pass->action == BATCH_EXPOSE || pass->action == BATCH_DEVELOP)
            cpu_canvas_expose(look, band, own, lightmap);
        if (pass->action == BATCH_SHOW && look->glows)
            group->kernels->shrink_band(look, band, lightmap);
    }
    if (pass->action == BATCH_DEVELOP && group->shown > 0) {
        cpu_canvas_develop(look, band, own, pass->exposed_frames, lightmaps);
        if (look->glows)
            group->kernels->shrink_band(look, band, lightmaps);
    }
}

/* The n-th of `count` from the middle outward. The middle holds the most light, and the threads
 * end together if the long tasks come first. */
static int from_the_middle(int n, int count)
{
    return (count - 1) / 2 + (n % 2 ? (n + 1) / 2 : -n / 2);
}

void cpu_for_each_strip(const struct cpu_frames *frames, int rows, strip_task *task, void *context)
{
    int height = frames->pass->look->height, strips = (height + rows - 1) / rows;
#pragma omp parallel num_threads(frames->threads)
    {
        unsigned mode = flush_subnormals();
        struct strip strip = {.frames = frames, .thread = omp_get_thread_num()};
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < frames->count * strips; i++) {
            strip.frame = i % frames->count;
            strip.top = from_the_middle(i / frames->count, strips) * rows;
            strip.bottom = min_int(strip.top + rows, height);
            for (int layer = 0; layer < frames->pass->layer_count; layer++)
                if (frames->pass->layers[layer].role == ROLE_SCOPE)
                    frames->drawn->layers[layer].benches[strip.thread].glow_cell_row = INT_MIN;
            task(&strip, context);
        }
        restore_subnormals(mode);
    }
}

static void paint_strip(const struct strip *strip, void *context)
{
    const struct look *look = strip->frames->pass->look;
    size_t rows_before = (size_t)strip->frame * look->height;
    for (int y = strip->top; y < strip->bottom; y++)
        strip_paint_row(strip, y, (uint8_t *)context + (rows_before + y) * look_row_bytes(look));
}

void cpu_paint_frames(const struct cpu_frames *frames, uint8_t *pixels)
{
    cpu_for_each_strip(frames, STRIP_ROWS, paint_strip, pixels);
}

static void prepare_segments(const struct group *group, int layer)
{
    const struct scope_pass *scope = &group->pass->layers[layer].scope;
    int planes = scope->look->planes;
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < group->count * planes; i++)
        group->kernels->prepare(scope->look, scope->trace, group->first + i / planes, i % planes,
                                &group->scratch->layers[layer].lightmaps[i]);
}

static void draw_bands(const struct group *group, int layer)
{
    const struct look *look = group->pass->layers[layer].scope.look;
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < look->tile_rows * look->planes; i++)
        draw_band(group, layer, i % look->planes,
                  from_the_middle(i / look->planes, look->tile_rows));
}

static void blur_wide_halos(const struct group *group, int layer)
{
    const struct look *look = group->pass->layers[layer].scope.look;
    const struct layer_scratch *own = &group->scratch->layers[layer];
    int lightmaps = look->glows ? group->shown * look->planes : 0;
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < lightmaps; i++)
        group->kernels->blur_wide(look, &own->lightmaps[i], &own->benches[omp_get_thread_num()]);
}

static void for_each_scope(const struct group *group, void (*step)(const struct group *, int))
{
    for (int layer = 0; layer < group->pass->layer_count; layer++)
        if (group->pass->layers[layer].role == ROLE_SCOPE)
            step(group, layer);
}

/* Steps 1 to 3. */
static void draw_scopes(const struct group *group, int threads)
{
#pragma omp parallel num_threads(threads)
    {
        unsigned mode = flush_subnormals();
        for_each_scope(group, prepare_segments);
#pragma omp barrier
        for_each_scope(group, draw_bands);
#pragma omp barrier
        for_each_scope(group, blur_wide_halos);
        restore_subnormals(mode);
    }
}

static void run_painter(const struct group *group, int number, int threads)
{
    const struct layer_pass *layer = &group->pass->layers[number];
    struct paint_job job = layer->painted.whole;
    job.first = group->first;
    job.count = group->count;
    job.scratch = group->scratch->layers[number].for_painter;
    job.pixels = group->scratch->layers[number].painted;
    job.threads = threads;
    job.kernels = group->kernels;
    pass_paint(group->pass, layer, job, layer->painted.painter->paint_on_cpu);
}

/* Unpacks the first sprite that the layer shows in `count` shown frames from `first` on. Returns
 * how many of them need no other. */
static int store_sprite(const struct pass *pass, const struct layer_pass *layer, int first,
                        int count)
{
    const struct sprite *needed = NULL;
    for (int i = 0; i < count; i++) {
        const struct cue *cue = &layer->cues[first + i];
        if (cue->tint != 0 && needed && cue->sprite != needed)
            count = i;
        else if (cue->tint != 0)
            needed = cue->sprite;
    }
    if (needed && needed != layer->store->held) {
        sprite_unpack(pass->artwork, needed, (uint8_t *)layer->store->pixels);
        layer->store->held = needed;
    }
    return count;
}

/* Takes a group that knows its first frame. It ends where a layer's sprite changes. */
static void measure_group(struct group *group)
{
    const struct pass *pass = group->pass;
    int unshown = pass->frame_count - pass->shown;
    int end = min_int(group->first + group->scratch->frames, pass->frame_count);
    int first_shown = max_int(group->first, unshown), shown = max_int(end - first_shown, 0);

    group->shown = shown;
    for (int i = 0; i < pass->layer_count; i++)
        if (pass->layers[i].role == ROLE_SPRITE)
            group->shown =
                store_sprite(pass, &pass->layers[i], first_shown - unshown, group->shown);
    group->count = end - group->first - (shown - group->shown);
}

bool cpu_draw(const struct pass *pass, const struct kernels *kernels, const struct scratch *scratch,
              int threads, struct packets packets)
{
    struct cpu_frames shown = {
        .pass = pass,
        .most = min_int(scratch->frames, pass->shown),
        .threads = threads,
        .scratch = scratch->for_encoder,
        .kernels = kernels,
        .drawn = scratch,
    };
    for (struct group group = {.pass = pass, .kernels = kernels, .scratch = scratch};
         group.first < pass->frame_count; group.first += group.count) {
        measure_group(&group);
        draw_scopes(&group, threads);
        for (int i = 0; i < pass->layer_count; i++)
            if (pass->layers[i].role == ROLE_PAINTED)
                run_painter(&group, i, threads);
        shown.first += shown.count;
        shown.count = group.shown;
        if (shown.count > 0 && !pass->cpu_encoder->encode(&shown, packets))
            return false;
    }
    return true;
}
