/* The settings of one layer that move in time. Any thread. */
#ifndef PROTO_SETTINGS_MOTION_H
#define PROTO_SETTINGS_MOTION_H

#include "proto/base/problem.h"
#include "proto/settings/settings.h"

struct motion;

/* Reads the curves among the settings' texts. `*motion` is NULL if nothing moves. */
bool motion_make(const struct settings *settings, struct motion **motion, struct problem *problem);

/* Takes NULL too. */
void motion_free(struct motion *motion);

#endif
