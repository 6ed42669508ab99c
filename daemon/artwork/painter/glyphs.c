#include "daemon/artwork/painter/glyphs.h"

#include <math.h>

enum {
    STAMP_SIDE_MAX = 16384
};

/* A blur thins a stroke out, so the shadow is cast by a letter that is fatter by this many sigmas.
 */
#define SHADOW_SPREAD 0.35
#define SHADOW_OPACITY 0.6
#define SHADOW_REACH 2.75 /* in sigmas; past that it rounds to nothing */

struct drawn_glyph {
    struct glyph_key key; /* first, so that the entry is its own key */
    struct glyph_stamp stamp;
};

static guint hash_key(const void *pointer)
{
    const struct glyph_key *key = pointer;
    return g_direct_hash(key->font) * 31 + key->glyph * GLYPH_PHASES + key->phase;
}

static gboolean keys_are_equal(const void *left, const void *right)
{
    const struct glyph_key *a = left, *b = right;
    return a->font == b->font && a->glyph == b->glyph && a->phase == b->phase &&
           a->scale == b->scale;
}

static void free_drawn(void *drawn)
{
    g_object_unref(((struct drawn_glyph *)drawn)->key.font);
    g_free(drawn);
}

void glyphs_open(struct glyphs *glyphs, struct artwork_writer *writer,
                 const struct ordered_layer *layer)
{
    *glyphs = (struct glyphs){.writer = writer, .layer = layer};
    for (int coat = 0; coat < COATS; coat++)
        glyphs->drawn[coat] = g_hash_table_new_full(hash_key, keys_are_equal, free_drawn, NULL);
}

void glyphs_close(struct glyphs *glyphs)
{
    for (int coat = 0; coat < COATS; coat++)
        g_hash_table_destroy(glyphs->drawn[coat]);
}

/* Dark letters get a white edge, and all others a black one. */
static uint8_t contrast_to(const uint8_t rgb[3])
{
    double luminance = 0.2126 * pow(rgb[0] / 255.0, 2.2) + 0.7152 * pow(rgb[1] / 255.0, 2.2) +
                       0.0722 * pow(rgb[2] / 255.0, 2.2);
    return luminance < 0.15 ? 255 : 0;
}

/* An emoji brings its own colours. Any other glyph was drawn in white. */
static bool has_own_colors(const struct picture *picture)
{
    const uint32_t *pixels = (const uint32_t *)picture->pixels;
    for (size_t i = 0; i < picture_pixel_count(picture); i++)
        if (pixels[i] != (pixels[i] >> 24) * 0x01010101)
            return true;
    return false;
}

/* Leaves cairo's pixels, which are words of alpha, red, green and blue. Showing a glyph would put
 * it on a whole pixel, so all that have a shape are filled as paths. */
static bool draw(struct picture *picture, struct glyph_key key, struct rect box, double fattening)
{
    PangoGlyphInfo info = {.glyph = key.glyph};
    PangoGlyphString string = {.num_glyphs = 1, .glyphs = &info, .log_clusters = &(int){0}};
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        picture->pixels, CAIRO_FORMAT_ARGB32, box.width, box.height, 4 * box.width);
    cairo_t *cairo = cairo_create(surface);
    cairo_set_source_rgb(cairo, 1, 1, 1);
    cairo_move_to(cairo, -box.left, -box.top);
    pango_cairo_show_glyph_string(cairo, key.font, &string);
    cairo_surface_flush(surface);
    if (!has_own_colors(picture) && !(key.glyph & PANGO_GLYPH_UNKNOWN_FLAG)) {
        memset(picture->pixels, 0, 4 * picture_pixel_count(picture));
        cairo_surface_mark_dirty(surface);
        cairo_new_path(cairo);
        cairo_move_to(cairo, (double)key.phase / GLYPH_PHASES - box.left, -box.top);
        pango_cairo_glyph_string_path(cairo, key.font, &string);
        cairo_fill_preserve(cairo);
        cairo_set_line_width(cairo, 2 * fattening);
        cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
        cairo_stroke(cairo);
    }
    bool drawn = cairo_status(cairo) != CAIRO_STATUS_NO_MEMORY;
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    return drawn;
}

