/* Settings against the audio: what cannot work is refused, and what does nothing gets a warning. */
#include "proto/settings/auto.h"
#include "proto/settings/parse.h"
#include "proto/settings/row.h"

#include <string.h>

#define ISODYNAMIC_ROWS                                                                            \
    (ROW_BIT(triangle) | ROW_BIT(span) | ROW_BIT(tolerance) | ROW_BIT(precision))
#define RESULT_ROWS                                                                                \
    (ROW_BIT(width) | ROW_BIT(height) | ROW_BIT(format) | ROW_BIT(png) | ROW_BIT(quality) |        \
     ROW_BIT(scene))

/* Settings that have no effect while `holds`. */
struct idle_rule {
    uint64_t rows;
    bool holds;
    const char *when; /* completes "does not apply" */
};

static void warn_of_idle(const struct settings *settings, int channels, struct warnings *warnings)
{
    bool isodynamic = settings->scene == SCENE_ISODYNAMIC;
    bool sweep = settings_mode(settings, channels) == MODE_SWEEP;
    bool rgb = strpbrk(settings->map.letters, "rgb");
    bool z = strchr(settings->map.letters, 'z');
    const struct idle_rule rules[] = {
        {~(ISODYNAMIC_ROWS | RESULT_ROWS), isodynamic, "to scene=isodynamic"},
        {ISODYNAMIC_ROWS, !isodynamic, "without scene=isodynamic"},
        {ROW_BIT(sweep_ms) | ROW_BIT(trigger_level), !sweep, "without mode=sweep"},
        {ROW_BIT(delay_ms), sweep, "with mode=sweep"},
        {ROW_BIT(z_min) | ROW_BIT(z_max), !z && !rgb, "unless map has z, r, g or b"},
        {ROW_BIT(seed), settings->scatter == 0, "while scatter is 0"},
        {ROW_BIT(color), rgb && !settings->graticule, "where map has r, g or b"},
        {ROW_BIT(png), settings->format > FORMAT_PNG, "unless format is tar or png"},
        {ROW_BIT(quality), settings->format < FORMAT_MP4, "unless format is mp4, webm or mov"},
    };

    struct settings standard, defaults;
    rows_standard(&standard);
    rows_defaults(settings, &defaults);
    for (int i = 0; i < ROW_COUNT; i++) {
        if (row_equal(&ROWS[i], settings, &defaults) || row_equal(&ROWS[i], settings, &standard))
            continue;
        for (size_t r = 0; r < sizeof rules / sizeof *rules; r++)
            if (rules[r].holds && (rules[r].rows >> i & 1)) {
                warnings_add(warnings, "%s does not apply %s", ROWS[i].name, rules[r].when);
                break;
            }
    }
}

static bool check_channels(const struct settings *settings, int channels, struct warnings *warnings,
                           struct problem *problem)
{
    int named = (int)strlen(settings->map.letters);
    if (named > channels)
        return problem_set(problem, HTTP_BAD_REQUEST, "map",
                           "map names %d channels; the audio has %d", named, channels);
    if (named == 0 && channels > 2)
        warnings_add(warnings,
                     "the audio has %d channels, and only the first two are drawn; use map=xyz or "
                     "map=xyrgb to draw more",
                     channels);
    bool reads_only_y = settings_mode(settings, channels) == MODE_SWEEP || settings->delay_ms > 0;
    if (reads_only_y && settings_channel(settings, channels, 'y') < 0)
        warnings_add(warnings, "map has no y, which is the channel that a sweep or a delay draws");
    return true;
}

bool settings_check_audio(const struct settings *settings, const struct audio_format *audio,
                          struct warnings *warnings, struct problem *problem)
{
    if (audio && settings->scene == SCENE_ISODYNAMIC)
        warnings_add(warnings, "scene=isodynamic takes no audio; what was sent is not used");
    else if (audio && !check_channels(settings, audio->channels, warnings, problem))
        return false;
    warn_of_idle(settings, audio ? audio->channels : 0, warnings);
    return true;
}
