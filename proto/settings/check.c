/* Settings against the audio: what cannot work is refused, and what does nothing gets a warning. */
#include "proto/settings/applies.h"
#include "proto/settings/auto.h"
#include "proto/settings/parse.h"
#include "proto/settings/row.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    LEAST_CONTRAST = 32 /* codes */
};

const char *row_unmet_condition(const struct row *row, const struct settings *settings,
                                int channels)
{
#define JUDGE(name, words, test) {words, test},
    const struct {
        const char *unmet;
        bool holds;
    } conditions[] = {CONDITIONS(JUDGE)};

    for (int i = 0; i < CONDITION_COUNT; i++)
        if ((row->applies >> i & 1) && !conditions[i].holds)
            return conditions[i].unmet;
    return NULL;
}

/* A value counts as left alone if it is the standard one, or the one that other settings imply. */
struct baseline {
    struct settings standard, implied;
};

static void find_baseline(const struct settings *settings, struct baseline *baseline)
{
    rows_standard(&baseline->standard);
    rows_defaults(settings, &baseline->implied);
}

static bool is_chosen(const struct row *row, const struct settings *settings,
                      const struct baseline *baseline)
{
    return !row_equal(row, settings, &baseline->implied) &&
           !row_equal(row, settings, &baseline->standard);
}

static void warn_of_unused(const struct settings *settings, int channels, struct warnings *warnings)
{
    struct baseline baseline;
    find_baseline(settings, &baseline);
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        if (!is_chosen(row, settings, &baseline))
            continue;
        const char *unmet = row_unmet_condition(row, settings, channels);
        if (unmet)
            warnings_add(warnings, "%s does not apply %s", row->name, unmet);
    }
}

void settings_warn_of_lacking(const struct settings *settings, struct features features,
                              struct warnings *warnings)
{
    const struct {
        const struct row *row;
        bool is_met;
        const char *need;
    } needs[] = {
        {&ROWS[ROW_image_fit], features.image, "image"},
        {&ROWS[ROW_image_dim], features.image, "image"},
        {&ROWS[ROW_image_blur], features.image, "image"},
        {&ROWS[ROW_font], features.text, "a title, captions or other text"},
        {&ROWS[ROW_columns], features.grid, "a grid of stems or channels"},
        {&ROWS[ROW_labels], features.grid, "a grid of stems or channels"},
        {&ROWS[ROW_data], features.reader_of_data, "a formula or an expression"},
    };
    struct baseline baseline;
    find_baseline(settings, &baseline);
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        const struct row *row = needs[i].row;
        bool has_other_warning = row_unmet_condition(row, settings, 0);
        if (!needs[i].is_met && !has_other_warning && is_chosen(row, settings, &baseline))
            warnings_add(warnings, "%s does not apply without %s", row->name, needs[i].need);
    }
}

static bool check_channels(const struct settings *settings, int channels, struct warnings *warnings,
                           struct problem *problem)
{
    int named = (int)strlen(settings->map.letters);
    if (named > channels)
        return problem_set(problem, PROBLEM_BAD_INPUT, "map",
                           "map names %d channels; the audio has %d", named, channels);
    if (settings->mode == MODE_WAVE && settings->trigger_channel > channels)
        return problem_set(problem, PROBLEM_BAD_INPUT, "trigger_channel",
                           "trigger_channel is %d; the audio has %d channel%s",
                           settings->trigger_channel, channels, channels == 1 ? "" : "s");
    if (named == 0 && channels > 2 && !settings->mix)
        warnings_add(warnings,
                     "the audio has %d channels, and only the first two are drawn; use map=xyz or "
                     "map=xyrgb to draw more",
                     channels);
    bool reads_only_y = !mode_reads_x(settings_mode(settings, channels)) || settings->delay_ms > 0;
    bool mixes_x = settings->mix && settings_channel(settings, channels, 'x') >= 0;
    if (reads_only_y && settings_channel(settings, channels, 'y') < 0 && !mixes_x)
        warnings_add(warnings,
                     "map has no y, which is the channel that this mode, or a delay, draws");
    return true;
}

static void warn_of_filter(const char *name, double hertz, int rate, struct warnings *warnings)
{
    if (hertz > 0 && !filter_applies(hertz, rate))
        warnings_add(warnings, "%s does not apply from %g Hz up, which is half the audio's rate",
                     name, rate / 2.0);
}

/* By how many codes the middle of a well-lit line differs from the background, in any channel. */
static int contrast(const struct settings *settings)
{
    const uint8_t *color = settings->color.rgb, *behind = settings->background.rgb;
    int largest = MAX(color[0], MAX(color[1], color[2])), most = 0;
    for (int i = 0; i < 3; i++) {
        int line = color[i];
        if (settings->look == LOOK_NEON)
            line += behind[i] * (255 - largest) / 255;
        else if (settings->look == LOOK_TUBE)
            line = 255 - (255 - 255 * color[i] / largest) / 8;
        most = MAX(most, abs(line - behind[i]));
    }
    return most;
}

static void warn_of_unseen_trace(const struct settings *settings, struct warnings *warnings)
{
    bool is_colorful = settings->color.follows_pitch || settings_text(settings, "color") ||
                       strpbrk(settings->map.letters, "rgb");
    if (settings->background.transparent || is_colorful || contrast(settings) >= LEAST_CONTRAST)
        return;
    warnings_add(warnings, "the trace can hardly be seen on this background; %s",
                 settings->look == LOOK_INK
                     ? "give color or background another value"
                     : "use a brighter color, or look=ink, which draws dark on light");
}

bool settings_check_signal(const struct settings *settings, const struct audio_format *audio,
                           struct warnings *warnings, struct problem *problem)
{
    if (!check_channels(settings, audio->channels, warnings, problem))
        return false;
    warn_of_filter("highpass", settings->highpass, audio->rate, warnings);
    warn_of_filter("lowpass", settings->lowpass, audio->rate, warnings);
    warn_of_unseen_trace(settings, warnings);
    return true;
}

void settings_warn_of_format(const struct settings *settings, struct warnings *warnings)
{
    if (settings->format == FORMAT_WEBP &&
        settings->fps.numerator > WEBP_FPS_PLAYED * settings->fps.denominator)
        warnings_add(warnings, "fps is above %d, and browsers play such a webp far too slowly",
                     WEBP_FPS_PLAYED);
}

bool settings_check_audio(const struct settings *settings, const struct audio_format *audio,
                          struct warnings *warnings, struct problem *problem)
{
    if (audio && settings->scene == SCENE_ISODYNAMIC)
        warnings_add(warnings, "scene=isodynamic takes no audio; what was sent is not used");
    else if (audio && !settings_check_signal(settings, audio, warnings, problem))
        return false;
    settings_warn_of_format(settings, warnings);
    warn_of_unused(settings, audio ? audio->channels : 0, warnings);
    settings_warn_of_lacking(settings, (struct features){0}, warnings);
    return true;
}
