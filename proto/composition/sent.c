/* The layers that a client sent as JSON. A problem is raised under the member's own name, and
 * sent_layer_blame() then puts the layer's in front. */
#include "proto/composition/builder.h"

#include "proto/composition/layout.h"
#include "proto/settings/applies.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Lists of words, each between two spaces. */
#define TYPES " scope image text captions formula " /* as in enum layer_type */
#define COMMON " type box opacity from until "
#define OF_TEXT "font size color align valign bold outline shadow "

static const struct {
    const char *members, *source;
} KINDS[] = {
    [LAYER_SCOPE] = {COMMON "source trigger_source ", "audio"},
    [LAYER_IMAGE] = {COMMON "source fit dim blur radius ", "image"},
    [LAYER_TEXT] = {COMMON "text " OF_TEXT, ""},
    [LAYER_CAPTIONS] = {COMMON "source " OF_TEXT, "captions"},
    [LAYER_FORMULA] = {COMMON "source formula data precision ", "audio"},
};

/* The place of a word in such a list, or -1. */
static int place_in(const char *list, const char *word)
{
    size_t size = strlen(word);
    for (int place = 0; *++list; place++, list += strcspn(list, " "))
        if (strcspn(list, " ") == size && strncmp(list, word, size) == 0)
            return place;
    return -1;
}

/* A member's value as a user would type it. */
static struct word word_of(const json_t *value)
{
    if (json_is_string(value))
        return word_from(json_string_value(value));
    if (json_is_number(value))
        return number_text(json_number_value(value));
    return word_from(json_is_true(value)    ? "true"
                     : json_is_false(value) ? "false"
                     : json_is_array(value) ? "[...]"
                     : json_is_null(value)  ? "null"
                                            : "{...}");
}

bool sent_layer_blame(struct problem *problem, int index)
{
    if (problem->kind == PROBLEM_NO_MEMORY)
        return false;
    struct problem inner = *problem;
    char field[2 * PROBLEM_FIELD_SIZE];
    snprintf(field, sizeof field, "layers[%d]%s%s", index, inner.field[0] ? "." : "", inner.field);
    bool leads = inner.field[0] && strncmp(inner.detail, inner.field, strlen(inner.field)) == 0;
    return problem_set(problem, inner.kind, field, "layers[%d]%s%s", index, leads ? "." : ": ",
                       inner.detail);
}

enum layer_type sent_layer_type(const json_t *sent)
{
    return place_in(TYPES, word_of(json_object_get(sent, "type")).text);
}

struct word sent_layer_source(const json_t *sent, const char *member)
{
    const json_t *value = json_object_get(sent, member);
    if (!value)
        value = json_object_get(sent, "source");
    if (!value)
        return word_from(KINDS[sent_layer_type(sent)].source);
    return word_from(json_is_string(value) ? json_string_value(value) : "");
}

static bool has_type(const json_t *sent, struct problem *problem)
{
    static const char RIGHT[] = "scope, image, text, captions or formula";
    if (!json_is_object(sent))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "a layer must be an object, such as {\"type\": \"scope\"}");
    const json_t *type = json_object_get(sent, "type");
    if (!type)
        return problem_set(problem, PROBLEM_BAD_INPUT, "type", "type is missing; it must be %s",
                           RIGHT);
    return place_in(TYPES, word_of(type).text) >= 0 ||
           word_refuse(problem, "type", word_of(type).text, RIGHT);
}

/* A member's name may be in any case, as a setting's may. */
static bool fold_names(json_t *layers, int index, struct problem *problem)
{
    json_t *sent = json_array_get(layers, index), *value;
    if (!json_is_object(sent))
        return true;
    json_t *folded = json_object();
    bool is_folded = folded || problem_no_memory(problem);
    const char *name;
    json_object_foreach (sent, name, value) {
        struct word word = word_from(name);
        if (is_folded && json_object_get(folded, word.text))
            is_folded = word_refuse_twice(problem, word.text);
        else if (is_folded && json_object_set_nocheck(folded, word.text, value) != 0)
            is_folded = problem_no_memory(problem);
    }
    json_array_set_new(layers, index, folded);
    return is_folded;
}

bool sent_layers_read(const struct settings *settings, json_t **layers, struct problem *problem)
{
    const char *text = settings_text(settings, "layers");
    *layers = text ? json_loads(text, 0, NULL) : NULL;
    if (text && !*layers)
        return problem_no_memory(problem); /* the setting's parser has read it before */
    size_t count = json_array_size(*layers);
    bool is_read =
        count <= LAYERS_SENT_MAX ||
        problem_set(problem, PROBLEM_BAD_INPUT, "layers",
                    "layers has %zu layers; it may have up to %d", count, LAYERS_SENT_MAX);
    for (int i = 0; is_read && i < (int)count; i++)
        is_read =
            (fold_names(*layers, i, problem) && has_type(json_array_get(*layers, i), problem)) ||
            sent_layer_blame(problem, i);
    if (!is_read) {
        json_decref(*layers);
        *layers = NULL;
    }
    return is_read;
}

