/* How the threads share a pass. It is drawn a group of frames at a time, in four steps with a
 * barrier after each:
 *
 *   1. for each frame        its segments
 *   2. for each band         beam and phosphor through the frames in order, and the glow's source
 *   3. for each frame        the wide halo
 *   4. for each strip        the near halo and tone, as the encoder asks for the rows
 *
 * A pixel's sums are made by one thread in the order of the samples, so the result does not depend
 * on the threads or the grouping. */
#include "gpu/cpu/draw.h"

#include "gpu/cpu/canvas.h"
#include "gpu/cpu/encoder.h"
#include "gpu/model/stills.h"

#include <limits.h>
#include <omp.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

struct group {
    const struct pass *pass;
    const struct kernels *kernels;
    const struct scratch *scratch;
    int first, count; /* frames of the pass */
    int shown;        /* of them, from the group's first lightmap on */
};

/* Faint tails underflow all the time, and x86 takes a slow path for subnormal numbers. Returns the
 * mode to restore. */
static unsigned flush_subnormals(void)
{
#ifdef __x86_64__
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

static void restore_subnormals(unsigned mode)
{
#ifdef __x86_64__
    _mm_setcsr(mode);
#else
    (void)mode;
#endif
}

static void draw_band(const struct group *group, int plane, int band, struct workbench *bench)
{
    const struct pass *pass = group->pass;
    const struct look *look = pass->look;
    const struct plane *own = &((const struct cpu_canvas *)pass->canvas)->planes[plane];
    const struct lightmap *lightmaps = group->scratch->lightmaps + plane;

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

void strip_paint_row(const struct strip *strip, int y, uint8_t *pixels)
{
    const struct pass *pass = strip->frames->pass;
    const struct scratch *scratch = strip->frames->drawn;
    if (pass->still)
        for (int x = 0; x < pass->look->width; x++)
            pixels[x] = still_pixel(pass->still, x, y);
    else
        strip->frames->kernels->shade_row(pass,
                                          &scratch->lightmaps[strip->frame * pass->look->planes], y,
                                          &scratch->benches[strip->thread], pixels);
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
            frames->drawn->benches[strip.thread].glow_cell_row = INT_MIN;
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

/* Steps 1 to 3. Every thread of the team runs this. */
static void draw_group(const struct group *group, struct workbench *bench)
{
    const struct look *look = group->pass->look;
    struct lightmap *lightmaps = group->scratch->lightmaps;
    int planes = look->planes;

#pragma omp for schedule(dynamic)
    for (int i = 0; i < group->count * planes; i++)
        group->kernels->prepare(look, group->pass->trace, group->first + i / planes, i % planes,
                                &lightmaps[i]);
#pragma omp for schedule(dynamic)
    for (int i = 0; i < look->tile_rows * planes; i++)
        draw_band(group, i % planes, from_the_middle(i / planes, look->tile_rows), bench);

    if (look->glows && group->shown > 0) {
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < group->shown * planes; i++)
            group->kernels->blur_wide(look, &lightmaps[i], bench);
    }
}

bool cpu_draw(const struct pass *pass, const struct kernels *kernels, const struct scratch *scratch,
              int threads, struct packets packets)
{
    int frames = pass->still ? 1 : pass->trace->frame_count;
    struct cpu_frames shown = {
        .pass = pass,
        .most = min_int(scratch->frames, pass->shown),
        .threads = threads,
        .scratch = scratch->for_encoder,
        .kernels = kernels,
        .drawn = scratch,
    };
    for (int first = 0; first < frames; first += scratch->frames) {
        struct group group = {
            pass, kernels, scratch, first, min_int(scratch->frames, frames - first), 0};
        if (pass->action == BATCH_SHOW)
            group.shown = group.count;
        else if (first + group.count == frames)
            group.shown = pass->shown;

#pragma omp parallel num_threads(threads)
        {
            unsigned mode = flush_subnormals();
            draw_group(&group, &scratch->benches[omp_get_thread_num()]);
            restore_subnormals(mode);
        }
        shown.first += shown.count;
        shown.count = group.shown;
        if (shown.count > 0 && !pass->cpu_encoder->encode(&shown, packets))
            return false;
    }
    return true;
}
