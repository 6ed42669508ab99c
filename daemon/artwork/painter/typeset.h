/* Breaks a text into lines that fit its layer's box. */
#ifndef DAEMON_ARTWORK_PAINTER_TYPESET_H
#define DAEMON_ARTWORK_PAINTER_TYPESET_H

#include "daemon/artwork/order.h"

#include <pango/pangocairo.h>

/* For all texts of the layer. */
PangoLayout *typeset_open(const struct ordered_layer *layer);

/* Returns the share of the layer's size at which the text is set. */
double typeset(PangoLayout *layout, const struct ordered_layer *layer, const char *text);

#endif
