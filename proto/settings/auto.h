/* What `auto` comes to, once the audio is known. Any thread. */
#ifndef PROTO_SETTINGS_AUTO_H
#define PROTO_SETTINGS_AUTO_H

#include "proto/settings/settings.h"

/* The index of the channel that drives `letter` (one of x, y, z, r, g and b), or -1. */
int settings_channel(const struct settings *settings, int channels, char letter);

/* Never MODE_AUTO. */
enum mode_choice settings_mode(const struct settings *settings, int channels);

/* 1, 2, 4 or 8. */
int settings_upsample(const struct settings *settings, int rate);

#endif
