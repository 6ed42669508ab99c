/* The settings of one layer that move in time. Such a setting keeps its curve among the settings'
 * texts, and its member holds its highest value, by which limits on work go. Any thread. */
#ifndef PROTO_SETTINGS_MOTION_H
#define PROTO_SETTINGS_MOTION_H

#include "proto/base/problem.h"
#include "proto/settings/motion/curve.h"
#include "proto/settings/row.h"

/* The rows that can move, besides color. */
#define MOVING_NUMBERS(X)                                                                          \
    X(intensity) X(glow) X(sigma) X(gain) X(scale) X(rotate) X(offset_x) X(offset_y) X(opacity)

/* Their values in one frame. */
struct moment {
#define MEMBER(name) double name;
    MOVING_NUMBERS(MEMBER)
#undef MEMBER
    struct color color;
};

/* One setting that moves. */
struct track {
    const struct row *row;
    struct curve curve;
    double lowest, highest; /* of a number */
};

struct motion {
    int count;
    struct track tracks[];
};

bool row_can_move(const struct row *row);

/* Whether any setting moves. */
bool settings_move(const struct settings *settings);

/* Whether a client's text is meant to move, and so is for motion_parse() and not for its kind. */
bool motion_is_meant(const struct reading *reading);
bool motion_parse(struct reading *reading);

/* Reads the curves among the settings' texts. `*motion` is NULL if nothing moves. */
bool motion_make(const struct settings *settings, struct motion **motion, struct problem *problem);

/* All that follow take NULL too. */
void motion_free(struct motion *motion);

/* NULL if that setting stands still. */
const struct track *motion_track(const struct motion *motion, enum row_number row);

static inline bool motion_moves(const struct motion *motion, enum row_number row)
{
    return motion_track(motion, row) != NULL;
}

/* Whether any value depends on the audio. */
bool motion_reads_sound(const struct motion *motion);

/* The values at the start of `frame`. */
struct moment motion_at(const struct motion *motion, const struct settings *settings,
                        int64_t frame);

#endif
