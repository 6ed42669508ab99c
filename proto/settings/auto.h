/* What `auto` comes to, once the audio is known. Any thread. */
#ifndef PROTO_SETTINGS_AUTO_H
#define PROTO_SETTINGS_AUTO_H

#include "proto/settings/settings.h"

/* The index of the channel that drives `letter` (one of x, y, z, r, g and b), or -1. It is as
 * `map` has it, before `mix` makes one channel of x and y. */
int settings_channel(const struct settings *settings, int channels, char letter);

/* Never MODE_AUTO. */
enum mode_choice settings_mode(const struct settings *settings, int channels);

/* The other modes draw y alone. */
static inline bool mode_reads_x(enum mode_choice mode)
{
    return mode == MODE_XY || mode == MODE_GONIOMETER;
}

static inline bool mode_draws_time(enum mode_choice mode)
{
    return mode == MODE_SWEEP || mode == MODE_WAVE;
}

/* Whether a filter at `hertz` has anything to do. */
static inline bool filter_applies(double hertz, int rate)
{
    return hertz > 0 && hertz < rate / 2.0;
}

/* 1, 2, 4 or 8. */
int settings_upsample(const struct settings *settings, int rate);

#endif
