/* What a canvas keeps of its layers from batch to batch. A drawing without a composition is one
 * scope, or a still, which has no layer. */
#ifndef GPU_LAYERS_STACK_H
#define GPU_LAYERS_STACK_H

#include "gpu/backend/backend.h"
#include "gpu/layers/demand.h"
#include "gpu/look/palette.h"

/* An open back end. */
struct equipment {
    const struct backend *backend;
    backend_device *device;
    struct engine_info info;
};

struct scope_state {
    struct look look;
    struct tone_table tone;
    struct palette palette;
    struct tints tints; /* if each frame has a palette of its own */
    struct chain_bookmark bookmark;
    struct span runs; /* the frames in which its beam is on */
    backend_canvas *phosphor;
};

struct layer_state {
    const struct layer *layer; /* NULL without a composition */
    enum layer_type type;
    struct drawing drawing;
    struct rect box;

    struct scope_state scope;
    struct sprite_list sprites;
    struct sprite_store store;
    struct painter_needs needs;
    void *painter_state;
};

struct stack {
    int count;
    struct layer_state *layers;
};

/* `old` is the stack that this one takes the place of, and may be empty. Layers of one type are
 * paired with its layers in order, and take over their afterglow or state. A failure leaves `old`
 * as it was, and otherwise it is closed. */
bool stack_open(struct stack *stack, const struct equipment *equipment,
                const struct drawing *drawing, struct stack *old, struct problem *problem);

void stack_close(struct stack *stack, const struct equipment *equipment);

/* Turns a scope's palette on black into one whose entries are as in blend.h. */
void stack_clear_palette(const struct look *look, struct palette *palette);

#endif
