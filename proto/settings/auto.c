#include "proto/settings/auto.h"

#include <string.h>

enum {
    SMOOTH_RATE = 176400, /* from here on, straight segments look round */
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
    bool has_x = settings_channel(settings, channels, 'x') >= 0 || settings->delay_ms > 0;
    return has_x ? MODE_XY : MODE_SWEEP;
}

int settings_upsample(const struct settings *settings, int rate)
{
    if (settings->upsample != UPSAMPLE_AUTO)
        return 1 << (settings->upsample - UPSAMPLE_1);
    int factor = 1;
    while (factor < UPSAMPLE_MAX && (int64_t)rate * factor < SMOOTH_RATE)
        factor *= 2;
    return factor;
}
