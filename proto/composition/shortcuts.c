/* The layers that settings and files stand for. */
#include "proto/composition/builder.h"

#include "proto/composition/layout.h"
#include "proto/settings/auto.h"
#include "proto/settings/motion.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define WAVE_ASPECT 3.2     /* of a cell that suits a wave */
#define CARD_RADIUS 0.045   /* of its side */
#define MINOR_OPACITY "0.8" /* of a subtitle or a label */
#define OUTLINE_OF_SIZE 0.07

enum {
    NO_FILE = -2
};

struct expansion {
    struct builder *builder;
    const struct settings *frame;
    const struct inventory *inventory;
    int image, captions; /* files, or NO_FILE */
    int stems;
    struct contents contents;
    struct layout layout;
};

static bool is_named_by_layer(const struct builder *builder, const char *name)
{
    size_t i;
    json_t *sent;
    json_array_foreach (builder->sent, i, sent)
        if (strcmp(sent_layer_source(sent, "source").text, name) == 0 ||
            strcmp(sent_layer_source(sent, "trigger_source").text, name) == 0)
            return true;
    return false;
}

/* A file that a sent layer names is shown there alone. */
static int shortcut_file(const struct builder *builder, const char *name)
{
    int file = inventory_find(&builder->composition->inventory, name);
    return file < 0 || is_named_by_layer(builder, name) ? NO_FILE : file;
}

static int shortcut_image(const struct builder *builder)
{
    if (!builder->composition->settings.image)
        return shortcut_file(builder, "image");
    bool is_taken = is_named_by_layer(builder, "image") || is_named_by_layer(builder, "embedded");
    return is_taken ? NO_FILE : FILE_OF_AUDIO;
}

static struct layer *add(const struct expansion *expansion, enum layer_type type,
                         const char *origin, const struct settings_draft *own, struct rect box)
{
    struct layer *layer = builder_add(expansion->builder, type, origin, own);
    if (layer)
        layer_place(layer, expansion->frame, box);
    return layer;
}

static bool add_image(const struct expansion *expansion, struct rect box, struct image_style style)
{
    struct layer *layer = add(expansion, LAYER_IMAGE, "image", &(struct settings_draft){0}, box);
    if (layer) {
        layer->file = expansion->image;
        layer->image = style;
    }
    return layer;
}

static bool add_ground(const struct expansion *expansion)
{
    const struct settings *frame = expansion->frame;
    struct image_style style = {.contains =
                                    frame->image_fit == FIT_CONTAIN && frame->layout != LAYOUT_CARD,
                                .dim = frame->image_dim,
                                .blur = frame->image_blur * layout_unit(frame)};
    return !expansion->contents.has_image ||
           add_image(expansion, (struct rect){0, 0, frame->width, frame->height}, style);
}

static bool add_card(const struct expansion *expansion)
{
    const struct settings *frame = expansion->frame;
    struct rect card = expansion->layout.card;
    struct image_style style = {.contains = frame->image_fit == FIT_CONTAIN,
                                .radius = CARD_RADIUS * MAX(card.width, 0)};
    return !expansion->contents.has_image || frame->layout != LAYOUT_CARD ||
           add_image(expansion, card, style);
}

/* Whether anything but the bare background may come to lie behind the text. */
static bool needs_shadow(const struct expansion *expansion)
{
    const struct settings *frame = expansion->frame;
    return expansion->contents.has_image || frame->layers || frame->scene == SCENE_FORMULA ||
           frame->background.transparent || !box_is_auto(&frame->box);
}

/* Whether what lies behind the text may have the text's own brightness. The background can
 * show through an image, or beside it. */
static bool needs_outline(const struct expansion *expansion)
{
    const struct settings *frame = expansion->frame;
    bool is_light = frame->image_dim < QUIET_DIM || rgb_is_light(frame->background.rgb);
    return (expansion->contents.has_image && is_light) || frame->layers ||
           frame->scene == SCENE_FORMULA || frame->background.transparent;
}

