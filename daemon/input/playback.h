/* A reader that gives another's samples as a player would play them. */
#ifndef DAEMON_INPUT_PLAYBACK_H
#define DAEMON_INPUT_PLAYBACK_H

#include "daemon/input/reader.h"

/* Puts `lead` samples of silence first, and with `downmix` mixes the inner reader's speakers to
 * stereo. Takes over `inner`, even when memory has run out and it returns NULL. */
struct reader *playback_open(struct reader *inner, int64_t lead, bool downmix,
                             struct problem *problem);

#endif