/* The stamp's rows take the place of the picture's. */
static uint32_t add_stamp(struct glyphs *glyphs, struct picture *picture, enum coat coat)
{
    struct stamp stamp = {.width = picture->width, .height = picture->height, .channels = 1};
    if (coat == COAT_LETTER)
        memcpy(stamp.rgb, glyphs->layer->rgb, sizeof stamp.rgb);
    else
        memset(stamp.rgb, contrast_to(glyphs->layer->rgb), sizeof stamp.rgb);
    if (coat == COAT_LETTER && has_own_colors(picture))
        stamp.channels = 4;
    unsigned opacity = coat == COAT_SHADOW ? (unsigned)(SHADOW_OPACITY * 256) : 256;
    for (size_t i = 0; i < picture_pixel_count(picture); i++) {
        uint32_t word;
        memcpy(&word, picture->pixels + 4 * i, 4);
        if (stamp.channels == 4)
            memcpy(picture->pixels + 4 * i, (uint8_t[]){word >> 16, word >> 8, word, word >> 24},
                   4);
        else
            picture->pixels[i] = (uint8_t)(((word >> 24) * opacity + 128) >> 8);
    }
    return artwork_add_stamp(glyphs->writer, stamp, picture->pixels);
}

static struct glyph_stamp make_stamp(struct glyphs *glyphs, struct glyph_key key, enum coat coat)
{
    const struct text_style *style = &glyphs->layer->text;
    double blur = coat == COAT_SHADOW ? style->shadow * key.scale : 0;
    double fattening = coat == COAT_LETTER ? 0 : style->outline * key.scale + SHADOW_SPREAD * blur;
    PangoRectangle ink;
    pango_font_get_glyph_extents(key.font, key.glyph, &ink, NULL);
    if (ink.width <= 0 || ink.height <= 0)
        return (struct glyph_stamp){0};
    pango_extents_to_pixels(&ink, NULL);
    int margin = 1 + (int)ceil(fattening + SHADOW_REACH * blur);
    struct rect box = {ink.x - margin, ink.y - margin, ink.width + 2 * margin,
                       ink.height + 2 * margin};

    struct glyph_stamp stamp = {0};
    struct picture picture = {0};
    struct area whole = {0, 0, box.width, box.height};
    if (MAX(box.width, box.height) <= STAMP_SIDE_MAX &&
        picture_make(&picture, box.width, box.height) && draw(&picture, key, box, fattening) &&
        (blur == 0 || picture_resample(&picture, whole, blur, &picture)))
        stamp = (struct glyph_stamp){add_stamp(glyphs, &picture, coat), box};
    else
        glyphs->writer->failure = PROBLEM_NO_MEMORY;
    picture_free(&picture);
    return stamp;
}

struct glyph_stamp glyphs_stamp(struct glyphs *glyphs, struct glyph_key key, enum coat coat)
{
    const struct text_style *style = &glyphs->layer->text;
    if ((coat == COAT_SHADOW && style->shadow <= 0) ||
        (coat == COAT_OUTLINE && style->outline <= 0))
        return (struct glyph_stamp){0};
    if (coat == COAT_SHADOW)
        key.phase = GLYPH_PHASES / 2; /* nobody could tell them apart */
    struct drawn_glyph *drawn = g_hash_table_lookup(glyphs->drawn[coat], &key);
    if (!drawn) {
        drawn = g_new(struct drawn_glyph, 1);
        *drawn = (struct drawn_glyph){key, make_stamp(glyphs, key, coat)};
        g_object_ref(key.font);
        g_hash_table_add(glyphs->drawn[coat], drawn);
    }
    return drawn->stamp;
}