/* `text` is NULL for captions, and must last as long as the composition. */
static struct layer *add_text(const struct expansion *expansion, const char *origin,
                              const char *text, struct text_place place, bool is_minor)
{
    struct settings_draft own = {0};
    draft_set_constant(&own, "color", builder_text_color(expansion->builder));
    draft_set_constant(&own, "opacity", is_minor ? MINOR_OPACITY : "1");
    struct layer *layer =
        add(expansion, text ? LAYER_TEXT : LAYER_CAPTIONS, origin, &own, place.box);
    if (!layer)
        return NULL;
    struct text_style *style = &layer->text;
    *style = text_style_of(expansion->builder, fmax(place.size, 1));
    style->text = text;
    style->align = place.align;
    style->valign = place.valign;
    style->is_bold = !is_minor && (text || !expansion->contents.title); /* one voice leads */
    style->shadow = needs_shadow(expansion) ? SHADOW_OF_SIZE * style->size : 0;
    style->outline = needs_outline(expansion) ? OUTLINE_OF_SIZE * style->size : 0;
    layer->file = text ? 0 : expansion->captions;
    return layer;
}

/* The trace */

static void remap(struct drawing *drawing, enum row_number row, double *value, double factor,
                  double shift)
{
    *value = *value * factor + shift;
    motion_remap(drawing->motion, row, factor, shift);
}

/* A box would cut the halo off along a straight line. So a figure that only makes room for text
 * keeps the whole frame, and is shrunk and moved to where the box would have put it. */
static void spread_over_frame(struct layer *layer, const struct settings *frame)
{
    struct settings *settings = &layer->drawing.settings;
    struct rect box = layer->box;
    if (mode_draws_time(settings_mode(settings, layer->drawing.audio.channels)) ||
        settings->graticule)
        return;
    double side = MIN(frame->width, frame->height), shrink = MIN(box.width, box.height) / side;
    remap(&layer->drawing, ROW_scale, &settings->scale, shrink, 0);
    remap(&layer->drawing, ROW_offset_x, &settings->offset_x, shrink,
          (2 * box.left + box.width - frame->width) / side);
    remap(&layer->drawing, ROW_offset_y, &settings->offset_y, shrink,
          (frame->height - 2 * box.top - box.height) / side);
    layer_place(layer, frame, (struct rect){0, 0, frame->width, frame->height});
}

static bool add_trace(const struct expansion *expansion, struct rect box)
{
    struct layer *layer = add(expansion, LAYER_SCOPE, "audio", &(struct settings_draft){0}, box);
    if (layer && box_is_auto(&expansion->frame->box))
        spread_over_frame(layer, expansion->frame);
    return layer;
}

/* Grids */

struct cell {
    const char *origin;
    int source;
    struct channel_map map; /* of one channel; empty for a stem */
    char label[FILE_LABEL_SIZE];
};

/* The file's name without its folder and its ending. */
static struct cell stem_cell(const struct file_entry *file)
{
    struct cell cell = {.source = file->source, .origin = file->name};
    const char *name = file->label[0] ? file->label : file->name;
    for (const char *letter = name; *letter; letter++)
        if ((*letter == '/' || *letter == '\\') && letter[1])
            name = letter + 1;
    const char *dot = strrchr(name, '.');
    bool has_ending = dot && dot > name && strlen(dot) <= strlen(".flac") && !strchr(dot, ' ');
    snprintf(cell.label, sizeof cell.label, "%.*s",
             (int)(has_ending ? (size_t)(dot - name) : strlen(name)), name);
    return cell;
}

static struct cell channel_cell(int channel, int channels)
{
    struct cell cell = {.origin = "split"};
    memset(cell.map.letters, '-', channel);
    cell.map.letters[channel] = 'y';
    if (channels == 2)
        snprintf(cell.label, sizeof cell.label, "%s", channel == 0 ? "Left" : "Right");
    else
        snprintf(cell.label, sizeof cell.label, "Channel %d", channel + 1);
    return cell;
}

static int list_cells(const struct expansion *expansion, struct cell *cells)
{
    const struct inventory *inventory = expansion->inventory;
    int count = 0, channels = expansion->stems > 0 ? 0 : inventory->sources[0].channels;
    for (int i = 0; i < inventory->file_count && count < STEMS_MAX; i++)
        if (file_is_stem(inventory->files[i].name))
            cells[count++] = stem_cell(&inventory->files[i]);
    for (; count < channels; count++)
        cells[count] = channel_cell(count, channels);
    return count;
}

