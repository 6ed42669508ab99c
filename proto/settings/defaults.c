/* Which default is in force: the table's, or one that another setting implies. */
#include "proto/settings/presets.h"
#include "proto/settings/row.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void row_set_constant(struct settings *settings, const char *name, const char *value)
{
    struct problem problem;
    const struct row *row = row_find(name, &problem);
    if (!row || !row_parse(row, value, settings, &problem))
        abort();
}

/* Sets each name=value of a list that is parted by spaces. */
static void set_constants(struct settings *settings, const char *list)
{
    struct word copy = word_from(list);
    char *rest;
    for (char *pair = strtok_r(copy.text, " ", &rest); pair; pair = strtok_r(NULL, " ", &rest)) {
        const char *name = strsep(&pair, "=");
        row_set_constant(settings, name, pair);
    }
}

static struct settings standard;

static void parse_standard(void)
{
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        row_set_constant(&standard, row->name, row->standard);
}

/* A request asks several times, and each of its layers again. */
void rows_standard(struct settings *settings)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, parse_standard);
    memcpy(settings, &standard, sizeof standard);
}

/* What places a preset's figure suits its own mode alone, and two axes need two channels. */
static void apply_preset(const char *name, enum mode_choice mode, struct settings *defaults)
{
    struct settings before = *defaults;
    defaults->mode = MODE_AUTO;
    set_constants(defaults, preset_values(name));
    if (defaults->mode == MODE_AUTO) {
        defaults->mode = before.mode;
    } else if (mode != MODE_AUTO && mode != defaults->mode) {
        defaults->delay_ms = before.delay_ms;
        defaults->rotate = before.rotate;
        defaults->scale = before.scale;
        if (mode == MODE_XY || mode == MODE_GONIOMETER)
            defaults->mix = before.mix;
    }
}

void rows_defaults(const struct settings *chosen, struct settings *defaults)
{
    rows_standard(defaults);
    if (chosen->look == LOOK_TUBE)
        set_constants(defaults, "sigma=0.8");
    if (chosen->look == LOOK_INK)
        set_constants(defaults, "image_dim=0");
    if (format_of(chosen)->loops)
        set_constants(defaults, "width=640 height=360 fps=25");
    if (chosen->layout == LAYOUT_CARD)
        set_constants(defaults, "image_blur=60");
    struct preset_list presets = chosen->preset;
    for (char *rest = presets.names; rest;)
        apply_preset(strsep(&rest, ","), chosen->mode, defaults);
    if (chosen->mode == MODE_WAVE)
        set_constants(defaults, "tau_ms=0");
    if (chosen->scene == SCENE_ISODYNAMIC)
        set_constants(defaults, "width=1024 height=1024 format=png");
    if (chosen->scene == SCENE_FORMULA)
        set_constants(defaults, "precision=float format=png");
    /* Else precision=double would be the default, and no layer could tell that it was asked for. */
    if (chosen->layers && chosen->scene == SCENE_SCOPE)
        set_constants(defaults, "precision=float");
    if (format_of(chosen)->is_still)
        set_constants(defaults, "duration=0");
    if (chosen->size.width > 0) {
        defaults->width = chosen->size.width;
        defaults->height = chosen->size.height;
    }
}
