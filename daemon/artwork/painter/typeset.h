/* Breaks a text into lines that fit its layer's box. */
#ifndef DAEMON_ARTWORK_PAINTER_TYPESET_H
#define DAEMON_ARTWORK_PAINTER_TYPESET_H

#include "daemon/artwork/order.h"

#include <pango/pangocairo.h>

/* For all texts of the layer. */
PangoLayout *typeset_open(const struct ordered_layer *layer);

struct fit {
    double scale; /* of the layer's size */
    int height;   /* in Pango's units */
    bool is_cut;
    bool needs_balance; /* by typeset_paragraph() */
};

/* Sets the text at the largest size at which all of it fits. */
struct fit typeset(PangoLayout *layout, const struct ordered_layer *layer, const char *text);

/* After typeset(): sets the text's first paragraph alone, in as many lines as before but of about
 * equal length. Returns the rest. */
const char *typeset_paragraph(PangoLayout *layout, const struct ordered_layer *layer,
                              const char *text);

#endif