/* Members. Each reader leaves its result alone if the member is absent. */

struct members {
    struct builder *builder;
    json_t *sent;
    struct problem *problem;
};

static bool read_number(const struct members *members, const char *name, double low, double high,
                        double *number)
{
    const json_t *value = json_object_get(members->sent, name);
    if (!value || (word_number(word_of(value).text, number) && *number >= low && *number <= high))
        return true;
    char right[64];
    snprintf(right, sizeof right, "from %g to %g", low, high);
    return word_refuse_number(members->problem, name, word_of(value).text, right);
}

/* It is sent in pixels of a 1080-pixel screen, and read as pixels of the frame. */
static bool read_length(const struct members *members, const char *name, double low, double high,
                        double *length)
{
    if (!json_object_get(members->sent, name))
        return true;
    bool is_read = read_number(members, name, low, high, length);
    *length *= layout_unit(&members->builder->composition->settings);
    return is_read;
}

static bool read_choice(const struct members *members, const char *name, const char *choices,
                        const char *right, int *place)
{
    const json_t *value = json_object_get(members->sent, name);
    return !value || (*place = place_in(choices, word_of(value).text)) >= 0 ||
           word_refuse(members->problem, name, word_of(value).text, right);
}

static bool read_text(const struct members *members, const char *name, const char **text)
{
    const json_t *value = json_object_get(members->sent, name);
    if (!value)
        return true;
    struct word year = word_of(value);
    const char *typed = json_is_integer(value) ? year.text : json_string_value(value);
    if (!typed)
        return word_refuse(members->problem, name, year.text, "a string");
    if (strlen(typed) > TEXT_BYTES_MAX)
        return problem_set(members->problem, PROBLEM_BAD_INPUT, name,
                           "%s has %zu bytes; it may have up to %d", name, strlen(typed),
                           TEXT_BYTES_MAX);
    *text = builder_keep(members->builder, typed, strlen(typed));
    return *text;
}

/* A time in the audio, as the nearest frame. */
static bool read_frame(const struct members *members, const char *name, int64_t *frame)
{
    const json_t *value = json_object_get(members->sent, name);
    if (!value)
        return true;
    struct word time = word_of(value);
    double seconds;
    if (!time_read(time.text, &seconds))
        return word_refuse_number(members->problem, name, word_of(value).text, "seconds or m:ss.s");
    struct fraction fps = members->builder->composition->settings.fps;
    *frame = (int64_t)fmin(round(seconds * (double)fps.numerator / (double)fps.denominator),
                           (double)FRAMES_FOR_EVER);
    return true;
}

static bool read_frames(const struct members *members, struct layer *layer)
{
    int64_t first = 0, end = FRAMES_FOR_EVER;
    if (!read_frame(members, "from", &first) || !read_frame(members, "until", &end))
        return false;
    if (end < first)
        return problem_set(members->problem, PROBLEM_BAD_INPUT, "until",
                           "until comes before from; both are times in the audio");
    layer->frames = span_between(first, end);
    return true;
}

/* Settings among the members */

static bool is_picture_setting(const struct row *row)
{
    return (row->applies & FOR_TRACE) && row != &ROWS[ROW_layout] && row != &ROWS[ROW_split] &&
           row != &ROWS[ROW_columns] && row != &ROWS[ROW_labels];
}

static bool refuse_member(enum layer_type type, const char *name, struct problem *problem)
{
    struct word list = word_from(KINDS[type].members);
    return problem_set(problem, PROBLEM_BAD_INPUT, word_from(name).text,
                       "%.60s is not a member of this type of layer, which takes %s%s",
                       word_from(name).text, list.text,
                       type == LAYER_SCOPE ? ", and the settings of the trace" : "");
}

static bool draft_member(enum layer_type type, const char *name, const json_t *value,
                         struct settings_draft *own, struct problem *problem)
{
    if (place_in(KINDS[type].members, name) >= 0) {
        bool is_setting = place_in(" box opacity color formula data precision ", name) >= 0;
        return !is_setting || settings_draft_set_value(own, name, value, problem);
    }
    const struct row *row = type == LAYER_SCOPE ? row_find(name, problem) : NULL;
    if (row && is_picture_setting(row))
        return settings_draft_set_value(own, name, value, problem);
    /* row_find() may have a near name to offer. */
    return (type != LAYER_SCOPE || row || !strstr(problem->detail, "did you mean")) &&
           refuse_member(type, name, problem);
}

