#include "tests/picture/layers/reference_layers.h"

#include "tests/picture/reference.h"
#include "tests/picture/reference_motion.h"

#include <math.h>
#include <string.h>

/* Silence follows a stem's end. */
static struct clip source_of(const struct piece *piece, const struct layer *layer)
{
    struct clip own = piece->sources[layer->source], sound = piece->sources[0];
    if (layer->source == 0)
        return own;
    struct clip padded = clip_silent(own.format.rate, own.format.channels,
                                     (double)sound.count / sound.format.rate + 0.2);
    memcpy(padded.samples, own.samples,
           earlier(own.count, padded.count) * own.format.channels * sizeof(float));
    return padded;
}

static exact_pixel *formula_pixels(struct rect box, int64_t frame)
{
    exact_pixel *pixels = lasting_alloc((size_t)box.width * box.height * sizeof *pixels);
    for (int y = 0; y < box.height; y++)
        for (int x = 0; x < box.width; x++) {
            double alpha = 255.0 * y / box.height;
            memcpy(
                pixels[y * box.width + x],
                (exact_pixel){alpha * x / box.width, alpha * (double)(frame % 4) / 4, alpha, alpha},
                sizeof *pixels);
        }
    return pixels;
}

/* NULL if the layer has no sprite in that frame. */
static exact_pixel *sprite_pixels(const struct artwork *artwork, int layer, int64_t frame,
                                  struct rect *box)
{
    for (const struct sprite *sprite = artwork->sprites;
         sprite < artwork->sprites + artwork->sprite_count; sprite++) {
        if (sprite->layer != layer || frame < sprite->frames.first ||
            frame >= span_end(sprite->frames))
            continue;
        *box = sprite->box;
        size_t count = (size_t)box->width * box->height;
        uint8_t *codes = lasting_alloc(4 * count);
        exact_pixel *pixels = lasting_alloc(count * sizeof *pixels);
        sprite_unpack(artwork, sprite, codes);
        for (size_t i = 0; i < 4 * count; i++)
            pixels[i / 4][i % 4] = codes[i];
        return pixels;
    }
    return NULL;
}

static void lay_over(exact_pixel *frame, int width, exact_pixel *pixels, struct rect box,
                     const struct settings *now, bool is_tinted)
{
    for (int i = 0; i < box.width * box.height; i++) {
        double *behind = frame[(box.top + i / box.width) * width + box.left + i % box.width];
        for (int c = 0; c < 4; c++) {
            double tint = is_tinted && c < 3 ? now->color.rgb[c] / 255.0 : 1;
            behind[c] = pixels[i][c] * tint * now->opacity +
                        behind[c] * (1 - pixels[i][3] / 255 * now->opacity);
        }
    }
}

/* `scope` is the layer's pixels, if it is one. */
static void add_layer(exact_pixel *frame, const struct piece *piece, int index, int64_t number,
                      exact_pixel *scope)
{
    const struct composition *composition = piece->drawing.composition;
    const struct layer *layer = &composition->layers[index];
    struct settings now = layer->drawing.settings;
    reference_move(&now, piece->sources[layer->source], number);
    struct rect box = layer->box;
    exact_pixel *pixels = scope ? scope
                          : layer->type == LAYER_FORMULA
                              ? formula_pixels(box, number)
                              : sprite_pixels(&composition->artwork, index, number, &box);
    bool is_text = layer->type == LAYER_TEXT || layer->type == LAYER_CAPTIONS;
    if (pixels && number >= layer->frames.first && number < span_end(layer->frames))
        lay_over(frame, composition->settings.width, pixels, box, &now,
                 is_text && settings_text(&now, "color"));
}

static double fade_of(const struct settings *s, int number, int count)
{
    double period = (double)s->fps.denominator / (double)s->fps.numerator;
    return (s->fade_in > 0 ? fmin(number * period / s->fade_in, 1) : 1) *
           (s->fade_out > 0 ? fmin((count - 1 - number) * period / s->fade_out, 1) : 1);
}

struct film reference_layers(const struct piece *piece)
{
    const struct composition *composition = piece->drawing.composition;
    const struct settings *s = &piece->drawing.settings;
    int count = (int)composition->inventory.result.count, size = s->width * s->height;
    exact_pixel **scopes[LAYERS_MAX] = {0};
    for (int i = 0; i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        if (layer->type == LAYER_SCOPE)
            scopes[i] = reference_scope(&layer->drawing.settings, source_of(piece, layer),
                                        fmin(s->width, s->height), count);
    }

    const uint8_t *rgb = s->background.rgb;
    const exact_pixel ground = {rgb[0], rgb[1], rgb[2], s->background.transparent ? 0 : 255};
    int channels = s->background.transparent ? 4 : 3;
    struct film film = {0, lasting_alloc(count * sizeof *film.frames)};
    exact_pixel *frame = lasting_alloc(size * sizeof *frame);
    for (int number = s->format == FORMAT_PNG ? count - 1 : 0; number < count; number++) {
        for (int i = 0; i < size; i++)
            memcpy(frame[i], ground, sizeof ground);
        for (int i = 0; i < composition->layer_count; i++)
            add_layer(frame, piece, i, number, scopes[i] ? scopes[i][film.count] : NULL);

        double fade = fade_of(s, number, count);
        uint8_t *codes = lasting_alloc((size_t)size * channels);
        for (int i = 0; i < size * channels; i++) {
            double bare = ground[i % channels];
            codes[i] = (uint8_t)lrint(bare + fade * (frame[i / channels][i % channels] - bare));
        }
        film.frames[film.count++] = (struct still){s->width, s->height, channels, false, codes};
    }
    return film;
}
