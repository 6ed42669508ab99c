/* One setting that moves, along a curve or by an expression. */
#ifndef PROTO_SETTINGS_MOTION_TRACK_H
#define PROTO_SETTINGS_MOTION_TRACK_H

#include "proto/formula/formula.h"
#include "proto/settings/motion/curve.h"

enum {
    EXPRESSION_BYTES_MAX = 4096
};

struct track {
    const struct row *row;
    struct curve curve;
    struct formula *expression; /* or NULL for a curve */
    double lowest, highest;     /* that a number can be, in any frame */
    double standard;            /* which stands in for NaN; motion_make() sets it */
    double factor, shift;       /* see motion_remap() */
};

bool text_is_expression(const char *text);

/* A refusal leaves nothing to free. */
bool track_read(struct track *track, const struct row *row, const char *text,
                struct problem *problem);
void track_free(struct track *track);

/* What the setting is where its curve or expression gives `number`. */
double track_hold(const struct track *track, double number);

#endif
