/* Text and captions layers: each text becomes a sprite that lists its glyphs' stamps. */
#include "daemon/artwork/captions.h"
#include "daemon/artwork/painter/fonts.h"
#include "daemon/artwork/painter/glyphs.h"
#include "daemon/artwork/painter/typeset.h"

#include <math.h>

enum {
    MISSING_NAMED_MAX = 4
};

struct placed_glyph {
    struct glyph_key key;
    int x, y; /* of its origin in the frame */
};

/* Of one layer. */
struct lettering {
    struct painter *painter;
    const struct ordered_layer *layer;
    PangoLayout *layout;
    struct glyphs glyphs;
    GArray *placed, *imprints; /* of the text at hand */
    int missing_count;
    gunichar missing[MISSING_NAMED_MAX];
    bool was_cut;
};

static void note_missing(struct lettering *lettering, gunichar character)
{
    for (int i = 0; i < lettering->missing_count; i++)
        if (lettering->missing[i] == character)
            return;
    if (lettering->missing_count < MISSING_NAMED_MAX)
        lettering->missing[lettering->missing_count++] = character;
}

static double aligned(enum alignment alignment, int start, int room, int size_in_units)
{
    double spare = room - pango_units_to_double(size_in_units);
    return start + (alignment == ALIGN_START ? 0 : alignment == ALIGN_CENTER ? spare / 2 : spare);
}

static void place_line(struct lettering *lettering, PangoLayoutLine *line, double baseline,
                       double scale)
{
    const struct ordered_layer *layer = lettering->layer;
    PangoRectangle extent;
    pango_layout_line_get_extents(line, NULL, &extent);
    double pen = aligned(layer->text.align, layer->box.left, layer->box.width, extent.width);
    for (const GSList *link = line->runs; link; link = link->next) {
        const PangoGlyphItem *run = link->data;
        for (int i = 0; i < run->glyphs->num_glyphs; i++) {
            const PangoGlyphInfo *info = &run->glyphs->glyphs[i];
            double x =
                round((pen + pango_units_to_double(info->geometry.x_offset)) * GLYPH_PHASES) /
                GLYPH_PHASES;
            struct placed_glyph placed = {
                .key = {run->item->analysis.font, info->glyph, (int)((x - floor(x)) * GLYPH_PHASES),
                        scale},
                .x = (int)floor(x),
                .y = (int)lround(baseline + pango_units_to_double(info->geometry.y_offset))};
            pen += pango_units_to_double(info->geometry.width);
            if (info->glyph == PANGO_GLYPH_EMPTY || !placed.key.font)
                continue;
            if (info->glyph & PANGO_GLYPH_UNKNOWN_FLAG)
                note_missing(lettering, info->glyph & ~PANGO_GLYPH_UNKNOWN_FLAG);
            g_array_append_val(lettering->placed, placed);
        }
    }
}

/* Returns where the layout's lines end. */
static double place_lines(struct lettering *lettering, double top, double scale)
{
    PangoLayoutIter *lines = pango_layout_get_iter(lettering->layout);
    do {
        double baseline = round(top + pango_units_to_double(pango_layout_iter_get_baseline(lines)));
        place_line(lettering, pango_layout_iter_get_line_readonly(lines), baseline, scale);
    } while (pango_layout_iter_next_line(lines));
    pango_layout_iter_free(lines);
    int height;
    pango_layout_get_size(lettering->layout, NULL, &height);
    return top + pango_units_to_double(height);
}

static void place_glyphs(struct lettering *lettering, const char *text)
{
    const struct ordered_layer *layer = lettering->layer;
    struct fit fit = typeset(lettering->layout, layer, text);
    lettering->was_cut |= fit.is_cut;
    double top = aligned(layer->text.valign, layer->box.top, layer->box.height, fit.height);
    g_array_set_size(lettering->placed, 0);
    if (!fit.needs_balance) {
        place_lines(lettering, top, fit.scale);
        return;
    }
    while (*text) {
        text = typeset_paragraph(lettering->layout, layer, text);
        top = place_lines(lettering, top, fit.scale);
    }
}

/* The sprite is as large as its stamps, so an outline or a shadow may reach past the layer's box.
 */
