#include "proto/settings/motion.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* NULL if the row is not a number that can move. */
static double *number_in(struct moment *moment, const struct row *row)
{
#define IF_NAMED(name)                                                                             \
    if (row == &ROWS[ROW_##name])                                                                  \
        return &moment->name;
    MOVING_NUMBERS(IF_NAMED)
    return NULL;
}

static bool is_color(const struct row *row)
{
    return row == &ROWS[ROW_color];
}

static bool is_angle(const struct row *row)
{
    return row == &ROWS[ROW_rotate];
}

bool row_can_move(const struct row *row)
{
    struct moment any;
    return is_color(row) || number_in(&any, row);
}

static const char *text_of(const struct settings *settings, const struct row *row)
{
    return row_can_move(row) ? settings_text(settings, row->name) : NULL;
}

static int count_tracks(const struct settings *settings)
{
    int count = 0;
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        count += text_of(settings, row) != NULL;
    return count;
}

bool settings_move(const struct settings *settings)
{
    return count_tracks(settings) > 0;
}

/* A picture may turn any number of times, and grow from nothing. */
static struct interval range_of(const struct row *row)
{
    if (is_angle(row))
        return (struct interval){-INFINITY, INFINITY};
    if (row == &ROWS[ROW_scale])
        return (struct interval){0, SCALE_MAX};
    return (struct interval){row->low, row->high};
}

static void track_free(struct track *track)
{
    free(track->curve.points);
}

static bool track_read(struct track *track, const struct row *row, const char *text,
                       struct problem *problem)
{
    *track = (struct track){.row = row, .lowest = INFINITY, .highest = -INFINITY};
    if (!curve_read(&track->curve, row, range_of(row), text, problem))
        return false;
    for (int i = 0; i < track->curve.count; i++) {
        track->lowest = fmin(track->lowest, track->curve.points[i].value[0]);
        track->highest = fmax(track->highest, track->curve.points[i].value[0]);
    }
    return true;
}

static struct color color_of(const double codes[CURVE_VALUES])
{
    struct color color = {0};
    for (int i = 0; i < CURVE_VALUES; i++)
        color.rgb[i] = (uint8_t)lround(codes[i]);
    return color;
}

static int brightness(struct color color)
{
    return MAX(color.rgb[0], MAX(color.rgb[1], color.rgb[2]));
}

/* The member is a value that the row would take by itself, so whatever reads it still can. */
static void write_member(const struct track *track, void *member)
{
    if (is_color(track->row)) {
        struct color *brightest = member;
        for (int i = 0; i < track->curve.count; i++) {
            struct color own = color_of(track->curve.points[i].value);
            if (brightness(own) > brightness(*brightest))
                *brightest = own;
        }
    } else if (track->row == &ROWS[ROW_scale]) {
        *(double *)member = fmax(track->highest, DBL_MIN);
    } else if (!is_angle(track->row)) {
        *(double *)member = track->highest;
    }
}

bool motion_is_meant(const struct reading *reading)
{
    return row_can_move(reading->row) && strchr(reading->typed, '@');
}

bool motion_parse(struct reading *reading)
{
    struct track track;
    if (!track_read(&track, reading->row, reading->typed, reading->problem))
        return false;
    write_member(&track, reading->value);
    track_free(&track);
    reading->text = reading->typed;
    return true;
}

bool motion_make(const struct settings *settings, struct motion **motion, struct problem *problem)
{
    *motion = NULL;
    int count = count_tracks(settings);
    if (count == 0)
        return true;
    struct motion *made = calloc(1, sizeof *made + count * sizeof *made->tracks);
    if (!made)
        return problem_no_memory(problem);
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        const char *text = text_of(settings, row);
        if (text && !track_read(&made->tracks[made->count], row, text, problem)) {
            motion_free(made);
            return false;
        }
        made->count += text != NULL;
    }
    *motion = made;
    return true;
}

void motion_free(struct motion *motion)
{
    for (int i = 0; motion && i < motion->count; i++)
        track_free(&motion->tracks[i]);
    free(motion);
}

const struct track *motion_track(const struct motion *motion, enum row_number row)
{
    for (int i = 0; motion && i < motion->count; i++)
        if (motion->tracks[i].row == &ROWS[row])
            return &motion->tracks[i];
    return NULL;
}

bool motion_reads_sound(const struct motion *motion)
{
    (void)motion;
    return false;
}

struct moment motion_at(const struct motion *motion, const struct settings *settings, int64_t frame)
{
#define STILL(name) .name = settings->name,
    struct moment moment = {MOVING_NUMBERS(STILL) STILL(color)};
    double seconds =
        (double)frame * (double)settings->fps.denominator / (double)settings->fps.numerator;
    for (int i = 0; motion && i < motion->count; i++) {
        const struct track *track = &motion->tracks[i];
        struct curve_point now = curve_at(&track->curve, seconds);
        double *number = number_in(&moment, track->row);
        if (number)
            *number = is_angle(track->row) ? fmod(now.value[0], 360) : now.value[0];
        else
            moment.color = color_of(now.value);
    }
    return moment;
}
