/* Draws each glyph of one layer once, with its outline and its shadow, as stamps. */
#ifndef DAEMON_ARTWORK_PAINTER_GLYPHS_H
#define DAEMON_ARTWORK_PAINTER_GLYPHS_H

#include "daemon/artwork/painter/painter.h"

#include <pango/pangocairo.h>

enum {
    GLYPH_PHASES = 4 /* places within a pixel at which a glyph can stand */
};

/* In the order of drawing. All shadows lie under all outlines. */
enum coat {
    COAT_SHADOW,
    COAT_OUTLINE,
    COAT_LETTER,
    COATS
};

struct glyph_key {
    PangoFont *font;
    PangoGlyph glyph;
    int phase;
    double scale; /* of the layer's outline and shadow, which shrink with its text */
};

struct glyph_stamp {
    uint32_t stamp;
    struct rect box; /* from the glyph's origin; empty if the coat has nothing */
};

struct glyphs {
    struct artwork_writer *writer;
    const struct ordered_layer *layer;
    GHashTable *drawn[COATS];
};

void glyphs_open(struct glyphs *glyphs, struct artwork_writer *writer,
                 const struct ordered_layer *layer);
void glyphs_close(struct glyphs *glyphs);

/* Running out of memory is the writer's failure. */
struct glyph_stamp glyphs_stamp(struct glyphs *glyphs, struct glyph_key key, enum coat coat);

#endif
