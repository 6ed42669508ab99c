/* The finished layers against the audio: what cannot work is refused, and what does nothing gets a
 * warning. */
#include "proto/composition/builder.h"

#include "proto/settings/applies.h"

#include <string.h>

static bool check_scope(struct builder *builder, const struct layer *layer)
{
    const struct inventory *inventory = &builder->composition->inventory;
    if (layer->source == NO_SOURCE || layer->trigger_source == NO_SOURCE)
        return problem_set(builder->problem, PROBLEM_BAD_INPUT, "source",
                           "a scope needs audio, and none was sent; send it as in curl -F "
                           "audio=@song.wav");

    struct settings settings = layer->drawing.settings;
    int trigger_channels = inventory->sources[layer->trigger_source].channels;
    if (layer->trigger_source != layer->source) {
        if (settings.trigger_channel > trigger_channels)
            return problem_set(builder->problem, PROBLEM_BAD_INPUT, "trigger_channel",
                               "trigger_channel is %d; trigger_source has no more than %d",
                               settings.trigger_channel, trigger_channels);
        if (settings.mode != MODE_WAVE)
            warnings_add(builder->warnings, "%s.trigger_source does not apply without mode=wave",
                         layer->origin);
        settings.trigger_channel = 0;
    }
    /* What lies behind it is not known here, unless it is the first. */
    settings.background.transparent |= layer != builder->composition->layers;
    return settings_check_signal(&settings, &layer->drawing.audio, builder->warnings,
                                 builder->problem);
}

static const char *unmet_in(const struct layer *layer, const struct row *row)
{
    return row_unmet_condition(row, &layer->drawing.settings, layer->drawing.audio.channels);
}

static void warn_of_members(struct builder *builder, const struct layer *layer)
{
    const json_t *sent = json_array_get(builder->sent, layer->sent_index);
    struct settings standard;
    rows_standard(&standard);
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        if (json_object_get(sent, row->name) && unmet_in(layer, row) &&
            !row_equal(row, &layer->drawing.settings, &standard))
            warnings_add(builder->warnings, "%s.%s does not apply %s", layer->origin, row->name,
                         unmet_in(layer, row));
}

/* A setting of the trace or the formula is a default for those layers, and any one may use it. */
static const char *unmet_in_all(const struct composition *composition, const struct row *row)
{
    const char *unmet = row_unmet_condition(row, &composition->settings,
                                            composition->inventory.sources[0].channels);
    if (!(row->applies & (FOR_TRACE | FOR_FORMULA | FOR_ARITHMETIC)))
        return unmet;
    bool has_scope = false;
    for (int i = 0; i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        if (layer_has_artwork(layer))
            continue;
        has_scope |= layer->type == LAYER_SCOPE;
        if (!unmet_in(layer, row))
            return NULL;
        if (layer->type == LAYER_SCOPE || !unmet)
            unmet = unmet_in(layer, row);
    }
    if (!composition->settings.layers)
        return unmet;
    if (!(row->applies & FOR_TRACE))
        return "where no layer is a formula";
    return has_scope ? unmet : "where no layer is a scope";
}

static void warn_of_request(struct builder *builder)
{
    const struct composition *composition = builder->composition;
    const struct settings *settings = &composition->settings;
    struct settings standard;
    rows_standard(&standard);
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        bool is_chosen = builder->request.given[row - ROWS] && !row_equal(row, settings, &standard);
        const char *unmet = is_chosen ? unmet_in_all(composition, row) : NULL;
        if (unmet)
            warnings_add(builder->warnings, "%s does not apply %s", row->name, unmet);
    }
    if (settings->split && settings->layers)
        warnings_add(builder->warnings, "split does not apply with layers");
}

static void warn_of_fades(struct builder *builder)
{
    const struct settings *settings = &builder->composition->settings;
    double frame = (double)settings->fps.denominator / (double)settings->fps.numerator;
    double length = (double)builder->composition->inventory.result.count * frame;
    double fading = settings->fade_in + settings->fade_out;
    if (length > 0 && fading > length + frame && !format_of(settings)->is_still)
        warnings_add(builder->warnings,
                     "the fades take %g s and the result only %g s, so it never comes up fully",
                     fading, length);
}

static struct features features_of(const struct builder *builder)
{
    const struct composition *composition = builder->composition;
    struct features features = {0};
    for (int i = 0; i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        bool is_shortcut = layer->sent_index < 0;
        features.image |= is_shortcut && layer->type == LAYER_IMAGE;
        features.text |= layer->type == LAYER_TEXT || layer->type == LAYER_CAPTIONS;
        features.grid |= is_shortcut && layer->type == LAYER_SCOPE &&
                         (composition->settings.split || file_is_stem(layer->origin));
        features.reader_of_data |= layer->formula || layer->drawing.motion;
    }
    return features;
}

/* Among many stems, the one whose channels do not suit a setting has to be named. */
static bool blame(const struct builder *builder, const struct layer *layer)
{
    if (layer->sent_index >= 0)
        return sent_layer_blame(builder->problem, layer->sent_index);
    struct problem inner = *builder->problem;
    return file_is_stem(layer->origin) && problem_set(builder->problem, inner.kind, inner.field,
                                                      "%s: %s", layer->origin, inner.detail);
}

bool builder_check(struct builder *builder)
{
    const struct composition *composition = builder->composition;
    for (int i = 0; i < composition->layer_count; i++) {
        const struct layer *layer = &composition->layers[i];
        if (layer->type != LAYER_SCOPE)
            continue;
        if (!check_scope(builder, layer))
            return blame(builder, layer);
        if (layer->sent_index >= 0)
            warn_of_members(builder, layer);
    }
    settings_warn_of_format(&composition->settings, builder->warnings);
    warn_of_request(builder);
    warn_of_fades(builder);
    settings_warn_of_lacking(&composition->settings, features_of(builder), builder->warnings);
    return true;
}
