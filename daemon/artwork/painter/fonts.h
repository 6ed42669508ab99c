/* The server's fonts, through fontconfig. */
#ifndef DAEMON_ARTWORK_PAINTER_FONTS_H
#define DAEMON_ARTWORK_PAINTER_FONTS_H

#include "daemon/artwork/order.h"

#define STANDARD_FONT "Inter"

/* Before any other use of fonts. It finds the system's, and those in a folder `fonts` beside the
 * program. Returns the folders that they lie in, up to a NULL. */
const char *const *fonts_find(const char *program);

/* Refuses a family that is not there, and a server without any. */
bool fonts_check(const struct ordered_layer *layer, struct warnings *warnings,
                 struct problem *problem);

#endif
