/* The host's share of a batch: each layer's strokes or input, and how it appears in each frame. */
#ifndef GPU_LAYERS_PREPARE_H
#define GPU_LAYERS_PREPARE_H

#include "gpu/layers/stack.h"

struct layer_work;

/* The memory that a pass points to, which is reused from batch to batch. All zero, it is empty. */
struct preparation {
    struct layer_work *works[PASS_LAYERS_MAX]; /* each is made when it is first needed */
    struct layer_pass layers[PASS_LAYERS_MAX];
    struct palette palettes[BATCH_MAX_FRAMES]; /* of a composition's frames */
};

/* Takes a pass that has all but its layers, fades and palettes, and gives it those. `sources` has a
 * window for each of the drawing's sources. Fails only for want of memory. */
bool prepare_layers(struct preparation *preparation, struct stack *stack,
                    const struct window *sources, int threads, struct pass *pass);

/* Keeps the memory of the first layer alone, and of that no buffer of more than `kept` bytes. With
 * 0 it keeps nothing. */
void preparation_trim(struct preparation *preparation, size_t kept);

#endif
