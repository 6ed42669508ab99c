/* How long a job's pieces are. Pure arithmetic. */
#ifndef DAEMON_FARM_FRONT_CUTTING_H
#define DAEMON_FARM_FRONT_CUTTING_H

#include "daemon/farm/broker.h"
#include "daemon/output/piecework.h"

/* Whether that many frames are too few to be worth sending away. */
bool cutting_is_short(const struct settings *settings, enum farm_queue queue, int64_t frames);

/* Where the piece that begins at `first` ends, if nodes with so many `slots` share the request's
 * frames. Both are counted from the result's first frame. */
int64_t cutting_piece_end(const struct mux_request *request, enum farm_queue queue, int slots,
                          int64_t first);

#endif
