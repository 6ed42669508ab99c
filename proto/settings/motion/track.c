#include "proto/settings/motion/track.h"

#include "proto/settings/motion/bounds.h"

#include <stdlib.h>
#include <string.h>
#include <unistr.h>

static bool is_angle(const struct row *row)
{
    return row == &ROWS[ROW_rotate];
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

bool text_is_expression(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '(';
}

static bool read_curve(struct track *track, const char *text, struct problem *problem)
{
    if (!curve_read(&track->curve, track->row, range_of(track->row), text, problem))
        return false;
    track->lowest = track->highest = track->curve.points[0].value[0];
    for (int i = 1; i < track->curve.count; i++) {
        track->lowest = fmin(track->lowest, track->curve.points[i].value[0]);
        track->highest = fmax(track->highest, track->curve.points[i].value[0]);
    }
    return true;
}

static bool may_compile(const struct row *row, const char *text, struct problem *problem)
{
    const char *name = row->name;
    size_t size = strlen(text);
    if (text[strcspn(text, "#@")] == '@')
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "%s has both ( and @; a curve has no parentheses, and its points take "
                           "no expression",
                           name);
    if (row->kind == &KIND_COLOR)
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "%s takes no expression; it must be a colour such as 0ffa28, 15,250,40 "
                           "or gold, or a curve such as lime@0,red@1:30",
                           name);
    if (size > EXPRESSION_BYTES_MAX)
        return problem_set(problem, PROBLEM_BAD_INPUT, name,
                           "%s has %zu bytes; an expression may have up to %d", name, size,
                           EXPRESSION_BYTES_MAX);
    return !u8_check((const uint8_t *)text, size) ||
           problem_set(problem, PROBLEM_BAD_INPUT, name, "%s is not UTF-8", name);
}

static bool read_expression(struct track *track, const char *text, struct problem *problem)
{
    if (!may_compile(track->row, text, problem))
        return false;
    track->expression = formula_compile_value(text, track->row->name, problem);
    if (!track->expression)
        return false;
    struct interval bounds;
    if (!bounds_find(track->expression, &bounds)) {
        track_free(track);
        return problem_no_memory(problem);
    }
    track->lowest = interval_hold(range_of(track->row), bounds.low);
    track->highest = interval_hold(range_of(track->row), bounds.high);
    return true;
}

bool track_read(struct track *track, const struct row *row, const char *text,
                struct problem *problem)
{
    *track = (struct track){.row = row, .factor = 1};
    return (text_is_expression(text) ? read_expression : read_curve)(track, text, problem);
}

void track_free(struct track *track)
{
    free(track->curve.points);
    formula_free(track->expression);
}

double track_hold(const struct track *track, double number)
{
    if (is_angle(track->row))
        return isfinite(number) ? fmod(number, 360) : track->standard;
    return interval_hold((struct interval){track->lowest, track->highest},
                         isnan(number) ? track->standard : number);
}
