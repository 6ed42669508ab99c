#include "proto/settings/auto.h"

#include <math.h>
#include <string.h>

enum {
    SMOOTH_RATE = 176400, /* from here on, straight segments look round */
    SMOOTH_CYCLE = 80,    /* as do this many in a cycle of the highest tone that is left */
    SMOOTH_WAVE = 800,    /* or across a wave, whose edges then do not ring */
    UPSAMPLE_MAX = 8,
};

int settings_channel(const struct settings *settings, int channels, char letter)
{
    const char *letters = settings->map.letters;
    if (!letters[0])
        letters = channels == 1 ? "y" : "xy";
    const char *found = strchr(letters, letter);
    return found && found - letters < channels ? (int)(found - letters) : -1;
}

enum mode_choice settings_mode(const struct settings *settings, int channels)
{
    if (settings->mode != MODE_AUTO)
        return settings->mode;
    bool has_x = settings_channel(settings, channels, 'x') >= 0 && !settings->mix;
    return has_x || settings->delay_ms > 0 ? MODE_XY : MODE_SWEEP;
}

int settings_upsample(const struct settings *settings, int rate)
{
    if (settings->upsample != UPSAMPLE_AUTO)
        return 1 << (settings->upsample - UPSAMPLE_1);
    double smooth_rate = SMOOTH_RATE;
    if (settings->lowpass > 0)
        smooth_rate = fmin(smooth_rate, SMOOTH_CYCLE * settings->lowpass);
    if (settings->mode == MODE_WAVE)
        smooth_rate = fmin(smooth_rate, SMOOTH_WAVE * 1000 / settings->sweep_ms);
    int factor = 1;
    while (factor < UPSAMPLE_MAX && (double)rate * factor < smooth_rate)
        factor *= 2;
    return factor;
}
