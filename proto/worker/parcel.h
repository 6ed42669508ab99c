/* A composition on its way to the worker, as one block of shared memory: the inventory, the
 * settings' texts and the artwork. The worker makes the layers again from those. Any thread. */
#ifndef PROTO_WORKER_PARCEL_H
#define PROTO_WORKER_PARCEL_H

#include "proto/composition/composition.h"

size_t parcel_size(const struct composition *composition);

/* Fills parcel_size() bytes. */
void parcel_write(const struct composition *composition, uint8_t *bytes);

/* `settings` are the composition's, without their texts. The result does not refer to `bytes`. */
struct composition *parcel_read(const uint8_t *bytes, size_t size, const struct settings *settings,
                                struct problem *problem);

#endif
