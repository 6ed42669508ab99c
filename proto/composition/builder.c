#include "proto/composition/builder.h"

#include "proto/formula/formula.h"
#include "proto/settings/motion.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

void draft_set_constant(struct settings_draft *draft, const char *name, const char *value)
{
    struct problem unused;
    row_set_constant(&draft->values, name, value);
    draft->given[row_find(name, &unused) - ROWS] = true;
}

static bool resolve(struct builder *builder, struct layer *layer, const struct settings_draft *own)
{
    struct settings_draft draft = {0};
    if (!layer_has_artwork(layer))
        settings_draft_overlay(&draft, &builder->request);
    else
        draft_set_constant(&draft, "look", "ink"); /* under which black is a colour too */
    /* An expression in a layer of any type may read the request's data. */
    draft.lost_text |= !settings_share_text(&draft.values, "data", &builder->request.values);
    settings_draft_overlay(&draft, own);
    draft_set_constant(&draft, "scene", layer->type == LAYER_FORMULA ? "formula" : "scope");
    /* The result's format has had its checks, which a layer's own preset must not fail. */
    draft_set_constant(&draft, "format", "tar");

    struct settings resolved, *settings = &layer->drawing.settings;
    bool is_resolved = settings_resolve(&draft, &resolved, builder->problem);
    if (is_resolved) {
        const struct settings *request = &builder->composition->settings;
        *settings = settings_retain(&resolved);
        settings->fps = request->fps;
        settings->start = request->start;
        settings->duration = request->duration;
        settings->format = request->format;
        settings->background = request->background;
    }
    settings_draft_release(&draft);
    return is_resolved;
}

static bool compile(struct layer *layer, struct warnings *warnings, struct problem *problem)
{
    const char *text = settings_text(&layer->drawing.settings, "formula");
    const char *data = settings_text(&layer->drawing.settings, "data");
    if (!text)
        return problem_set(problem, PROBLEM_BAD_INPUT, "formula",
                           "formula is missing; try \"formula\": \"r = x; g = y\"");
    layer->formula = formula_compile(text, "formula", problem);
    if (layer->formula && !layer->formula->sets_result)
        warnings_add(warnings,
                     "%s sets none of r, g and b, so it is black. If curl -F has cut it at a ;, "
                     "send it with --form-string",
                     layer->origin);
    return layer->formula && (!data || formula_set_data(layer->formula, data, "data", problem));
}

/* Each layer reads the request's curves and data for itself, so a small request can come to much.
 */
static bool count_numbers(struct builder *builder, const struct layer *layer)
{
    enum {
        MOST_MIB = 32
    };
    builder->number_bytes += motion_bytes(layer->drawing.motion) +
                             (layer->formula ? layer->formula->data_count * sizeof(double) : 0);
    return builder->number_bytes <= (size_t)MOST_MIB << 20 ||
           problem_set(builder->problem, PROBLEM_TOO_LARGE, NULL,
                       "the curves and data of all layers together take more than %d MiB; give "
                       "them only to the layers that need them, or make them shorter",
                       MOST_MIB);
}

struct layer *builder_add(struct builder *builder, enum layer_type type, const char *origin,
                          const struct settings_draft *own)
{
    struct composition *composition = builder->composition;
    if (composition->layer_count == LAYERS_MAX)
        abort(); /* the limits on sent layers and on a grid leave room */
    struct layer *layer = &composition->layers[composition->layer_count++];
    *layer = (struct layer){.type = type, .sent_index = -1, .frames = {0, FRAMES_FOR_EVER}};
    snprintf(layer->origin, sizeof layer->origin, "%s", origin);
    layer->is_live = composition->inventory.result.count == 0;
    layer->drawing.frame_side = MIN(composition->settings.width, composition->settings.height);
    layer_set_source(layer, &composition->inventory,
                     composition->inventory.source_count > 0 ? 0 : NO_SOURCE);

    bool is_made =
        resolve(builder, layer, own) &&
        motion_make(&layer->drawing.settings, &layer->drawing.motion, builder->problem) &&
        (type != LAYER_FORMULA || compile(layer, builder->warnings, builder->problem)) &&
        count_numbers(builder, layer);
    return is_made ? layer : NULL;
}

/* Of one axis. */
static void place_within(int *start, int *length, int least, int room)
{
    int end = MIN(*start + *length, room);
    *start = MAX(*start, 0);
    *length = MAX(end - *start, least);
    *start = MIN(*start, room - *length);
}

void layer_place(struct layer *layer, const struct settings *frame, struct rect box)
{
    int least = layer->type == LAYER_SCOPE ? (int)ROWS[ROW_width].low : 1;
    place_within(&box.left, &box.width, least, frame->width);
    place_within(&box.top, &box.height, least, frame->height);
    layer->box = box;
    layer->drawing.settings.width = box.width;
    layer->drawing.settings.height = box.height;
}

void layer_set_source(struct layer *layer, const struct inventory *inventory, int source)
{
    layer->source = layer->trigger_source = source;
    if (source != NO_SOURCE)
        layer->drawing.audio = inventory->sources[source];
}

const char *builder_keep(struct builder *builder, const char *text, size_t size)
{
    json_t *copy = json_stringn_nocheck(text, size);
    if (json_array_append_new(builder->composition->strings, copy) == 0)
        return json_string_value(copy);
    problem_no_memory(builder->problem);
    return NULL;
}

struct text_style text_style_of(const struct builder *builder, double size)
{
    const char *font = settings_text(&builder->composition->settings, "font");
    return (struct text_style){
        .font = font ? font : "", .size = size, .align = ALIGN_CENTER, .valign = ALIGN_CENTER};
}

bool rgb_is_light(const uint8_t rgb[3])
{
    return 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2] > 140;
}

/* What an image holds is not known here, but dark ink is chosen for a light one, unless that is
 * dimmed. */
const char *builder_text_color(const struct builder *builder)
{
    const struct composition *composition = builder->composition;
    const struct settings *settings = &composition->settings;
    bool is_covered = settings->image || inventory_find(&composition->inventory, "image") >= 0 ||
                      settings->scene == SCENE_FORMULA;
    bool has_dark_ink = settings->look == LOOK_INK && !settings->color.follows_pitch &&
                        !rgb_is_light(settings->color.rgb) && settings->image_dim < QUIET_DIM;
    return (is_covered ? has_dark_ink : rgb_is_light(settings->background.rgb)) ? "16161a"
                                                                                : "ffffff";
}
