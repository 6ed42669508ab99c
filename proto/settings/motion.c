#include "proto/settings/motion.h"

#include "proto/formula/tokens.h"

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

bool row_can_move(const struct row *row)
{
    struct moment any;
    return is_color(row) || number_in(&any, row);
}

const char *row_motion_words(const struct row *row)
{
    return is_color(row)       ? "; or a curve"
           : row_can_move(row) ? "; or a curve or an expression"
                               : "";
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
    } else if (track->row != &ROWS[ROW_rotate]) {
        *(double *)member = track->highest;
    }
}

static bool looks_moving(const char *typed)
{
    return strchr(typed, '@') || text_is_expression(source_start(typed));
}

bool motion_is_meant(const struct reading *reading)
{
    return row_can_move(reading->row) && looks_moving(reading->typed);
}

bool motion_parse(struct reading *reading)
{
    struct track track;
    reading->text = source_start(reading->typed);
    if (!track_read(&track, reading->row, reading->text, reading->problem))
        return false;
    write_member(&track, reading->value);
    track_free(&track);
    return true;
}

static bool is_bare_expression(const struct word *word)
{
    if (!word->text[strspn(word->text, "0123456789+-.e")])
        return false;
    struct formula *expression = formula_compile_value(word->text, "", &(struct problem){0});
    bool compiles = expression;
    formula_free(expression);
    return compiles;
}

bool motion_explain(const struct row *row, const char *typed, struct problem *problem)
{
    struct word word = word_from(typed);
    if (row_can_move(row)) {
        if (is_color(row) || !is_bare_expression(&word))
            return false;
        problem_set(problem, PROBLEM_BAD_INPUT, row->name,
                    "%s is %.80s; it must be %.80s, or an expression in parentheses, as in "
                    "%s=(%.80s)",
                    row->name, word.text, row_range(row).text, row->name, word.text);
        return true;
    }
    bool is_alike = row->kind->is_number || row->kind == &KIND_BACKGROUND;
    if (!is_alike || !looks_moving(typed))
        return false;
#define LISTED(name) #name ", "
    problem_set(problem, PROBLEM_BAD_INPUT, row->name,
                "%s is %.80s; it cannot move in time, and must be %.80s. Only " MOVING_NUMBERS(
                    LISTED) "and color can move",
                row->name, word.text, row_range(row).text);
    return true;
}

static bool reads_data(const struct formula *expression)
{
    for (int i = 0; i < expression->frame_length; i++)
        if (expression->frame_code[i].operation == OPERATION_DATA)
            return true;
    return expression->reads_input[INPUT_DATA_COUNT];
}

/* Gives an expression what it takes from the other settings. */
static bool complete(struct track *track, const struct settings *settings, struct problem *problem)
{
    if (!track->expression)
        return true;
    struct settings defaults;
    rows_defaults(settings, &defaults);
    memcpy(&track->standard, (const char *)&defaults + track->row->offset, sizeof track->standard);
    const char *data = settings_text(settings, "data");
    return !data || !reads_data(track->expression) ||
           formula_set_data(track->expression, data, "data", problem);
}

static bool add_track(struct motion *motion, const struct settings *settings, const struct row *row,
                      struct problem *problem)
{
    const char *text = text_of(settings, row);
    return !text || (track_read(&motion->tracks[motion->count], row, text, problem) &&
                     complete(&motion->tracks[motion->count++], settings, problem));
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
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        if (!add_track(made, settings, row, problem)) {
            motion_free(made);
            return false;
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

size_t motion_bytes(const struct motion *motion)
{
    size_t bytes = 0;
    for (int i = 0; motion && i < motion->count; i++) {
        const struct formula *expression = motion->tracks[i].expression;
        bytes += motion->tracks[i].curve.count * sizeof(struct curve_point);
        if (expression)
            bytes += (formula_value_count(expression) + expression->data_count) * sizeof(double);
    }
    return bytes;
}

const struct track *motion_track(const struct motion *motion, enum row_number row)
{
    for (int i = 0; motion && i < motion->count; i++)
        if (motion->tracks[i].row == &ROWS[row])
            return &motion->tracks[i];
    return NULL;
}

void motion_remap(struct motion *motion, enum row_number row, double factor, double shift)
{
    struct track *track = (struct track *)motion_track(motion, row);
    if (track) {
        track->factor = factor;
        track->shift = shift;
    }
}

bool motion_reads_sound(const struct motion *motion)
{
    for (int i = 0; motion && i < motion->count; i++)
        if (motion->tracks[i].expression && formula_reads_sound(motion->tracks[i].expression))
            return true;
    return false;
}

void moment_set(struct moment *moment, const struct track *track, double number)
{
    double *member = number_in(moment, track->row);
    if (member)
        *member = track_hold(track, number) * track->factor + track->shift;
}

struct moment motion_at(const struct motion *motion, const struct settings *settings, int64_t frame)
{
#define STILL(name) .name = settings->name,
    struct moment moment = {MOVING_NUMBERS(STILL) STILL(color)};
    double seconds =
        (double)frame * (double)settings->fps.denominator / (double)settings->fps.numerator;
    for (int i = 0; motion && i < motion->count; i++) {
        const struct track *track = &motion->tracks[i];
        if (track->expression)
            moment_set(&moment, track, NAN);
        else if (is_color(track->row))
            moment.color = color_of(curve_at(&track->curve, seconds).value);
        else
            moment_set(&moment, track, curve_at(&track->curve, seconds).value[0]);
    }
    return moment;
}