static bool add_text(struct lettering *lettering, const char *text, struct span frames,
                     struct problem *problem)
{
    const struct order *order = lettering->painter->order;
    place_glyphs(lettering, text);
    g_array_set_size(lettering->imprints, 0);
    int left = order->width, top = order->height, right = 0, bottom = 0;
    int64_t pixels = 0;
    for (enum coat coat = 0; coat < COATS; coat++) {
        for (guint i = 0; i < lettering->placed->len && !lettering->painter->writer.failure; i++) {
            struct placed_glyph glyph = g_array_index(lettering->placed, struct placed_glyph, i);
            struct glyph_stamp stamp = glyphs_stamp(&lettering->glyphs, glyph.key, coat);
            int x = glyph.x + stamp.box.left, y = glyph.y + stamp.box.top;
            if (stamp.box.width == 0 || x >= order->width || y >= order->height ||
                x + stamp.box.width <= 0 || y + stamp.box.height <= 0)
                continue;
            pixels += (int64_t)stamp.box.width * stamp.box.height;
            if (pixels > IMPRINTED_PIXELS_MAX)
                return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                                   "is too much to draw; shorten it, or its outline and shadow");
            left = MIN(left, MAX(x, 0));
            top = MIN(top, MAX(y, 0));
            right = MAX(right, MIN(x + stamp.box.width, order->width));
            bottom = MAX(bottom, MIN(y + stamp.box.height, order->height));
            struct imprint imprint = {stamp.stamp, (int16_t)x, (int16_t)y};
            g_array_append_val(lettering->imprints, imprint);
        }
    }
    struct sprite sprite = {.layer = lettering->layer->index,
                            .box = {left, top, right - left, bottom - top},
                            .frames = frames};
    if (lettering->imprints->len > 0)
        artwork_add_imprints(&lettering->painter->writer, sprite,
                             (const struct imprint *)lettering->imprints->data,
                             lettering->imprints->len);
    return true;
}

static bool open_lettering(struct lettering *lettering, struct painter *painter,
                           const struct ordered_layer *layer, struct problem *problem)
{
    if (!fonts_check(layer, &painter->outcome.warnings, problem))
        return false;
    *lettering =
        (struct lettering){.painter = painter,
                           .layer = layer,
                           .layout = typeset_open(layer),
                           .placed = g_array_new(false, false, sizeof(struct placed_glyph)),
                           .imprints = g_array_new(false, false, sizeof(struct imprint))};
    glyphs_open(&lettering->glyphs, &painter->writer, layer);
    return true;
}

static void close_lettering(struct lettering *lettering)
{
    struct warnings *warnings = &lettering->painter->outcome.warnings;
    GString *missing = g_string_new("");
    for (int i = 0; i < lettering->missing_count; i++)
        g_string_append_printf(missing, " U+%04X", lettering->missing[i]);
    if (lettering->missing_count > 0)
        warnings_add(warnings,
                     "%.80s has characters that no font on the server has, such as%s; install "
                     "fonts-noto-core, fonts-noto-cjk or fonts-noto-color-emoji there",
                     lettering->layer->subject, missing->str);
    if (lettering->was_cut)
        warnings_add(warnings, "%s does not fit its box at any size, and is cut short",
                     lettering->layer->subject);
    g_string_free(missing, true);
    glyphs_close(&lettering->glyphs);
    g_array_unref(lettering->placed);
    g_array_unref(lettering->imprints);
    g_object_unref(lettering->layout);
}

/* One space for each control character but a line end, which Pango would show as a box. */
static char *printable_text(const uint8_t *bytes, size_t size)
{
    char *text = g_utf8_make_valid((const char *)bytes, (gssize)size);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at) && *at != '\n' && *at != '\r')
            *at = ' ';
    return g_strstrip(text);
}

bool paint_text(struct painter *painter, const struct ordered_layer *layer, struct problem *problem)
{
    struct lettering lettering;
    if (!open_lettering(&lettering, painter, layer, problem))
        return false;
    char *text = printable_text(layer_content(painter, layer), layer->size);
    bool painted = add_text(&lettering, text, ALL_FRAMES, problem);
    g_free(text);
    close_lettering(&lettering);
    return painted;
}

static bool add_stretches(struct lettering *lettering, const struct captions *captions,
                          struct problem *problem)
{
    const struct order *order = lettering->painter->order;
    struct caption_walk walk = {.captions = captions, .fps = order->fps};
    struct stretch stretch;
    bool has_any = false;
    while (captions_next_stretch(&walk, &stretch) &&
           stretch.frames.first < span_end(order->frames)) {
        if (span_end(stretch.frames) <= order->frames.first)
            continue;
        if (!add_text(lettering, stretch.text, stretch.frames, problem))
            return false;
        has_any = true;
    }
    if (!has_any)
        warnings_add(&lettering->painter->outcome.warnings,
                     "%.80s has no caption for the frames that are drawn; its times count from the "
                     "audio's beginning",
                     lettering->layer->subject);
    return true;
}

bool paint_captions(struct painter *painter, const struct ordered_layer *layer,
                    struct problem *problem)
{
    struct captions captions;
    struct warnings remarks = {0};
    struct lettering lettering;
    bool painted =
        captions_parse(layer_content(painter, layer), layer->size, &captions, &remarks, problem) &&
        open_lettering(&lettering, painter, layer, problem);
    if (painted) {
        for (int i = 0; i < remarks.count; i++)
            warnings_add(&painter->outcome.warnings, "%.80s %s", layer->subject, remarks.text[i]);
        painted = add_stretches(&lettering, &captions, problem);
        close_lettering(&lettering);
    }
    captions_free(&captions);
    return painted;
}