static bool draft_members(const struct members *members, struct settings_draft *own)
{
    enum layer_type type = sent_layer_type(members->sent);
    const char *name;
    json_t *value;
    json_object_foreach (members->sent, name, value)
        if (!draft_member(type, name, value, own, members->problem))
            return false;
    if (type != LAYER_TEXT && type != LAYER_CAPTIONS)
        return true;
    if (!own->given[ROW_color])
        draft_set_constant(own, "color", builder_text_color(members->builder));
    return !own->values.color.follows_pitch ||
           word_refuse(members->problem, "color", "pitch", "a colour, since text has no note");
}

/* Each type */

/* composition_assign_files() has made sure that there is such a file, or that it is the audio. */
static int file_named(const struct members *members, const char *member)
{
    int file = inventory_find(&members->builder->composition->inventory,
                              sent_layer_source(members->sent, member).text);
    return file < 0 ? FILE_OF_AUDIO : file;
}

static void read_sources(const struct members *members, struct layer *layer)
{
    const struct inventory *inventory = &members->builder->composition->inventory;
    int sound = layer->source;
    int file = file_named(members, "source"), trigger = file_named(members, "trigger_source");
    layer_set_source(layer, inventory, file < 0 ? sound : inventory->files[file].source);
    layer->trigger_source = trigger < 0 ? sound : inventory->files[trigger].source;
}

static bool read_image(const struct members *members, struct layer *layer)
{
    struct image_style *style = &layer->image;
    layer->file = file_named(members, "source");
    int fit = FIT_COVER;
    bool is_read = read_choice(members, "fit", " cover contain ", "cover or contain", &fit) &&
                   read_number(members, "dim", 0, 1, &style->dim) &&
                   read_length(members, "blur", 0, ROWS[ROW_image_blur].high, &style->blur) &&
                   read_length(members, "radius", 0, 4096, &style->radius);
    style->contains = fit == FIT_CONTAIN;
    return is_read;
}

static bool read_text_style(const struct members *members, struct layer *layer)
{
    const struct settings *frame = &members->builder->composition->settings;
    bool is_captions = layer->type == LAYER_CAPTIONS;
    struct text_style *style = &layer->text;
    *style = text_style_of(members->builder,
                           (is_captions ? CAPTIONS_SIZE : TITLE_SIZE) * layout_unit(frame));
    int align = ALIGN_CENTER, valign = is_captions ? ALIGN_END : ALIGN_CENTER, bold = 0;
    if (!read_length(members, "size", 1, 1080, &style->size))
        return false;
    style->shadow = SHADOW_OF_SIZE * style->size;
    if (!read_text(members, "font", &style->font) || !read_text(members, "text", &style->text) ||
        !read_choice(members, "align", " left center right centre ", "left, center or right",
                     &align) ||
        !read_choice(members, "valign", " top center bottom middle ", "top, center or bottom",
                     &valign) ||
        !read_choice(members, "bold", " false true 0 1 ", "true or false", &bold) ||
        !read_length(members, "outline", 0, 50, &style->outline) ||
        !read_length(members, "shadow", 0, 100, &style->shadow))
        return false;
    style->align = align > ALIGN_END ? ALIGN_CENTER : align;
    style->valign = valign > ALIGN_END ? ALIGN_CENTER : valign;
    style->is_bold = bold % 2;
    if (is_captions)
        layer->file = file_named(members, "source");
    return is_captions || style->text ||
           problem_set(members->problem, PROBLEM_BAD_INPUT, "text",
                       "text is missing; a text layer shows it");
}

static bool read_layer(const struct members *members, struct layer *layer)
{
    const struct settings *frame = &members->builder->composition->settings;
    const struct placement *box = &layer->drawing.settings.box;
    bool is_text = layer->type == LAYER_TEXT || layer->type == LAYER_CAPTIONS;
    layer_place(layer, frame,
                box_is_auto(box) && is_text ? layout_safe_area(frame) : layout_box(frame, box));
    if (!read_frames(members, layer))
        return false;
    if (is_text)
        return read_text_style(members, layer);
    if (layer->type == LAYER_IMAGE)
        return read_image(members, layer);
    read_sources(members, layer);
    return true;
}

bool sent_layers_add(struct builder *builder)
{
    for (int i = 0; i < (int)json_array_size(builder->sent); i++) {
        struct members members = {builder, json_array_get(builder->sent, i), builder->problem};
        char origin[PROBLEM_FIELD_SIZE];
        snprintf(origin, sizeof origin, "layers[%d]", i);
        struct settings_draft own = {0};
        struct layer *layer =
            draft_members(&members, &own)
                ? builder_add(builder, sent_layer_type(members.sent), origin, &own)
                : NULL;
        settings_draft_release(&own);
        if (!layer || !read_layer(&members, layer))
            return sent_layer_blame(builder->problem, i);
        layer->sent_index = i;
    }
    return true;
}
