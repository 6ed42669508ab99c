/* What is compared here is all that order_writer.c tells the painter. */
#include "daemon/artwork/reuse.h"

#include "proto/settings/row.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static bool same_words(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool same_image(const struct image_style *a, const struct image_style *b)
{
    return a->contains == b->contains && a->dim == b->dim && a->blur == b->blur &&
           a->radius == b->radius;
}

static bool same_text(const struct text_style *a, const struct text_style *b)
{
    return same_words(a->text, b->text) && same_words(a->font, b->font) &&
           a->is_bold == b->is_bold && a->size == b->size && a->outline == b->outline &&
           a->shadow == b->shadow && a->align == b->align && a->valign == b->valign;
}

/* NULL for a layer without artwork, and past the last. */
static const struct layer *painted_layer(const struct composition *composition, int index)
{
    const struct layer *layer = composition->layers + index;
    return index < composition->layer_count && layer_has_artwork(layer) ? layer : NULL;
}

static bool same_layer(const struct layer *a, const struct layer *b)
{
    if (!a || !b)
        return a == b;
    if (a->type != b->type || a->file != b->file || memcmp(&a->box, &b->box, sizeof a->box) != 0 ||
        memcmp(&a->frames, &b->frames, sizeof a->frames) != 0 || strcmp(a->origin, b->origin) != 0)
        return false;
    if (a->type == LAYER_IMAGE)
        return same_image(&a->image, &b->image);
    return same_text(&a->text, &b->text) &&
           row_equal(&ROWS[ROW_color], &a->drawing.settings, &b->drawing.settings);
}

static bool same_artwork(const struct composition *a, const struct composition *b)
{
    for (int i = 0; i < MAX(a->layer_count, b->layer_count); i++)
        if (!same_layer(painted_layer(a, i), painted_layer(b, i)))
            return false;
    return a->settings.width == b->settings.width && a->settings.height == b->settings.height &&
           row_equal(&ROWS[ROW_fps], &a->settings, &b->settings);
}

bool artwork_reuse(struct composition *composition, const struct composition *earlier)
{
    if (!earlier || !earlier->artwork.bytes || !same_artwork(composition, earlier))
        return false;
    composition->artwork_warnings = earlier->artwork_warnings;
    size_t size = earlier->artwork.size;
    uint8_t *copy = malloc(size);
    struct problem problem;
    return copy &&
           artwork_attach(composition, memcpy(copy, earlier->artwork.bytes, size), size, &problem);
}
