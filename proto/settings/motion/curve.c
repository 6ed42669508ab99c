#include "proto/settings/motion/curve.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ",;\r\n"

/* Times this near are the same: 1:02.1 and frame 3726 of 60 a second differ by their rounding. */
#define SAME_TIME_S 1e-9

/* A curve while it is read. */
struct curve_reader {
    const struct row *row;
    struct interval range;
    struct problem *problem;
    int number;        /* of the point, from 1 */
    struct word point; /* as it was typed */
};

static bool takes_colors(const struct curve_reader *reader)
{
    return reader->row->kind == &KIND_COLOR;
}

__attribute__((format(printf, 2, 3))) static bool refuse(const struct curve_reader *reader,
                                                         const char *format, ...)
{
    char cause[PROBLEM_DETAIL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return problem_set(reader->problem, PROBLEM_BAD_INPUT, reader->row->name,
                       "point %d of %s is %.60s; %s", reader->number, reader->row->name,
                       reader->point.text, cause);
}

static bool read_color(const struct curve_reader *reader, const char *text,
                       struct curve_point *point)
{
    struct color color = {0};
    struct reading reading = {.row = reader->row, .word = word_from(text), .value = &color};
    if (!KIND_COLOR.parse(&reading) || color.follows_pitch)
        return refuse(reader, "before the @ must stand a colour in hex or by name, such as 0ffa28 "
                              "or gold, and after it the time");
    for (int i = 0; i < CURVE_VALUES; i++)
        point->value[i] = color.rgb[i];
    return true;
}

static bool read_number(const struct curve_reader *reader, const char *text,
                        struct curve_point *point)
{
    double *number = point->value;
    if (!word_number(text, number))
        return refuse(reader, "before the @ must stand a number, and after it the time");
    return interval_hold(reader->range, *number) == *number ||
           refuse(reader, "its value, before the @, must be from %g to %g", reader->range.low,
                  reader->range.high);
}

static bool read_point(const struct curve_reader *reader, struct curve_point *point)
{
    struct word copy = reader->point;
    char *parts[2];
    int count = word_split(copy.text, '@', parts, 2);
    if (count < 0)
        return refuse(reader, "a point has one @, and commas part the points");
    if (count == 1)
        return refuse(reader, "each point is value@time, as in %s",
                      takes_colors(reader)
                          ? "lime@0,ff8000@1:30, and a colour has no commas here"
                          : "0@0,0.5@1:30, and decimals follow a point, not a comma");
    if (!(takes_colors(reader) ? read_color : read_number)(reader, parts[0], point))
        return false;
    return time_read(parts[1], &point->seconds) ||
           refuse(reader, "its time, after the @, must be 0 or more seconds, as 83.5, 1:23.5 or "
                          "0:01:23.5");
}

/* Overwrites the text. */
static bool read_points(struct curve_reader *reader, char *text, struct curve *curve)
{
    while (text) {
        reader->point = word_from(strsep(&text, SEPARATORS));
        if (!reader->point.text[0])
            continue;
        reader->number++;
        struct curve_point point = {0};
        if (!read_point(reader, &point))
            return false;
        double before = curve->count > 0 ? curve->points[curve->count - 1].seconds : 0;
        if (point.seconds < before - SAME_TIME_S)
            return refuse(reader,
                          "its time of %.9g s lies before that of point %d, %.9g s. Write each "
                          "point as value@time, in order of time",
                          point.seconds, curve->count, before);
        point.seconds = fmax(point.seconds, before);
        curve->points[curve->count++] = point;
    }
    return true;
}

bool curve_read(struct curve *curve, const struct row *row, struct interval range, const char *text,
                struct problem *problem)
{
    size_t marks = 0, size = strlen(text);
    for (size_t i = 0; i < size; i++)
        marks += text[i] == '@';
    if (marks < 1 || marks > CURVE_POINTS_MAX)
        return problem_set(problem, PROBLEM_BAD_INPUT, row->name,
                           "%s has %zu points; a curve has from 1 to %d", row->name, marks,
                           CURVE_POINTS_MAX);
    if (size > CURVE_BYTES_MAX)
        return problem_set(problem, PROBLEM_BAD_INPUT, row->name,
                           "%s has %zu bytes; a curve may have up to %d", row->name, size,
                           CURVE_BYTES_MAX);

    *curve = (struct curve){0, malloc(marks * sizeof *curve->points)};
    char *copy = strdup(text);
    struct curve_reader reader = {.row = row, .range = range, .problem = problem};
    bool is_read =
        curve->points && copy ? read_points(&reader, copy, curve) : problem_no_memory(problem);
    free(copy);
    if (!is_read) {
        free(curve->points);
        *curve = (struct curve){0};
    }
    return is_read;
}

struct curve_point curve_at(const struct curve *curve, double seconds)
{
    int passed = 0;
    for (int end = curve->count; passed < end;) {
        int middle = (passed + end) / 2;
        if (curve->points[middle].seconds <= seconds + SAME_TIME_S)
            passed = middle + 1;
        else
            end = middle;
    }
    if (passed == 0 || passed == curve->count)
        return curve->points[passed - (passed > 0)];

    const struct curve_point *from = &curve->points[passed - 1], *to = from + 1;
    double share = fmax(seconds - from->seconds, 0) / (to->seconds - from->seconds);
    struct curve_point now = {.seconds = seconds};
    for (int i = 0; i < CURVE_VALUES; i++) {
        double a = from->value[i], b = to->value[i];
        now.value[i] =
            interval_hold((struct interval){fmin(a, b), fmax(a, b)}, a * (1 - share) + b * share);
    }
    return now;
}
