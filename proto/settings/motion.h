/* The settings of one layer that move in time. Such a setting keeps its curve or expression among
 * the settings' texts, and its member holds its highest value, by which limits on work go. Any
 * thread. */
#ifndef PROTO_SETTINGS_MOTION_H
#define PROTO_SETTINGS_MOTION_H

#include "proto/base/problem.h"
#include "proto/settings/motion/track.h"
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

struct motion {
    int count;
    struct track tracks[];
};

bool row_can_move(const struct row *row);

/* What follows row_range() in a description of the row; empty if it cannot move. */
const char *row_motion_words(const struct row *row);

/* Whether any setting moves. */
bool settings_move(const struct settings *settings);

/* Whether a client's text is meant to move, and so is for motion_parse() and not for its kind. */
bool motion_is_meant(const struct reading *reading);
bool motion_parse(struct reading *reading);

/* For a text that its kind has refused. If that is a near miss at motion, it says so and is true.
 */
bool motion_explain(const struct row *row, const char *typed, struct problem *problem);

/* Reads what moves among the settings' texts. `*motion` is NULL if nothing moves. */
bool motion_make(const struct settings *settings, struct motion **motion, struct problem *problem);

/* All that follow take NULL too. */
void motion_free(struct motion *motion);

/* About what its points, code and data take. */
size_t motion_bytes(const struct motion *motion);

/* NULL if that setting stands still. */
const struct track *motion_track(const struct motion *motion, enum row_number row);

static inline bool motion_moves(const struct motion *motion, enum row_number row)
{
    return motion_track(motion, row) != NULL;
}

/* Has a number that moves come out as so many times itself, plus `shift`, once it has been held to
 * its range. */
void motion_remap(struct motion *motion, enum row_number row, double factor, double shift);

/* Whether any value depends on the audio. */
bool motion_reads_sound(const struct motion *motion);

/* The values at the start of `frame`. An expression is at its default here: moments_make() works it
 * out, and hands the result to moment_set(). */
struct moment motion_at(const struct motion *motion, const struct settings *settings,
                        int64_t frame);
void moment_set(struct moment *moment, const struct track *track, double number);

#endif
