#include "daemon/artwork/painter/typeset.h"

#include "daemon/artwork/painter/fonts.h"

#include <math.h>

/* Sizes go down in fixed steps, so that captions share their glyphs. */
#define SHRINK_STEP 0.94
#define SMALLEST_PX 4.0    /* what does not fit at this size ends in an ellipsis */
#define WHOLE_WORDS_TO 0.5 /* of the size; only below that is a long word broken */

enum {
    BALANCING_STEPS = 5,
    LINE_PX_MAX = 1 << 19, /* Pango's lengths overflow at four times that */
};

PangoLayout *typeset_open(const struct ordered_layer *layer)
{
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());

    /* Whatever the server's desktop prefers: true shapes in grey, at true places. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(context, false);

    PangoFontDescription *font = pango_font_description_new();
    pango_font_description_set_family(font,
                                      *layer->font ? layer->font : STANDARD_FONT ",sans-serif");
    pango_font_description_set_weight(font, layer->text.is_bold ? PANGO_WEIGHT_BOLD
                                                                : PANGO_WEIGHT_NORMAL);
    pango_context_set_font_description(context, font);
    pango_font_description_free(font);

    PangoLayout *layout = pango_layout_new(context);
    g_object_unref(context);
    return layout;
}

static void set_size(PangoLayout *layout, double size)
{
    PangoFontDescription *font = pango_font_description_new();
    pango_font_description_set_absolute_size(font, size * PANGO_SCALE);
    pango_layout_set_font_description(layout, font);
    pango_font_description_free(font);
}

/* Narrows the text as far as it keeps its number of lines, so that no word is left on its own. */
static void balance_lines(PangoLayout *layout, int width)
{
    int lines = pango_layout_get_line_count(layout), too_narrow = width / 2;
    for (int step = 0; lines > 1 && step < BALANCING_STEPS; step++) {
        int tried = (too_narrow + width) / 2;
        pango_layout_set_width(layout, tried);
        if (pango_layout_get_line_count(layout) > lines)
            too_narrow = tried;
        else
            width = tried;
    }
    pango_layout_set_width(layout, width);
}

struct fit typeset(PangoLayout *layout, const struct ordered_layer *layer, const char *text)
{
    int width = layer->box.width * PANGO_SCALE, height = layer->box.height * PANGO_SCALE;
    double length = (double)strlen(text);
    /* Given a height, Pango would leave out the paragraphs past it, and the rest would fit. */
    pango_layout_set_height(layout, -1);
    pango_context_set_base_dir(pango_layout_get_context(layout), PANGO_DIRECTION_WEAK_LTR);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_NONE);
    pango_layout_set_width(layout, width);
    pango_layout_set_text(layout, text, -1);
    for (int step = 0;; step++) {
        struct fit fit = {.scale = pow(SHRINK_STEP, step)};
        double size = layer->text.size * fit.scale;
        bool is_last = size * SHRINK_STEP < SMALLEST_PX;
        bool breaks_words = fit.scale < WHOLE_WORDS_TO || is_last;
        if ((size > layer->box.height || size * length > LINE_PX_MAX) && !is_last)
            continue;
        set_size(layout, size);
        pango_layout_set_wrap(layout, breaks_words ? PANGO_WRAP_WORD_CHAR : PANGO_WRAP_WORD);
        int set_width;
        pango_layout_get_size(layout, &set_width, &fit.height);
        if (set_width <= width && fit.height <= height) {
            fit.needs_balance = !breaks_words && pango_layout_is_wrapped(layout);
            return fit;
        }
        if (is_last) {
            int lines = pango_layout_get_line_count(layout);
            pango_layout_set_height(layout, height);
            pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
            /* Those two alone may leave the lines as they are. */
            pango_layout_context_changed(layout);
            pango_layout_get_size(layout, NULL, &fit.height);
            fit.is_cut =
                pango_layout_is_ellipsized(layout) || pango_layout_get_line_count(layout) < lines;
            return fit;
        }
    }
}

const char *typeset_paragraph(PangoLayout *layout, const struct ordered_layer *layer,
                              const char *text)
{
    int width = layer->box.width * PANGO_SCALE, size, next;
    /* One without letters runs the same way as the one before. */
    pango_context_set_base_dir(pango_layout_get_context(layout),
                               pango_layout_get_line_readonly(layout, 0)->resolved_dir);
    pango_find_paragraph_boundary(text, -1, &size, &next);
    pango_layout_set_width(layout, width);
    pango_layout_set_text(layout, text, size);
    balance_lines(layout, width);
    return text + next;
}
