#include "proto/composition/builder.h"

#include "proto/formula/formula.h"
#include "proto/settings/motion.h"

#include <math.h>
#include <stdlib.h>

static bool fades(const struct settings *settings, const struct inventory *inventory)
{
    return (settings->fade_in > 0 || settings->fade_out > 0) && inventory->result.count > 0 &&
           !format_of(settings)->is_still;
}

bool composition_is_needed(const struct settings *settings, const struct inventory *inventory)
{
    if (settings->scene != SCENE_SCOPE)
        return settings->scene == SCENE_FORMULA;
    return inventory->file_count > 0 || settings->image || settings->title || settings->subtitle ||
           settings->layers || settings->split || settings->layout != LAYOUT_FULL ||
           !box_is_auto(&settings->box) || settings->opacity != 1 || settings_move(settings) ||
           fades(settings, inventory);
}

struct composition *composition_make(const struct settings *settings,
                                     const struct inventory *inventory, struct warnings *warnings,
                                     struct problem *problem)
{
    struct composition *composition =
        malloc(sizeof *composition + LAYERS_MAX * sizeof *composition->layers);
    if (!composition) {
        problem_no_memory(problem);
        return NULL;
    }
    *composition = (struct composition){.references = 1,
                                        .settings = settings_retain(settings),
                                        .inventory = *inventory,
                                        .strings = json_array()};
    struct builder builder = {.composition = composition,
                              .request = settings_draft_of(settings),
                              .warnings = warnings,
                              .problem = problem};
    bool is_made = (composition->strings || problem_no_memory(problem)) &&
                   sent_layers_read(settings, &builder.sent, problem) &&
                   shortcuts_expand(&builder) && builder_check(&builder);
    json_decref(builder.sent);
    settings_draft_release(&builder.request);
    if (is_made)
        return composition;
    composition_release(composition);
    return NULL;
}

struct composition *composition_retain(struct composition *composition)
{
    if (composition)
        composition->references++;
    return composition;
}

void composition_release(struct composition *composition)
{
    if (!composition || --composition->references > 0)
        return;
    for (int i = 0; i < composition->layer_count; i++) {
        struct layer *layer = &composition->layers[i];
        settings_release(&layer->drawing.settings);
        motion_free(layer->drawing.motion);
        formula_free(layer->formula);
    }
    settings_release(&composition->settings);
    json_decref(composition->strings);
    free(composition->artwork.bytes);
    free(composition);
}

struct drawing drawing_retain(const struct drawing *drawing)
{
    settings_retain(&drawing->settings);
    composition_retain(drawing->composition);
    return *drawing;
}

void drawing_release(struct drawing *drawing)
{
    settings_release(&drawing->settings);
    composition_release(drawing->composition);
    drawing->composition = NULL;
}

/* How far a fade of `seconds` has come, `frames` from its dark end. */
static double ramp(int64_t frames, double seconds, struct fraction fps)
{
    double length = seconds * (double)fps.numerator / (double)fps.denominator;
    return length > 0 ? fmin(fmax((double)frames / length, 0), 1) : 1;
}

double composition_fade(const struct composition *composition, int64_t frame)
{
    const struct settings *settings = &composition->settings;
    struct span result = composition->inventory.result;
    if (!fades(settings, &composition->inventory))
        return 1;
    return ramp(frame - result.first, settings->fade_in, settings->fps) *
           ramp(span_end(result) - 1 - frame, settings->fade_out, settings->fps);
}
