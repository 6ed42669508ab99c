#include "gpu/look/palette.h"

#include "gpu/look/look.h"
#include "gpu/model/stills.h"

#define MIDDLE_C_HZ 261.6256
#define CLEAR_NOTE 0.6 /* the clarity from which a note has its full colour */
#define NO_NOTE 0.3

enum {
    NOTE_LOWEST_CODE = 48, /* so that blue is not too dark */
    NO_NOTE_CODE = 160,
};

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

static struct exact_color color_of_cell(const struct look *look, const float hue[3], int cell)
{
    struct exact_color color;
    for (int i = 0; i < 3; i++)
        color.channel[i] = code_of(look, tone_of(look->style, hue[i], cell_middle(cell)));
    return color;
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
static bool cover_curve(const struct exact_color *curve, float tolerance, struct tone_table *table)
{
    const struct exact_color under_black = {{0.5f - tolerance, 0.5f - tolerance, 0.5f - tolerance}};
    for (int first = 0, end, entry = 0; first < TONE_CELLS; first = end, entry++) {
        if (entry == PALETTE_MAX)
            return false;

        struct exact_color dim = first == 0 ? under_black : curve[first];
        end = first + 1;
        while (end < TONE_CELLS && one_entry_serves(dim, curve[end], tolerance) &&
               is_white(dim) == is_white(curve[end]))
            end++;
        memset(&table->code[first], entry, end - first);
    }
    return true;
}

static void follow_curve(const struct look *look, const float hue[3], struct tone_table *table)
{
    struct exact_color curve[TONE_CELLS];
    for (int cell = 0; cell < TONE_CELLS; cell++)
        curve[cell] = color_of_cell(look, hue, cell);

    /* Most colours fit at 1 code. The longest curves, with a channel that rises in between the
     * other two, need a little more. */
    for (int step = 0; !cover_curve(curve, 1 + 0.02f * (float)step, table);)
        step++;
}

/* The cell after the last that shares an entry with `first`. */
static int entry_end(const struct tone_table *table, int first)
{
    int end = first + 1;
    while (end < TONE_CELLS && table->code[end] == table->code[first])
        end++;
    return end;
}

/* Each entry lies halfway between the colours of its first cell and its last. */
static void paint_light(const struct look *look, const struct tone_table *table,
                        struct palette *palette)
{
    palette->size = 0;
    for (int first = 0, end; first < TONE_CELLS; first = end) {
        end = entry_end(table, first);
        struct exact_color dim = color_of_cell(look, look->color, first);
        struct exact_color bright = color_of_cell(look, look->color, end - 1);
        int code[3] = {0};
        for (int i = 0; i < 3 && first > 0; i++)
            code[i] = (int)lrintf((dim.channel[i] + bright.channel[i]) / 2);
        palette->entry[palette->size++] =
            tone_on_background(look->background, code[0], code[1], code[2]);
    }
}

/* Entry n is ink that covers n / 255 of the background. */
static void paint_ink(const struct look *look, struct color color, struct palette *palette)
{
    bool is_clear = look->background.transparent;
    palette->size = PALETTE_MAX;
    for (int cover = 0; cover < PALETTE_MAX; cover++) {
        uint8_t code[3];
        for (int i = 0; i < 3; i++)
            code[i] = (uint8_t)lrintf(
                lerp(look->background.rgb[i], color.rgb[i], is_clear ? 1 : (float)cover / 255));
        palette->entry[cover] = (struct rgba){code[0], code[1], code[2], is_clear ? cover : 255};
    }
}

bool palette_varies(const struct look *look, const struct drawing *drawing)
{
    return look->planes == 1 &&
           (drawing->settings.color.follows_pitch || motion_moves(drawing->motion, ROW_color));
}

/* No channel of any frame's colour rises faster, at any drive, than the fastest of these. */
static const uint8_t *steepest_color(const struct drawing *drawing)
{
    static const uint8_t of_notes[3] = {255, NO_NOTE_CODE, NOTE_LOWEST_CODE};
    static const uint8_t of_all[3] = {255, 0, 0};
    if (motion_moves(drawing->motion, ROW_color))
        return of_all;
    return drawing->settings.color.follows_pitch ? of_notes : drawing->settings.color.rgb;
}

static void make_table(const struct look *look, const struct drawing *drawing,
                       struct tone_table *table)
{
    float hue[3];
    look_hue(look->style, steepest_color(drawing), hue);
    if (look->planes > 1)
        for (int cell = 0; cell < TONE_CELLS; cell++)
            table->code[cell] = (uint8_t)lrintf(code_of(look, at_most(cell_middle(cell), 1)));
    else if (look->style == LOOK_INK)
        for (int cell = 0; cell < TONE_CELLS; cell++)
            table->code[cell] = (uint8_t)lrintf(255 * saturation(cell_middle(cell)));
    else
        follow_curve(look, hue, table);
}

void palette_make(const struct look *look, const struct drawing *drawing, struct tone_table *table,
                  struct palette *palette)
{
    const struct settings *settings = &drawing->settings;
    palette->size = 0;
    if (look->planes == 0)
        still_palette(settings, palette);
    else
        make_table(look, drawing, table);
    if (look->planes == 1 && look->style == LOOK_INK)
        paint_ink(look, settings->color, palette);
    else if (look->planes == 1)
        paint_light(look, table, palette);
}

void tints_make(const struct look *look, const struct tone_table *table, struct tints *tints)
{
    *tints = (struct tints){.size = 1};
    for (int first = entry_end(table, 0), end; first < TONE_CELLS; first = end, tints->size++) {
        end = entry_end(table, first);
        float dim = cell_middle(first), bright = cell_middle(end - 1);
        tints->without[tints->size] =
            (tone_of(look->style, 0, dim) + tone_of(look->style, 0, bright)) / 2;
        tints->with[tints->size] =
            (tone_of(look->style, 1, dim) + tone_of(look->style, 1, bright)) / 2;
    }
}

/* This runs for every frame, so it has an sRGB curve of its own that becomes SIMD. */
static void tint_channel(const struct tints *tints, float hue, bool is_linear, int *codes)
{
    for (int i = 0; i < PALETTE_MAX; i++) {
        float toned = lerp(tints->without[i], tints->with[i], hue);
        float curved = 1.055f * exp2_safe(log2_safe(toned) / 2.4f) - 0.055f;
        curved = toned <= 0.0031308f ? 12.92f * toned : curved;
        codes[i] = (int)(255 * (is_linear ? curved : toned) + 0.5f);
    }
}

void palette_tint(const struct look *look, const struct tints *tints, struct color color,
                  struct palette *palette)
{
    if (look->style == LOOK_INK) {
        paint_ink(look, color, palette);
        return;
    }
    float hue[3];
    int codes[3][PALETTE_MAX] = {0};
    bool gives_light = color.rgb[0] || color.rgb[1] || color.rgb[2];
    look_hue(look->style, color.rgb, hue);
    for (int i = 0; i < 3 && gives_light; i++)
        tint_channel(tints, hue[i], look->style == LOOK_NEON, codes[i]);
    palette->size = tints->size;
    for (int i = 0; i < tints->size; i++)
        palette->entry[i] =
            tone_on_background(look->background, codes[0][i], codes[1][i], codes[2][i]);
}

/* C is red, E green and G sharp blue. */
struct color palette_color_of_note(double hertz, double clarity)
{
    double octaves = hertz > 0 ? log2(hertz / MIDDLE_C_HZ) : 0;
    float share = clamp((float)((clarity - NO_NOTE) / (CLEAR_NOTE - NO_NOTE)), 0, 1);
    struct color color = {0};
    for (int i = 0; i < 3; i++) {
        double distance = fabs(remainder(octaves - i / 3.0, 1)); /* from the channel's own note */
        float full = lerp(NOTE_LOWEST_CODE, 255, clamp((float)(2 - 6 * distance), 0, 1));
        color.rgb[i] = (uint8_t)lrintf(lerp(NO_NOTE_CODE, full, share));
    }
    return color;
}
