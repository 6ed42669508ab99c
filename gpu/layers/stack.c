#include "gpu/layers/stack.h"

#include "gpu/look/afterglow.h"
#include "gpu/look/frame.h"
#include "gpu/painters/painters.h"

#include <stdlib.h>

_Static_assert((int)LAYERS_MAX <= PASS_LAYERS_MAX, "a pass holds any composition");

void stack_clear_palette(const struct look *look, struct palette *palette)
{
    for (int i = 0; i < palette->size; i++) {
        struct rgba *entry = &palette->entry[i];
        entry->a = look->style == LOOK_INK ? i : max_int(entry->r, max_int(entry->g, entry->b));
    }
}

/* A back end's canvas for another look, which holds the old scope's afterglow. */
static backend_canvas *carry_afterglow(const struct equipment *on, const struct scope_state *old,
                                       const struct look *to, struct problem *problem)
{
    const struct look *from = &old->look;
    float *stored = malloc(look_plane_size(from) * look_stores(from) * sizeof *stored);
    float *carried = malloc(look_plane_size(to) * look_stores(to) * sizeof *carried);
    backend_canvas *made = NULL;
    if (!stored || !carried) {
        problem_no_memory(problem);
    } else if (on->backend->canvas_read(on->device, old->phosphor, from, stored, problem)) {
        afterglow_carry(from, stored, to, carried);
        made = on->backend->canvas_open(on->device, to, carried, problem);
    }
    free(stored);
    free(carried);
    return made;
}

static bool are_stored_alike(const struct look *a, const struct look *b)
{
    return a->width == b->width && a->height == b->height && a->planes == b->planes &&
           look_stores(a) == look_stores(b);
}

/* A scope that is blended rests while none of its light could be seen. An exposure sees all. */
static struct span frames_run(const struct drawing *whole, const struct layer_state *own)
{
    if (!own->layer || !frame_is_blended(whole) || format_of(&whole->settings)->is_still)
        return (struct span){0, INT64_MAX};
    struct span seen = own->layer->frames;
    return span_between(later(seen.first - demand_afterglow_frames(&own->drawing), 0),
                        span_end(seen));
}

static bool open_scope(const struct equipment *on, const struct drawing *whole,
                       struct layer_state *own, const struct layer_state *old,
                       struct problem *problem)
{
    struct scope_state *scope = &own->scope;
    scope->look = look_make(&own->drawing);
    scope->runs = frames_run(whole, own);
    palette_make(&scope->look, &own->drawing, &scope->tone, &scope->palette);
    if (own->layer)
        stack_clear_palette(&scope->look, &scope->palette);
    if (palette_varies(&scope->look, &own->drawing))
        tints_make(&scope->look, &scope->tone, &scope->tints);

    if (!old)
        scope->phosphor = on->backend->canvas_open(on->device, &scope->look, NULL, problem);
    else if (are_stored_alike(&scope->look, &old->scope.look))
        scope->phosphor = old->scope.phosphor;
    else
        scope->phosphor = carry_afterglow(on, &old->scope, &scope->look, problem);
    return scope->phosphor != NULL;
}

static bool open_painted(const struct equipment *on, struct layer_state *own,
                         const struct layer_state *old, struct problem *problem)
{
    own->needs = painter_of(own->layer)->needs(own->layer, &on->info);
    if (own->needs.state_bytes == 0)
        return true;
    bool keeps = old && old->needs.state_bytes == own->needs.state_bytes &&
                 old->box.width == own->box.width && old->box.height == own->box.height;
    own->painter_state = keeps ? old->painter_state
                               : on->backend->allocate(on->device, own->needs.state_bytes, problem);
    return own->painter_state != NULL;
}

static bool open_artwork(const struct equipment *on, struct layer_state *own,
                         struct sprite_list sprites, struct problem *problem)
{
    own->sprites = sprites;
    if (sprites.count == 0)
        return true;
    own->store.pixels = on->backend->allocate(on->device, demand_largest_sprite(sprites), problem);
    return own->store.pixels != NULL;
}

/* The layer of `other` that comes after as many layers of its type as layer `index` does. */
static const struct layer_state *partner_of(const struct stack *stack, int index,
                                            const struct stack *other)
{
    enum layer_type type = stack->layers[index].type;
    int before = 0;
    for (int i = 0; i < index; i++)
        before += stack->layers[i].type == type;
    for (int i = 0; i < other->count; i++)
        if (other->layers[i].type == type && before-- == 0)
            return &other->layers[i];
    return NULL;
}

/* Frees all that `stack` does not share with `kept`. */
static void close_beside(struct stack *stack, const struct equipment *on, const struct stack *kept)
{
    for (int i = 0; i < stack->count; i++) {
        const struct layer_state *own = &stack->layers[i], *partner = partner_of(stack, i, kept);
        if (own->scope.phosphor && !(partner && partner->scope.phosphor == own->scope.phosphor))
            on->backend->canvas_close(on->device, own->scope.phosphor);
        if (own->painter_state && !(partner && partner->painter_state == own->painter_state))
            on->backend->release(on->device, own->painter_state);
        if (own->store.pixels)
            on->backend->release(on->device, own->store.pixels);
    }
    free(stack->layers);
    *stack = (struct stack){0};
}

static bool open_next_layer(struct stack *stack, const struct equipment *on,
                            const struct drawing *whole, const struct stack *old,
                            struct problem *problem)
{
    int index = stack->count++;
    struct layer_state *own = &stack->layers[index];
    own->layer = whole->composition ? &whole->composition->layers[index] : NULL;
    own->type = own->layer ? own->layer->type : LAYER_SCOPE;
    own->drawing = own->layer ? frame_layer_drawing(own->layer) : *whole;
    own->box = own->layer ? own->layer->box
                          : (struct rect){0, 0, whole->settings.width, whole->settings.height};

    const struct layer_state *partner = partner_of(stack, index, old);
    if (own->type == LAYER_SCOPE)
        return open_scope(on, whole, own, partner, problem);
    if (painter_of(own->layer))
        return open_painted(on, own, partner, problem);
    return open_artwork(on, own, demand_sprites(whole->composition, index), problem);
}

bool stack_open(struct stack *stack, const struct equipment *equipment,
                const struct drawing *drawing, struct stack *old, struct problem *problem)
{
    int count = drawing->composition ? drawing->composition->layer_count : look_planes(drawing) > 0;
    *stack = (struct stack){.layers = calloc(max_int(count, 1), sizeof *stack->layers)};
    if (!stack->layers)
        return problem_no_memory(problem);
    while (stack->count < count)
        if (!open_next_layer(stack, equipment, drawing, old, problem)) {
            close_beside(stack, equipment, old);
            return false;
        }
    close_beside(old, equipment, stack);
    return true;
}

void stack_close(struct stack *stack, const struct equipment *equipment)
{
    close_beside(stack, equipment, &(struct stack){0});
}
