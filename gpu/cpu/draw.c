/* How the threads share a pass. It is drawn a group of frames at a time, in four steps with a
 * barrier after each:
 *
 *   1. for each frame        its segments
 *   2. for each band         beam and phosphor through the frames in order, and the glow's source
 *   3. for each frame        the wide halo
 *   4. for each strip        the near halo, tone, filter and deflate
 *
 * A pixel's sums are made by one thread in the order of the samples, so the result does not depend
 * on the threads or the grouping. */
#include "gpu/cpu/draw.h"

#include "gpu/cpu/canvas.h"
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

static void paint_row(const struct group *group, int frame, int y, struct workbench *bench,
                      uint8_t *pixels)
{
    const struct pass *pass = group->pass;
    if (pass->still)
        for (int x = 0; x < pass->look->width; x++)
            pixels[x] = still_pixel(pass->still, x, y);
    else
        group->kernels->shade_row(pass, &group->scratch->lightmaps[frame * pass->look->planes], y,
                                  bench, pixels);
}

static void paint_strip(const struct group *group, int frame, int strip, struct thread_scratch *own)
{
    const struct pass *pass = group->pass;
    const struct look *look = pass->look;
    int top = strip * STRIP_ROWS, bottom = min_int(top + STRIP_ROWS, look->height);
    int row_bytes = look_row_bytes(look);
    own->bench.glow_cell_row = INT_MIN;

    if (!pass->deflate) {
        size_t rows_before =
            (size_t)(pass->action == BATCH_SHOW ? group->first + frame : 0) * look->height;
        for (int y = top; y < bottom; y++)
            paint_row(group, frame, y, &own->bench, pass->output + (rows_before + y) * row_bytes);
        return;
    }

    /* A strip begins on an even row. */
    if (top > 0)
        paint_row(group, frame, top - 1, &own->bench, own->pixel_rows[1]);
    else
        memset(own->pixel_rows[1], 0, row_bytes);
    for (int y = top; y < bottom; y++) {
        paint_row(group, frame, y, &own->bench, own->pixel_rows[y % 2]);
        group->kernels->filter_up(own->pixel_rows[1 - y % 2], own->pixel_rows[y % 2], row_bytes,
                                  own->filtered + filtered_bytes(look, y - top));
    }
    strip_deflate(&group->scratch->strips[frame * strip_count(look) + strip], own->filtered,
                  filtered_bytes(look, bottom - top), bottom == look->height, own->deflater);
}

/* The n-th of `count` from the middle outward. The middle holds the most light, and the threads
 * end together if the long tasks come first. */
static int from_the_middle(int n, int count)
{
    return (count - 1) / 2 + (n % 2 ? (n + 1) / 2 : -n / 2);
}

/* Every thread of the team runs this. */
static void draw_group(const struct group *group, struct thread_scratch *own)
{
    const struct look *look = group->pass->look;
    struct lightmap *lightmaps = group->scratch->lightmaps;
    int planes = look->planes, strips = strip_count(look);

#pragma omp for schedule(dynamic)
    for (int i = 0; i < group->count * planes; i++)
        group->kernels->prepare(look, group->pass->trace, group->first + i / planes, i % planes,
                                &lightmaps[i]);
#pragma omp for schedule(dynamic)
    for (int i = 0; i < look->tile_rows * planes; i++)
        draw_band(group, i % planes, from_the_middle(i / planes, look->tile_rows), &own->bench);

    if (look->glows && group->shown > 0) {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < group->shown * planes; i++)
            group->kernels->blur_wide(look, &lightmaps[i], &own->bench);
    }
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < group->shown * strips; i++)
        paint_strip(group, i % group->shown, from_the_middle(i / group->shown, strips), own);
}

void cpu_draw(const struct pass *pass, const struct kernels *kernels, const struct scratch *scratch,
              int threads, uint32_t *sizes)
{
    int frames = pass->still ? 1 : pass->trace->frame_count, strips = strip_count(pass->look);
    uint8_t *output = pass->output;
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
            draw_group(&group, &scratch->threads[omp_get_thread_num()]);
            restore_subnormals(mode);
        }
        for (int i = 0; i < group.shown && pass->deflate; i++) {
            *sizes = strips_join(&scratch->strips[i * strips], strips, output + pass->room_before);
            output += pass->room_before + *sizes++ + pass->room_after;
        }
    }
}