static bool add_cell(const struct expansion *expansion, const struct cell *cell, struct rect box)
{
    const struct settings *frame = expansion->frame;
    struct settings_draft own = {0};
    if (frame->mode == MODE_AUTO)
        draft_set_constant(&own, "mode", "wave");
    if (cell->map.letters[0])
        draft_set_constant(&own, "map", cell->map.letters);
    else if (!frame->map.letters[0] && !mode_reads_x(frame->mode))
        draft_set_constant(&own, "mix", "true");
    struct layer *layer = add(expansion, LAYER_SCOPE, cell->origin, &own, box);
    if (layer)
        layer_set_source(layer, expansion->inventory, cell->source);
    return layer;
}

static bool add_label(const struct expansion *expansion, const struct cell *cell, struct rect box)
{
    const char *text = builder_keep(expansion->builder, cell->label, strlen(cell->label));
    struct layer *layer =
        text ? add_text(expansion, "labels", text, layout_label(expansion->frame, box), true)
             : NULL;
    if (layer) /* a loud wave runs through it */
        layer->text.outline = 2 * OUTLINE_OF_SIZE * layer->text.size;
    return layer;
}

static bool add_grid(const struct expansion *expansion, struct rect area)
{
    const struct settings *frame = expansion->frame;
    if (expansion->stems > 0 && frame->split)
        return problem_set(expansion->builder->problem, PROBLEM_BAD_INPUT, "split",
                           "split and stem each make a grid; send only one of them");
    struct cell cells[MAX(STEMS_MAX, CHANNELS_MAX)];
    int count = list_cells(expansion, cells);
    bool has_waves = frame->mode == MODE_AUTO || mode_draws_time(frame->mode);
    int columns = frame->columns > 0 ? frame->columns
                                     : layout_columns(area, count, has_waves ? WAVE_ASPECT : 1);
    columns = MAX(MIN(columns, count), 1);
    for (int i = 0; i < count; i++)
        if (!add_cell(expansion, &cells[i], layout_cell(area, count, columns, i)))
            return false;
    for (int i = 0; frame->labels && i < count; i++)
        if (!add_label(expansion, &cells[i], layout_cell(area, count, columns, i)))
            return false;
    return true;
}

/* The whole */

static bool add_subject(const struct expansion *expansion)
{
    const struct settings *frame = expansion->frame;
    struct rect box = layout_box(frame, &frame->box);
    if (expansion->builder->sent)
        return sent_layers_add(expansion->builder);
    if (frame->scene == SCENE_FORMULA)
        return add(expansion, LAYER_FORMULA, "formula", &(struct settings_draft){0}, box);
    if (box_is_auto(&frame->box))
        box = expansion->layout.trace;
    return expansion->contents.is_grid ? add_grid(expansion, box) : add_trace(expansion, box);
}

bool shortcuts_expand(struct builder *builder)
{
    const struct settings *frame = &builder->composition->settings;
    struct expansion expansion = {
        .builder = builder,
        .frame = frame,
        .inventory = &builder->composition->inventory,
        .image = shortcut_image(builder),
        .captions = shortcut_file(builder, "captions"),
    };
    for (int i = 0; i < expansion.inventory->file_count; i++)
        expansion.stems += file_is_stem(expansion.inventory->files[i].name);
    const struct contents contents = expansion.contents = (struct contents){
        .title = settings_text(frame, "title"),
        .subtitle = settings_text(frame, "subtitle"),
        .has_image = expansion.image != NO_FILE,
        .has_captions = expansion.captions != NO_FILE,
        .is_grid = expansion.stems > 0 || frame->split,
    };
    const struct layout layout = expansion.layout = layout_make(frame, &contents);

    /* A formula fills the frame, and would hide the card. */
    bool is_card_on_top = frame->scene == SCENE_FORMULA && !builder->sent;
    return add_ground(&expansion) && (is_card_on_top || add_card(&expansion)) &&
           add_subject(&expansion) && (!is_card_on_top || add_card(&expansion)) &&
           (!contents.title ||
            add_text(&expansion, "title", contents.title, layout.title, false)) &&
           (!contents.subtitle ||
            add_text(&expansion, "subtitle", contents.subtitle, layout.subtitle, true)) &&
           (!contents.has_captions ||
            add_text(&expansion, "captions", NULL, layout.captions, false));
}
