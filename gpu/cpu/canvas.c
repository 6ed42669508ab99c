#include "gpu/cpu/canvas.h"

#include <stdlib.h>

struct cpu_canvas *cpu_canvas_open(const struct look *look, const float *stored)
{
    struct cpu_canvas *canvas = calloc(1, sizeof *canvas);
    size_t size = look_plane_size(look);
    bool has_tail = look_stores(look) > look->planes;
    for (int i = 0; canvas && i < look->planes; i++) {
        struct plane *plane = &canvas->planes[i];
        plane->stored = calloc(size, sizeof *plane->stored);
        plane->tail = has_tail ? calloc(size, sizeof *plane->tail) : NULL;
        plane->charged = calloc(look_tiles(look), 1);
        if (!plane->stored || (has_tail && !plane->tail) || !plane->charged) {
            cpu_canvas_close(canvas);
            return NULL;
        }
        if (stored) {
            memcpy(plane->stored, stored + i * size, size * sizeof *stored);
            if (has_tail)
                memcpy(plane->tail, stored + (look->planes + i) * size, size * sizeof *stored);
            memset(plane->charged, true, look_tiles(look));
        }
    }
    return canvas;
}

void cpu_canvas_close(struct cpu_canvas *canvas)
{
    for (int i = 0; i < PLANES_MAX; i++) {
        free(canvas->planes[i].stored);
        free(canvas->planes[i].tail);
        free(canvas->planes[i].charged);
        free(canvas->planes[i].exposure);
    }
    free(canvas);
}

bool cpu_canvas_add_exposure(struct cpu_canvas *canvas, const struct look *look)
{
    for (int i = 0; i < look->planes; i++) {
        struct plane *plane = &canvas->planes[i];
        if (!plane->exposure)
            plane->exposure = calloc(look_plane_size(look), sizeof *plane->exposure);
        if (!plane->exposure)
            return false;
    }
    return true;
}

void cpu_canvas_expose(const struct look *look, int band, const struct plane *plane,
                       const struct lightmap *lightmap)
{
    size_t first = (size_t)band * look->tile_columns;
    for (size_t tile = first; tile < first + look->tile_columns; tile++)
        if (lightmap->lit[tile])
            for (size_t i = tile * TILE_PIXELS; i < (tile + 1) * TILE_PIXELS; i++)
                plane->exposure[i] += lightmap->drive[i];
}

void cpu_canvas_develop(const struct look *look, int band, const struct plane *plane,
                        int64_t frames, const struct lightmap *lightmap)
{
    size_t first = (size_t)band * look->tile_columns;
    memset(lightmap->lit + first, true, look->tile_columns);
    for (size_t i = first * TILE_PIXELS; i < (first + look->tile_columns) * TILE_PIXELS; i++)
        lightmap->drive[i] = (float)(plane->exposure[i] / (double)frames);
}
