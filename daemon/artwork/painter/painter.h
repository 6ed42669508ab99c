/* phosphord-artwork: the program that turns an order's layers into sprites. It alone is linked with
 * the libraries for pictures and text. It has one thread, and ends with its order. */
#ifndef DAEMON_ARTWORK_PAINTER_PAINTER_H
#define DAEMON_ARTWORK_PAINTER_PAINTER_H

#include "daemon/artwork/order.h"
#include "daemon/artwork/painter/picture.h"
#include "proto/composition/artwork_writer.h"

#define ALL_FRAMES ((struct span){0, INT64_MAX})

struct painter {
    const struct order *order;
    struct artwork_writer writer;
    struct outcome outcome;

    /* The last picture, which the next layer often shows too. */
    struct picture decoded;
    uint64_t decoded_offset;
};

static inline const uint8_t *layer_content(const struct painter *painter,
                                           const struct ordered_layer *layer)
{
    return (const uint8_t *)painter->order + layer->offset;
}

/* A problem without a field is the end of a sentence whose subject is the layer's. */
bool paint_image(struct painter *painter, const struct ordered_layer *layer,
                 struct problem *problem);
bool paint_text(struct painter *painter, const struct ordered_layer *layer,
                struct problem *problem);
bool paint_captions(struct painter *painter, const struct ordered_layer *layer,
                    struct problem *problem);

#endif
