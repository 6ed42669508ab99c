/* Which frames a layer must run through, and which samples it reads. The functions are pure. */
#ifndef GPU_LAYERS_DEMAND_H
#define GPU_LAYERS_DEMAND_H

#include "proto/composition/composition.h"

/* For how many frames a scope's light can be seen. */
int64_t demand_afterglow_frames(const struct drawing *drawing);

/* Whether it is a wave that stands on another source than the one that it draws. */
bool demand_has_trigger_source(const struct layer *layer);

/* What `frames` of the layer read of one of the composition's sources. It may be nothing. */
struct span demand_samples(const struct composition *composition, const struct layer *layer,
                           int source, struct span frames);

/* The most samples that it reads before the frames' own, and after them. */
struct demand_margins {
    bool reads;
    int64_t back, ahead;
};

struct demand_margins demand_margins(const struct composition *composition,
                                     const struct layer *layer, int source);

/* The least span that holds both; one that is empty does not count. */
struct span demand_both(struct span a, struct span b);

/* A layer's sprites, in the order of time. */
struct sprite_list {
    const struct sprite *sprites;
    int count;
};

struct sprite_list demand_sprites(const struct composition *composition, int layer);
size_t demand_largest_sprite(struct sprite_list list); /* in bytes, unpacked */

#endif
