/* One row of a frame, from all of its layers. The row stays in the L1 cache from the background to
 * the encoder. */
#include "gpu/cpu/encoder.h"
#include "gpu/cpu/scratch.h"
#include "gpu/model/stills.h"

#include <stdalign.h>

enum {
    WIDTH_MAX = 8192
};

static bool crosses(struct rect box, int y)
{
    return y >= box.top && y < box.top + box.height;
}

/* Writes look_row_bytes() of the scope's own look. */
static void shade_scope(const struct strip *strip, int number, int y, uint8_t *pixels)
{
    const struct layer_pass *layer = &strip->frames->pass->layers[number];
    const struct layer_scratch *own = &strip->frames->drawn->layers[number];
    strip->frames->kernels->shade_row(&layer->scope,
                                      &own->lightmaps[strip->frame * layer->scope.look->planes],
                                      y - layer->box.top, &own->benches[strip->thread], pixels);
}

/* `behind` is the part of the frame's row that lies in the cue's box. */
static void blend_layer(const struct strip *strip, int number, const struct cue *cue, int y,
                        uint32_t *behind)
{
    const struct kernels *kernels = strip->frames->kernels;
    const struct layer_pass *layer = &strip->frames->pass->layers[number];
    int width = cue->box.width;
    size_t before = (size_t)(y - cue->box.top) * width;

    if (layer->role == ROLE_PAINTED) {
        const uint32_t *frames = strip->frames->drawn->layers[number].painted;
        kernels->blend_pixels(frames + strip->frame * rect_pixels(cue->box) + before, cue->tint,
                              width, behind);
    } else if (layer->role == ROLE_SPRITE && cue->sprite->is_opaque && cue->tint == BLEND_WHITE) {
        memcpy(behind, layer->store->pixels + before, width * sizeof *behind);
    } else if (layer->role == ROLE_SPRITE) {
        kernels->blend_pixels(layer->store->pixels + before, cue->tint, width, behind);
    } else {
        const struct scope_pass *scope = &layer->scope;
        int palette = scope->palette_count > 1 ? strip->frames->first + strip->frame : 0;
        alignas(64) uint8_t own[PLANES_MAX * WIDTH_MAX];
        shade_scope(strip, number, y, own);
        if (scope->look->planes == 1)
            kernels->blend_indices(own, &scope->palettes[palette], cue->tint, width, behind);
        else
            kernels->blend_light(own, cue->tint, width, behind);
    }
}

static void blend_row(const struct strip *strip, int y, uint8_t *pixels)
{
    const struct pass *pass = strip->frames->pass;
    int shown = strip->frames->first + strip->frame;
    alignas(64) uint32_t row[WIDTH_MAX];
    strip->frames->kernels->fill_row(blend_of_color(pass->look->background), pass->look->width,
                                     row);
    for (int i = 0; i < pass->layer_count; i++) {
        if (pass->layers[i].role == ROLE_IDLE)
            continue;
        const struct cue *cue = &pass->layers[i].cues[shown];
        if (cue->tint != 0 && crosses(cue->box, y))
            blend_layer(strip, i, cue, y, row + cue->box.left);
    }
    strip->frames->kernels->finish_row(pass->look, pass->fades[shown], row, pixels);
}

static void place_scopes(const struct strip *strip, int y, uint8_t *pixels)
{
    const struct pass *pass = strip->frames->pass;
    if (!pass_is_one_scope(pass))
        memset(pixels, 0, pass->look->width);
    for (int i = 0; i < pass->layer_count; i++)
        if (crosses(pass->layers[i].box, y))
            shade_scope(strip, i, y, pixels + pass->layers[i].box.left);
}

void strip_paint_row(const struct strip *strip, int y, uint8_t *pixels)
{
    const struct pass *pass = strip->frames->pass;
    if (pass->still)
        for (int x = 0; x < pass->look->width; x++)
            pixels[x] = still_pixel(pass->still, x, y);
    else if (pass->blends)
        blend_row(strip, y, pixels);
    else
        place_scopes(strip, y, pixels);
}
