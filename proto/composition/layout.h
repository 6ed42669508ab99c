/* Where the shortcuts put things: margins, type sizes and grids for a frame of any shape. Pure
 * geometry, in pixels of the frame. */
#ifndef PROTO_COMPOSITION_LAYOUT_H
#define PROTO_COMPOSITION_LAYOUT_H

#include "proto/composition/composition.h"

/* In pixels of a 1080-pixel screen. */
#define TITLE_SIZE 64.0
#define CAPTIONS_SIZE 50.0
#define SHADOW_OF_SIZE 0.16

/* What there is to place. */
struct contents {
    const char *title, *subtitle; /* or NULL */
    bool has_image, has_captions, is_grid;
};

struct text_place {
    struct rect box;
    double size;
    enum alignment align, valign;
};

/* Only the places of what there is have a meaning. */
struct layout {
    struct rect trace, card;
    struct text_place title, subtitle, captions;
};

struct layout layout_make(const struct settings *frame, const struct contents *contents);

/* How many of the frame's pixels make one of a 1080-pixel screen. */
double layout_unit(const struct settings *frame);

/* `auto` is the whole frame. Boxes that meet in shares meet in pixels. */
struct rect layout_box(const struct settings *frame, const struct placement *box);

/* The frame without its margins, where text is clear of the edge and of a phone's buttons. */
struct rect layout_safe_area(const struct settings *frame);

/* The columns that leave few cells empty, and each about `aspect` times as wide as high. */
int layout_columns(struct rect area, int cells, double aspect);

/* Row by row. The cells tile the area. */
struct rect layout_cell(struct rect area, int cells, int columns, int index);

struct text_place layout_label(const struct settings *frame, struct rect cell);

#endif
