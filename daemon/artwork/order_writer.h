/* Writes the file that the painter reads. Thread pool. */
#ifndef DAEMON_ARTWORK_ORDER_WRITER_H
#define DAEMON_ARTWORK_ORDER_WRITER_H

#include "daemon/artwork/artwork.h"
#include "daemon/artwork/order.h"
#include "proto/composition/artwork_writer.h"

/* `cover` is the picture that is embedded in the audio, if a layer shows it. */
bool order_write(const struct artwork_request *request, const struct growing_bytes *cover,
                 struct upload *file, struct problem *problem);

/* Any thread. Fills in `field` and `subject`. */
void order_name_layer(const struct composition *composition, const struct layer *layer,
                      struct ordered_layer *ordered);

#endif
