#include "gpu/look/palette.h"

#include "gpu/model/stills.h"

/* sRGB from 0 to 255, not yet rounded. */
struct exact_color {
    float channel[3];
};

static float srgb(float linear)
{
    return 255 *
           (linear <= 0.0031308f ? 12.92f * linear : 1.055f * powf(linear, 1 / 2.4f) - 0.055f);
}

/* From 0 to 255. Only neon's tone gives linear light. */
static float code_of(const struct look *look, float toned)
{
    return look->style == LOOK_NEON ? srgb(toned) : 255 * toned;
}

static float cell_middle(int cell)
{
    return (tone_cell_floor(cell) + tone_cell_floor(cell + 1)) / 2;
}

/* Whether whole codes lie within `tolerance` of both colours, and so of the curve between them,
 * along which every channel rises. */
static bool one_entry_serves(struct exact_color dim, struct exact_color bright, float tolerance)
{
    for (int i = 0; i < 3; i++)
        if (floorf(dim.channel[i] + tolerance) < bright.channel[i] - tolerance)
            return false;
    return true;
}

static bool is_white(struct exact_color color)
{
    return at_most(color.channel[0], at_most(color.channel[1], color.channel[2])) > 254.5f;
}

/* Gives each entry as many cells as it can serve. Black and white stay exact. Fails if the entries
 * run out. */
static bool cover_curve(const struct look *look, const struct exact_color *curve, float tolerance,
                        struct tone_table *table, struct palette *palette)
{
    const struct exact_color under_black = {{0.5f - tolerance, 0.5f - tolerance, 0.5f - tolerance}};
    palette->size = 0;
    for (int first = 0, end; first < TONE_CELLS; first = end) {
        if (palette->size == PALETTE_MAX)
            return false;

        struct exact_color dim = first == 0 ? under_black : curve[first];
        end = first + 1;
        while (end < TONE_CELLS && one_entry_serves(dim, curve[end], tolerance) &&
               is_white(dim) == is_white(curve[end]))
            end++;

        int code[3] = {0};
        for (int i = 0; i < 3 && first > 0; i++)
            code[i] = (int)lrintf((dim.channel[i] + curve[end - 1].channel[i]) / 2);
        memset(&table->code[first], palette->size, end - first);
        palette->entry[palette->size++] =
            tone_on_background(look->background, code[0], code[1], code[2]);
    }
    return true;
}

static void follow_curve(const struct look *look, struct tone_table *table, struct palette *palette)
{
    struct exact_color curve[TONE_CELLS];
    for (int cell = 0; cell < TONE_CELLS; cell++)
        for (int i = 0; i < 3; i++)
            curve[cell].channel[i] =
                code_of(look, tone_of(look->style, look->color[i], cell_middle(cell)));

    /* Most colours fit at 1 code. The longest curves, with a channel that rises in between the
     * other two, need a little more. */
    for (int step = 0; !cover_curve(look, curve, 1 + 0.02f * (float)step, table, palette);)
        step++;
}

/* Entry n is ink that covers n / 255 of the background. */
static void lay_ink(const struct look *look, struct tone_table *table, struct palette *palette)
{
    for (int cell = 0; cell < TONE_CELLS; cell++)
        table->code[cell] = (uint8_t)lrintf(255 * saturation(cell_middle(cell)));
    palette->size = PALETTE_MAX;
    for (int cover = 0; cover < PALETTE_MAX; cover++) {
        bool is_clear = look->background.transparent;
        uint8_t code[3];
        for (int i = 0; i < 3; i++)
            code[i] = (uint8_t)lrintf(lerp(look->background.rgb[i], 255 * look->color[i],
                                           is_clear ? 1 : (float)cover / 255));
        palette->entry[cover] = (struct rgba){code[0], code[1], code[2], is_clear ? cover : 255};
    }
}

void palette_make(const struct look *look, const struct settings *settings,
                  struct tone_table *table, struct palette *palette)
{
    palette->size = 0;
    if (look->planes == 0)
        still_palette(settings, palette);
    else if (look->planes == 1 && look->style == LOOK_INK)
        lay_ink(look, table, palette);
    else if (look->planes == 1)
        follow_curve(look, table, palette);
    else
        for (int cell = 0; cell < TONE_CELLS; cell++)
            table->code[cell] = (uint8_t)lrintf(code_of(look, at_most(cell_middle(cell), 1)));
}
