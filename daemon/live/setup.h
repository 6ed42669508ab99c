/* What a client has asked of a scope, and the drawing that follows from it. */
#ifndef DAEMON_LIVE_SETUP_H
#define DAEMON_LIVE_SETUP_H

#include "proto/base/limits.h"
#include "proto/drawing/drawing.h"
#include "proto/settings/fields.h"

struct setup {
    struct fields asked; /* all that was ever named, so that it wins over a later preset */
    struct drawing drawing;
    struct warnings warnings;
    int64_t samples_back; /* to keep, from the beginning of the next frame */
};

/* What these two write needs setup_release(), even after a refusal. */
bool setup_begin(struct setup *setup, const struct fields *fields, const struct limits *limits,
                 struct problem *problem);

/* Writes into `changed` what the patch makes of `setup`. */
bool setup_patch(const struct setup *setup, const struct fields *patch, struct setup *changed,
                 struct problem *problem);

void setup_release(struct setup *setup);

#endif
