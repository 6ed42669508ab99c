#include "gpu/layers/demand.h"

#include "gpu/look/look.h"
#include "gpu/painters/painters.h"
#include "gpu/path/moments.h"
#include "gpu/path/reach.h"

int64_t demand_afterglow_frames(const struct drawing *drawing)
{
    struct fraction fps = drawing->settings.fps;
    return (int64_t)ceil(look_afterglow_s(drawing) * (double)fps.numerator /
                         (double)fps.denominator);
}

bool demand_has_trigger_source(const struct layer *layer)
{
    return layer->type == LAYER_SCOPE && layer->drawing.settings.mode == MODE_WAVE &&
           layer->trigger_source != layer->source && layer->trigger_source != NO_SOURCE;
}

struct span demand_both(struct span a, struct span b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    return span_between(earlier(a.first, b.first), later(span_end(a), span_end(b)));
}

struct span demand_samples(const struct composition *composition, const struct layer *layer,
                           int source, struct span frames)
{
    const struct drawing *drawing = &layer->drawing;
    if (demand_has_trigger_source(layer) && layer->trigger_source == source)
        return reach_trigger(drawing, composition->inventory.sources[source].rate, frames);
    if (layer->source != source)
        return (struct span){0};
    if (layer->type == LAYER_SCOPE)
        return reach_audio(drawing, frames);
    const struct painter *painter = painter_of(layer);
    return demand_both(moments_reach(drawing, frames),
                       painter ? painter->samples(layer, frames) : (struct span){0});
}

struct demand_margins demand_margins(const struct composition *composition,
                                     const struct layer *layer, int source)
{
    const struct drawing *drawing = &layer->drawing;
    if (demand_has_trigger_source(layer) && layer->trigger_source == source)
        return (struct demand_margins){
            true, reach_trigger_back(drawing, composition->inventory.sources[source].rate), 0};
    if (layer->source != source)
        return (struct demand_margins){0};
    if (layer->type == LAYER_SCOPE)
        return (struct demand_margins){true, reach_audio_back(drawing), reach_ahead(drawing)};

    const struct painter *painter = painter_of(layer);
    return (struct demand_margins){
        demand_samples(composition, layer, source, (struct span){0, 1}).count > 0,
        later(moments_look_back(drawing), painter ? painter->samples_back(layer) : 0), 0};
}

/* The number of sprites that belong to the layers before `layer`. */
static int sprites_before(const struct artwork *artwork, int layer)
{
    int low = 0, high = artwork->sprite_count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (artwork->sprites[middle].layer < layer)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct sprite_list demand_sprites(const struct composition *composition, int layer)
{
    const struct artwork *artwork = &composition->artwork;
    int first = sprites_before(artwork, layer), count = sprites_before(artwork, layer + 1) - first;
    return (struct sprite_list){count > 0 ? artwork->sprites + first : NULL, count};
}

size_t demand_largest_sprite(struct sprite_list list)
{
    int64_t largest = 0;
    for (int i = 0; i < list.count; i++)
        largest = later(largest, (int64_t)list.sprites[i].box.width * list.sprites[i].box.height);
    return largest * sizeof(uint32_t);
}
