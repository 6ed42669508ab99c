#include "gpu/cpu/canvas.h"

#include <stdlib.h>

struct host_screen *host_screen_open(const struct look *look, const float *stored)
{
    struct host_screen *screen = calloc(1, sizeof *screen);
    size_t size = look_plane_size(look);
    for (int i = 0; screen && i < look->planes; i++) {
        struct plane *plane = &screen->planes[i];
        plane->stored = calloc(size, sizeof *plane->stored);
        plane->charged = calloc(look_tiles(look), 1);
        if (!plane->stored || !plane->charged) {
            host_screen_close(screen);
            return NULL;
        }
        if (stored) {
            memcpy(plane->stored, stored + i * size, size * sizeof *stored);
            memset(plane->charged, true, look_tiles(look));
        }
    }
    return screen;
}

void host_screen_close(struct host_screen *screen)
{
    for (int i = 0; i < PLANES_MAX; i++) {
        free(screen->planes[i].stored);
        free(screen->planes[i].charged);
        free(screen->planes[i].exposure);
    }
    free(screen);
}

bool host_screen_load_film(struct host_screen *screen, const struct look *look)
{
    for (int i = 0; i < look->planes; i++) {
        struct plane *plane = &screen->planes[i];
        if (!plane->exposure)
            plane->exposure = calloc(look_plane_size(look), sizeof *plane->exposure);
        if (!plane->exposure)
            return false;
    }
    return true;
}

void host_screen_expose(const struct look *look, int band, const struct plane *plane,
                        const struct layer *layer)
{
    size_t first = (size_t)band * look->tile_columns;
    for (size_t tile = first; tile < first + look->tile_columns; tile++)
        if (layer->lit[tile])
            for (size_t i = tile * TILE_PIXELS; i < (tile + 1) * TILE_PIXELS; i++)
                plane->exposure[i] += layer->drive[i];
}

void host_screen_develop(const struct look *look, int band, const struct plane *plane,
                         int64_t frames, const struct layer *layer)
{
    size_t first = (size_t)band * look->tile_columns;
    memset(layer->lit + first, true, look->tile_columns);
    for (size_t i = first * TILE_PIXELS; i < (first + look->tile_columns) * TILE_PIXELS; i++)
        layer->drive[i] = (float)(plane->exposure[i] / (double)frames);
}
