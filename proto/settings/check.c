/* Settings against the audio: what cannot work is refused, and what does nothing gets a warning. */
#include "proto/settings/applies.h"
#include "proto/settings/auto.h"
#include "proto/settings/parse.h"
#include "proto/settings/row.h"

#include <string.h>

static void warn_of_unused(const struct settings *settings, int channels, struct warnings *warnings)
{
#define JUDGE(name, words, test) {words, test},
    const struct {
        const char *unmet; /* completes "does not apply" */
        bool holds;
    } conditions[] = {CONDITIONS(JUDGE)};

    struct settings standard, defaults;
    rows_standard(&standard);
    rows_defaults(settings, &defaults);
    for (int i = 0; i < ROW_COUNT; i++) {
        if (row_equal(&ROWS[i], settings, &defaults) || row_equal(&ROWS[i], settings, &standard))
            continue;
        for (int c = 0; c < CONDITION_COUNT; c++)
            if ((ROWS[i].applies >> c & 1) && !conditions[c].holds) {
                warnings_add(warnings, "%s does not apply %s", ROWS[i].name, conditions[c].unmet);
                break;
            }
    }
}

static bool check_channels(const struct settings *settings, int channels, struct warnings *warnings,
                           struct problem *problem)
{
    int named = (int)strlen(settings->map.letters);
    if (named > channels)
        return problem_set(problem, PROBLEM_BAD_INPUT, "map",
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
    warn_of_unused(settings, audio ? audio->channels : 0, warnings);
    return true;
}
