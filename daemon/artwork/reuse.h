/* Spares a composition the drawing of artwork that another has already. Any thread. */
#ifndef DAEMON_ARTWORK_REUSE_H
#define DAEMON_ARTWORK_REUSE_H

#include "proto/composition/composition.h"

/* Attaches a copy of the artwork of `earlier`, if it would be the same and memory allows. Both are
 * for the same files and frames. `earlier` may be NULL. */
bool artwork_reuse(struct composition *composition, const struct composition *earlier);

#endif
